/* store/history.h: each problem's changes of answer and its checks, in order. The rules of store/store.h hold. */
#ifndef HONE_STORE_HISTORY_H
#define HONE_STORE_HISTORY_H

#include "store/lookup.h"

/* What differs between two moments, as a mask. */
enum hone_cause { HONE_CAUSE_UNKNOWN, HONE_CAUSE_DRIVER = 1, HONE_CAUSE_SOURCE = 2, HONE_CAUSE_COUNT = 4 };
extern const char *const hone_cause_names[HONE_CAUSE_COUNT];

struct hone_new_check {
    struct hone_trial_key key;
    const char *verdict;
    const char *cause, *message; /* or NULL */
    double change;               /* or 0 */
    struct hone_reading reading;
    const struct hone_outcome *trial; /* to be stored under `key`, or NULL */
    bool withdraw;                    /* the problem's answer goes, if it is this config */
};

/* Saves a check together with the result at a position of the job. */
enum hone_status hone_store_finish_check(struct hone_store *store, const struct hone_trial_place *place,
                                         int64_t position, const cJSON *result, const struct hone_new_check *check,
                                         struct hone_error *err);

/* [{"at", "device", "operation", "verdict", "change", "time_ns", "low_ns", "high_ns", "canary_size", "canary_ns",
 * "ratio", "ratio_low", "ratio_high"}…], the oldest first: each time that a config was measured as the problem's
 * winner, on the model of the place's device and in any version of the operation. The second and third are ids.
 *
 * If it took over under a new driver or source, and neither it nor the old winner has been checked since that change,
 * the old winner's last time is its one reading. */
cJSON *hone_store_readings(struct hone_store *store, const struct hone_trial_place *place, const char *operation,
                           const char *config, struct hone_error *err);

/* Rows as the protocol gives them, the oldest first: those of a problem on a model, and those that a job added. */
cJSON *hone_store_site_history(struct hone_store *store, struct hone_site site, struct hone_error *err);
cJSON *hone_store_job_history(struct hone_store *store, int64_t job, struct hone_error *err);

#endif
