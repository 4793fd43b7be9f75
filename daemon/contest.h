/* daemon/contest.h: a problem's tuning with its spaces and its search. Private to tuning.c and budget.c. */
#ifndef HONE_DAEMON_CONTEST_H
#define HONE_DAEMON_CONTEST_H

#include "daemon/tuning.h"

struct contest {
    struct hone_tuning tuning;
    const struct hone_op_config *entry;
    struct hone_arm arms[HONE_MAX_COMPETITORS]; /* by position in the lineup */
    struct hone_search *search;
};

/* Tries a candidate, and tells the search. `*attempt` is as from hone_tuning_try(). */
enum hone_status hone_contest_try(struct contest *contest, const struct hone_candidate *candidate, size_t *attempt,
                                  struct hone_error *err);

/* Asks and tries until the budget or the search ends, measuring halts, or the job is ordered to stop. */
enum hone_status hone_contest_spend_budget(struct contest *contest, struct hone_error *err);

/* By hone_now(): after this, a job with a time budget starts no further problem. */
double hone_job_last_moment(const struct hone_job *job);

#endif
