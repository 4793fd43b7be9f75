/* The search for one problem: from its lineup of operations to its result. */
#include "answers/answer.h"
#include "core/clock.h"
#include "daemon/contest.h"
#include "daemon/transfer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static size_t find_attempt(const struct hone_tuning *tuning, const struct hone_binding *binding)
{
    size_t found = HONE_NO_TRIAL;
    cJSON *config = hone_binding_config(binding);
    char *text = hone_json_print(config, NULL);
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
    return locate(contest, &binding, &candidate) ? hone_contest_try(contest, &candidate, &tuning->baseline, err)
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
        if (status == HONE_OK && !hone_tuning_halted(tuning) &&
            hone_tuning_bind(&contest->tuning, contest->entry, record, &binding) &&
            locate(contest, &binding, &candidate) && hone_search_is_new(contest->search, &candidate))
            status = hone_contest_try(contest, &candidate, &attempt, err);
    }
    cJSON_Delete(records);
    return status;
}

static void hint(struct contest *contest, const cJSON *record)
{
    struct hone_binding binding;
    struct hone_candidate candidate;
    if (hone_tuning_bind(&contest->tuning, contest->entry, record, &binding) && locate(contest, &binding, &candidate))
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

static enum hone_status search(struct contest *contest, const cJSON *stored, struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    HONE_TRY(advise(contest, stored, err));
    tuning->expected_trials = hone_search_length(contest->search);
    HONE_TRY(try_default(contest, err));
    HONE_TRY(resume(contest, err));
    return hone_contest_spend_budget(contest, err);
}

/* The stored answer defends its place even against a job whose space leaves it out. */
static enum hone_status try_incumbent(struct contest *contest, const cJSON *stored, struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    struct hone_binding binding;
    if (hone_tuning_halted(tuning) || !hone_tuning_bind(&contest->tuning, contest->entry, stored, &binding))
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
    if (tuning->ends > 0 && hone_now() > hone_job_last_moment(job)) {
        snprintf(tuning->obstacle, sizeof tuning->obstacle, "the job's time ran out before its turn; give it more");
        return HONE_OK;
    }
    HONE_TRY(hone_tuning_choose_reference(tuning, err));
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
                           double seconds, cJSON **result, struct hone_new_answer *answer, struct hone_error *err)
{
    struct contest contest = { .entry = entry };
    struct hone_tuning *tuning = &contest.tuning;
    hone_tuning_begin(tuning, job, problem);
    if (job->request.seconds > 0)
        tuning->ends = tuning->began + seconds;
    cJSON *stored = hone_store_answer(job->daemon->store, problem, &job->request.pool.device, err);
    enum hone_status status = stored ? compete(&contest, stored, answer, err) : hone_failure(err);
    if (status == HONE_OK && (tuning->concluded || job->control->order == HONE_CARRY_ON) &&
        !(*result = hone_tuning_result(tuning, answer)))
        status = hone_no_memory(err);

    hone_tuning_end(tuning);
    hone_search_free(contest.search);
    for (size_t i = 0; i < tuning->lineup.accepted.count; i++)
        hone_space_free(contest.arms[i].space);
    cJSON_Delete(stored);
    return status;
}
