/* Runs trials in the job's workers, under deadlines. */
#include "core/clock.h"
#include "daemon/tuning.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUILD_SECONDS 60
#define HOST_SECONDS 600
#define LAUNCH_SECONDS 30
#define SHORTEST_LAUNCH_SECONDS 5
/* A command may take far longer to start than the time that it reports, so no deadline follows from that time. */
#define COMMAND_SECONDS 60

/* How many times slower than the best so far a config must be for each shortcut. */
#define SLOW 1.3               /* it stops after a sample or two */
#define HOPELESS 4             /* the runs that checked it are its only samples */
#define HOPELESS_IN_COMPANY 25 /* the same, where those runs shared the device with other workers */
#define NOT_WORTH_WAITING_FOR 30

double hone_tuning_best_ns(const struct hone_tuning *tuning)
{
    return tuning->best == HONE_NO_TRIAL ? 0 : tuning->attempts[tuning->best].row.time_ns;
}

/* What the problem could take on a very slow device. */
static double generous_seconds(const struct hone_tuning *tuning)
{
    return ceil(LAUNCH_SECONDS + tuning->lineup.flops / 2e8 + tuning->lineup.bytes / 1e8);
}

/* The default deadline doubles in steps, so that noise in the best time does not reopen stored timeouts. */
static double usual_launch_seconds(const struct hone_tuning *tuning)
{
    double seconds = SHORTEST_LAUNCH_SECONDS;
    if (tuning->lineup.lead->command)
        return COMMAND_SECONDS;
    while (seconds < NOT_WORTH_WAITING_FOR * 1e-9 * hone_tuning_best_ns(tuning))
        seconds *= 2;
    return hone_tuning_best_ns(tuning) > 0 ? fmin(seconds, generous_seconds(tuning)) : generous_seconds(tuning);
}

static struct hone_limits limits_now(const struct hone_tuning *tuning)
{
    const struct hone_request *request = &tuning->job->request;
    /* Until something works, no trial is given up for the clock, so a hang and its retry must leave time for
     * another config. */
    double allowance = hone_tuning_best_ns(tuning) > 0 || request->check ? INFINITY : hone_job_allowance(tuning->job);
    double build = fmin(BUILD_SECONDS, allowance), launch = fmin(usual_launch_seconds(tuning), allowance / 3);
    return (struct hone_limits){
        .seconds = { [HONE_PHASE_HOST] = HOST_SECONDS + generous_seconds(tuning),
                     [HONE_PHASE_BUILD] = request->build_timeout > 0 ? request->build_timeout : build,
                     [HONE_PHASE_LAUNCH] = request->timeout > 0 ? request->timeout : launch },
        .abandon_at = tuning->abandon_at,
        .interrupt = tuning->job->control->interrupt,
    };
}

/* A job's deadlines weed out new configs. Shorter ones than usual must not undo what is known to work: they spare the
 * build of a config that has a time, and its runs too unless it is being measured afresh. */
struct hone_limits hone_tuning_limits(const struct hone_tuning *tuning, const struct hone_attempt *attempt)
{
    struct hone_limits limits = limits_now(tuning);
    if (attempt && attempt->row.time_ns > 0) {
        limits.seconds[HONE_PHASE_BUILD] = fmax(limits.seconds[HONE_PHASE_BUILD], BUILD_SECONDS);
        if (attempt->row.id)
            limits.seconds[HONE_PHASE_LAUNCH] = fmax(limits.seconds[HONE_PHASE_LAUNCH], usual_launch_seconds(tuning));
    }
    return limits;
}

bool hone_tuning_halted(const struct hone_tuning *tuning)
{
    return tuning->abandoned || tuning->obstacle[0];
}

static void note_end(struct hone_tuning *tuning, const struct hone_call *call)
{
    tuning->abandoned |= call->end == HONE_CALL_ABANDONED;
    if (call->end == HONE_CALL_ERROR)
        snprintf(tuning->obstacle, sizeof tuning->obstacle, "%s", call->error.message);
}

static cJSON *load_request(const struct hone_tuning *tuning)
{
    cJSON *request = hone_worker_request("load"), *documents = cJSON_AddArrayToObject(request, "operations");
    for (size_t i = 0; i < tuning->entrant_count; i++)
        cJSON_AddItemReferenceToArray(documents, tuning->entrants[i].op->document);
    hone_json_put(request, "problem", hone_problem_to_json(tuning->problem));
    const struct hone_operation *signature = tuning->problem->signature;
    if (!signature->builtin && signature != tuning->entrants[0].op)
        cJSON_AddItemReferenceToObject(request, "signature", signature->document);
    if (hone_stands_apart(tuning->lineup.lead, strcmp(tuning->reference, "default") != 0))
        cJSON_AddTrueToObject(request, "apart");
    return request;
}

