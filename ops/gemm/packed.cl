/* packed.cl: GEMM for CPUs, in one launch.
 *
 * A work-group is one work-item and owns a rectangle of the output. For each slice of the depth it packs its part of
 * `right` into local memory, where it should fit the L2 cache, then passes the rows of `left` over that block, MR at
 * a time. The innermost loop keeps a tile of MR x NV vectors in registers, and prefetches the inputs that come next. */
#include "common.cl"

#define NR (NV * VW) /* Columns in a tile. */
#define STEPS 4      /* Depth steps in the innermost loop. With more, LLVM spills the sums. */
#define ROUND 32     /* Depth steps between two rounds of prefetching. */

/* Rows of `left` that are fetched together. Column layout needs several tiles' worth to use whole cache lines. */
#define BAND (LEFT_ROW ? MR : BAND_TILES * MR)

/* A walk over the cache lines of a rectangle of an input, a few lines at a time. */
struct lookahead {
    __global const in_t *run;
    long stride;
    int at, length, runs, lines_per_round;
};

/* Plans to cover `runs` runs of `length` elements within `rounds` calls of look_ahead(). */
INLINE struct lookahead plan_lookahead(__global const in_t *first, long stride, int length, int runs, int rounds)
{
    const int lines = runs * (length / LINE + 1);
    const struct lookahead plan = {first, stride, 0, length, runs, min(lines / max(rounds, 1) + 1, ROUND)};
    return plan;
}

INLINE void look_ahead(struct lookahead *walk)
{
    if (!CLANG_CPU || walk->runs == 0)
        return;
    NO_UNROLL for (int line = 0; line < walk->lines_per_round; line++) {
        PREFETCH(walk->run + walk->at);
        walk->at += LINE;
        if (walk->at >= walk->length) {
            PREFETCH(walk->run + walk->length - 1); /* An unaligned run spills into one more line. */
            walk->run += walk->stride;
            walk->at = 0;
            if (--walk->runs == 0)
                break;
        }
    }
}

/* Copies four runs of four elements, `stride` apart, into four rows of a panel, transposed. */
INLINE void transpose_4x4(__local float *to, __global const in_t *from, long stride)
{
    const float4 a = LOAD_4(from), b = LOAD_4(from + stride);
    const float4 c = LOAD_4(from + 2 * stride), d = LOAD_4(from + 3 * stride);
    const float4 ab_lo = (float4)(a.x, b.x, a.y, b.y), ab_hi = (float4)(a.z, b.z, a.w, b.w);
    const float4 cd_lo = (float4)(c.x, d.x, c.y, d.y), cd_hi = (float4)(c.z, d.z, c.w, d.w);
    *(__local float4 *)to = (float4)(ab_lo.lo, cd_lo.lo);
    *(__local float4 *)(to + NR) = (float4)(ab_lo.hi, cd_lo.hi);
    *(__local float4 *)(to + 2 * NR) = (float4)(ab_hi.lo, cd_hi.lo);
    *(__local float4 *)(to + 3 * NR) = (float4)(ab_hi.hi, cd_hi.hi);
}

/* The distance between packed panels. The extra line keeps them from mapping to the same cache sets. */
INLINE int panel_size(int depth, int width)
{
    return depth * width + LINE;
}

/* Packs depth x width elements of `right` as panels of depth x NR. Zeros pad the last vector of each row. */
INLINE void pack_right(__local float *block, __global const in_t *from, long stride, int depth, int width)
{
    const int size = panel_size(depth, NR);
#if RIGHT_ROW
    const int fast_depth = depth / 4 * 4, fast_width = width / VW * VW;
    NO_UNROLL for (long p = 0; p < fast_depth; p += 4) {
        __local floatv *to = (__local floatv *)block + p * NV;
        long j = 0;
        NO_UNROLL for (; j + NR <= width; j += NR, to += size / VW)
            UNROLL for (int q = 0; q < 4; q++)
                UNROLL for (int v = 0; v < NV; v++)
                    to[q * NV + v] = LOAD_V(from + (p + q) * stride + j + v * VW);
        NO_UNROLL for (; j < fast_width; j += VW, to++)
            UNROLL for (int q = 0; q < 4; q++)
                to[q * NV] = LOAD_V(from + (p + q) * stride + j);
    }
#else
    const int fast_depth = depth / 4 * 4, fast_width = width / 4 * 4;
    NO_UNROLL for (int j = 0; j < fast_width; j += 4)
        NO_UNROLL for (int p = 0; p < fast_depth; p += 4)
            transpose_4x4(block + j / NR * size + j % NR + p * NR, from + j * stride + p, stride);
#endif
    const int padded_width = (width + VW - 1) / VW * VW;
    NO_UNROLL for (int j = fast_depth == depth ? fast_width : 0; j < padded_width; j++) {
        __local float *column = block + j / NR * size + j % NR;
        NO_UNROLL for (int p = j < fast_width ? fast_depth : 0; p < depth; p++)
            column[p * NR] = j < width ? LOAD(from + OFFSET(RIGHT_ROW, stride, p, j)) : 0.0f;
    }
}

