/* tests/support/kernels.h: tuning a test's own kernel inside a home_test(), and judging its trials. A parameter that
 * reaches the kernel as a scalar argument, and that the source never names, costs no further builds. */
#ifndef HONE_TESTS_SUPPORT_KERNELS_H
#define HONE_TESTS_SUPPORT_KERNELS_H

#include "tests/support/jobs.h"

/* Members of an operation whose `kernel void run(global float *out, global float *src, int mode)` doubles `src`. */
#define DOUBLING                                                                                                       \
    "'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write', 'expect': '2 * src[i]'},"               \
    "         {'name': 'src', 'dtype': 'fp32', 'size': 'n', 'access': 'read'},"                                        \
    "         {'name': 'mode', 'dtype': 'int32', 'value': 'MODE'}],"
#define ITEM_PER_ELEMENT "'launches': [{'kernel': 'run', 'global': ['n'], 'local': [1]}]"

/* Writes mine.cl and mine.json, the operation mine/basic of shape `n`. `members` has ' in place of ". */
void write_operation(const char *source, const char *members);

/* Tunes mine.json exhaustively, expecting the exit status, and gives what --json printed. */
const cJSON *tune_mine(int status, const char *arguments);

/* The job's trials, and the one whose config includes a setting such as "MODE=1". */
const cJSON *trials_of(const cJSON *report);
const cJSON *trial_with(const cJSON *trials, const char *setting);

/* Fails unless that trial has `status`, and `text` in its message. */
void expect_trial(const cJSON *trials, const char *setting, const char *status, const char *text);

int count_status(const cJSON *trials, const char *status);
int count_measured(const cJSON *trials); /* Those that were not reused. */

#endif
