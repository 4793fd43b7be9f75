/* daemon/kills.h: counts the times in a row that the daemon has died under a job that stored nothing new, as when the
 * job makes the kernel kill it for lack of memory. Such a job must not hold up its queue for ever. Thread-safe. */
#ifndef HONE_DAEMON_KILLS_H
#define HONE_DAEMON_KILLS_H

#include "daemon/daemon.h"

/* Far more than chance brings about. From half of it on, a job does not start beside another such that has yet to store
 * something, so that a bystander does not fail with the culprit. */
#define HONE_MAX_IDLE_DEATHS 20

/* HONE_RUNNING if the job may run, and then the daemon's death counts against it until hone_kills_leave(). Otherwise
 * HONE_FAILED, or HONE_QUEUED if it must wait, with `why`. Blocks. */
enum hone_job_state hone_kills_enter(const struct hone_daemon *daemon, int64_t job, struct hone_error *why);
void hone_kills_leave(const struct hone_daemon *daemon, int64_t job);

#endif
