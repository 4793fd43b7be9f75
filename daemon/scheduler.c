#include "daemon/scheduler.h"

#include "core/clock.h"
#include "daemon/crashes.h"
#include "daemon/job.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define RETRY_SECONDS 0.5

struct runner {
    struct hone_job_control control; /* first, so that publish() can find its runner */
    struct hone_scheduler *scheduler;
    struct runner *next;
    pthread_t thread;
    char device[48];
    int64_t job, priority; /* the job is 0 when idle */
    int64_t waiting;       /* the last job that the log says has had to wait */
    cJSON *progress;
    uint64_t version;

    struct runner *host; /* whose job this device is invited to, or NULL */
    const struct hone_shared_job *shared;
    size_t twin;
    bool assisting;
};

/* `queue` is held over store writes, so the event loop takes only `board`. The list of runners and a runner's `job`
 * change under both. */
struct hone_scheduler {
    const struct hone_daemon *daemon;
    void (*changed)(void *);
    void *context;
    pthread_mutex_t queue, board;
    pthread_cond_t work;
    struct runner *runners;
    atomic_bool stopping;
    uint64_t version;
    atomic_uint_least64_t endings;
};

struct hone_scheduler *hone_scheduler_new(const struct hone_daemon *daemon, void (*changed)(void *), void *context)
{
    struct hone_scheduler *scheduler = malloc(sizeof *scheduler);
    if (scheduler)
        *scheduler = (struct hone_scheduler){ .daemon = daemon,
                                              .changed = changed,
                                              .context = context,
                                              .queue = PTHREAD_MUTEX_INITIALIZER,
                                              .board = PTHREAD_MUTEX_INITIALIZER,
                                              .work = PTHREAD_COND_INITIALIZER };
    return scheduler;
}

static void post(struct runner *runner, int64_t job, cJSON *progress)
{
    struct hone_scheduler *scheduler = runner->scheduler;
    pthread_mutex_lock(&scheduler->board);
    cJSON_Delete(runner->progress);
    runner->progress = progress;
    runner->version = ++scheduler->version;
    if (runner->job != job) /* Publishing lacks `queue`, under which others read this. */
        runner->job = job;
    pthread_mutex_unlock(&scheduler->board);
    scheduler->changed(scheduler->context);
}

static void publish(struct hone_job_control *control, cJSON *progress)
{
    struct runner *runner = (struct runner *)control;
    post(runner, runner->job, progress);
}

static void order_one(struct runner *runner, enum hone_order order)
{
    if ((int)order > runner->control.order)
        runner->control.order = (int)order;
    if (order >= HONE_SHUT_DOWN)
        eventfd_write(runner->control.interrupt, 1);
}

/* An order to a job's own device goes to those that assist it too. */
static void give_order(struct runner *host, enum hone_order order)
{
    for (struct runner *runner = host->scheduler->runners; runner; runner = runner->next)
        if (runner == host || (runner->assisting && runner->host == host))
            order_one(runner, order);
}

static void begin(struct runner *runner, int64_t job)
{
    eventfd_t pending;
    runner->control.order = HONE_CARRY_ON;
    eventfd_read(runner->control.interrupt, &pending);
    post(runner, job, NULL);
}

/* Tells those who watch `job` why it waits, and lets go of the queue for a moment. */
static void back_off(struct runner *runner, int64_t job, const struct hone_error *obstacle)
{
    cJSON *progress = cJSON_CreateObject();
    cJSON_AddNumberToObject(progress, "job", (double)job);
    cJSON_AddStringToObject(progress, "state", hone_job_state_names[HONE_QUEUED]);
    cJSON_AddStringToObject(progress, "message", obstacle->message);
    post(runner, runner->job, progress);
    if (runner->waiting != job)
        hone_log_warning("job %" PRId64 " waits: %s", job, obstacle->message);
    runner->waiting = job;
    pthread_mutex_unlock(&runner->scheduler->queue);
    hone_sleep(RETRY_SECONDS);
    pthread_mutex_lock(&runner->scheduler->queue);
}

/* Sets `*job` to the next in the device's queue, or to 0, and makes it the runner's unless the store is in trouble. */
static enum hone_status claim_job(struct runner *runner, int64_t *job, struct hone_error *err)
{
    struct hone_store *store = runner->scheduler->daemon->store;
    cJSON *next = hone_store_next_job(store, runner->device, err);
    *job = (int64_t)hone_json_number(next, "job", 0);
    if (!next)
        return hone_failure(err);
    runner->priority = (int64_t)hone_json_number(next, "priority", 0);
    cJSON_Delete(next);
    if (!*job)
        return HONE_OK;
    HONE_TRY(hone_store_requeue(store, runner->device, err));
    HONE_TRY(hone_store_set_state(store, *job, HONE_RUNNING, NULL, err));
    hone_log_debug("job %" PRId64 " is running on %s", *job, runner->device);
    begin(runner, *job);
    return HONE_OK;
}

