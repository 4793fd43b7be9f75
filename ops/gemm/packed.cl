/* packed.cl: GEMM for CPUs, in one launch.
 *
 * A work-group is one work-item and owns a rectangle of the output. For each slice of the depth it packs its part of
 * `right` into local memory, where it should fit the L2 cache, then passes the rows of `left` over that block, MR at
 * a time. The innermost loop keeps a tile of MR x NV vectors in registers, and prefetches the inputs that come next. */
#include "common.cl"

#define NR (NV * VW) /* Columns in a tile. */

/* Rows of `left` that are fetched together. Column layout needs several tiles' worth to use whole cache lines. */
#define BAND (LEFT_ROW ? MR : BAND_TILES * MR)

#include "lookahead.cl"
#include "packing.cl"
#include "packed_tile.cl"

/* Multiplies `height` rows of `left` from (i0, p0) by the packed block, which holds `width` columns from j0. */
INLINE void multiply_band(struct tile *tile, const struct gemm g, __local float *block, long i0, int height, long p0,
                          long j0, int width)
{
    const int panels = (width + NR - 1) / NR, size = panel_size(tile->depth, NR);
#if BAND_TILES > 0
    __local float *const band = block + panels * size;
    pack_left(band, LEFT_AT(g, i0, p0), g.left_stride, tile->depth, height);
#endif
    for (int i = 0; i < height; i += MR) {
        tile->i = i0 + i;
        tile->height = min(MR, height - i);
#if BAND_TILES == 0
        UNROLL for (int r = 0; r < MR; r++)
            tile->row[r] = LEFT_AT(g, i0 + i + min(r, tile->height - 1), p0);
#elif LEFT_ROW
        UNROLL for (int r = 0; r < MR; r++)
            tile->row[r] = band + min(r, tile->height - 1) * LEFT_PITCH(tile->depth);
#else
        tile->row[0] = band + i / MR * panel_size(tile->depth, MR);
#endif
        for (int t = 0; t < panels; t++) {
            tile->width = min(NR, width - t * NR);
            tile->panel = (__local const floatv *)(block + t * size);
            tile->j = j0 + t * NR;
            if (OUT_ROW && tile->height == MR && tile->width == NR)
                whole_tile(tile);
            else
                any_tile(tile);
        }
    }
}

/* Work-groups cut the columns (dimension 0) and the rows (dimension 1) into near-equal ranges. SCRATCH floats must
 * hold a group's panels of `right` for `slice` depth steps and BAND_TILES panels of `left`. Unless C can
 * hold the sums between two slices, `sums` does.
 * Prefetching an input pays when it comes from main memory, and costs a little when it does not. */
__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void gemm_packed(GEMM_ARGS, __global SUM *sums, int slice, int prefetch_left, int prefetch_right EPILOGUE_ARGS)
{
    __local floatv scratch[SCRATCH / VW];
    FIND_GEMM(g);
    const long j0 = share_start(g.cols, NR, get_num_groups(0), get_group_id(0));
    const int width = share_start(g.cols, NR, get_num_groups(0), get_group_id(0) + 1) - j0;
    const long top = share_start(g.rows, MR, get_num_groups(1), get_group_id(1));
    const long bottom = share_start(g.rows, MR, get_num_groups(1), get_group_id(1) + 1);
    if (width == 0 || top == bottom)
        return;
    __global SUM *const carry = CARRY_IN_C ? (__global SUM *)g.out : sums + (g.out - c);

    /* The next block is fetched during the last rows: any sooner and it would be evicted again. */
    const long last_rows = top + max(bottom - top - 16 * MR, 0L) / BAND * BAND;

    for (long p0 = 0; p0 == 0 || p0 < g.depth; p0 += slice) {
        const int depth = min((long)slice, g.depth - p0);
        const int rounds = (width + NR - 1) / NR * ((depth + ROUND - 1) / ROUND); /* For each MR rows. */
        struct tile tile = {.g = g, .carry = carry, .depth = depth, .first = p0 == 0, .last = p0 + depth == g.depth};
        pack_right((__local float *)scratch, RIGHT_AT(g, p0, j0), g.right_stride, depth, width);

        for (long i0 = top; i0 < bottom; i0 += BAND) {
            const int height = min((long)BAND, bottom - i0);
            const long next_i = i0 + BAND < bottom ? i0 + BAND : top, next_p = next_i > i0 ? p0 : p0 + depth;
            if (prefetch_left && next_p < g.depth)
                tile.next_left = plan_left(g, next_i, bottom, next_p, slice, (height + MR - 1) / MR * rounds);
            if (prefetch_right && i0 == last_rows && p0 + depth < g.depth)
                tile.next_right = plan_right(g, p0 + depth, slice, j0, width, (bottom - i0 + MR - 1) / MR * rounds);
            multiply_band(&tile, g, (__local float *)scratch, i0, height, p0, j0, width);
        }
    }
}
