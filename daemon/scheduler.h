/* daemon/scheduler.h: runs the stored queue, on one thread for each device. Thread-safe. */
#ifndef HONE_DAEMON_SCHEDULER_H
#define HONE_DAEMON_SCHEDULER_H

#include "daemon/daemon.h"

/* `changed` is called, on any thread, when a job has made progress or ended. */
struct hone_scheduler *hone_scheduler_new(const struct hone_daemon *daemon, void (*changed)(void *), void *context);

/* Interrupts the running jobs, which go back to the queue, and waits for them. No job starts afterwards. */
void hone_scheduler_stop(struct hone_scheduler *scheduler);
void hone_scheduler_free(struct hone_scheduler *scheduler); /* Accepts NULL. */

/* Takes up the jobs that an earlier daemon left. */
enum hone_status hone_scheduler_recover(struct hone_scheduler *scheduler, struct hone_error *err);

/* Announces a stored job. One of lower priority that is running on the device gives way after its trial. */
enum hone_status hone_scheduler_wake(struct hone_scheduler *scheduler, const char *device, int64_t priority,
                                     struct hone_error *err);

/* A queued job has ended when this returns, and a running one will shortly. Blocks on the store. */
enum hone_status hone_scheduler_cancel(struct hone_scheduler *scheduler, int64_t job, struct hone_error *err);

/* These two never block for long. A copy of the running job's progress if it is newer than `*version`, else NULL. */
cJSON *hone_scheduler_progress(struct hone_scheduler *scheduler, int64_t job, uint64_t *version);

/* Grows whenever a job ends or goes back to the queue, after the store has its new state. */
uint64_t hone_scheduler_endings(struct hone_scheduler *scheduler);

#endif
