/* daemon/crashes.h: counts the times that each job has crashed the daemon, so that it is not resumed for ever. Only a
 * fault on one of the job's own threads counts here; daemon/kills.h is far more patient with other deaths. */
#ifndef HONE_DAEMON_CRASHES_H
#define HONE_DAEMON_CRASHES_H

#include "proto/paths.h"

#include <signal.h>
#include <stdint.h>

#define HONE_MAX_CRASHES 3
#define HONE_CRASH_FOLDER "%.4000s/crashes" /* of the cache's path */

struct hone_suspect {
    char folder[PATH_MAX], tally[PATH_MAX];
    stack_t earlier;
    char stack[64 << 10]; /* for a thread that has overflowed its own */
};

/* Between these two calls, a crash of the calling thread is the job's. `suspect` must stay where it is. */
void hone_crashes_watch(struct hone_suspect *suspect, const struct hone_paths *paths, int64_t job);
void hone_crashes_unwatch(const struct hone_suspect *suspect);

/* Fails if the job has crashed the daemon too often to be run again. */
enum hone_status hone_crashes_check(const struct hone_suspect *suspect, struct hone_error *err);

/* Empties the folder, once no job is unfinished. The store may be a new one, whose jobs will have the same numbers. */
void hone_crashes_forget(const struct hone_paths *paths);

#endif
