/* ops/gemm/patch.h: a rectangle of a matrix, visited as runs of elements that are adjacent in memory. */
#ifndef HONE_OPS_GEMM_PATCH_H
#define HONE_OPS_GEMM_PATCH_H

#include "core/matrix.h"

struct hone_patch {
    struct hone_matrix matrix;
    size_t start; /* of the matrix in its buffer, in elements */
    size_t row, col, rows, cols;
};

struct hone_run {
    size_t first, count; /* in the buffer */
    size_t packed;       /* where it starts in a copy of the patch without gaps: by row if the runs lie along rows */
};

/* Returns false to end the walk. */
typedef bool hone_run_visitor(void *context, struct hone_run run);

/* Visits every element of the patch once, and no padding. False if the visitor ended the walk. */
bool hone_patch_walk(const struct hone_patch *patch, hone_run_visitor *visit, void *context);

/* Convert a patch of the buffer `data` to and from a copy without gaps. */
void hone_patch_load(const struct hone_patch *patch, const void *data, double *packed);
void hone_patch_store(const struct hone_patch *patch, void *data, const double *packed);

/* The same as a store, from elements of the matrix's own dtype. */
void hone_patch_unpack(const struct hone_patch *patch, void *data, const void *packed);

#endif
