/* tests/support/lane.h: a client, on a thread of its own, that keeps one device busy whatever becomes of the daemon. It
 * starts the daemon again as `hone` would, and holds every trial that it is told of against the store. */
#ifndef HONE_TESTS_SUPPORT_LANE_H
#define HONE_TESTS_SUPPORT_LANE_H

#include "client/remote.h"

#include <pthread.h>
#include <stdatomic.h>

#define LANE_PROBLEMS 2
#define MAX_LANE_JOBS 4096

struct lane {
    const char *device, *more; /* further members of `submit` */
    int trials;                /* for each problem */

    int submissions;
    pthread_t thread;
    struct hone_remote remote;
    long long jobs[MAX_LANE_JOBS]; /* those that were acknowledged */
    size_t job_count;

    atomic_long news; /* grows whenever it hears of new trials */
    atomic_bool ending, broken;
    char fault[1200]; /* the promise that was broken */
};

void lane_start(struct lane *lane);

/* Waits for its last job to end. */
void lane_end(struct lane *lane);

#endif
