#include "core/matrix.h"

#include <sys/param.h>

/* Every layout is a grid of blocks: row and column have blocks of one element. */
struct blocking {
    size_t rows, cols;         /* of a block */
    bool inner_by_row, by_row; /* the order of the elements in a block, and of the blocks */
};

static struct blocking blocking_of(struct hone_tensor tensor)
{
    size_t run = HONE_FRACTAL_BYTES / hone_dtypes[tensor.dtype].size;
    const struct blocking blockings[HONE_LAYOUT_COUNT] = {
        [HONE_ROW] = { 1, 1, true, true },
        [HONE_COLUMN] = { 1, 1, false, false },
        [HONE_ZN] = { HONE_FRACTAL_SIDE, run, true, false },
        [HONE_NZ] = { run, HONE_FRACTAL_SIDE, false, true },
        [HONE_ZZ] = { HONE_FRACTAL_SIDE, run, true, true },
        [HONE_NN] = { run, HONE_FRACTAL_SIDE, false, false },
        [HONE_PADDED_ROW] = { HONE_PADDED_ROWS, HONE_PADDED_COLS, true, true },
        [HONE_PADDED_COLUMN] = { HONE_PADDED_ROWS, HONE_PADDED_COLS, false, false },
        [HONE_SCALAR] = { 1, 1, true, true },
        [HONE_ROW_VECTOR] = { 1, 1, true, true },
        [HONE_COLUMN_VECTOR] = { 1, 1, false, false },
    };
    return blockings[tensor.layout];
}

static size_t padded(size_t length, size_t block)
{
    return howmany(length, block) * block;
}

unsigned hone_layout_varies(enum hone_layout layout)
{
    return layout == HONE_SCALAR          ? 0
           : layout == HONE_ROW_VECTOR    ? HONE_BY_COL
           : layout == HONE_COLUMN_VECTOR ? HONE_BY_ROW
                                          : HONE_BY_ROW | HONE_BY_COL;
}

/* What lies in memory of a matrix that is broadcast is its first row or column. */
static struct hone_matrix stored(struct hone_matrix matrix)
{
    unsigned varies = hone_layout_varies(matrix.tensor.layout);
    matrix.rows = varies & HONE_BY_ROW ? matrix.rows : 1;
    matrix.cols = varies & HONE_BY_COL ? matrix.cols : 1;
    return matrix;
}

bool hone_matrix_capacity(struct hone_matrix matrix, size_t *capacity)
{
    matrix = stored(matrix);
    struct blocking block = blocking_of(matrix.tensor);
    return !__builtin_mul_overflow(padded(matrix.rows, block.rows), padded(matrix.cols, block.cols), capacity) &&
           *capacity <= INT64_MAX;
}

size_t hone_row_offset(struct hone_matrix matrix, size_t i)
{
    if (matrix.tensor.layout >= HONE_DENSE_LAYOUT_COUNT)
        return matrix.tensor.layout == HONE_COLUMN_VECTOR ? i : 0;
    struct blocking block = blocking_of(matrix.tensor);
    return i / block.rows * block.rows * (block.by_row ? padded(matrix.cols, block.cols) : block.cols) +
           i % block.rows * (block.inner_by_row ? block.cols : 1);
}

size_t hone_col_offset(struct hone_matrix matrix, size_t j)
{
    if (matrix.tensor.layout >= HONE_DENSE_LAYOUT_COUNT)
        return matrix.tensor.layout == HONE_ROW_VECTOR ? j : 0;
    struct blocking block = blocking_of(matrix.tensor);
    return j / block.cols * block.cols * (block.by_row ? block.rows : padded(matrix.rows, block.rows)) +
           j % block.cols * (block.inner_by_row ? 1 : block.rows);
}
