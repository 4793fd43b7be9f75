/* tools/bench/contestants.h: one GEMM problem on resident buffers, computed by hone's answer and by its peers. */
#ifndef HONE_TOOLS_BENCH_CONTESTANTS_H
#define HONE_TOOLS_BENCH_CONTESTANTS_H

#include "backends/opencl/driver.h"

enum contestant { HONE, SGEMM, SGEMV, CLBLAST, EMPTY_LAUNCH, CONTESTANT_COUNT };

struct ring {
    struct hone_device_info device;
    cl_context context;
    cl_command_queue queue;
    cl_kernel empty;

    struct hone_problem problem;
    struct hone_plan plan;
    int m, n, k;
    bool by_row[3];
    float *host[3];
    cl_mem buffers[HONE_MAX_ARGS]; /* by storage; A, B and C come first */
    cl_kernel kernels[HONE_MAX_LAUNCHES];
};

enum hone_status ring_open(struct ring *ring, const char *device, struct hone_error *err);

/* Sets up the problem of a protocol answer, and checks each OpenCL contestant's result against OpenBLAS. */
enum hone_status ring_load(struct ring *ring, const cJSON *answer, struct hone_error *err);
void ring_unload(struct ring *ring);

bool ring_admits(const struct ring *ring, enum contestant who);

/* The wall time per call over `calls` back-to-back calls, waiting for the device once at the end. */
enum hone_status ring_time(struct ring *ring, enum contestant who, long calls, double *seconds, struct hone_error *err);

#endif
