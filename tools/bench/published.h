/* tools/bench/published.h: published Ascend timings, as kernels that the simulator can time. */
#ifndef HONE_TOOLS_BENCH_PUBLISHED_H
#define HONE_TOOLS_BENCH_PUBLISHED_H

#include "backends/sim/schedule.h"

#define MOST_PUBLISHED 512

struct published {
    char set[8], native[24];
    bool scored; /* otherwise it is a kernel much like ours, which only helps the fit */
    bool swizzle_given;
    struct hone_chip chip;
    struct hone_gemm gemm;
    struct hone_tiling tiling;
    double us;
};

/* Passes over the rows that are no GEMM of ours. Every row that it returns resolves. */
enum hone_status published_read(const char *path, struct published rows[MOST_PUBLISHED], size_t *count,
                                struct hone_error *err);

#endif
