/* daemon/nightly/schedule.h: a thread that sleeps until a stored plan is due, and then runs it. */
#ifndef HONE_DAEMON_NIGHTLY_SCHEDULE_H
#define HONE_DAEMON_NIGHTLY_SCHEDULE_H

#include "daemon/daemon.h"
#include "store/schedule.h"

/* NULL if there is no memory. Nothing runs until hone_schedule_start(). */
struct hone_schedule *hone_schedule_new(const struct hone_daemon *daemon);

/* Call it once the daemon listens, since a start that was missed is made up at once. */
enum hone_status hone_schedule_start(struct hone_schedule *schedule, struct hone_error *err);

/* hone_store_schedule_plan() and hone_store_unschedule(), from any thread. An added plan has its next start stored
 * on return, and a removed one has its run interrupted. */
enum hone_status hone_schedule_add(struct hone_schedule *schedule, struct hone_new_entry entry, struct hone_error *err);
cJSON *hone_schedule_remove(struct hone_schedule *schedule, const char *name, struct hone_error *err);

/* Starts no more runs and asks those under way to end, without blocking. Returns whether there are any. */
bool hone_schedule_halt(struct hone_schedule *schedule);

/* Halts, and waits until the runs have ended. Those that take more than a few seconds are killed. */
void hone_schedule_join(struct hone_schedule *schedule);

void hone_schedule_free(struct hone_schedule *schedule); /* Joins first. Accepts NULL. */

#endif
