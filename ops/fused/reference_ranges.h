/* ops/fused/reference_ranges.h: the calls of a fused graph on ranges, each of which holds every value that a right
 * kernel can have in that lane. A kernel may be off by the call's `ulps`, flush what is below FLT_MIN, leave a product
 * unrounded, and add up a row in any order. */
#ifndef HONE_OPS_FUSED_REFERENCE_RANGES_H
#define HONE_OPS_FUSED_REFERENCE_RANGES_H

#include "ops/fused/calls.h"

#define HONE_RANGE_LANES 256

#if defined(__x86_64__) && defined(__GLIBC__)
#define HONE_WIDE_LOOPS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define HONE_WIDE_LOOPS
#endif

struct hone_range {
    double low, high;
};

/* A lane that must be NaN has NaN at both ends. One that may be NaN or a number runs from -infinity to NaN. */
struct hone_ranges {
    double low[HONE_RANGE_LANES], high[HONE_RANGE_LANES];
};

/* A map, on the first `count` lanes. Inputs at one address are one value; `out` is none of them. */
void hone_ranges_map(const struct hone_call_kind *kind, const struct hone_ranges *const *in, size_t count,
                     struct hone_ranges *out);

/* One step of a reduction on the first `count` lanes, without its rounding. */
void hone_ranges_combine(const struct hone_call_kind *kind, struct hone_ranges *so_far, const double *low,
                         const double *high, size_t count);

/* A reduction under way in each of `width` lanes. */
struct hone_fold {
    const struct hone_call_kind *kind;
    size_t width;
    struct hone_ranges so_far;
    double gains[HONE_RANGE_LANES], losses[HONE_RANGE_LANES]; /* the sums of the terms of each sign */
    bool whole;                                               /* every term is one whole number */
};

void hone_fold_start(struct hone_fold *fold, const struct hone_call_kind *kind, size_t width);
void hone_fold_add(struct hone_fold *fold, const struct hone_ranges *terms, size_t count);

/* Gives the results of rows of `cols` terms. With `one_row`, the lanes are parts of one, and all get its result. */
void hone_fold_finish(struct hone_fold *fold, size_t cols, bool one_row, struct hone_ranges *out);

#endif
