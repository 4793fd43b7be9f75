/* mma.cl: GEMM of 16-bit and 8-bit inputs on NVIDIA's tensor cores.
 *
 * A work-group has WARP_ROWS x WARP_COLS warps, each of which keeps MR x NR fragments of 16 x 16 sums. The inputs stay
 * in their own dtype, and pass through a ring of STAGES pairs of tiles in local memory. */
#define ITEMS (32 * WARP_ROWS * WARP_COLS)
#define TILE_ROWS (16 * WARP_ROWS * MR)
#define TILE_COLS (16 * WARP_COLS * NR)
#define TILE_DEPTH (32 * STEPS / IN_BYTES)

#include "tiles.cl"
#include "mma_warp.cl"

#define IN_MASK (IN_BYTES == 1 ? 0xffu : 0xffffu)
#define LEFT_CHUNKS (2 * STEPS * TILE_ROWS)
#define STAGE_CHUNKS (2 * STEPS * (TILE_ROWS + TILE_COLS))

/* Starts to fill `tile` from the input at `first`, of which `width` x `depth` elements exist, and with zeros beyond. */
INLINE void stage(__local uint4 *tile, const struct side side, __global const in_t *first, int width, int depth)
{
    const uint lines = side.by_depth ? side.span : TILE_DEPTH, chunks = line_chunks(side);
    const int lines_left = side.by_depth ? width : depth, length = side.by_depth ? depth : width;
    const bool turned = side.by_depth != side.depth_contiguous;
    const long line_step = turned ? 1 : side.stride, step = turned ? side.stride : 1;
    UNROLL_STEPS for (uint done = 0; done < lines * chunks; done += ITEMS) {
        const uint e = done + item_number();
        const int line = turned ? e % lines : done / chunks + item_number() / chunks;
        const int chunk = turned ? e / lines : item_number() % chunks;
        if (lines * chunks % ITEMS != 0 && e >= lines * chunks)
            continue;
        __global const in_t *const from = first + line * line_step + chunk * CHUNK * step;
        __local uint4 *const to = tile + chunk_place(side, line, chunk);
        if (side.whole_chunks && !turned) {
            start_copy(to, from, line < lines_left && chunk * CHUNK < length);
            continue;
        }
        uint words[4] = {0};
        UNROLL for (int l = 0; l < CHUNK; l++)
            if (line < lines_left && chunk * CHUNK + l < length)
                words[l * IN_BYTES / 4] |= (from[l * step] & IN_MASK) << (l * IN_BYTES % 4 * 8);
        *to = (uint4)(words[0], words[1], words[2], words[3]);
    }
}

INLINE void stage_both(__local uint4 *tiles, const struct gemm g, const struct tile t, int done)
{
    stage(tiles, LEFT_SIDE(g), LEFT_AT(g, t.i0, t.p0 + done), t.rows, t.depth - done);
    stage(tiles + LEFT_CHUNKS, RIGHT_SIDE(g), RIGHT_AT(g, t.p0 + done, t.j0), t.cols, t.depth - done);
    close_copies();
}

__kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void gemm_tiles(KERNEL_ARGS)
{
    __local uint4 ring[STAGES * STAGE_CHUNKS] __attribute__((aligned(128)));
    FIND_GEMM(g);
    const struct tile t = find_tile(g, splits);
    const uint warp = item_number() / 32, row = warp / WARP_COLS * 16 * MR, column = warp % WARP_COLS * 16 * NR;
    sumv sum[MR][NR][4];
    UNROLL for (int f = 0; f < MR * NR * 4; f++)
        sum[f / 4 / NR][f / 4 % NR][f % 4] = 0;

    UNROLL_STEPS for (int s = 0; s < STAGES - 1; s++)
        stage_both(ring + s * STAGE_CHUNKS, g, t, s * TILE_DEPTH);
    struct tile rest = t;
    uint now = 0, spare = (STAGES - 1) * STAGE_CHUNKS;
    do {
        await_copies(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        multiply(sum, g, ring + now, ring + now + LEFT_CHUNKS, row, column, 0);
        stage_both(ring + spare, g, rest, (STAGES - 1) * TILE_DEPTH);
        UNROLL_STEPS for (uint step = 1; step < STEPS; step++)
            multiply(sum, g, ring + now, ring + now + LEFT_CHUNKS, row, column, step);
        spare = now;
        now = now == (STAGES - 1) * STAGE_CHUNKS ? 0 : now + STAGE_CHUNKS;
        rest.p0 += TILE_DEPTH;
        rest.depth -= TILE_DEPTH;
    } while (rest.depth > 0);
    await_copies(0);
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL_STEPS for (int f = 0; f < MR * NR * 4; f++)
        store_vector(g, t, OWN_PARTIALS, row + f / 4 / NR * 16 + row_in_fragment(f % 4),
                     column + f / 4 % NR * 16 + column_in_fragment(f % 4), sum[f / 4 / NR][f / 4 % NR][f % 4]);
}
