/* daemon/worker.h: a hone-worker process, and calls to it under deadlines. Everything here blocks.
 * A worker dies with the thread that started it. */
#ifndef HONE_DAEMON_WORKER_H
#define HONE_DAEMON_WORKER_H

#include "daemon/daemon.h"
#include "proto/line.h"
#include "proto/worker.h"

/* Zeroed, it is not running. */
struct hone_worker {
    pid_t pid;
    int socket, output;
    struct hone_lines lines;
    char log[2048];            /* the end of what it printed during the last call */
    bool used;                 /* it has run a kernel */
    uint64_t loaded;           /* which of the job's loads it holds, or 0 */
    enum hone_phase failed_in; /* what it was doing when a call last failed */
};

struct hone_limits {
    double seconds[HONE_PHASE_COUNT];
    double abandon_at; /* by hone_now(), or 0 */
    int interrupt;     /* a descriptor that becomes readable to abandon the call, or -1 */
};

enum hone_call_end {
    HONE_CALL_RESULT, /* `result` is the caller's */
    HONE_CALL_ERROR,  /* the worker refused, and `error` says why */
    HONE_CALL_FAILED, /* it crashed or ran out of time, and `failure` says how */
    HONE_CALL_ABANDONED,
};

struct hone_call {
    enum hone_call_end end;
    cJSON *result;
    struct hone_error error; /* also set when the call failed or was abandoned */
    struct hone_outcome failure;
    bool killed; /* it failed by a signal that no fault raises, and that we did not send */
};

/* A killed worker is usually somebody else's doing, so its call is made again. But a config that exhausts the memory is
 * killed every time. `*kills` starts as 0. */
#define HONE_MAX_KILLS 5
static inline bool hone_call_is_forgiven(const struct hone_call *call, unsigned *kills)
{
    return call->killed && ++*kills < HONE_MAX_KILLS;
}

/* A failure leaves its cause in errno too. */
enum hone_status hone_worker_start(struct hone_worker *worker, const struct hone_daemon *daemon, int shared_file,
                                   struct hone_error *err);

/* Kills the worker's process group and waits for it. Accepts one that is not running. */
void hone_worker_stop(struct hone_worker *worker);

/* Takes `request`. Stops the worker if the call fails or is abandoned, or if the worker says that it is spent. */
void hone_worker_call(struct hone_worker *worker, cJSON *request, const struct hone_limits *limits,
                      struct hone_call *call);

/* {"do": action} */
cJSON *hone_worker_request(const char *action);

#endif
