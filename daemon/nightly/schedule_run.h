/* daemon/nightly/schedule_run.h: one `hone nightly run` that the daemon starts, as a client like any other. */
#ifndef HONE_DAEMON_NIGHTLY_SCHEDULE_RUN_H
#define HONE_DAEMON_NIGHTLY_SCHEDULE_RUN_H

#include "daemon/daemon.h"

#include <sys/types.h>

struct hone_scheduled_run {
    const struct hone_daemon *daemon;
    cJSON *entry; /* of hone_store_timetable() */
    pid_t pid;
    int output;
    const char *interrupted; /* why, or NULL */
    char line[1024];         /* so far */
    size_t length;
    char last_line[1024];
};

/* Starts the run of an entry that the store already shows as running. If it cannot, it logs and stores why. */
bool hone_scheduled_run_start(struct hone_scheduled_run *run, const struct hone_daemon *daemon, const cJSON *entry);

/* Logs what `output` has ready. At the end it logs and stores the outcome, releases the run and returns false. */
bool hone_scheduled_run_read(struct hone_scheduled_run *run);

/* Asks it to end, unless that has been done. `why` is a constant. */
void hone_scheduled_run_interrupt(struct hone_scheduled_run *run, const char *why);

/* Ends an interrupted run at once, stores the outcome and releases it. */
void hone_scheduled_run_kill(struct hone_scheduled_run *run);

#endif