enum hone_status hone_tuning_load(struct hone_tuning *tuning, struct hone_error *err)
{
    struct hone_limits limits = limits_now(tuning);
    struct hone_call call;
    unsigned kills = 0;
    do {
        HONE_TRY(hone_job_engage_worker(tuning->job, err));
        if (tuning->job->worker->loaded == tuning->job->load)
            return HONE_OK;
        hone_worker_call(tuning->job->worker, load_request(tuning), &limits, &call);
    } while (hone_call_is_forgiven(&call, &kills));
    cJSON_Delete(call.result);
    call.end = call.end == HONE_CALL_FAILED ? HONE_CALL_ERROR : call.end;
    note_end(tuning, &call);
    tuning->job->worker->loaded = call.end == HONE_CALL_RESULT ? tuning->job->load : 0;
    return HONE_OK;
}

/* A GPU's fault comes as a result, from a worker that has then been stopped. */
static bool took_worker_down(const struct hone_tuning *tuning, const struct hone_call *call)
{
    struct hone_outcome outcome;
    if (!call->result || cJSON_IsArray(call->result) || tuning->job->worker->pid)
        return call->end == HONE_CALL_FAILED;
    hone_outcome_from_json(call->result, &outcome);
    return outcome.status == HONE_TRIAL_CRASH;
}

/* Takes `request`, whose result is one outcome or a list of `count`. A crash or hang may be the work of a config that
 * corrupted the process earlier, so it counts only when it happens in a worker that has run nothing else. A wrong
 * result gets no second chance, which would pardon races and reads of uninitialised memory. */
static enum hone_status run(struct hone_tuning *tuning, cJSON *request, const struct hone_limits *limits,
                            struct hone_outcome *outcomes, size_t count, struct hone_error *err)
{
    struct hone_call call = { .end = HONE_CALL_ABANDONED };
    cJSON_AddBoolToObject(request, "alone", tuning->in_finals);
    enum hone_status status = HONE_OK;
    unsigned kills = 0;
    for (bool again = true;
         again && (status = hone_tuning_load(tuning, err)) == HONE_OK && !hone_tuning_halted(tuning);) {
        hone_worker_call(tuning->job->worker, cJSON_Duplicate(request, true), limits, &call);
        again = hone_call_is_forgiven(&call, &kills) || (tuning->job->worker->used && took_worker_down(tuning, &call));
        if (again) {
            cJSON_Delete(call.result);
            call.result = NULL;
        }
        tuning->job->worker->used = true;
        note_end(tuning, &call);
    }
    for (size_t i = 0; i < count; i++) {
        outcomes[i] = call.failure;
        if (call.result)
            hone_outcome_from_json(cJSON_IsArray(call.result) ? cJSON_GetArrayItem(call.result, (int)i) : call.result,
                                   &outcomes[i]);
    }
    cJSON_Delete(call.result);
    cJSON_Delete(request);
    return status == HONE_OK ? hone_job_check_room(tuning->job, err) : status;
}

cJSON *hone_attempt_describe(cJSON *object, const struct hone_attempt *attempt)
{
    cJSON_AddNumberToObject(object, "operation", (double)attempt->entrant);
    hone_json_put(object, "config", cJSON_Parse(attempt->config));
    return object;
}

/* A reference on the device is built with the first config known to work: the default if it does, else `attempt`,
 * whose trial fails if it cannot serve. */
