/* Builds and checks a batch of configs in several workers at once. Nothing is timed meanwhile: each config is timed
 * afterwards, alone, by the worker that holds its build. */
#include "core/plan.h"
#include "daemon/crashes.h"
#include "daemon/tuning.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REMEMBERED_BUILDS 4096

/* Each worker holds a copy of the problem's buffers. Together they may take this much of the device's memory. */
#define MEMORY_SHARE 0.25

struct hone_builder {
    struct hone_hash build;
    size_t worker;
};

struct hone_errand {
    const struct hone_attempt *attempt;
    size_t worker;
    bool running, done;
    struct hone_outcome outcome;
};

struct shift {
    struct hone_tuning *tuning;
    pthread_mutex_t *lock; /* over `running` and progress */
    size_t worker;
    pthread_t thread;
    bool started, abandoned;
};

size_t hone_crew_size(const struct hone_tuning *tuning)
{
    const struct hone_device_info *device = &tuning->job->request.pool.device;
    cpu_set_t cores;
    if (strcmp(device->backend, "opencl") != 0)
        return 0;
    double size = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    size = fmin(size, MEMORY_SHARE * (double)device->memory_size / tuning->lineup.bytes);
    return (size_t)fmax(1, fmin(size, tuning->job->most_workers ? (double)tuning->job->most_workers : HONE_MAX_CREW));
}

/* Configs that differ only in what they pass at run time have the same build. */
static struct hone_hash build_of(const struct hone_tuning *tuning, const struct hone_attempt *attempt)
{
    const struct hone_operation *op = tuning->entrants[attempt->entrant].op;
    struct hone_binding binding;
    struct hone_error ignored;
    cJSON *config = cJSON_Parse(attempt->config);
    bool bound = hone_bind(&binding, op, tuning->problem, &tuning->job->request.pool.device, &ignored) == HONE_OK &&
                 hone_bind_config(&binding, config, &ignored) == HONE_OK;
    char *source = bound ? hone_plan_source(&binding, op->source, &ignored) : NULL;
    struct hone_hash hash = hone_hash_chain(op->identity, source ? source : attempt->config);
    free(source);
    cJSON_Delete(config);
    return hash;
}

/* The worker that has the build already, or else the one with the fewest new builds to make. */
static size_t assign(struct hone_tuning *tuning, const struct hone_attempt *attempt, size_t *burdens, size_t crew)
{
    struct hone_job *job = tuning->job;
    struct hone_builder builder = { build_of(tuning, attempt), 0 };
    if (tuning->in_finals)
        builder.build = hone_hash_chain(builder.build, "alone");
    for (size_t i = job->builder_count; i-- > 0;)
        if (job->builders[i].worker < crew && strcmp(job->builders[i].build.text, builder.build.text) == 0)
            return job->builders[i].worker;
    for (size_t worker = 1; worker < crew; worker++)
        builder.worker = burdens[worker] < burdens[builder.worker] ? worker : builder.worker;
    burdens[builder.worker]++;
    job->builder_count %= REMEMBERED_BUILDS;
    if (hone_grow(&job->builders, job->builder_count, sizeof builder))
        job->builders[job->builder_count++] = builder;
    return builder.worker;
}

/* Progress names whichever config has been running longest, which is the one to know about if it hangs. */
static void mark(struct shift *shift, struct hone_errand *errand, bool running)
{
    struct hone_tuning *tuning = shift->tuning;
    pthread_mutex_lock(shift->lock);
    errand->running = running;
    for (errand = tuning->errands; errand < tuning->errands + tuning->errand_count; errand++) {
        if (errand->running) {
            hone_tuning_publish(tuning, tuning->in_finals ? "finals" : "search", errand->attempt);
            break;
        }
    }
    pthread_mutex_unlock(shift->lock);
}

static void build_ahead(struct shift *shift, struct hone_worker *worker)
{
    struct hone_tuning *tuning = shift->tuning;
    struct hone_limits limits = hone_tuning_limits(tuning, NULL);
    struct hone_call call;
    cJSON *request = hone_worker_request("build"), *candidates = cJSON_AddArrayToObject(request, "candidates");
    for (const struct hone_errand *errand = tuning->errands; errand < tuning->errands + tuning->errand_count; errand++)
        if (errand->worker == shift->worker)
            hone_attempt_describe(hone_json_push_object(candidates), errand->attempt);
    hone_worker_call(worker, request, &limits, &call);
    shift->abandoned = call.end == HONE_CALL_ABANDONED;
    cJSON_Delete(call.result);
}

/* A crash, a missed deadline or a refused launch proves nothing here, with other configs in the process and other
 * workers on the device. */
