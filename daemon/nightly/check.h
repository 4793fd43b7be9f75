/* daemon/nightly/check.h: checking a problem's stored answer again. check.c finds and verifies it, check_timing.c times
 * and judges it, and check_result.c words the outcome. */
#ifndef HONE_DAEMON_NIGHTLY_CHECK_H
#define HONE_DAEMON_NIGHTLY_CHECK_H

#include "daemon/nightly/verdict.h"
#include "daemon/tuning.h"

/* Checks the job's current problem, and stores what it finds. `*result` stays NULL if the job was ordered to stop.
 * Errors are those that end the whole job. */
enum hone_status hone_check(struct hone_job *job, const struct hone_op_config *entry,
                            const struct hone_problem *problem, cJSON **result, struct hone_error *err);

struct hone_checkup {
    struct hone_tuning tuning;
    const struct hone_op_config *entry;
    cJSON *pin, *tuned; /* as the store has them */

    const cJSON *subject; /* one of those two, or NULL */
    struct hone_binding binding;
    struct hone_attempt attempt; /* its row is the latest trial under this driver and source */
    cJSON *readings;             /* as from hone_store_readings() */
    struct hone_observation *past;
    size_t past_count;

    struct hone_outcome outcome;
    struct hone_observation now;
    struct hone_judgement judgement;
    const char *excuse; /* for HONE_UNCHECKED, where the tuning has no obstacle */
    bool withdraws;
};

/* check_timing.c */

/* The canary that takes about as long as a kernel, and so is interrupted as often. */
int64_t hone_canary_size(double time_ns);

/* Times a verified attempt in turns with the canary. `reading` counts only if `outcome` is a success and measuring has
 * not halted. */
enum hone_status hone_take_reading(struct hone_tuning *tuning, const struct hone_attempt *attempt, int64_t canary_size,
                                   struct hone_reading *reading, struct hone_outcome *outcome, struct hone_error *err);

/* Fills in the past, from the store. */
enum hone_status hone_checkup_recall(struct hone_checkup *checkup, struct hone_error *err);

/* Takes readings until they settle the judgement, unless the outcome fails or the job must stop. */
enum hone_status hone_checkup_time(struct hone_checkup *checkup, struct hone_error *err);

/* The smallest change that counts on a device, such as 0.05. */
double hone_least_change(const struct hone_device_info *device);

/* check_result.c: an answer with a member "check". */
cJSON *hone_checkup_result(const struct hone_checkup *checkup);

#endif
