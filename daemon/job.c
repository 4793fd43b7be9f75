#include "daemon/job.h"

#include "answers/answer.h"
#include "core/clock.h"
#include "core/replay.h"
#include "daemon/build_cache.h"
#include "daemon/devices.h"
#include "daemon/tuning.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define OPEN_SECONDS 120
#define REMEMBERED_WINNERS 3

/* A trial of a problem with this many operations spends as long running as building, on a small machine. */
#define FLOPS_WORTH_A_BUILD 4e9

const struct hone_trial_place *hone_job_place(struct hone_job *job)
{
    job->place.job_seconds = hone_now() - job->started;
    return &job->place;
}

enum hone_status hone_job_engage_worker(struct hone_job *job, struct hone_error *err)
{
    struct hone_limits limits = { { OPEN_SECONDS, OPEN_SECONDS, OPEN_SECONDS }, 0, job->control->interrupt };
    struct hone_device_info *device = &job->request.pool.device;
    struct hone_call call;
    if (job->worker->pid)
        return HONE_OK;
    HONE_TRY(hone_worker_start(job->worker, job->daemon, job->shared_file, err));
    cJSON *request = hone_worker_request("open");
    cJSON_AddStringToObject(request, "device", device->id);
    hone_worker_call(job->worker, request, &limits, &call);
    if (!call.result) {
        hone_worker_stop(job->worker);
        hone_error_set(err, HONE_DEVICE, "%s", call.error.message);
        if (!strstr(call.error.message, device->id))
            hone_error_prefix(err, "cannot open %s", device->id);
        return HONE_DEVICE;
    }
    if (!job->place.device && !hone_device_is_replayed(device))
        hone_device_from_json(call.result, device);
    cJSON_Delete(call.result);
    return HONE_OK;
}

/* A problem's claim on the job's time grows with its weight and with what a trial of it costs. The square root keeps
 * one heavy problem from starving the rest. */
static double effort(const struct hone_job *job, const struct hone_op_config *entry, const cJSON *json)
{
    struct hone_problem problem;
    struct hone_binding binding;
    struct hone_error ignored;
    bool bound =
        hone_problem_parse(entry->signature, json, &problem, &ignored) == HONE_OK &&
        hone_bind_problem(&binding, entry->signature, &problem, &job->request.pool.device, &ignored) == HONE_OK;
    double cost = 1 + (bound ? hone_binding_flops(&binding) : 0) / FLOPS_WORTH_A_BUILD;
    return sqrt(fmax(hone_json_number(json, "weight", 1), 1e-6) * cost);
}

static void count_result(struct hone_job *job, const cJSON *result, struct hone_error *why)
{
    job->problems_done++;
    if (!hone_json_get(result, "config")) {
        const cJSON *shape = hone_json_get(result, "shape");
        if (job->problems_failed++ == 0)
            hone_error_set(why, HONE_UNSUPPORTED, "%s: %s",
                           cJSON_GetArraySize(shape) ? hone_json_pairs(shape).text : hone_json_text(result, "op", ""),
                           hone_json_text(result, "message", "no winner"));
        return;
    }
    cJSON *winner = cJSON_CreateObject();
    hone_json_put_copy(winner, "operation", hone_json_get(result, "operation"));
    hone_json_put_copy(winner, "config", hone_json_get(result, "config"));
    if (!cJSON_InsertItemInArray(job->winners, 0, winner))
        cJSON_Delete(winner);
    cJSON_DeleteItemFromArray(job->winners, REMEMBERED_WINNERS);
}

/* A problem that the job lists twice is tuned once. Leaves `*result` NULL if the job was ordered to stop. */
static enum hone_status settle(struct hone_job *job, const struct hone_op_config *entry, const cJSON *json,
                               size_t position, cJSON **result, struct hone_error *err)
{
    struct hone_store *store = job->daemon->store;
    struct hone_new_answer answer = { 0 };
    struct hone_problem problem;
    double claim = effort(job, entry, json);
    HONE_TRY(hone_problem_parse(entry->signature, json, &problem, err));
    HONE_TRY(hone_store_problem(store, &problem, &job->place.problem, err));
    cJSON *earlier = hone_store_problem_result(store, job->place.job, job->place.problem, err);
    if (!earlier)
        return hone_failure(err);
    *result = cJSON_DetachItemFromObject(earlier, "result");
    cJSON_Delete(earlier);
    if (!*result)
        HONE_TRY(hone_tune(job, entry, &problem, fmin(1, claim / fmax(claim, job->effort_left)), result, &answer, err));
    job->effort_left -= claim;
    return *result ? hone_store_finish_problem(store, hone_job_place(job), (int64_t)position, *result, answer, err)
                   : HONE_OK;
}

/* `done` holds, by position, the results from before an interruption. */
static enum hone_status visit_pool(struct hone_job *job, cJSON **done, struct hone_error *why, struct hone_error *err)
{
    const struct hone_request *request = &job->request;
    const struct hone_op_config *entry, *end = request->pool.entries + request->pool.count;
    const cJSON *json;
    for (entry = request->pool.entries; entry < end; entry++) {
        size_t index = 0;
        cJSON_ArrayForEach (json, request->problems)
            job->effort_left += done[hone_request_position(request, index++, entry)] ? 0 : effort(job, entry, json);
    }
    for (entry = request->pool.entries; entry < end; entry++) {
        size_t index = 0;
        cJSON_Delete(job->winners);
        job->winners = cJSON_CreateArray();
        cJSON_ArrayForEach (json, request->problems) {
            size_t position = hone_request_position(request, index++, entry);
            cJSON *result = NULL;
            enum hone_status status = done[position] ? HONE_OK : settle(job, entry, json, position, &result, err);
            bool settled = status == HONE_OK && (result || done[position]);
            if (settled)
                count_result(job, result ? result : done[position], why);
            cJSON_Delete(result);
            if (!settled)
                return status;
        }
    }
    return HONE_OK;
}

