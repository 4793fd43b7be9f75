/* The search for one problem: from its lineup of operations to its result. */
#include "daemon/tuning.h"

#include "core/clock.h"
#include "core/command.h"
#include "daemon/answer.h"
#include "daemon/transfer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Past the job's time, problems still get their default measured for this long, or a tenth of the job if more. */
#define GRACE_SECONDS 10
/* How long a trial may overrun the problem's time once there is a winner to fall back on. */
#define OVERRUN_SECONDS 2
/* Configs in a batch for each worker, when the order of the search is fixed and when it is not. */
#define BLIND_SHARE 12
#define LEARNING_SHARE 3

struct contest {
    struct hone_tuning tuning;
    const struct hone_op_config *entry;
    struct hone_arm arms[HONE_MAX_COMPETITORS]; /* by position in the lineup */
    struct hone_search *search;
};

static const char *reference_of(const struct hone_operation *lead)
{
    if (lead->replay)
        return "recording";
    if (lead->command)
        return hone_command_has(lead->command, HONE_STEP_CHECK) ? "check" : "none";
    for (size_t i = 0; i < lead->arg_count; i++)
        if (lead->args[i].expect.kind != HONE_CONTENT_NONE)
            return "expected";
    return lead->builtin ? "host" : lead->reference.count ? "kernel" : "default";
}

/* What a config is checked against is part of its trial's identity. */
static enum hone_status choose_reference(struct hone_tuning *tuning, struct hone_error *err)
{
    const struct hone_operation *lead = tuning->lineup.lead;
    struct hone_binding binding;
    struct hone_hash standard = lead->identity;
    size_t entrant;
    HONE_TRY(hone_tuning_enter(tuning, lead, &entrant, err));
    HONE_TRY(hone_bind_problem(&binding, lead, tuning->problem, &tuning->job->request.pool.device, err));
    if (!lead->builtin && hone_bind_default(&binding, err) == HONE_NOMEM)
        return HONE_NOMEM;
    tuning->lead_default = hone_binding_config(&binding);
    tuning->reference = reference_of(lead);
    if (strcmp(tuning->reference, "default") == 0)
        standard = hone_hash_chain(standard, hone_json_hash(tuning->lead_default).text);
    snprintf(tuning->method.text, sizeof tuning->method.text, "warm %s", lead->builtin ? "host" : standard.text);
    return HONE_OK;
}

static enum hone_status open_search(struct contest *contest, struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    const struct hone_request *request = &tuning->job->request;
    const struct hone_lineup *lineup = &tuning->lineup;
    for (size_t i = 0; i < lineup->accepted.count; i++) {
        struct hone_binding binding;
        size_t entrant;
        HONE_TRY(hone_tuning_enter(tuning, lineup->accepted.items[i], &entrant, err));
        HONE_TRY(hone_bind(&binding, lineup->accepted.items[i], tuning->problem, &request->pool.device, err));
        contest->arms[i] = (struct hone_arm){ hone_space_new(&binding, request->space, err), i < lineup->suited };
        if (!contest->arms[i].space)
            return hone_failure(err);
    }
    contest->search = hone_search_new(contest->arms, lineup->accepted.count, request->search);
    return contest->search ? HONE_OK : hone_no_memory(err);
}

static bool locate(const struct contest *contest, const struct hone_binding *binding, struct hone_candidate *candidate)
{
    const struct hone_operations *accepted = &contest->tuning.lineup.accepted;
    for (candidate->arm = 0; candidate->arm < accepted->count; candidate->arm++)
        if (accepted->items[candidate->arm] == binding->op)
            return hone_space_locate(contest->arms[candidate->arm].space, binding, &candidate->config);
    return false;
}