/* A tile reads `left` where it lies in row layout, and from a packed copy in column layout. */
#if LEFT_ROW
typedef __global const in_t *left_ptr;
#define LEFT_STEP 1
#define READ_LEFT(p) LOAD(p)
#else
typedef __local const float *left_ptr;
#define LEFT_STEP MR
#define READ_LEFT(p) (*(p))

/* Packs height x depth elements of `left` as panels of depth x MR. Zeros pad the last one. */
INLINE void pack_left(__local float *band, __global const in_t *from, long stride, int depth, int height)
{
    const int whole = height / MR;
    NO_UNROLL for (int p = 0; p < depth; p++, from += stride, band += MR) {
        if (p + 8 < depth) /* Each step is in another page, where hardware prefetchers do not follow. */
            NO_UNROLL for (int i = height - 1; i >= 0; i -= LINE)
                PREFETCH(from + 8 * stride + i);
        NO_UNROLL for (int t = 0; t < whole; t++) {
            float x[MR];
            UNROLL for (int i = 0; i < MR; i++)
                x[i] = LOAD(from + t * MR + i);
            UNROLL for (int i = 0; i < MR; i++)
                band[t * panel_size(depth, MR) + i] = x[i];
        }
        NO_UNROLL for (int i = whole * MR; i < (height + MR - 1) / MR * MR; i++)
            band[whole * (panel_size(depth, MR) - MR) + i] = i < height ? LOAD(from + i) : 0.0f;
    }
}
#endif

/* One slice of the depth for one tile of the output. */
struct tile {
    left_ptr row[MR]; /* In row layout, rows past the edge repeat the last one. Otherwise only row[0] is set. */
    __local const floatv *panel;
    __global out_t *out;
    long out_stride;
    int height, width, depth;
    bool add; /* The output holds the sum of earlier slices. */
    struct lookahead next_left, next_right;
};

INLINE void multiply_step(floatv sum[MR][NV], const int height, const int vectors, const left_ptr row[MR], long p,
                          __local const floatv *panel)
{
    /* The shorter side varies fastest, because its operands stay in registers. */
    UNROLL for (int e = 0; e < MR * NV; e++) {
        const int i = MR < NV ? e % MR : e / NV, v = MR < NV ? e / MR : e % NV;
        if (i < height && v < vectors)
            sum[i][v] += READ_LEFT(row[i] + p * LEFT_STEP) * panel[p * NV + v];
    }
}

/* Sets the first height x vectors of `sum`, both constants, to the tile's product. */
INLINE void multiply(floatv sum[MR][NV], const int height, const int vectors, struct tile *tile)
{
    left_ptr row[MR];
    UNROLL for (int i = 0; i < MR; i++) {
        row[i] = LEFT_ROW ? tile->row[i] : tile->row[0] + i;
        UNROLL for (int v = 0; v < NV; v++)
            sum[i][v] = 0.0f;
    }
    __local const floatv *const panel = tile->panel;
    const long depth = tile->depth, unrolled_depth = depth & -STEPS;
    long p = 0;
    NO_UNROLL while (p < unrolled_depth) {
        look_ahead(&tile->next_left);
        look_ahead(&tile->next_right);
        const bool fetching = tile->next_left.runs | tile->next_right.runs;
        const long end = fetching ? min(p + ROUND, unrolled_depth) : unrolled_depth;
        NO_UNROLL do {
            UNROLL for (int q = 0; q < STEPS; q++)
                multiply_step(sum, height, vectors, row, p + q, panel);
            p += STEPS;
        } while (p != end);
    }
    NO_UNROLL for (; p < depth; p++)
        multiply_step(sum, height, vectors, row, p, panel);
}

INLINE __global out_t *tile_at(const struct tile *tile, int i, int j)
{
    return tile->out + OFFSET(OUT_ROW, tile->out_stride, i, j);
}

/* Computes a tile of MR x NR in an output of row layout. Inlined, the tile functions would lose registers to the
 * kernel's outer loops. */
NO_INLINE void whole_tile(struct tile *tile)
{
    __global out_t *const out = tile->out;
    const long stride = tile->out_stride;
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int j = NR - 1; j >= 0; j -= LINE)
            PREFETCH(out + i * stride + j);
    floatv sum[MR][NV];
    multiply(sum, MR, NV, tile);
    if (tile->add)
        UNROLL for (int i = 0; i < MR; i++)
            UNROLL for (int v = 0; v < NV; v++)
                sum[i][v] += LOAD_V(out + i * stride + v * VW);
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NV; v++)
            STORE_V(out + i * stride + v * VW, sum[i][v]);
}

