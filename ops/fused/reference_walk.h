/* ops/fused/reference_walk.h: runs a bound graph over matrices in host memory, and gives the least and the greatest
 * right value of each output element. */
#ifndef HONE_OPS_FUSED_REFERENCE_WALK_H
#define HONE_OPS_FUSED_REFERENCE_WALK_H

#include "ops/fused/graph.h"

/* Element (i, j) lies at i * down + j * across. */
struct hone_fused_view {
    enum hone_dtype dtype;
    size_t down, across;

    const void *values;        /* of an input */
    double absolute, relative; /* how far from them a kernel's may be */

    /* Of an output, as hone_compare_between() takes them. `lower` may be the `values` of a graph without reductions. */
    void *lower, *upper;
    size_t seen, finite; /* set by the walk: the elements, and those of them whose right values are all finite */
};

/* `views` are in the order of the graph's `memory`. Uses a thread for each core, and a few megabytes for each. */
enum hone_status hone_fused_walk(const struct hone_fused_graph *graph, size_t rows, size_t cols,
                                 struct hone_fused_view *views, struct hone_error *err);

#endif
