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

/* The sum of two matrices on the vector cores. */
struct published_sum {
    char set[8];
    struct hone_chip chip;
    struct hone_tensor tensor;
    size_t rows, cols;
    struct hone_sweep_config config;
    double us;
};

struct published_table {
    struct published gemms[MOST_PUBLISHED];
    struct published_sum sums[MOST_PUBLISHED];
    size_t gemm_count, sum_count;
};

/* Passes over the rows that are no kernel of ours. Every row that it returns resolves. */
enum hone_status published_read(const char *path, struct published_table *table, struct hone_error *err);

/* Clear the kernel afterwards, even on failure. */
enum hone_status published_sum_resolve(const struct published_sum *sum, struct hone_sim_kernel *kernel,
                                       struct hone_error *err);

#endif
