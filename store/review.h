/* store/review.h: what a report asks of the store, about a night, a job or everything. The rules of store/store.h hold.
 * Make the calls between hone_store_begin_reading() and hone_store_end_reading(), so that they agree. */
#ifndef HONE_STORE_REVIEW_H
#define HONE_STORE_REVIEW_H

#include "store/lookup.h"

struct hone_review {
    struct hone_store *store;
    int64_t night, job; /* at most one is set */
    const char *until;  /* when that ended, or NULL: what came later is left out */
};

/* review.c */

/* {"night", "name", "state", "started", "ended", "window", "phases"}; of the one that began last if `night` is
 * negative. HONE_NOT_FOUND if there is none. */
cJSON *hone_review_night(struct hone_store *store, int64_t night, struct hone_error *err);

/* {"job", "state", "op", "device", "started", "ended", "seconds"}, or HONE_NOT_FOUND. */
cJSON *hone_review_job(struct hone_store *store, int64_t job, struct hone_error *err);

/* [{"what": "suite" | "job" | "night", "name", "device", "state", "message"}…] of work that was not done: in the night
 * or job, or else in each plan's last night. */
cJSON *hone_review_mishaps(const struct hone_review *review, struct hone_error *err);

struct hone_review_site {
    struct hone_site site; /* whose model is 0 if nothing is known of the device but its id */
    int64_t last_result;   /* of the review's jobs, or 0 */
    int64_t last_winner;   /* the last of those results that has a config, or 0 */
};

/* Visits each problem and device model that the review covers, until `visit` returns false. */
enum hone_status hone_review_sites(const struct hone_review *review,
                                   bool (*visit)(void *context, const struct hone_review_site *site), void *context,
                                   struct hone_error *err);

/* {"result"}, or JSON null. */
cJSON *hone_review_result(const struct hone_review *review, int64_t result, struct hone_error *err);

/* review_problem.c */

/* {"op", "key", "shape", "tensors", "attributes", "device", "model", "simulated", "replayed"} */
cJSON *hone_review_problem(const struct hone_review *review, struct hone_site site, struct hone_error *err);

/* The answer as it is now, or JSON null: {"operation", "config", "time_ns", "default_time_ns", "verified", "imported",
 * "detail", "identity", "registered_identity", "new_driver"}. */
cJSON *hone_review_answer(const struct hone_review *review, struct hone_site site, struct hone_error *err);

/* The last `most` rows of history up to the review's end, the oldest first: [{"at", "event", "verdict", "cause",
 * "change", "time_ns", "low_ns", "high_ns", "operation", "config", "message", "news"}…]. A row is "news" if one of the
 * review's jobs added it; in a review of everything, if no check came after it. */
cJSON *hone_review_history(const struct hone_review *review, struct hone_site site, int64_t most,
                           struct hone_error *err);

/* Whether the answer has been changed or withdrawn since the review's end. */
enum hone_status hone_review_outdated(const struct hone_review *review, struct hone_site site, bool *outdated,
                                      struct hone_error *err);

struct hone_review_trial {
    const char *operation, *config, *status, *message; /* valid during the visit, and never NULL */
    double time_ns;                                    /* 0 unless it was correct */
    bool imported;
};

/* Visits trials in the order first tried, until `visit` returns false: those that the review's one job lists, if any;
 * otherwise each config's last, under the last driver and the last version of its operation. */
enum hone_status hone_review_trials(const struct hone_review *review, struct hone_site site,
                                    bool (*visit)(void *context, const struct hone_review_trial *trial), void *context,
                                    struct hone_error *err);

#endif