/* Computes any tile, with a smaller loop where one covers it. */
NO_INLINE void any_tile(struct tile *tile)
{
    const int height = tile->height, width = tile->width;
    floatv sum[MR][NV];
    if (NV > 1 && width <= VW)
        multiply(sum, MR, 1, tile);
    else if (NV > 2 && width <= 2 * VW)
        multiply(sum, MR, 2, tile);
    else if (NV > 3 && width <= 3 * VW)
        multiply(sum, MR, 3, tile);
    else if (MR > 2 && height <= MR * 2 / 3)
        multiply(sum, MR * 2 / 3, NV, tile);
    else
        multiply(sum, MR, NV, tile);

    /* Indexing `sum` by a variable would take it out of registers in the inner loop too. */
    union {
        floatv vector[MR][NV];
        float element[MR][NR];
    } copy;
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NV; v++)
            copy.vector[i][v] = sum[i][v];
    const bool add = tile->add;
    NO_UNROLL for (int i = 0; i < height; i++) {
        int j = 0;
        NO_UNROLL for (; OUT_ROW && j + VW <= width; j += VW) {
            __global out_t *to = tile_at(tile, i, j);
            STORE_V(to, add ? LOAD_V(to) + copy.vector[i][j / VW] : copy.vector[i][j / VW]);
        }
        NO_UNROLL for (; j < width; j++) {
            __global out_t *to = tile_at(tile, i, j);
            STORE(to, add ? LOAD(to) + copy.element[i][j] : copy.element[i][j]);
        }
    }
}

/* Plans to prefetch the band of `left` at (i, p), which ends by row `bottom` and is at most `slice` deep. */
INLINE struct lookahead plan_left(const struct gemm g, long i, long bottom, long p, long slice, int rounds)
{
    const int height = min((long)BAND, bottom - i), depth = min(slice, g.depth - p);
    return plan_lookahead(LEFT_AT(g, i, p), LEFT_STRIDE(g), LEFT_ROW ? depth : height, LEFT_ROW ? height : depth,
                          rounds);
}

INLINE struct lookahead plan_right(const struct gemm g, long p, long slice, long j, int width, int rounds)
{
    const int depth = min(slice, g.depth - p);
    return plan_lookahead(RIGHT_AT(g, p, j), RIGHT_STRIDE(g), RIGHT_ROW ? width : depth, RIGHT_ROW ? depth : width,
                          rounds);
}

/* Multiplies `height` rows of `left` from (i0, p0) by the packed block, which holds `width` columns from j0. */
INLINE void multiply_band(struct tile *tile, const struct gemm g, __local float *block, long i0, int height, long p0,
                          long j0, int width)
{
    const int panels = (width + NR - 1) / NR, size = panel_size(tile->depth, NR);
#if !LEFT_ROW
    __local float *const band = block + panels * size;
    pack_left(band, LEFT_AT(g, i0, p0), LEFT_STRIDE(g), tile->depth, height);
#endif
    for (int i = 0; i < height; i += MR) {
        tile->height = min(MR, height - i);
#if LEFT_ROW
        UNROLL for (int r = 0; r < MR; r++)
            tile->row[r] = LEFT_AT(g, i0 + i + min(r, tile->height - 1), p0);
#else
        tile->row[0] = band + i / MR * panel_size(tile->depth, MR);
#endif
        for (int t = 0; t < panels; t++) {
            tile->width = min(NR, width - t * NR);
            tile->panel = (__local const floatv *)(block + t * size);
            tile->out = OUT_AT(g, i0 + i, j0 + t * NR);
            if (OUT_ROW && tile->height == MR && tile->width == NR)
                whole_tile(tile);
            else
                any_tile(tile);
        }
    }
}

/* Work-groups cut the columns (dimension 0) and the rows (dimension 1) into near-equal ranges. SCRATCH floats must
 * hold a group's panels of `right` for `slice` depth steps and, in column layout, BAND_TILES panels of `left`.
 * Prefetching an input pays when it comes from main memory, and costs a little when it does not. */
__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void gemm_packed(__global const in_t *restrict a, __global const in_t *restrict b, __global out_t *restrict c,
                 int m, int n, int k, int slice, int prefetch_left, int prefetch_right)
{
    __local floatv scratch[SCRATCH / VW];
    const struct gemm g = GEMM_VIEW(a, b, c, m, n, k);
    const long j0 = part_start(g.cols, NR, get_num_groups(0), get_group_id(0));
    const int width = part_start(g.cols, NR, get_num_groups(0), get_group_id(0) + 1) - j0;
    const long top = part_start(g.rows, MR, get_num_groups(1), get_group_id(1));
    const long bottom = part_start(g.rows, MR, get_num_groups(1), get_group_id(1) + 1);

    /* The next block is fetched during the last rows: any sooner and it would be evicted again. */
    const long last_rows = top + max(bottom - top - 16 * MR, 0L) / BAND * BAND;

    for (long p0 = 0; p0 < g.depth; p0 += slice) {
        const int depth = min((long)slice, g.depth - p0);
        const int rounds = (width + NR - 1) / NR * ((depth + ROUND - 1) / ROUND); /* For each MR rows. */
        struct tile tile = {.out_stride = OUT_STRIDE(g), .depth = depth, .add = p0 > 0};
        pack_right((__local float *)scratch, RIGHT_AT(g, p0, j0), RIGHT_STRIDE(g), depth, width);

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
