/* tools/bench/ring.h: one problem on resident buffers, and hone's answers for it, built and ready to launch. */
#ifndef HONE_TOOLS_BENCH_RING_H
#define HONE_TOOLS_BENCH_RING_H

#include "tools/bench/rig.h"

#define RING_MAX_TENSORS 8
#define RING_MAX_WINNERS 6

struct tensor {
    const char *name;
    enum hone_dtype dtype;
    size_t count;
    float *host;   /* the same values as the device's, whatever the dtype; at first random, in [-1, 1] */
    cl_mem memory; /* in `dtype` */
};

struct winner {
    size_t launch_count;
    struct winner_launch {
        cl_kernel kernel;
        cl_uint dims;
        size_t global[3], local[3];
    } launches[HONE_MAX_LAUNCHES];
    cl_mem workspaces[HONE_MAX_ARGS]; /* by storage */
};

/* A GEMM as BLAS sees it: C's layout is the order of the call, and an input in the other one is transposed. */
struct product {
    int m, n, k, lda, ldb, ldc;
    bool by_row, flip_a, flip_b;
    struct tensor *a, *b;
    const struct tensor *bias; /* if there is one, C = gelu(A B + bias), with a value for each column */
};

/* Zeroed but for `rig`, it is empty. */
struct ring {
    const struct rig *rig;
    struct tensor tensors[RING_MAX_TENSORS];
    struct winner winners[RING_MAX_WINNERS];
    size_t tensor_count, winner_count;

    struct product product;
    struct tensor *output;
    float *expected;  /* of the output; the ring frees it */
    double tolerance; /* absolute, besides the rounding to the output's dtype */
};

/* Adds the winner of an answer with a `plan`, which must outlive the ring. Winners share tensors of the same name. */
enum hone_status ring_add(struct ring *ring, const cJSON *answer, struct hone_error *err);
void ring_empty(struct ring *ring);

struct tensor *ring_tensor(struct ring *ring, const char *name); /* NULL if there is none */
enum hone_status ring_launch(const struct ring *ring, size_t winner, struct hone_error *err);

/* Makes a tensor the output, with room for what is expected of it. */
enum hone_status ring_choose_output(struct ring *ring, const char *name, double tolerance, struct hone_error *err);

/* Overwrites both copies of the output; reads the device's into the host's; compares that with the expected. */
enum hone_status ring_spoil_output(const struct ring *ring, struct hone_error *err);
enum hone_status ring_fetch_output(const struct ring *ring, struct hone_error *err);
enum hone_status ring_check_output(const struct ring *ring, struct hone_error *err);

#endif
