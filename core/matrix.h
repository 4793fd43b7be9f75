/* core/matrix.h: where the elements of a matrix lie in each layout. Offsets and capacities count elements. */
#ifndef HONE_CORE_MATRIX_H
#define HONE_CORE_MATRIX_H

#include "core/tensor.h"

/* A fractal is this many rows or columns of this many bytes. */
#define HONE_FRACTAL_SIDE 16
#define HONE_FRACTAL_BYTES 32

/* The blocks of the two padded layouts. */
#define HONE_PADDED_ROWS 128
#define HONE_PADDED_COLS 256

struct hone_matrix {
    struct hone_tensor tensor;
    size_t rows, cols;
};

/* Whether neighbours in memory are neighbours in a row. */
static inline bool hone_runs_along_rows(enum hone_layout layout)
{
    return layout == HONE_ROW || layout == HONE_ZN || layout == HONE_ZZ || layout == HONE_PADDED_ROW;
}

/* The indices on which an element's place depends, as a mask. */
enum { HONE_BY_ROW = 1, HONE_BY_COL = 2 };
unsigned hone_layout_varies(enum hone_layout layout);

/* Padding included. False if it does not fit in 63 bits. */
bool hone_matrix_capacity(struct hone_matrix matrix, size_t *capacity);

/* In every layout, element (i, j) lies at hone_row_offset(i) + hone_col_offset(j), so a tile can be copied through two
 * short tables. */
size_t hone_row_offset(struct hone_matrix matrix, size_t i);
size_t hone_col_offset(struct hone_matrix matrix, size_t j);

#endif