/* The stored results in an array by position, with NULL for those missing. They belong to `*rows`. */
static cJSON **load_results(const struct hone_daemon *daemon, int64_t id, size_t total, cJSON **rows,
                            struct hone_error *err)
{
    const cJSON *row;
    *rows = hone_store_job_results(daemon->store, id, err);
    cJSON **results = *rows ? calloc(total, sizeof(cJSON *)) : NULL;
    if (*rows && !results)
        hone_error_set(err, HONE_NOMEM, "out of memory");
    cJSON_ArrayForEach (row, *rows) {
        size_t position = (size_t)hone_json_number(row, "position", 0);
        if (results && position < total)
            results[position] = hone_json_get(row, "result");
    }
    return results;
}

static enum hone_status take_device(struct hone_job *job, struct hone_error *err)
{
    job->shared_file = memfd_create("hone-problem", MFD_CLOEXEC);
    if (job->shared_file < 0)
        return hone_fail(err, HONE_IO, "cannot make a memory file for the problem's data: %m");
    HONE_TRY(hone_job_engage_worker(job, err));
    hone_devices_update(job->daemon->devices, &job->request.pool.device);
    return hone_store_device(job->daemon->store, &job->request.pool.device, &job->place.device, err);
}

enum hone_job_state hone_job_run(const struct hone_daemon *daemon, int64_t id, struct hone_job_control *control,
                                 struct hone_error *why)
{
    struct hone_job job = { .daemon = daemon, .control = control, .place.job = id, .shared_file = -1 };
    struct hone_error err;
    cJSON *rows = NULL, **done = NULL;
    cJSON *summary = hone_store_job(daemon->store, id, &err);
    cJSON *json = summary ? hone_store_job_request(daemon->store, id, &err) : NULL;
    job.worker = job.crew;
    job.started = hone_now() - hone_json_number(summary, "seconds", 0);
    bool sound = json && hone_request_read(&job.request, daemon, json, &err) == HONE_OK;
    size_t total = job.request.problem_count * job.request.pool.count;
    sound = sound && (done = load_results(daemon, id, total, &rows, &err)) && take_device(&job, &err) == HONE_OK &&
            visit_pool(&job, done, why, &err) == HONE_OK;

    for (size_t i = 0; i < HONE_MAX_CREW; i++)
        hone_worker_stop(&job.crew[i]);
    free(job.builders);
    if (control->order == HONE_CARRY_ON && strcmp(job.request.pool.backend, "opencl") == 0)
        hone_build_cache_trim(daemon->paths.cache);
    close(job.shared_file);
    hone_request_clear(&job.request);
    free(done);
    cJSON_Delete(job.winners);
    cJSON_Delete(rows);
    cJSON_Delete(json);
    cJSON_Delete(summary);
    if (sound ? job.problems_done < total : control->order >= HONE_SHUT_DOWN)
        return HONE_QUEUED;
    if (!sound)
        *why = err;
    else if (job.problems_failed && total > 1)
        hone_error_prefix(why, "%zu of %zu problems have no winner; the first is", job.problems_failed, total);
    return sound && !job.problems_failed ? HONE_DONE : HONE_FAILED;
}

/* Gives each problem that the job did not get to an answer with no config. */
static void fill_gaps(const struct hone_daemon *daemon, int64_t id, cJSON **results, size_t total, cJSON *keeper)
{
    struct hone_request request = { 0 };
    struct hone_error ignored;
    const cJSON *item;
    size_t index = 0;
    cJSON *json = hone_store_job_request(daemon->store, id, &ignored);
    bool readable = json && hone_request_read(&request, daemon, json, &ignored) == HONE_OK;
    cJSON_ArrayForEach (item, (readable ? request.problems : NULL)) {
        for (size_t e = 0; e < request.pool.count; e++) {
            struct hone_problem problem;
            size_t position = hone_request_position(&request, index, &request.pool.entries[e]);
            if (position >= total || results[position] ||
                hone_problem_parse(request.pool.entries[e].signature, item, &problem, &ignored) != HONE_OK)
                continue;
            results[position] =
                hone_answer_new(&problem, &request.pool.device, 0, "the job ended before this was tuned");
            cJSON_AddItemToArray(keeper, results[position]);
        }
        index++;
    }
    hone_request_clear(&request);
    cJSON_Delete(json);
}

cJSON *hone_job_report(const struct hone_daemon *daemon, int64_t id, struct hone_error *err)
{
    cJSON *rows = NULL, *report = NULL;
    cJSON *summary = hone_store_job(daemon->store, id, err);
    size_t total = (size_t)hone_json_number(summary, "problems", 1);
    cJSON **results = summary ? load_results(daemon, id, total, &rows, err) : NULL;
    if (results) {
        if ((size_t)cJSON_GetArraySize(rows) < total)
            fill_gaps(daemon, id, results, total, rows);
        report = cJSON_CreateObject();
        hone_json_put_copy(report, "job", hone_json_get(summary, "job"));
        hone_json_put_copy(report, "state", hone_json_get(summary, "state"));
        cJSON *list = cJSON_AddArrayToObject(report, "results");
        for (size_t i = 0; list && i < total; i++)
            cJSON_AddItemToArray(list, cJSON_Duplicate(results[i], true));
        hone_json_put_copy(report, "message", hone_json_get(summary, "message"));
    }
    free(results);
    cJSON_Delete(rows);
    cJSON_Delete(summary);
    return report;
}