/* Binds {"operation", "config"} to this problem, if the operation as it is now allows that. */
static bool bind_record(struct contest *contest, const cJSON *record, struct hone_binding *binding)
{
    struct hone_pool *pool = &contest->tuning.job->request.pool;
    const struct hone_operation *op = NULL;
    struct hone_error ignored;
    return hone_json_get(record, "operation") &&
           hone_pool_find(pool, contest->entry, hone_json_text(record, "operation", ""), &op, &ignored) == HONE_OK &&
           op && hone_bind(binding, op, contest->tuning.problem, &pool->device, &ignored) == HONE_OK &&
           hone_bind_config(binding, hone_json_get(record, "config"), &ignored) == HONE_OK &&
           hone_config_check(binding, HONE_WHOLE_SPACE.traits, &ignored) == HONE_OK;
}

static enum hone_status try_candidate(struct contest *contest, const struct hone_candidate *candidate, size_t *attempt,
                                      struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    HONE_TRY(hone_tuning_try(tuning, hone_space_bind(contest->arms[candidate->arm].space, &candidate->config), true,
                             attempt, err));
    if (*attempt != HONE_NO_TRIAL)
        hone_search_tell(contest->search, candidate, tuning->attempts[*attempt].row.time_ns);
    return HONE_OK;
}

static size_t find_attempt(const struct hone_tuning *tuning, const struct hone_binding *binding)
{
    size_t found = HONE_NO_TRIAL;
    cJSON *config = hone_binding_config(binding);
    char *text = cJSON_PrintUnformatted(config);
    for (size_t i = 0; text && i < tuning->attempt_count && found == HONE_NO_TRIAL; i++)
        if (tuning->entrants[tuning->attempts[i].entrant].op == binding->op &&
            strcmp(tuning->attempts[i].config, text) == 0)
            found = i;
    free(text);
    cJSON_Delete(config);
    return found;
}

/* The default goes first: it may be the reference, and it gives the others a time to beat. */
static enum hone_status try_default(struct contest *contest, struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    struct hone_binding binding;
    struct hone_candidate candidate;
    if (hone_lineup_default(&tuning->lineup, tuning->problem, &tuning->job->request.pool.device, &binding, err) !=
        HONE_OK)
        return HONE_OK;
    return locate(contest, &binding, &candidate) ? try_candidate(contest, &candidate, &tuning->baseline, err)
                                                 : hone_tuning_try(tuning, &binding, false, &tuning->baseline, err);
}

/* Tells the search what the job had tried before it was interrupted. */
static enum hone_status resume(struct contest *contest, struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    const struct hone_trial_place *place = &tuning->job->place;
    const cJSON *record;
    cJSON *records = hone_store_job_trials(tuning->job->daemon->store, place->job, place->problem, err);
    enum hone_status status = records ? HONE_OK : hone_failure(err);
    cJSON_ArrayForEach (record, records) {
        struct hone_binding binding;
        struct hone_candidate candidate;
        size_t attempt;
        if (status == HONE_OK && !hone_tuning_halted(tuning) && bind_record(contest, record, &binding) &&
            locate(contest, &binding, &candidate) && hone_search_is_new(contest->search, &candidate))
            status = try_candidate(contest, &candidate, &attempt, err);
    }
    cJSON_Delete(records);
    return status;
}

static void hint(struct contest *contest, const cJSON *record)
{
    struct hone_binding binding;
    struct hone_candidate candidate;
    if (bind_record(contest, record, &binding) && locate(contest, &binding, &candidate))
        hone_search_hint(contest->search, &candidate);
}

static enum hone_status advise(struct contest *contest, const cJSON *stored, struct hone_error *err)
{
    const struct hone_tuning *tuning = &contest->tuning;
    const struct hone_job *job = tuning->job;
    const cJSON *winner;
    if (job->request.transfer ||
        strcmp(hone_json_text(stored, "fingerprint", ""), job->request.pool.device.fingerprint) == 0)
        hint(contest, stored);
    if (!job->request.transfer)
        return HONE_OK;
    if (!hone_search_is_blind(contest->search))
        HONE_TRY(hone_transfer(job->daemon->store, &job->place, tuning->problem, contest->arms,
                               tuning->lineup.accepted.count, contest->search, err));
    cJSON_ArrayForEach (winner, job->winners)
        hint(contest, winner);
    return HONE_OK;
}

