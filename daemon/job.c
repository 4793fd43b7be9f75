#include "daemon/job.h"

#include "core/clock.h"
#include "core/replay.h"
#include "daemon/build_cache.h"
#include "daemon/crashes.h"
#include "daemon/devices.h"
#include "daemon/kills.h"
#include "daemon/nightly/check.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define OPEN_SECONDS 120
#define REMEMBERED_WINNERS 3
#define IDLE_SECONDS 0.02 /* between looks at the worklist, while other devices finish */

const struct hone_trial_place *hone_job_place(struct hone_job *job)
{
    job->place.job_seconds = hone_now() - job->started;
    return &job->place;
}

static enum hone_status start_worker(struct hone_job *job, struct hone_error *err)
{
    if (job->shared_file < 0)
        job->shared_file = memfd_create("hone-problem", MFD_CLOEXEC);
    enum hone_status status = job->shared_file < 0
                                  ? hone_fail(err, HONE_IO, "cannot make a memory file for the problem's data: %m")
                                  : hone_worker_start(job->worker, job->daemon, job->shared_file, err);
    job->lacks_room = status != HONE_OK && (errno == EMFILE || errno == ENFILE || errno == EAGAIN);
    return status;
}

enum hone_status hone_job_engage_worker(struct hone_job *job, struct hone_error *err)
{
    struct hone_limits limits = { { OPEN_SECONDS, OPEN_SECONDS, OPEN_SECONDS }, 0, job->control->interrupt };
    struct hone_device_info *device = &job->request.pool.device;
    struct hone_call call;
    unsigned kills = 0;
    if (job->worker->pid)
        return HONE_OK;
    do {
        HONE_TRY(start_worker(job, err));
        cJSON *request = hone_worker_request("open");
        cJSON_AddStringToObject(request, "device", device->id);
        hone_worker_call(job->worker, request, &limits, &call);
    } while (hone_call_is_forgiven(&call, &kills));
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

static void remember_winner(struct hone_job *job, const cJSON *result)
{
    if (!hone_json_get(result, "config"))
        return;
    cJSON *winner = cJSON_CreateObject();
    hone_json_put_copy(winner, "operation", hone_json_get(result, "operation"));
    hone_json_put_copy(winner, "config", hone_json_get(result, "config"));
    if (!cJSON_InsertItemInArray(job->winners, 0, winner))
        cJSON_Delete(winner);
    cJSON_DeleteItemFromArray(job->winners, REMEMBERED_WINNERS);
}

/* Stores a result at every position that lists the task's problem, and counts them once all are stored. */
static enum hone_status record(struct hone_job *job, const cJSON *result, struct hone_new_answer answer,
                               struct hone_error *err)
{
    for (const struct hone_task *task = job->task; task; task = task->repeat, answer = (struct hone_new_answer){ 0 })
        if (!task->result)
            HONE_TRY(hone_store_finish_problem(job->daemon->store, hone_job_place(job), (int64_t)task->position, result,
                                               answer, err));
    for (const struct hone_task *task = job->task; task; task = task->repeat)
        hone_worklist_count(job->shared->worklist, result);
    remember_winner(job, result);
    return HONE_OK;
}

/* Leaves `*settled` false if the job was ordered to stop. */
static enum hone_status settle(struct hone_job *job, bool *settled, struct hone_error *err)
{
    const struct hone_task *task = job->task;
    struct hone_pool *pool = &job->request.pool;
    struct hone_new_answer answer = { 0 };
    struct hone_problem problem;
    cJSON *fresh = NULL;
    HONE_TRY(hone_pool_read(pool, &pool->entries[task->entry], task->problem, &problem, err));
    const struct hone_op_config *entry = hone_pool_entry(pool, &problem);
    HONE_TRY(hone_store_problem(job->daemon->store, &problem, &job->place.problem, err));
    if (!task->result && job->request.check)
        HONE_TRY(hone_check(job, entry, &problem, &fresh, err));
    else if (!task->result)
        HONE_TRY(hone_tune(job, entry, &problem, task->seconds, &fresh, &answer, err));
    const cJSON *result = task->result ? task->result : fresh;
    enum hone_status status = result ? record(job, result, answer, err) : HONE_OK;
    *settled = result && status == HONE_OK;
    cJSON_Delete(fresh);
    return status;
}

/* Settles tasks until none is waiting or the job is ordered to stop. */
static enum hone_status work(struct hone_job *job, struct hone_error *err)
{
    struct hone_worklist *list = job->shared->worklist;
    for (size_t entry = SIZE_MAX; job->control->order == HONE_CARRY_ON && (job->task = hone_worklist_take(list));) {
        bool settled = false;
        if (job->task->entry != entry) {
            cJSON_Delete(job->winners);
            job->winners = cJSON_CreateArray();
            entry = job->task->entry;
        }
        enum hone_status status = settle(job, &settled, err);
        if (!settled) {
            hone_worklist_hand_back(list, job->task);
            return status;
        }
        hone_worklist_close(list, job->task);
    }
    return HONE_OK;
}

enum hone_status hone_job_check_room(struct hone_job *job, struct hone_error *err)
{
    const struct hone_device_info *device = &job->request.pool.device;
    job->lacks_room = !device->simulated && !hone_device_is_replayed(device) &&
                      hone_build_cache_check_room(job->daemon->paths.cache, err) != HONE_OK;
    return job->lacks_room ? HONE_IO : HONE_OK;
}

static enum hone_status take_device(struct hone_job *job, struct hone_error *err)
{
    job->shared_file = -1;
    HONE_TRY(hone_job_check_room(job, err));
    HONE_TRY(hone_job_engage_worker(job, err));
    hone_devices_update(job->daemon->devices, &job->request.pool.device);
    return hone_store_device(job->daemon->store, &job->request.pool.device, &job->place.device, err);
}

static void leave_device(struct hone_job *job)
{
    for (size_t i = 0; i < HONE_MAX_CREW; i++)
        hone_worker_stop(&job->crew[i]);
    free(job->builders);
    close(job->shared_file);
    cJSON_Delete(job->winners);
}

/* Works as the twin numbered `index`. The first stays to the end, for the tasks that the others hand back. */
static enum hone_status serve(struct hone_job *job, size_t index, struct hone_error *err)
{
    const struct hone_shared_job *shared = job->shared;
    struct hone_device_info *device = &job->request.pool.device;
    job->worker = job->crew;
    job->place.job = shared->id;
    job->started = shared->started;
    snprintf(device->id, sizeof device->id, "%s", shared->twins.devices[index].id);
    hone_twins_confine(&shared->twins, index);
    hone_worklist_join(shared->worklist);
    enum hone_status status = take_device(job, err);
    while (status == HONE_OK && (status = work(job, err)) == HONE_OK && index == 0 &&
           job->control->order == HONE_CARRY_ON && hone_worklist_done(shared->worklist) < shared->problems)
        hone_sleep(IDLE_SECONDS);
    hone_worklist_leave(shared->worklist);
    leave_device(job);
    hone_twins_release(&shared->twins);
    return status;
}

void hone_job_assist(const struct hone_daemon *daemon, const struct hone_shared_job *shared, size_t index,
                     struct hone_job_control *control)
{
    struct hone_job job = { .daemon = daemon, .control = control, .shared = shared };
    struct hone_error err;
    struct hone_suspect suspect;
    hone_crashes_watch(&suspect, &daemon->paths, shared->id);
    enum hone_status status = hone_request_read(&job.request, daemon, shared->request, &err);
    if (status == HONE_OK && job.request.problem_count * job.request.pool.count != shared->problems)
        status = hone_fail(&err, HONE_INVALID, "its operations have changed");
    if ((status != HONE_OK || serve(&job, index, &err) != HONE_OK) && control->order == HONE_CARRY_ON)
        hone_log_warning("job %" PRId64 " goes on without %s: %s", shared->id, shared->twins.devices[index].id,
                         err.message);
    hone_request_clear(&job.request);
    hone_crashes_unwatch(&suspect);
}

static enum hone_status lead(struct hone_job *job, struct hone_shared_job *shared, struct hone_error *err)
{
    const struct hone_request *request = &job->request;
    hone_twins_find(&shared->twins, job->daemon, &request->pool.device, request->share ? shared->problems : 1);
    job->control->invite(job->control, shared);
    enum hone_status status = serve(job, 0, err);
    job->control->dismiss(job->control);
    if (job->control->order == HONE_CARRY_ON && strcmp(request->pool.backend, "opencl") == 0)
        hone_build_cache_trim(job->daemon->paths.cache);
    return status;
}

static bool is_too_late(const struct hone_request *request, double started)
{
    double needed = fmax(0, started + request->seconds - hone_now());
    return request->until > 0 && (double)time(NULL) + needed > request->until;
}

static enum hone_job_state run(const struct hone_daemon *daemon, int64_t id, struct hone_job_control *control,
                               struct hone_error *why)
{
    uint64_t troubles = hone_store_trouble_count(daemon->store);
    cJSON *rows = NULL, **results = NULL;
    cJSON *summary = hone_store_job(daemon->store, id, why);
    cJSON *json = summary ? hone_store_job_request(daemon->store, id, why) : NULL;
    struct hone_shared_job shared = { id, json, .started = hone_now() - hone_json_number(summary, "seconds", 0) };
    struct hone_job job = { .daemon = daemon, .control = control, .shared = &shared };
    bool sound = json && hone_request_read(&job.request, daemon, json, why) == HONE_OK;
    shared.problems = job.request.problem_count * job.request.pool.count;
    sound = sound && (results = hone_job_results(daemon, id, shared.problems, &rows, why));
    if (sound && !(shared.worklist = hone_worklist_new(&job.request, results, shared.started)))
        sound = hone_no_memory(why) == HONE_OK;
    bool too_late = sound && is_too_late(&job.request, shared.started);
    if (too_late)
        hone_log("job %" PRId64 " has its turn too late to end on time", id);
    sound = sound && !too_late && lead(&job, &shared, why) == HONE_OK;

