/* tiled.cl: GEMM for GPUs, with tiles in local memory and a block of the output in each work-item's registers.
 *
 * A work-group of GROUP_ROWS x GROUP_COLS items computes a tile of the output, TILE_DEPTH steps at a time. An item's
 * MR x NR elements are spread across the tile, so that neighbouring items touch neighbouring addresses. The operation
 * file transposes the problem so that the output is in row layout. */
#include "common.cl"

#define ITEMS (GROUP_ROWS * GROUP_COLS)
#define TILE_ROWS (GROUP_ROWS * MR)
#define TILE_COLS (GROUP_COLS * NR)

/* Local tiles are stored by depth step. An input whose depth is contiguous is transposed on the way in, and an odd
 * pitch spreads those writes over the banks. */
#define LEFT_PITCH (TILE_ROWS + LEFT_ROW)
#define RIGHT_PITCH (TILE_COLS + !RIGHT_ROW)

/* The elements of a tile, `span` wide, that each item moves. */
#define SHARE(span) (((span) * TILE_DEPTH + ITEMS - 1) / ITEMS)

/* The position (across, depth) in a tile of an item's element number `turn`. Items follow the input's memory order. */
INLINE uint2 position(const uint span, const bool depth_contiguous, uint turn)
{
    const uint e = turn * ITEMS + get_local_id(1) * GROUP_COLS + get_local_id(0);
    return depth_contiguous ? (uint2)(e / TILE_DEPTH, e % TILE_DEPTH) : (uint2)(e % span, e / span);
}

/* Reads this item's share of the tile at `from`, of which `width` x `depth` exists. The rest reads as zero. */
INLINE void fetch(SUM *share, const uint span, const bool depth_contiguous, __global const in_t *from, long stride,
                  uint width, uint depth)
{
    UNROLL for (uint turn = 0; turn < SHARE(span); turn++) {
        const uint2 at = position(span, depth_contiguous, turn);
        share[turn] = at.x < width && at.y < depth ? LOAD(from + OFFSET(depth_contiguous, stride, at.x, at.y)) : 0;
    }
}

INLINE void publish(__local SUM *tile, const uint pitch, const SUM *share, const uint span,
                    const bool depth_contiguous)
{
    UNROLL for (uint turn = 0; turn < SHARE(span); turn++) {
        const uint2 at = position(span, depth_contiguous, turn);
        if (span * TILE_DEPTH % ITEMS == 0 || (at.x < span && at.y < TILE_DEPTH))
            tile[at.y * pitch + at.x] = share[turn];
    }
}

/* One work-group for each tile, numbered row by row along dimension 0. */
__kernel __attribute__((reqd_work_group_size(GROUP_COLS, GROUP_ROWS, 1)))
void gemm_tiled(GEMM_ARGS EPILOGUE_ARGS)
{
    __local SUM left_tile[TILE_DEPTH * LEFT_PITCH], right_tile[TILE_DEPTH * RIGHT_PITCH];
    FIND_GEMM(g);
    const uint across = max((g.cols + TILE_COLS - 1) / TILE_COLS, 1L), tile = get_group_id(0);
    const long i0 = (long)(tile / across) * TILE_ROWS, j0 = (long)(tile % across) * TILE_COLS;
    if (i0 >= g.rows || j0 >= g.cols)
        return;
    const uint height = min(g.rows - i0, (long)TILE_ROWS), width = min(g.cols - j0, (long)TILE_COLS);
    const uint x = get_local_id(0), y = get_local_id(1);

    SUM sum[MR][NR], left_share[SHARE(TILE_ROWS)], right_share[SHARE(TILE_COLS)];
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int j = 0; j < NR; j++)
            sum[i][j] = 0;

    uint depth = min(g.depth, (long)TILE_DEPTH);
    fetch(left_share, TILE_ROWS, LEFT_ROW, LEFT_AT(g, i0, 0), g.left_stride, height, depth);
    fetch(right_share, TILE_COLS, !RIGHT_ROW, RIGHT_AT(g, 0, j0), g.right_stride, width, depth);
    for (long next = TILE_DEPTH; next < g.depth + TILE_DEPTH; next += TILE_DEPTH) {
        publish(left_tile, LEFT_PITCH, left_share, TILE_ROWS, LEFT_ROW);
        publish(right_tile, RIGHT_PITCH, right_share, TILE_COLS, !RIGHT_ROW);
        barrier(CLK_LOCAL_MEM_FENCE);

        /* The next tiles travel from global memory while these are multiplied. */
        depth = clamp(g.depth - next, 0L, (long)TILE_DEPTH);
        fetch(left_share, TILE_ROWS, LEFT_ROW, LEFT_AT(g, i0, next), g.left_stride, height, depth);
        fetch(right_share, TILE_COLS, !RIGHT_ROW, RIGHT_AT(g, next, j0), g.right_stride, width, depth);
        for (int p = 0; p < TILE_DEPTH; p++)
            UNROLL for (int i = 0; i < MR; i++)
                UNROLL for (int j = 0; j < NR; j++)
                    sum[i][j] += left_tile[p * LEFT_PITCH + i * GROUP_ROWS + y] *
                                 right_tile[p * RIGHT_PITCH + j * GROUP_COLS + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int j = 0; j < NR; j++)
            if (i * GROUP_ROWS + y < height && j * GROUP_COLS + x < width)
                finish_element(g, i0 + i * GROUP_ROWS + y, j0 + j * GROUP_COLS + x, sum[i][j]);
}
