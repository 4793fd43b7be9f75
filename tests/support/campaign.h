/* tests/support/campaign.h: what the tests of `make torture` share. `make test` runs them at a smaller scale. */
#ifndef HONE_TESTS_SUPPORT_CAMPAIGN_H
#define HONE_TESTS_SUPPORT_CAMPAIGN_H

#include "tests/support/jobs.h"
#include "tests/support/wire.h"

/* A home_test() without OpenCL, whose drivers are slow to load. It adopts orphans, and fails if any is left behind. */
#define campaign_test(function) cmocka_unit_test_setup_teardown(function, campaign_setup, campaign_teardown)
int campaign_setup(void **state);
int campaign_teardown(void **state);

/* Chooses by HONE_TORTURE, which `make torture` sets. */
long scaled(long usual, long full);

/* From SEED, or else 1. */
uint64_t campaign_seed(void);

/* Prints a line of figures under `make torture`. */
#define report(...) (scaled(false, true) ? print_message(__VA_ARGS__) : (void)0)

/* The params of `submit` for simulated GEMMs of `problems` shapes, from m = `first` up. With no `trials`, all are
 * tried. */
char *simulated_job(int first, int problems, int trials);
long long submit_over(struct wire *wire, const char *params);
void await_done(struct wire *wire, long long job);

/* The living children of `parent` that run the program `name`. Returns how many it has put in `found`. */
#define MAX_CHILDREN 128
size_t find_children(pid_t parent, const char *name, pid_t found[MAX_CHILDREN]);

/* Sends SIGKILL, and returns false instead if `pid` is no longer such a child. */
bool kill_child(pid_t parent, const char *name, pid_t pid);

size_t count_descriptors(pid_t pid);

/* A figure of /proc/PID/status, such as "RssAnon". It says little under sanitizers, which hold memory back. */
long memory_kib(pid_t pid, const char *name);

#endif