    bool hindered = job.lacks_room || hone_store_trouble_count(daemon->store) != troubles;
    enum hone_job_state state = HONE_QUEUED;
    if (too_late)
        state = HONE_CANCELLED;
    else if (sound ? hone_worklist_done(shared.worklist) == shared.problems
                   : !hindered && control->order < HONE_SHUT_DOWN)
        state = sound && hone_worklist_succeeded(shared.worklist, why) ? HONE_DONE : HONE_FAILED;
    hone_worklist_free(shared.worklist);
    hone_request_clear(&job.request);
    free(results);
    cJSON_Delete(rows);
    cJSON_Delete(json);
    cJSON_Delete(summary);
    return state;
}

enum hone_job_state hone_job_run(const struct hone_daemon *daemon, int64_t id, struct hone_job_control *control,
                                 struct hone_error *why)
{
    struct hone_suspect suspect;
    enum hone_job_state state = hone_kills_enter(daemon, id, why);
    if (state != HONE_RUNNING)
        return state;
    hone_crashes_watch(&suspect, &daemon->paths, id);
    state = hone_crashes_check(&suspect, why) == HONE_OK ? run(daemon, id, control, why) : HONE_FAILED;
    hone_crashes_unwatch(&suspect);
    hone_kills_leave(daemon, id);
    return state;
}
