/* core/trial.h: what trying one config gave. */
#ifndef HONE_CORE_TRIAL_H
#define HONE_CORE_TRIAL_H

#include "core/json.h"
#include "core/stats.h"

#define HONE_LONGEST_NS 1e15 /* beyond which no time is plausible */

enum hone_trial_status {
    HONE_TRIAL_OK,
    HONE_TRIAL_WRONG,
    HONE_TRIAL_COMPILE,
    HONE_TRIAL_LAUNCH,
    HONE_TRIAL_CRASH,
    HONE_TRIAL_TIMEOUT,
    HONE_TRIAL_STATUS_COUNT
};

enum hone_verified { HONE_VERIFIED_NONE, HONE_VERIFIED_SAMPLED, HONE_VERIFIED_FULL, HONE_VERIFIED_COUNT };

extern const char *const hone_trial_status_names[HONE_TRIAL_STATUS_COUNT];
extern const char *const hone_verified_names[HONE_VERIFIED_COUNT];

/* Zeroed, it is a success with nothing measured yet. */
struct hone_outcome {
    enum hone_trial_status status;
    enum hone_verified verified;
    struct hone_samples samples;
    double build_deadline, launch_deadline; /* seconds; only the one that a timeout ran into is set */
    char message[4096];
    char detail[512]; /* a JSON object of what else the back end measured, or empty */
};

/* Marks the outcome as failed and drops its samples. Returns false, for `return hone_outcome_fail(...)`. */
__attribute__((format(printf, 3, 4))) bool hone_outcome_fail(struct hone_outcome *outcome,
                                                             enum hone_trial_status status, const char *fmt, ...);

/* Adds a sample if there is room. A time that is not positive and finite fails the outcome. */
bool hone_outcome_add_sample(struct hone_outcome *outcome, double ns);

cJSON *hone_outcome_to_json(const struct hone_outcome *outcome);

/* Treats whatever is malformed as a crash of the process that wrote it. */
void hone_outcome_from_json(const cJSON *json, struct hone_outcome *outcome);

#endif
