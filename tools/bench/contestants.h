/* tools/bench/contestants.h: who computes a GEMM. A new peer is a `struct contestant` and a row of the table. */
#ifndef HONE_TOOLS_BENCH_CONTESTANTS_H
#define HONE_TOOLS_BENCH_CONTESTANTS_H

#include "tools/bench/race.h"

#define MAX_CONTESTANTS 16

/* The peers follow these, OpenBLAS first. */
enum place { HONE, FMA_PEAK, EMPTY_LAUNCH, OPENBLAS };

extern const struct contestant hone_contestant;
extern const struct contestant openblas_contestant, onednn_contestant, clblast_contestant, tuned_clblast_contestant,
    cublas_contestant;

struct field {
    const struct contestant *contestants[MAX_CONTESTANTS]; /* those that opened, each at its `enum place` */
    size_t count;
};

/* Says which peers are left out, and why. Fails if OpenBLAS would not run at its best. */
enum hone_status field_open(struct field *field, const struct rig *rig, struct hone_error *err);

/* Fills an empty ring from an answer for a GEMM, and works out what C should be. */
enum hone_status ring_load_gemm(struct ring *ring, const cJSON *answer, struct hone_error *err);

/* The `enter` of a peer that has nothing but a plain product in fp32, and of one that gauges the host. */
enum hone_status enter_plain_fp32(const struct ring *ring, struct hone_error *err);
enum hone_status enter_on_cpu(const struct ring *ring, struct hone_error *err);

/* The `call` that launches a ring's first winner. */
enum hone_status launch_winner(const struct ring *ring, struct hone_error *err);

#endif
