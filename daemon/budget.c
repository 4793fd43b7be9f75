/* Spends a problem's trials and time on the search's candidates, a batch at a time. */
#include "core/clock.h"
#include "daemon/contest.h"

#include <math.h>
#include <stdlib.h>

/* Past the job's time, problems still get their default measured for this long, or a tenth of the job if more. */
#define GRACE_SECONDS 10
/* How long a trial may overrun the problem's time once there is a winner to fall back on. */
#define OVERRUN_SECONDS 2
/* Configs in a batch for each worker, when the order of the search is fixed and when it is not. */
#define BLIND_SHARE 12
#define LEARNING_SHARE 3

enum hone_status hone_contest_try(struct contest *contest, const struct hone_candidate *candidate, size_t *attempt,
                                  struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    HONE_TRY(hone_tuning_try(tuning, hone_space_bind(contest->arms[candidate->arm].space, &candidate->config), true,
                             attempt, err));
    if (*attempt != HONE_NO_TRIAL)
        hone_search_tell(contest->search, candidate, tuning->attempts[*attempt].row.time_ns);
    return HONE_OK;
}

double hone_job_allowance(const struct hone_job *job)
{
    double seconds = job->request.seconds;
    return seconds > 0 ? seconds + fmax(GRACE_SECONDS, seconds / 10) : INFINITY;
}

double hone_job_last_moment(const struct hone_job *job)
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
        return hone_now() < fmin(tuning->ends + GRACE_SECONDS, hone_job_last_moment(tuning->job));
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
            HONE_TRY(hone_contest_try(contest, candidate, &index, err));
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
        status = hone_contest_try(contest, &batch.candidates[i], &index, err);
    hone_crew_forget(tuning);
    while (batch.count > 0)
        free(batch.attempts[--batch.count].config);

    tuning->expected_trials = hone_search_length(contest->search);
    return status;
}

enum hone_status hone_contest_spend_budget(struct contest *contest, struct hone_error *err)
{
    struct hone_tuning *tuning = &contest->tuning;
    for (bool more = true; more && may_go_on(tuning);)
        HONE_TRY(try_batch(contest, &more, err));
    tuning->abandoned = false;
    tuning->abandon_at = 0;
    return HONE_OK;
}
