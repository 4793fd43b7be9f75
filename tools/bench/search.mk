# `make bench-search RECORDINGS=dir` replays Kernel Tuner caches through hone and through Kernel Tuner's strategies.
# SEARCH_OPTIONS takes the script's own, such as --seeds 5.
SEARCH_OPTIONS ?=

.PHONY: bench-search
bench-search: all
	$(if $(RECORDINGS),,$(error name a folder of Kernel Tuner caches, as in: make bench-search RECORDINGS=dir))
	$(PEERS)/bin/python -B tools/bench/search.py $(BUILD)/hone $(RECORDINGS) --plot $(BUILD)/search.svg $(SEARCH_OPTIONS)

# `auto` beside random search: its quality on the simulator's spaces, and the time that it takes to choose.
.PHONY: bench-choosing
bench-choosing: all
	python3 -B tools/bench/choosing.py $(BUILD)/hone
