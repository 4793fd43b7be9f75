/* Finds the config that a problem is served, verifies it as things are now, and stores the verdict. */
#include "daemon/nightly/check.h"

#include "answers/answer.h"
#include "core/clock.h"
#include "daemon/contest.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct hone_trial_key key_of(const struct hone_checkup *checkup)
{
    const struct hone_tuning *tuning = &checkup->tuning;
    return (struct hone_trial_key){ tuning->entrants[checkup->attempt.entrant].id, checkup->attempt.config,
                                    tuning->method.text };
}

/* Makes a pin or an answer the subject, unless lookups pass it over. */
static enum hone_status consider(struct hone_checkup *checkup, const cJSON *record, struct hone_error *err)
{
    struct hone_tuning *tuning = &checkup->tuning;
    struct hone_attempt *attempt = &checkup->attempt;
    if (checkup->subject || cJSON_IsNull(record))
        return HONE_OK;
    checkup->excuse = "the stored config no longer applies to its operation";
    if (!hone_tuning_bind(tuning, checkup->entry, record, &checkup->binding))
        return HONE_OK;
    free(attempt->config);
    HONE_TRY(hone_attempt_make(tuning, &checkup->binding, attempt, err));
    struct hone_trial_key key = key_of(checkup);
    HONE_TRY(hone_store_find_trial(tuning->job->daemon->store, &tuning->job->place, &key, &attempt->row, err));
    if (record == checkup->pin && attempt->row.id &&
        (attempt->row.status == HONE_TRIAL_WRONG || attempt->row.status == HONE_TRIAL_CRASH))
        checkup->excuse = "the pinned config has failed before, and is not served";
    else
        checkup->subject = record;
    return HONE_OK;
}

static enum hone_status find_subject(struct hone_checkup *checkup, struct hone_error *err)
{
    struct hone_tuning *tuning = &checkup->tuning;
    struct hone_store *store = tuning->job->daemon->store;
    const struct hone_device_info *device = &tuning->job->request.pool.device;
    struct hone_site site = { 0 };
    HONE_TRY(hone_store_site(store, tuning->problem, device, &site, err));
    checkup->pin = hone_store_pin_at(store, site, err);
    checkup->tuned = checkup->pin ? hone_store_answer_at(store, site, err) : NULL;
    if (!checkup->tuned)
        return hone_failure(err);
    checkup->excuse = "this problem has no answer to check";
    if (hone_op_config_filter(checkup->entry, tuning->problem, device, tuning->job->request.kernels, &tuning->lineup,
                              err) != HONE_OK) {
        snprintf(tuning->obstacle, sizeof tuning->obstacle, "%s", err->message);
        return HONE_OK;
    }
    HONE_TRY(hone_tuning_choose_reference(tuning, err));
    HONE_TRY(consider(checkup, checkup->pin, err));
    return consider(checkup, checkup->tuned, err);
}

/* Where the default config is the reference, the subject must not be compared with itself. */
static enum hone_status run_default(struct hone_checkup *checkup, struct hone_error *err)
{
    struct hone_tuning *tuning = &checkup->tuning;
    if (strcmp(tuning->reference, "default") != 0)
        return HONE_OK;
    struct hone_attempt standard = { .config = hone_json_print(tuning->lead_default, NULL) };
    struct hone_outcome ignored;
    enum hone_status status =
        standard.config ? hone_tuning_check(tuning, &standard, &ignored, err) : hone_no_memory(err);
    free(standard.config);
    return status;
}

/* A build or a launch may fail for want of what another program, or an earlier problem, holds. */
static enum hone_status verify(struct hone_checkup *checkup, struct hone_error *err)
{
    struct hone_tuning *tuning = &checkup->tuning;
    struct hone_outcome *outcome = &checkup->outcome;
    HONE_TRY(run_default(checkup, err));
    if (!hone_tuning_halted(tuning))
        HONE_TRY(hone_tuning_check(tuning, &checkup->attempt, outcome, err));
    if (hone_tuning_halted(tuning) || (outcome->status != HONE_TRIAL_COMPILE && outcome->status != HONE_TRIAL_LAUNCH))
        return HONE_OK;
    hone_worker_stop(tuning->job->worker);
    return hone_tuning_check(tuning, &checkup->attempt, outcome, err);
}

/* A config that has never been read beside the canary last worked when it was tuned or pinned. */
static unsigned cause_of_failure(const struct hone_checkup *checkup)
{
    const cJSON *subject = checkup->subject;
    bool driver = hone_has_other_driver(&checkup->tuning.job->request.pool.device, subject);
    bool source = !hone_is_of_operation(checkup->binding.op, subject);
    unsigned since_stored = (driver ? HONE_CAUSE_DRIVER : 0) | (source ? HONE_CAUSE_SOURCE : 0);
    if (checkup->past_count == 0)
        return since_stored;
    unsigned since_read = hone_cause_between(&checkup->past[checkup->past_count - 1], &checkup->now);
    return subject == checkup->pin ? since_read : since_read & since_stored; /* A pin has no driver of its own. */
}

