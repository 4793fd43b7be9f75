#include "daemon/runner.h"

#include "core/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define RETRY_SECONDS 0.5

static void post(struct hone_runner *runner, int64_t job, cJSON *progress)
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
    struct hone_runner *runner = (struct hone_runner *)control;
    post(runner, runner->job, progress);
}

void hone_runner_order(struct hone_runner *runner, enum hone_order order)
{
    for (struct hone_runner *each = runner->scheduler->runners; each; each = each->next) {
        if (each != runner && !(each->assisting && each->host == runner))
            continue;
        if ((int)order > each->control.order)
            each->control.order = (int)order;
        if (order >= HONE_SHUT_DOWN)
            eventfd_write(each->control.interrupt, 1);
    }
}

void hone_runner_turn_to(struct hone_runner *runner, int64_t job)
{
    eventfd_t pending;
    runner->control.order = HONE_CARRY_ON;
    eventfd_read(runner->control.interrupt, &pending);
    post(runner, job, NULL);
}

/* Tells those who watch `job` why it waits, and lets go of the queue for a moment. */
static void back_off(struct hone_runner *runner, int64_t job, const struct hone_error *obstacle)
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
static enum hone_status claim_job(struct hone_runner *runner, int64_t *job, struct hone_error *err)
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
    hone_runner_turn_to(runner, *job);
    return HONE_OK;
}

/* A job that goes back to the queue does not wait for the store to say so: the next claim sees to that. */
static void store_state(struct hone_runner *runner, enum hone_job_state state, const char *message)
{
    struct hone_scheduler *scheduler = runner->scheduler;
    struct hone_error err;
    while (hone_store_set_state(scheduler->daemon->store, runner->job, state, message, &err) != HONE_OK &&
           state != HONE_QUEUED && !scheduler->stopping)
        back_off(runner, runner->job, &err);
    hone_log_at(message ? HONE_LOG_WARNING : HONE_LOG_INFO, "job %" PRId64 " is %s%s%s", runner->job,
                hone_job_state_names[state], message ? ": " : "", message ? message : "");
}

/* Fails, with `why`, if the job was hindered and must be tried again later. */
static enum hone_status run_job(struct hone_runner *runner, struct hone_error *why)
{
    struct hone_scheduler *scheduler = runner->scheduler;
    *why = (struct hone_error){ 0 };
    pthread_mutex_unlock(&scheduler->queue);
    enum hone_job_state state = hone_job_run(scheduler->daemon, runner->job, &runner->control, why);
    malloc_trim(0);
    pthread_mutex_lock(&scheduler->queue);
    enum hone_status status = HONE_OK;
    if (state != HONE_QUEUED)
        store_state(runner, state, state == HONE_FAILED ? why->message : NULL);
    else if (runner->control.order != HONE_CARRY_ON)
        store_state(runner, runner->control.order == HONE_CANCEL ? HONE_CANCELLED : HONE_QUEUED, NULL);
    else
        status = hone_failure(why);
    scheduler->endings++;
    hone_runner_turn_to(runner, 0);
    return status;
}

static void help_or_wait(struct hone_runner *runner)
{
    if (runner->host && runner->host->control.order == HONE_CARRY_ON)
        hone_runner_assist(runner);
    else
        pthread_cond_wait(&runner->scheduler->work, &runner->scheduler->queue);
}

static void *serve_device(void *argument)
{
    struct hone_runner *runner = argument;
    struct hone_scheduler *scheduler = runner->scheduler;
    struct hone_error err;
    int64_t job;
    pthread_mutex_lock(&scheduler->queue);
    while (!scheduler->stopping) {
        enum hone_status status = claim_job(runner, &job, &err);
        if (status == HONE_OK && job)
            status = run_job(runner, &err);
        else if (status == HONE_OK)
            help_or_wait(runner);
        if (status != HONE_OK)
            back_off(runner, job, &err);
    }
    pthread_mutex_unlock(&scheduler->queue);
    return NULL;
}

struct hone_runner *hone_runner_find(const struct hone_scheduler *scheduler, const char *device)
{
    struct hone_runner *runner = scheduler->runners;
    while (runner && strcmp(runner->device, device) != 0)
        runner = runner->next;
    return runner;
}

enum hone_status hone_runner_add(struct hone_scheduler *scheduler, const char *device, struct hone_error *err)
{
    struct hone_runner *runner = calloc(1, sizeof *runner);
    if (!runner)
        return hone_no_memory(err);
    runner->scheduler = scheduler;
    runner->next = scheduler->runners;
    runner->control.publish = publish;
    runner->control.invite = hone_runner_invite;
    runner->control.dismiss = hone_runner_dismiss;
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