static enum hone_status make_reference(struct hone_tuning *tuning, const struct hone_attempt *attempt,
                                       struct hone_outcome *outcome, struct hone_error *err)
{
    const struct hone_attempt *model = attempt->entrant == 0 ? attempt : NULL;
    bool is_config = strcmp(tuning->reference, "default") == 0;
    for (size_t i = tuning->attempt_count; i-- > 0;)
        if (tuning->attempts[i].entrant == 0 && tuning->attempts[i].row.status == HONE_TRIAL_OK)
            model = &tuning->attempts[i];
    hone_crew_trim(tuning);
    struct hone_limits limits = hone_tuning_limits(tuning, model);
    if (!is_config || model != attempt)
        limits.seconds[HONE_PHASE_LAUNCH] = fmax(limits.seconds[HONE_PHASE_LAUNCH], generous_seconds(tuning));
    cJSON *request = hone_worker_request("reference");
    hone_json_put(request, "config", model ? cJSON_Parse(model->config) : cJSON_Duplicate(tuning->lead_default, true));
    HONE_TRY(run(tuning, request, &limits, outcome, 1, err));
    tuning->has_reference = !hone_tuning_halted(tuning) && outcome->status == HONE_TRIAL_OK;
    bool died = outcome->status == HONE_TRIAL_CRASH || outcome->status == HONE_TRIAL_TIMEOUT;
    /* The worker refuses a reference that is itself at fault, and the source that it builds has the config's macros. */
    bool config_at_fault =
        is_config || (died ? tuning->job->worker->failed_in == HONE_PHASE_BUILD : outcome->status != HONE_TRIAL_WRONG);
    if (!tuning->has_reference && !hone_tuning_halted(tuning) && (model != attempt || !config_at_fault))
        snprintf(tuning->obstacle, sizeof tuning->obstacle, "the reference failed: %.900s", outcome->message);
    return HONE_OK;
}

enum hone_status hone_tuning_check(struct hone_tuning *tuning, const struct hone_attempt *attempt,
                                   struct hone_outcome *outcome, struct hone_error *err)
{
    struct hone_limits limits = hone_tuning_limits(tuning, attempt);
    if (hone_crew_take(tuning, attempt, outcome))
        return hone_job_check_room(tuning->job, err);
    if (!tuning->has_reference)
        HONE_TRY(make_reference(tuning, attempt, outcome, err));
    return tuning->has_reference
               ? run(tuning, hone_attempt_describe(hone_worker_request("check"), attempt), &limits, outcome, 1, err)
               : HONE_OK;
}

enum hone_status hone_tuning_time(struct hone_tuning *tuning, const struct hone_attempt *const *attempts, size_t count,
                                  struct hone_rounds rounds, struct hone_outcome *outcomes, struct hone_error *err)
{
    struct hone_limits limits = hone_tuning_limits(tuning, attempts[0]);
    cJSON *request = hone_worker_request("time"), *candidates = cJSON_AddArrayToObject(request, "candidates");
    for (size_t i = 0; i < count; i++)
        hone_attempt_describe(hone_json_push_object(candidates), attempts[i]);
    cJSON_AddNumberToObject(request, "min_rounds", rounds.least);
    cJSON_AddNumberToObject(request, "max_rounds", rounds.most);
    cJSON_AddNumberToObject(request, "seconds", rounds.seconds);
    if (rounds.cutoff_ns > 0)
        cJSON_AddNumberToObject(request, "cutoff_ns", rounds.cutoff_ns);
    if (rounds.canary > 0)
        cJSON_AddNumberToObject(request, "canary", (double)rounds.canary);
    return run(tuning, request, &limits, outcomes, count + (rounds.canary > 0), err);
}

/* The first runs of a short kernel are slow for reasons of their own, so only a long one is judged by them. */
static bool is_hopeless(const struct hone_tuning *tuning, const struct hone_samples *samples)
{
    double factor = tuning->checked_in_company ? HOPELESS_IN_COMPANY : HOPELESS;
    bool hopeless = hone_tuning_best_ns(tuning) > 0 && samples->count > 0;
    for (size_t i = 0; i < samples->count; i++)
        hopeless &= samples->ns[i] > factor * hone_tuning_best_ns(tuning) + 5e6;
    return hopeless;
}

enum hone_status hone_tuning_measure(struct hone_tuning *tuning, const struct hone_attempt *attempt,
                                     struct hone_outcome *outcome, struct hone_error *err)
{
    struct hone_rounds rounds = {
        .least = 3, .most = 25, .seconds = 0.03, .cutoff_ns = SLOW * hone_tuning_best_ns(tuning)
    };
    hone_tuning_publish(tuning, "search", attempt);
    if (tuning->job->request.verify_all)
        HONE_TRY(hone_tuning_check(tuning, attempt, outcome, err));
    if (hone_tuning_halted(tuning) || outcome->status != HONE_TRIAL_OK || is_hopeless(tuning, &outcome->samples))
        return HONE_OK;
    enum hone_verified verified = outcome->verified;
    HONE_TRY(hone_tuning_time(tuning, &attempt, 1, rounds, outcome, err));
    if (outcome->status == HONE_TRIAL_OK)
        outcome->verified = verified;
    return HONE_OK;
}