static enum hone_status examine(struct hone_checkup *checkup, struct hone_error *err)
{
    struct hone_tuning *tuning = &checkup->tuning;
    struct hone_outcome *outcome = &checkup->outcome;
    checkup->now =
        (struct hone_observation){ .device = tuning->job->place.device, .operation = key_of(checkup).operation };
    hone_tuning_publish(tuning, "check", &checkup->attempt);
    HONE_TRY(hone_checkup_recall(checkup, err));
    HONE_TRY(verify(checkup, err));
    enum hone_verified verified = outcome->verified;
    if (!hone_tuning_halted(tuning) && outcome->status == HONE_TRIAL_OK)
        HONE_TRY(hone_checkup_time(checkup, err));
    if (hone_tuning_halted(tuning))
        return HONE_OK;
    if (outcome->status == HONE_TRIAL_OK) {
        outcome->verified = verified;
        return HONE_OK;
    }
    checkup->now.reading = (struct hone_reading){ 0 };
    checkup->judgement.verdict = outcome->status == HONE_TRIAL_WRONG ? HONE_WRONG : HONE_CRASHING;
    checkup->judgement.cause = cause_of_failure(checkup);
    /* A missed deadline may be the machine's doing. */
    checkup->withdraws = outcome->status != HONE_TRIAL_TIMEOUT;
    return HONE_OK;
}

/* A failure becomes a trial, which keeps lookups and later jobs from the config. So does a pin's first success under
 * this driver and source, which lifts such a ban. */
static enum hone_status save(struct hone_checkup *checkup, const cJSON *result, struct hone_error *err)
{
    struct hone_job *job = checkup->tuning.job;
    const cJSON *finding = hone_json_get(result, "check");
    const struct hone_trial_row *known = &checkup->attempt.row;
    bool vindicated = checkup->subject == checkup->pin && checkup->outcome.status == HONE_TRIAL_OK &&
                      (!known->id || known->status != HONE_TRIAL_OK);
    struct hone_new_check check = { .key = key_of(checkup),
                                    .verdict = hone_verdict_names[checkup->judgement.verdict],
                                    .cause = hone_json_text(finding, "cause", NULL),
                                    .message = hone_json_text(finding, "message", NULL),
                                    .change = checkup->judgement.change,
                                    .reading = checkup->now.reading,
                                    .trial = checkup->withdraws || vindicated ? &checkup->outcome : NULL,
                                    .withdraw = checkup->withdraws };
    if (checkup->withdraws)
        hone_log_warning("job %" PRId64 ": the answer for %s %s is %s", job->place.job,
                         checkup->tuning.problem->signature->op, hone_problem_key(checkup->tuning.problem).text,
                         check.verdict);
    return hone_store_finish_check(job->daemon->store, hone_job_place(job), (int64_t)job->task->position, result,
                                   &check, err);
}

static enum hone_status run(struct hone_checkup *checkup, cJSON **result, struct hone_error *err)
{
    struct hone_job *job = checkup->tuning.job;
    bool timed = job->request.seconds > 0;
    if (timed)
        checkup->tuning.abandon_at = hone_job_last_moment(job);
    HONE_TRY(find_subject(checkup, err));
    if (checkup->subject) {
        checkup->excuse = "the job's time ran out";
        if (!timed || hone_now() < job->started + job->request.seconds)
            HONE_TRY(examine(checkup, err));
    }
    bool judged = checkup->judgement.verdict != HONE_UNCHECKED;
    if (!judged && job->control->order != HONE_CARRY_ON)
        return HONE_OK;
    if (!(*result = hone_checkup_result(checkup)))
        return hone_no_memory(err);
    return judged ? save(checkup, *result, err) : HONE_OK;
}

enum hone_status hone_check(struct hone_job *job, const struct hone_op_config *entry,
                            const struct hone_problem *problem, cJSON **result, struct hone_error *err)
{
    struct hone_checkup checkup = { .entry = entry, .judgement.verdict = HONE_UNCHECKED };
    hone_tuning_begin(&checkup.tuning, job, problem);
    checkup.tuning.in_finals = true;
    enum hone_status status = run(&checkup, result, err);
    if (status != HONE_OK) {
        cJSON_Delete(*result);
        *result = NULL;
    }
    hone_tuning_end(&checkup.tuning);
    free(checkup.attempt.config);
    free(checkup.past);
    cJSON_Delete(checkup.readings);
    cJSON_Delete(checkup.pin);
    cJSON_Delete(checkup.tuned);
    return status;
}
