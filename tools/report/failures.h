/* tools/report/failures.h: a problem's failed trials, grouped by what went wrong, in bounded space. */
#ifndef HONE_TOOLS_REPORT_FAILURES_H
#define HONE_TOOLS_REPORT_FAILURES_H

#include "store/review.h"

#define CLI_FAILURE_GROUPS 8

/* Zeroed, it has none. */
struct cli_failures {
    struct cli_failure_group {
        struct hone_label likeness;
        size_t count;
        cJSON *json;
    } groups[8 * CLI_FAILURE_GROUPS];
    size_t count;
};

/* Trials are alike if they have one status, and the first error in their logs differs in numbers and paths at most. */
void cli_failures_add(struct cli_failures *failures, const struct hone_review_trial *trial);

/* [{"status", "count", "headline", "log", "examples": [{"operation", "config"}…]}…] of the largest groups, with the log
 * of each one's first example. Leaves `failures` with none. */
cJSON *cli_failures_take(struct cli_failures *failures);

#endif