static void *work_shift(void *argument)
{
    struct shift *shift = argument;
    struct hone_tuning *tuning = shift->tuning;
    struct hone_worker *worker = &tuning->job->crew[shift->worker];
    struct hone_suspect suspect;
    hone_crashes_watch(&suspect, &tuning->job->daemon->paths, tuning->job->place.job);
    if (!tuning->in_finals)
        build_ahead(shift, worker);
    for (struct hone_errand *errand = tuning->errands; errand < tuning->errands + tuning->errand_count; errand++) {
        if (errand->worker != shift->worker || !worker->pid || tuning->job->control->order != HONE_CARRY_ON)
            continue;
        struct hone_limits limits = hone_tuning_limits(tuning, errand->attempt);
        struct hone_call call;
        cJSON *request = hone_attempt_describe(hone_worker_request("check"), errand->attempt);
        cJSON_AddBoolToObject(request, "alone", tuning->in_finals);
        mark(shift, errand, true);
        worker->used = true;
        hone_worker_call(worker, request, &limits, &call);
        mark(shift, errand, false);
        hone_outcome_from_json(call.result, &errand->outcome);
        errand->done =
            call.result && errand->outcome.status != HONE_TRIAL_CRASH && errand->outcome.status != HONE_TRIAL_LAUNCH;
        shift->abandoned = call.end == HONE_CALL_ABANDONED;
        cJSON_Delete(call.result);
    }
    hone_crashes_unwatch(&suspect);
    return NULL;
}

/* Workers are started here and not on the shifts' threads, because a worker dies with the thread that started it. A
 * device may admit only so many processes, and then the job goes on with those that it has. */
static enum hone_status muster(struct hone_tuning *tuning, bool *needed, struct hone_error *err)
{
    struct hone_job *job = tuning->job;
    for (size_t i = 0; i < tuning->errand_count; i++)
        needed[tuning->errands[i].worker] = true;
    for (size_t w = 0; w < hone_crew_size(tuning) && !hone_tuning_halted(tuning); w++) {
        job->worker = &job->crew[w];
        enum hone_status status = needed[w] ? hone_tuning_load(tuning, err) : HONE_OK;
        if (w == 0 || (status == HONE_OK && !tuning->obstacle[0]) || job->control->order >= HONE_SHUT_DOWN) {
            HONE_TRY(status);
            continue;
        }
        tuning->obstacle[0] = '\0';
        job->most_workers = w;
    }
    for (size_t w = hone_crew_size(tuning); w < HONE_MAX_CREW; w++)
        needed[w] = false;
    for (size_t i = 0; i < tuning->errand_count; i++)
        tuning->errands[i].worker = needed[tuning->errands[i].worker] ? tuning->errands[i].worker : 0;
    hone_crew_trim(tuning);
    return HONE_OK;
}

void hone_crew_trim(struct hone_tuning *tuning)
{
    for (size_t w = (size_t)fmax(1, (double)hone_crew_size(tuning)); w < HONE_MAX_CREW; w++)
        hone_worker_stop(&tuning->job->crew[w]);
}

enum hone_status hone_crew_check(struct hone_tuning *tuning, const struct hone_attempt *const *attempts, size_t count,
                                 struct hone_error *err)
{
    size_t crew = hone_crew_size(tuning), burdens[HONE_MAX_CREW] = { 0 };
    struct shift shifts[HONE_MAX_CREW] = { 0 };
    bool needed[HONE_MAX_CREW] = { false };
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    hone_crew_forget(tuning);
    if (crew == 0 || count < 2 || !tuning->has_reference || !(tuning->errands = calloc(count, sizeof *tuning->errands)))
        return HONE_OK;
    for (; tuning->errand_count < count; tuning->errand_count++) {
        struct hone_errand *errand = &tuning->errands[tuning->errand_count];
        errand->attempt = attempts[tuning->errand_count];
        errand->worker = assign(tuning, errand->attempt, burdens, crew);
    }
    HONE_TRY(muster(tuning, needed, err));
    for (size_t w = 0; w < crew && !hone_tuning_halted(tuning); w++) {
        shifts[w] = (struct shift){ .tuning = tuning, .lock = &lock, .worker = w };
        shifts[w].started = needed[w] && pthread_create(&shifts[w].thread, NULL, work_shift, &shifts[w]) == 0;
    }
    for (size_t w = 0; w < crew; w++)
        if (shifts[w].started)
            pthread_join(shifts[w].thread, NULL);
    for (size_t w = 0; w < crew; w++)
        tuning->abandoned |= shifts[w].abandoned;
    tuning->job->worker = tuning->job->crew;
    return HONE_OK;
}

bool hone_crew_take(struct hone_tuning *tuning, const struct hone_attempt *attempt, struct hone_outcome *outcome)
{
    tuning->checked_in_company = false;
    for (size_t i = 0; i < tuning->errand_count; i++) {
        struct hone_errand *errand = &tuning->errands[i];
        if (errand->attempt->entrant != attempt->entrant || strcmp(errand->attempt->config, attempt->config) != 0)
            continue;
        tuning->job->worker = &tuning->job->crew[errand->worker];
        if (!errand->done)
            return false;
        errand->done = false;
        tuning->checked_in_company = hone_crew_size(tuning) > 1;
        *outcome = errand->outcome;
        return true;
    }
    return false;
}

void hone_crew_forget(struct hone_tuning *tuning)
{
    free(tuning->errands);
    tuning->errands = NULL;
    tuning->errand_count = 0;
    tuning->job->worker = tuning->job->crew;
}
