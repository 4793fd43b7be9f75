/* What the rest of the daemon asks of the runners. */
#include "daemon/crashes.h"
#include "daemon/runner.h"

#include <stdlib.h>
#include <unistd.h>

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

enum hone_status hone_scheduler_wake(struct hone_scheduler *scheduler, const char *device, int64_t priority,
                                     struct hone_error *err)
{
    pthread_mutex_lock(&scheduler->queue);
    struct hone_runner *runner = hone_runner_find(scheduler, device);
    if (runner && runner->job && priority > runner->priority)
        hone_runner_order(runner, HONE_GIVE_WAY);
    enum hone_status status = runner || scheduler->stopping ? HONE_OK : hone_runner_add(scheduler, device, err);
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
    struct hone_runner *runner = scheduler->runners;
    while (runner && (runner->job != job || runner->assisting))
        runner = runner->next;
    if (runner)
        hone_runner_order(runner, HONE_CANCEL);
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
    for (const struct hone_runner *runner = scheduler->runners; runner; runner = runner->next) {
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
    for (struct hone_runner *runner = scheduler->runners; runner; runner = runner->next)
        hone_runner_order(runner, HONE_SHUT_DOWN);
    pthread_cond_broadcast(&scheduler->work);
    pthread_mutex_unlock(&scheduler->queue);
    for (struct hone_runner *runner = scheduler->runners; runner && !stopped; runner = runner->next)
        pthread_join(runner->thread, NULL);
}

void hone_scheduler_free(struct hone_scheduler *scheduler)
{
    if (!scheduler)
        return;
    hone_scheduler_stop(scheduler);
    for (struct hone_runner *runner = scheduler->runners, *next; runner; runner = next) {
        next = runner->next;
        cJSON_Delete(runner->progress);
        close(runner->control.interrupt);
        free(runner);
    }
    free(scheduler);
}
