/* tools/report/problem.h: what the page holds of one problem on one device model, in bounded size. */
#ifndef HONE_TOOLS_REPORT_PROBLEM_H
#define HONE_TOOLS_REPORT_PROBLEM_H

#include "store/review.h"

struct cli_problem_report {
    /* Read when the page opens: the members of hone_review_problem(), "id", the winner's "operation", "config",
     * "time_ns", "default_time_ns", "verified", "imported" and "pinned", "trials", "failed", and what history.h adds.
     */
    cJSON *row;
    /* Read when the problem is opened: the members of cli_describe_search(), "pipes", "message", and what history.h
     * adds. */
    cJSON *details;
};

/* The caller deletes both, even on failure. */
enum hone_status cli_describe_problem(const struct hone_review *review, const struct hone_review_site *site,
                                      struct cli_problem_report *report, struct hone_error *err);

#endif
