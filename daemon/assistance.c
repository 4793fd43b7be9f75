/* A device with no job of its own helps an identical one. */
#include "daemon/runner.h"

void hone_runner_invite(struct hone_job_control *control, const struct hone_shared_job *shared)
{
    struct hone_runner *host = (struct hone_runner *)control;
    struct hone_scheduler *scheduler = host->scheduler;
    struct hone_error ignored; /* A job can do without help. */
    for (size_t twin = 1; twin < shared->twins.count; twin++) {
        const char *device = shared->twins.devices[twin].id;
        (void)hone_scheduler_wake(scheduler, device, INT64_MIN, &ignored);
        pthread_mutex_lock(&scheduler->queue);
        struct hone_runner *guest = hone_runner_find(scheduler, device);
        if (guest && !guest->host) {
            guest->host = host;
            guest->shared = shared;
            guest->twin = twin;
        }
        pthread_cond_broadcast(&scheduler->work);
        pthread_mutex_unlock(&scheduler->queue);
    }
}

void hone_runner_dismiss(struct hone_job_control *control)
{
    struct hone_runner *host = (struct hone_runner *)control;
    struct hone_scheduler *scheduler = host->scheduler;
    pthread_mutex_lock(&scheduler->queue);
    for (struct hone_runner *guest = scheduler->runners; guest; guest = guest->next) {
        while (guest->host == host && guest->assisting) {
            hone_runner_order(guest, HONE_SHUT_DOWN);
            pthread_cond_wait(&scheduler->work, &scheduler->queue);
        }
        if (guest->host == host)
            guest->host = NULL;
    }
    pthread_mutex_unlock(&scheduler->queue);
}

/* The invitation stands if the device only left for a job of its own. */
void hone_runner_assist(struct hone_runner *guest)
{
    struct hone_scheduler *scheduler = guest->scheduler;
    guest->assisting = true;
    guest->priority = INT64_MIN;
    hone_runner_turn_to(guest, guest->shared->id);
    pthread_mutex_unlock(&scheduler->queue);
    hone_job_assist(scheduler->daemon, guest->shared, guest->twin, &guest->control);
    pthread_mutex_lock(&scheduler->queue);
    guest->assisting = false;
    if (guest->control.order != HONE_GIVE_WAY)
        guest->host = NULL;
    hone_runner_turn_to(guest, 0);
    pthread_cond_broadcast(&scheduler->work);
}
