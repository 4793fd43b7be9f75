/* tools/bench/answers_home.h: a HONE_HOME whose store is full of GEMM answers. */
#ifndef HONE_TOOLS_BENCH_ANSWERS_HOME_H
#define HONE_TOOLS_BENCH_ANSWERS_HOME_H

#include "client/launch.h"

struct shape {
    int m, n, k;
};

/* Each size is log-uniform from 16 to 8192. */
struct shape random_shape(uint64_t *random);

/* The params of `best`, for the caller to delete. */
cJSON *question_about(const char *device, struct shape shape);

struct home {
    const char *device;
    size_t count, trials_each;
    struct shape *shapes; /* distinct; the caller frees them */
    struct hone_paths paths;
};

/* Makes `folder`/`name` the HONE_HOME of this process, and fills its empty store through the store's own functions.
 * Each trial has a valid config of its own, drawn from the wide space, and an invented time. No daemon is left. */
enum hone_status fill_home(struct home *home, const char *folder, const char *name, struct hone_error *err);

/* Waits for the daemon to end, and closes the connection. */
enum hone_status stop_daemon(struct hone_remote *remote, struct hone_error *err);

/* Sorts `values`. */
double quantile(double *values, size_t count, double fraction);

#endif
