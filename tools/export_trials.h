/* tools/export_trials.h: what T4 results and Kernel Tuner caches have in common. Both count time in ms. */
#ifndef HONE_TOOLS_EXPORT_TRIALS_H
#define HONE_TOOLS_EXPORT_TRIALS_H

#include "core/trial.h"
#include "tools/export.h"

/* What the two call each status. */
extern const struct cli_verdict {
    const char *t4, *kernel_tuner;
} cli_verdicts[HONE_TRIAL_STATUS_COUNT];

enum hone_trial_status cli_trial_status(const cJSON *trial);

/* Lists a correct trial's samples under `key`, and returns their median. An imported time is its own only sample. */
cJSON *cli_add_samples(cJSON *object, const char *key, const cJSON *trial);

/* Adds "device_name", "kernel_name" and "problem_size", and as "hone" the subject with the number of its "trials". */
void cli_describe_subject(cJSON *header, const struct cli_export *export);

#endif
