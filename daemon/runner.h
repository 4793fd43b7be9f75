/* daemon/runner.h: the thread that runs a device's jobs. Private to scheduler.c, which takes requests from the rest of
 * the daemon; runner.c, which is that thread; and assistance.c, which lends it to an identical device. */
#ifndef HONE_DAEMON_RUNNER_H
#define HONE_DAEMON_RUNNER_H

#include "daemon/job.h"
#include "daemon/scheduler.h"

#include <pthread.h>

struct hone_runner {
    struct hone_job_control control; /* first, so that its functions can find their runner */
    struct hone_scheduler *scheduler;
    struct hone_runner *next;
    pthread_t thread;
    char device[48];
    int64_t job, priority; /* the job is 0 when idle */
    int64_t waiting;       /* the last job that the log says has had to wait */
    cJSON *progress;
    uint64_t version;

    struct hone_runner *host; /* whose job this device is invited to, or NULL */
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
    struct hone_runner *runners;
    atomic_bool stopping;
    uint64_t version;
    atomic_uint_least64_t endings;
};

/* runner.c: the caller holds `queue`. */

struct hone_runner *hone_runner_find(const struct hone_scheduler *scheduler, const char *device); /* or NULL */
enum hone_status hone_runner_add(struct hone_scheduler *scheduler, const char *device, struct hone_error *err);

/* An order to a job's own device goes to those that assist it too. */
void hone_runner_order(struct hone_runner *runner, enum hone_order order);

/* Makes `job`, which is 0 for none, the runner's, and forgets the orders and progress of the last. */
void hone_runner_turn_to(struct hone_runner *runner, int64_t job);

/* assistance.c: the first two are those of struct hone_job_control, and take `queue`. */

void hone_runner_invite(struct hone_job_control *control, const struct hone_shared_job *shared);
void hone_runner_dismiss(struct hone_job_control *control);

/* Works on the host's job. The caller holds `queue`, which is let go meanwhile. */
void hone_runner_assist(struct hone_runner *guest);

#endif
