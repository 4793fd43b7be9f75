/* backends/worker.h: what the code in a worker process knows of its surroundings. */
#ifndef HONE_BACKENDS_WORKER_H
#define HONE_BACKENDS_WORKER_H

#include "proto/worker.h"

#include <stdbool.h>

struct hone_worker {
    int socket, shared_fd;
    const char *cache_dir, *blob_dir;
    enum hone_phase phase;
    double noticed;    /* when the daemon last heard of the phase */
    bool builds_alone; /* the request wants each config from a build of its own */
    bool spent;        /* a kernel may have damaged this process or its device */
};

/* Starts the deadline of `phase`. Cheap enough to call before every run. Accepts NULL, for use outside a worker. */
void hone_worker_enter(struct hone_worker *worker, enum hone_phase phase);

/* Answers requests until the socket closes. Releases nothing at the end, because a driver's teardown can hang. */
void hone_worker_serve(struct hone_worker *worker);

#endif