double hone_job_allowance(const struct hone_job *job)
{
    double seconds = job->request.seconds;
    return seconds > 0 ? seconds + fmax(GRACE_SECONDS, seconds / 10) : INFINITY;
}

static double last_moment(const struct hone_job *job)
{
    return job->started + hone_job_allowance(job);
}

static bool within_budget(struct hone_tuning *tuning)
{
    const struct hone_request *request = &tuning->job->request;
    if (request->search.trials > 0 && (double)tuning->measured >= request->search.trials)
        return false;
    if (tuning->ends == 0)
        return true;
    if (tuning->best == HONE_NO_TRIAL)
        return hone_now() < fmin(tuning->ends + GRACE_SECONDS, last_moment(tuning->job));
    tuning->abandon_at = tuning->ends + OVERRUN_SECONDS;
    return hone_now() + fmin(hone_finals_seconds(tuning), (tuning->ends - tuning->began) / 2) < tuning->ends;
}

static bool may_go_on(struct hone_tuning *tuning)
{
    return !hone_tuning_halted(tuning) && tuning->job->control->order == HONE_CARRY_ON && within_budget(tuning);
}

/* Large batches build cheaply, but a strategy learns nothing during one, and its work is lost if time runs out. */
static size_t batch_size(const struct contest *contest)
{
    const struct hone_tuning *tuning = &contest->tuning;
    double crew = (double)hone_crew_size(tuning), trials = tuning->job->request.search.trials;
    double size = crew * (hone_search_is_blind(contest->search) ? BLIND_SHARE : LEARNING_SHARE);
    if (trials > 0)
        size = fmin(size, trials - (double)tuning->measured);
    if (tuning->ends > 0) {
        double each = (hone_now() - tuning->began) / fmax(1, (double)tuning->measured);
        size = fmin(size, fmax(crew, (tuning->ends - hone_finals_seconds(tuning) - hone_now()) / each));
    }
    return tuning->has_reference ? (size_t)fmax(1, fmin(size, HONE_MAX_BATCH)) : 1;
}

struct batch {
    struct hone_candidate candidates[HONE_MAX_BATCH];
    struct hone_attempt attempts[HONE_MAX_BATCH];
    const struct hone_attempt *listed[HONE_MAX_BATCH];
    size_t count;
};

/* Candidates that the store knows are told at once, and take no place in the batch. */
static enum hone_status gather(struct contest *contest, struct batch *batch, size_t size, bool *more,
                               struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    while (batch->count < size && may_go_on(tuning)) {
        struct hone_candidate *candidate = &batch->candidates[batch->count];
        struct hone_attempt *attempt = &batch->attempts[batch->count];
        bool known;
        size_t index;
        if (!(*more = hone_search_ask(contest->search, candidate)))
            break;
        HONE_TRY(hone_attempt_make(tuning, hone_space_bind(contest->arms[candidate->arm].space, &candidate->config),
                                   attempt, err));
        batch->listed[batch->count++] = attempt;
        HONE_TRY(hone_tuning_is_known(tuning, attempt, &known, err));
        if (known) {
            free(batch->attempts[--batch->count].config);
            HONE_TRY(try_candidate(contest, candidate, &index, err));
        }
    }
    return HONE_OK;
}

static enum hone_status try_batch(struct contest *contest, bool *more, struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    struct batch batch;
    size_t index;
    batch.count = 0;
    enum hone_status status = gather(contest, &batch, batch_size(contest), more, err);
    if (status == HONE_OK)
        status = hone_crew_check(tuning, batch.listed, batch.count, err);
    for (size_t i = 0; i < batch.count && status == HONE_OK && may_go_on(tuning); i++)
        status = try_candidate(contest, &batch.candidates[i], &index, err);
    hone_crew_forget(tuning);
    while (batch.count > 0)
        free(batch.attempts[--batch.count].config);

    tuning->expected_trials = hone_search_length(contest->search);
    return status;
}

