/* tiles.cl: what the kernels for GPUs share. A work-group of ITEMS items computes TILE_ROWS x TILE_COLS elements of
 * the output (dimension 0) over one split of the depth (dimension 1), TILE_DEPTH steps at a time. The operation file
 * transposes the problem so that the output is in row layout. */
#include "common.cl"

#define KERNEL_ARGS GEMM_ARGS SPLIT_ARGS EPILOGUE_ARGS
#include "splits.cl"

#define BAND 8

#if CLANG_CPU /* There, unrolling costs seconds of compiling. */
#define UNROLL_STEPS NO_UNROLL
#else
#define UNROLL_STEPS UNROLL
#endif

INLINE uint item_number(void)
{
    return get_local_id(0);
}

/* A tile from (i0, j0), of which `rows` x `cols` elements exist, and `depth` steps from p0. */
struct tile {
    long i0, j0, p0;
    int rows, cols, depth;
};

/* Tiles are numbered down the columns of bands of BAND rows, so that those which run together share their inputs in the
 * cache. A tile outside its part has no depth, and runs all the same: PoCL mishandles conditional barriers. */
INLINE struct tile find_tile(const struct gemm g, int splits)
{
    const uint down = max((g.rows + TILE_ROWS - 1) / TILE_ROWS, 1L);
    const uint across = max((g.cols + TILE_COLS - 1) / TILE_COLS, 1L);
    const uint number = get_group_id(0), top = number / (BAND * across) * BAND, in_band = number % (BAND * across);
    const uint height = top < down ? min(down - top, (uint)BAND) : 1;
    struct tile t = {(long)(top + in_band % height) * TILE_ROWS, (long)(in_band / height) * TILE_COLS};
    t.rows = clamp(g.rows - t.i0, 0L, (long)TILE_ROWS);
    t.cols = clamp(g.cols - t.j0, 0L, (long)TILE_COLS);
    t.p0 = SPLIT ? share_start(g.depth, TILE_DEPTH, splits, get_group_id(1)) : 0;
    if (t.rows > 0 && t.cols > 0)
        t.depth = SPLIT ? share_start(g.depth, TILE_DEPTH, splits, get_group_id(1) + 1) - t.p0 : g.depth;
    return t;
}

/* Stores what exists of the vector at (row, column) of the tile. */
INLINE void store_vector(const struct gemm g, const struct tile t, __global SUM *partials, int row, int column,
                         sumv sum)
{
    const long i = t.i0 + row, j = t.j0 + column;
    if (row >= t.rows)
        return;
    if (column + VW <= t.cols) {
        if (SPLIT)
            WRITE_RAW(SUM, VW, partial_at(g, partials, i, j), sum);
        else
            finish_vector(g, i, j, sum);
    } else if (RAGGED) {
        const union lanes x = {sum};
        UNROLL for (int l = 0; l < VW - 1; l++)
            if (column + l < t.cols && SPLIT)
                *partial_at(g, partials, i, j + l) = x.lane[l];
            else if (column + l < t.cols)
                finish_element(g, i, j + l, x.lane[l]);
    }
}
