#!/bin/sh
# run.sh FOLDER TARGET SECONDS: runs one fuzzer, whose corpus, log and findings stay in FOLDER.
set -eu
folder=$1 target=$2 seconds=$3
log=$folder/$target.log
mkdir -p "$folder/corpus/$target" "$folder/findings/$target"
set -- "$folder/corpus/$target"
for inputs in tests/fuzz/*/"$target"; do
    set -- "$@" "$inputs"
done

if OPENBLAS_NUM_THREADS=1 ASAN_OPTIONS=allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
    "$folder/fuzz-$target" -max_total_time="$seconds" -max_len=8192 -entropic_scale_per_exec_time=1 \
    -artifact_prefix="$folder/findings/$target/" "$@" >"$log" 2>&1; then
    echo "$target: no findings. $(grep '^Done' "$log")"
else
    grep -v '^#[0-9]' "$log" | tail -n 60
    echo "$target: failed; the whole log is $log"
    exit 1
fi