/* A job that must go back to the queue does not wait for the store to say so: the next claim sees to that. */
static void run_job(struct runner *runner)
{
    struct hone_scheduler *scheduler = runner->scheduler;
    struct hone_error why = { 0 }, err;
    int64_t job = runner->job;
    pthread_mutex_unlock(&scheduler->queue);
    enum hone_job_state state = hone_job_run(scheduler->daemon, job, &runner->control, &why);
    malloc_trim(0);
    pthread_mutex_lock(&scheduler->queue);
    const char *message = state == HONE_FAILED ? why.message : NULL;
    if (state == HONE_QUEUED && runner->control.order == HONE_CANCEL)
        state = HONE_CANCELLED;
    bool hindered = state == HONE_QUEUED && runner->control.order == HONE_CARRY_ON;
    while (!hindered && hone_store_set_state(scheduler->daemon->store, job, state, message, &err) != HONE_OK &&
           state != HONE_QUEUED && !scheduler->stopping)
        back_off(runner, job, &err);
    if (!hindered)
        hone_log_at(message ? HONE_LOG_WARNING : HONE_LOG_INFO, "job %" PRId64 " is %s%s%s", job,
                    hone_job_state_names[state], message ? ": " : "", message ? message : "");
    scheduler->endings++;
    post(runner, 0, NULL);
    if (hindered)
        back_off(runner, job, &why);
}

/* The invitation stands if the device only left for a job of its own. */
static void assist(struct runner *runner)
{
    struct hone_scheduler *scheduler = runner->scheduler;
    runner->assisting = true;
    runner->priority = INT64_MIN;
    begin(runner, runner->shared->id);
    pthread_mutex_unlock(&scheduler->queue);
    hone_job_assist(scheduler->daemon, runner->shared, runner->twin, &runner->control);
    pthread_mutex_lock(&scheduler->queue);
    runner->assisting = false;
    if (runner->control.order != HONE_GIVE_WAY)
        runner->host = NULL;
    post(runner, 0, NULL);
    pthread_cond_broadcast(&scheduler->work);
}

static void *serve_device(void *argument)
{
    struct runner *runner = argument;
    struct hone_scheduler *scheduler = runner->scheduler;
    struct hone_error err;
    int64_t job;
    pthread_mutex_lock(&scheduler->queue);
    while (!scheduler->stopping) {
        if (claim_job(runner, &job, &err) != HONE_OK)
            back_off(runner, job, &err);
        else if (job)
            run_job(runner);
        else if (runner->host && runner->host->control.order == HONE_CARRY_ON)
            assist(runner);
        else
            pthread_cond_wait(&scheduler->work, &scheduler->queue);
    }
    pthread_mutex_unlock(&scheduler->queue);
    return NULL;
}

static struct runner *find_runner(const struct hone_scheduler *scheduler, const char *device)
{
    struct runner *runner = scheduler->runners;
    while (runner && strcmp(runner->device, device) != 0)
        runner = runner->next;
    return runner;
}

static void invite(struct hone_job_control *control, const struct hone_shared_job *shared)
{
    struct runner *host = (struct runner *)control;
    struct hone_scheduler *scheduler = host->scheduler;
    struct hone_error ignored; /* A job can do without help. */
    for (size_t twin = 1; twin < shared->twins.count; twin++) {
        const char *device = shared->twins.devices[twin].id;
        (void)hone_scheduler_wake(scheduler, device, INT64_MIN, &ignored);
        pthread_mutex_lock(&scheduler->queue);
        struct runner *guest = find_runner(scheduler, device);
        if (guest && !guest->host) {
            guest->host = host;
            guest->shared = shared;
            guest->twin = twin;
        }
        pthread_cond_broadcast(&scheduler->work);
        pthread_mutex_unlock(&scheduler->queue);
    }
}

static void dismiss(struct hone_job_control *control)
{
    struct runner *host = (struct runner *)control;
    struct hone_scheduler *scheduler = host->scheduler;
    pthread_mutex_lock(&scheduler->queue);
    for (struct runner *guest = scheduler->runners; guest; guest = guest->next) {
        while (guest->host == host && guest->assisting) {
            order_one(guest, HONE_SHUT_DOWN);
            pthread_cond_wait(&scheduler->work, &scheduler->queue);
        }
        if (guest->host == host)
            guest->host = NULL;
    }
    pthread_mutex_unlock(&scheduler->queue);
}

