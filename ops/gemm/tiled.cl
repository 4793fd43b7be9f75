/* tiled.cl: GEMM for GPUs, with tiles in local memory and a block of the output in each work-item's registers.
 *
 * A work-group has GROUP_ROWS x GROUP_COLS items. An item's MR x NR elements lie in vectors that are spread across the
 * tile, so that neighbouring items touch neighbouring addresses. */
#define ITEMS (GROUP_ROWS * GROUP_COLS)
#define TILE_ROWS (GROUP_ROWS * MR)
#define TILE_COLS (GROUP_COLS * NR)

#include "tiles.cl"
#include "staging.cl"

#define LEFT_PITCH PITCH(TILE_ROWS, LEFT_ROW)
#define RIGHT_PITCH PITCH(TILE_COLS, !RIGHT_ROW)
#define LEFT_TURNS TURNS(TILE_ROWS, LEFT_CHUNK)
#define RIGHT_TURNS TURNS(TILE_COLS, RIGHT_CHUNK)

/* With two BUFFERS, the next tiles are written while these are read, which saves a barrier. */
struct __attribute__((aligned(16))) tiles {
    SUM left[TILE_DEPTH * LEFT_PITCH], right[TILE_DEPTH * RIGHT_PITCH];
};

/* What an item multiplies in one depth step. */
struct factors {
    union {
        VECTOR(SUM, VH) all;
        SUM lane[VH];
    } left[MR / VH];
    sumv right[NR / VW];
};

/* Where this item's vector number v starts in the tile. Neighbours pair up along the rows, so that any four items read
 * only two vectors from each tile, which a GPU serves in half the time of four. */
INLINE uint row_of(uint v)
{
    return (v * GROUP_ROWS + item_number() / (2 * GROUP_COLS) * 2 + item_number() % 2) * VH;
}

INLINE uint column_of(uint v)
{
    return (v * GROUP_COLS + item_number() / 2 % GROUP_COLS) * VW;
}

INLINE struct factors read_step(__local const struct tiles *tiles, uint p)
{
    struct factors f;
    UNROLL for (uint v = 0; v < MR / VH; v++)
        f.left[v].all = *(__local const VECTOR(SUM, VH) *)(tiles->left + p * LEFT_PITCH + row_of(v));
    UNROLL for (uint v = 0; v < NR / VW; v++)
        f.right[v] = *(__local const sumv *)(tiles->right + p * RIGHT_PITCH + column_of(v));
    return f;
}

INLINE void multiply(sumv sum[MR][NR / VW], const struct factors f)
{
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NR / VW; v++)
            sum[i][v] += f.left[i / VH].lane[i % VH] * f.right[v];
}

/* Adds the products over the depth. While one step is multiplied, the next travels from local memory and the
 * next tiles from global memory. */
INLINE void accumulate(sumv sum[MR][NR / VW], __local struct tiles *buffers, const struct gemm g, const struct tile t)
{
    int depth = t.depth;
    const struct side left = {TILE_ROWS, LEFT_CHUNK, LEFT_ROW, g.left_stride};
    const struct side right = {TILE_COLS, RIGHT_CHUNK, !RIGHT_ROW, g.right_stride};
    __global const in_t *left_chunks[LEFT_TURNS], *right_chunks[RIGHT_TURNS];
    chunk_t left_held[LEFT_TURNS], right_held[RIGHT_TURNS];
    aim(left_chunks, left, LEFT_AT(g, t.i0, t.p0), t.rows);
    aim(right_chunks, right, RIGHT_AT(g, t.p0, t.j0), t.cols);
    fetch(left_held, left_chunks, left, min(depth, TILE_DEPTH));
    fetch(right_held, right_chunks, right, min(depth, TILE_DEPTH));
    publish(buffers->left, left_held, left);
    publish(buffers->right, right_held, right);
    barrier(CLK_LOCAL_MEM_FENCE);

    struct factors now = read_step(buffers, 0);
    uint buffer = 0;
    do {
        depth -= TILE_DEPTH;
        fetch(left_held, left_chunks, left, min(depth, TILE_DEPTH));
        fetch(right_held, right_chunks, right, min(depth, TILE_DEPTH));
        UNROLL_STEPS for (uint p = 1; p < TILE_DEPTH; p++) {
            const struct factors next = read_step(buffers + buffer, p);
            multiply(sum, now);
            now = next;
        }
        if (BUFFERS == 1)
            barrier(CLK_LOCAL_MEM_FENCE);
        buffer = (buffer + 1) % BUFFERS;
        publish(buffers[buffer].left, left_held, left);
        publish(buffers[buffer].right, right_held, right);
        barrier(CLK_LOCAL_MEM_FENCE);
        const struct factors next = read_step(buffers + buffer, 0);
        multiply(sum, now);
        now = next;
    } while (depth > 0);
}

__kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void gemm_tiles(KERNEL_ARGS)
{
    __local struct tiles buffers[BUFFERS];
    FIND_GEMM(g);
    const struct tile t = find_tile(g, splits);
    sumv sum[MR][NR / VW];
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NR / VW; v++)
            sum[i][v] = 0;
    accumulate(sum, buffers, g, t);
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NR / VW; v++)
            store_vector(g, t, OWN_PARTIALS, row_of(i / VH) + i % VH, column_of(v), sum[i][v]);
}