static enum hone_status search(struct contest *contest, const cJSON *stored, struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    HONE_TRY(advise(contest, stored, err));
    tuning->expected_trials = hone_search_length(contest->search);
    HONE_TRY(try_default(contest, err));
    HONE_TRY(resume(contest, err));
    for (bool more = true; more && may_go_on(tuning);)
        HONE_TRY(try_batch(contest, &more, err));
    tuning->abandoned = false;
    tuning->abandon_at = 0;
    return HONE_OK;
}

/* The stored answer defends its place even against a job whose space leaves it out. */
static enum hone_status try_incumbent(struct contest *contest, const cJSON *stored, struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    struct hone_binding binding;
    if (hone_tuning_halted(tuning) || !bind_record(contest, stored, &binding))
        return HONE_OK;
    tuning->incumbent = find_attempt(tuning, &binding);
    return tuning->incumbent == HONE_NO_TRIAL ? hone_tuning_try(tuning, &binding, false, &tuning->incumbent, err)
                                              : HONE_OK;
}

static enum hone_status compete(struct contest *contest, const cJSON *stored, struct hone_new_answer *answer,
                                struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    const struct hone_job *job = tuning->job;
    if (hone_op_config_filter(contest->entry, tuning->problem, &job->request.pool.device, job->request.kernels,
                              &tuning->lineup, err) != HONE_OK) {
        snprintf(tuning->obstacle, sizeof tuning->obstacle, "%s", err->message);
        return HONE_OK;
    }
    if (tuning->ends > 0 && hone_now() > last_moment(job)) {
        snprintf(tuning->obstacle, sizeof tuning->obstacle, "the job's time ran out before its turn; give it more");
        return HONE_OK;
    }
    HONE_TRY(choose_reference(tuning, err));
    HONE_TRY(open_search(contest, err));
    HONE_TRY(search(contest, stored, err));
    if (job->control->order != HONE_CARRY_ON)
        return HONE_OK;
    HONE_TRY(try_incumbent(contest, stored, err));
    HONE_TRY(hone_finals_run(tuning, answer, err));
    tuning->concluded = !tuning->abandoned;
    return HONE_OK;
}

enum hone_status hone_tune(struct hone_job *job, const struct hone_op_config *entry, const struct hone_problem *problem,
                           double share, cJSON **result, struct hone_new_answer *answer, struct hone_error *err)
{
    struct contest contest = { .entry = entry };
    struct hone_tuning *tuning = &contest.tuning;
    *tuning = (struct hone_tuning){ .job = job, .problem = problem, .began = hone_now() };
    tuning->baseline = tuning->incumbent = tuning->best = HONE_NO_TRIAL;
    if (job->request.seconds > 0)
        tuning->ends = tuning->began + share * fmax(0, job->started + job->request.seconds - tuning->began);
    cJSON *stored = hone_store_answer(job->daemon->store, problem, &job->request.pool.device, err);
    enum hone_status status = stored ? compete(&contest, stored, answer, err) : hone_failure(err);
    if (status == HONE_OK && (tuning->concluded || job->control->order == HONE_CARRY_ON) &&
        !(*result = hone_tuning_result(tuning, answer)))
        status = hone_no_memory(err);

    hone_crew_forget(tuning);
    hone_search_free(contest.search);
    for (size_t i = 0; i < tuning->lineup.accepted.count; i++)
        hone_space_free(contest.arms[i].space);
    for (size_t i = 0; i < tuning->attempt_count; i++)
        free(tuning->attempts[i].config);
    free(tuning->attempts);
    cJSON_Delete(tuning->lead_default);
    cJSON_Delete(stored);
    return status;
}