static enum hone_status add_runner(struct hone_scheduler *scheduler, const char *device, struct hone_error *err)
{
    struct runner *runner = calloc(1, sizeof *runner);
    if (!runner)
        return hone_no_memory(err);
    runner->scheduler = scheduler;
    runner->next = scheduler->runners;
    runner->control.publish = publish;
    runner->control.invite = invite;
    runner->control.dismiss = dismiss;
    runner->control.interrupt = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    snprintf(runner->device, sizeof runner->device, "%s", device);
    int error = runner->control.interrupt < 0 ? errno : pthread_create(&runner->thread, NULL, serve_device, runner);
    if (error) {
        hone_error_set(err, HONE_IO, "cannot start a thread for %s: %s", device, strerror(error));
        close(runner->control.interrupt);
        free(runner);
        return HONE_IO;
    }
    pthread_setname_np(runner->thread, "hone-device");
    pthread_mutex_lock(&scheduler->board);
    scheduler->runners = runner;
    pthread_mutex_unlock(&scheduler->board);
    return HONE_OK;
}

enum hone_status hone_scheduler_wake(struct hone_scheduler *scheduler, const char *device, int64_t priority,
                                     struct hone_error *err)
{
    pthread_mutex_lock(&scheduler->queue);
    struct runner *runner = find_runner(scheduler, device);
    if (runner && runner->job && priority > runner->priority)
        give_order(runner, HONE_GIVE_WAY);
    enum hone_status status = runner || scheduler->stopping ? HONE_OK : add_runner(scheduler, device, err);
    pthread_cond_broadcast(&scheduler->work);
    pthread_mutex_unlock(&scheduler->queue);
    return status;
}

enum hone_status hone_scheduler_recover(struct hone_scheduler *scheduler, struct hone_error *err)
{
    const cJSON *row;
    cJSON *rows = hone_store_busy_devices(scheduler->daemon->store, err);
    enum hone_status status = rows ? HONE_OK : hone_failure(err);
    if (rows && !rows->child)
        hone_crashes_forget(&scheduler->daemon->paths);
    cJSON_ArrayForEach (row, rows)
        if (status == HONE_OK)
            status = hone_scheduler_wake(scheduler, hone_json_text(row, "device", ""), INT64_MIN, err);
    cJSON_Delete(rows);
    return status;
}

enum hone_status hone_scheduler_cancel(struct hone_scheduler *scheduler, int64_t job, struct hone_error *err)
{
    enum hone_status status = HONE_OK;
    pthread_mutex_lock(&scheduler->queue);
    struct runner *runner = scheduler->runners;
    while (runner && (runner->job != job || runner->assisting))
        runner = runner->next;
    if (runner)
        give_order(runner, HONE_CANCEL);
    else
        status = hone_store_set_state(scheduler->daemon->store, job, HONE_CANCELLED, NULL, err);
    pthread_mutex_unlock(&scheduler->queue);
    scheduler->endings++;
    scheduler->changed(scheduler->context);
    return status;
}

cJSON *hone_scheduler_progress(struct hone_scheduler *scheduler, int64_t job, uint64_t *version)
{
    cJSON *progress = NULL;
    pthread_mutex_lock(&scheduler->board);
    for (const struct runner *runner = scheduler->runners; runner; runner = runner->next) {
        if (runner->version > *version && hone_json_number(runner->progress, "job", -1) == (double)job) {
            cJSON_Delete(progress);
            progress = cJSON_Duplicate(runner->progress, true);
            *version = runner->version;
        }
    }
    pthread_mutex_unlock(&scheduler->board);
    return progress;
}

uint64_t hone_scheduler_endings(struct hone_scheduler *scheduler)
{
    return scheduler->endings;
}

void hone_scheduler_stop(struct hone_scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->queue);
    bool stopped = atomic_exchange(&scheduler->stopping, true);
    for (struct runner *runner = scheduler->runners; runner; runner = runner->next)
        give_order(runner, HONE_SHUT_DOWN);
    pthread_cond_broadcast(&scheduler->work);
    pthread_mutex_unlock(&scheduler->queue);
    for (struct runner *runner = scheduler->runners; runner && !stopped; runner = runner->next)
        pthread_join(runner->thread, NULL);
}

void hone_scheduler_free(struct hone_scheduler *scheduler)
{
    if (!scheduler)
        return;
    hone_scheduler_stop(scheduler);
    for (struct runner *runner = scheduler->runners, *next; runner; runner = next) {
        next = runner->next;
        cJSON_Delete(runner->progress);
        close(runner->control.interrupt);
        free(runner);
    }
    free(scheduler);
}
