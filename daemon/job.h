/* daemon/job.h: running one job, on the thread of each device that works on it. */
#ifndef HONE_DAEMON_JOB_H
#define HONE_DAEMON_JOB_H

#include "daemon/twins.h"
#include "daemon/worker.h"
#include "daemon/worklist.h"

#include <stdatomic.h>

#define HONE_MAX_CREW 8

/* In rising order of urgency. */
enum hone_order { HONE_CARRY_ON, HONE_GIVE_WAY, HONE_SHUT_DOWN, HONE_CANCEL };

/* What the devices that work on a job have in common. */
struct hone_shared_job {
    int64_t id;
    const cJSON *request;
    double started;
    size_t problems;
    struct hone_worklist *worklist;
    struct hone_twins twins;
};

/* How the scheduler and a running job talk. */
struct hone_job_control {
    atomic_int order;
    int interrupt; /* readable once the order is to shut down or cancel */
    void (*publish)(struct hone_job_control *control, cJSON *progress); /* takes `progress` */
    /* Has each of the other twins call hone_job_assist() while its own queue is empty. */
    void (*invite)(struct hone_job_control *control, const struct hone_shared_job *shared);
    void (*dismiss)(struct hone_job_control *control); /* Waits for them to leave. */
};

/* One device's part in a job. */
struct hone_job {
    const struct hone_daemon *daemon;
    struct hone_job_control *control;
    const struct hone_shared_job *shared;
    struct hone_request request;
    struct hone_trial_place place;
    double started; /* by hone_now(), set back by the time used before an interruption */

    struct hone_worker crew[HONE_MAX_CREW];
    struct hone_worker *worker;    /* the one that the next call goes to */
    size_t most_workers;           /* that the device has admitted, or 0 until it refuses one */
    uint64_t load;                 /* changes whenever the workers need to load something else */
    struct hone_builder *builders; /* who holds which build; see crew.c */
    size_t builder_count;
    int shared_file;
    bool lacks_room; /* on the disk, or for a descriptor or a process */

    struct hone_task *task;
    cJSON *winners; /* [{"operation", "config"}…] of the latest problems of this subkind, the latest first */
};

/* Runs the job until it ends or is ordered to stop, and returns its new state. `why` explains a failure, or why
 * a job that had no such order goes back to the queue: the store was in trouble, it lacks room, or it must
 * wait for another. */
enum hone_job_state hone_job_run(const struct hone_daemon *daemon, int64_t id, struct hone_job_control *control,
                                 struct hone_error *why);

/* Works on another device's job, as the twin numbered `index`, until no problem is waiting or it is ordered to stop.
 * What it leaves unfinished, for any reason, goes back to the others. */
void hone_job_assist(const struct hone_daemon *daemon, const struct hone_shared_job *shared, size_t index,
                     struct hone_job_control *control);

/* The stored results in an array by position, with NULL for those missing. They belong to `*rows`. */
cJSON **hone_job_results(const struct hone_daemon *daemon, int64_t id, size_t total, cJSON **rows,
                         struct hone_error *err);

/* The result of `watch` for a job that has ended. Blocks. */
cJSON *hone_job_report(const struct hone_daemon *daemon, int64_t id, struct hone_error *err);

/* The job's place with its time brought up to date. */
const struct hone_trial_place *hone_job_place(struct hone_job *job);

/* Fails if the device compiles, and the disk is too full for that. Nothing that went wrong is then a config's fault. */
enum hone_status hone_job_check_room(struct hone_job *job, struct hone_error *err);

/* Makes sure that the current worker runs and holds the job's device. */
enum hone_status hone_job_engage_worker(struct hone_job *job, struct hone_error *err);

#endif
