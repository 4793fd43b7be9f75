/* packed.cl: GEMM for CPUs, in one launch.
 *
 * A work-group is one work-item and owns a rectangle of the output. For each slice of the depth it packs its part of
 * `right` into local memory, where it should fit the L2 cache, then passes the rows of `left` over that block, MR at
 * a time. The innermost loop keeps a tile of MR x NV vectors in registers, and prefetches the inputs that come next. */
#include "common.cl"

#define NR (NV * VW) /* Columns in a tile. */
#define STEPS 8      /* Depth steps between two rounds of prefetching. */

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
    const struct lookahead plan = {first, stride, 0, length, runs, min(lines / max(rounds, 1) + 1, STEPS)};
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

/* The distance between panels. The extra line keeps them from mapping to the same cache sets. */
INLINE int panel_size(int depth)
{
    return depth * NR + LINE;
}

/* Packs depth x width elements of `right` as panels of depth x NR. Zeros pad the last vector of each row. */
INLINE void pack_right(__local float *block, __global const in_t *from, long stride, int depth, int width)
{
    const int size = panel_size(depth);
#if RIGHT_ROW
    const int fast_depth = depth / 4 * 4, fast_width = width / VW * VW;
    NO_UNROLL for (int p = 0; p < fast_depth; p += 4)
        NO_UNROLL for (uint j = 0; j < fast_width; j += VW)
            UNROLL for (int q = 0; q < 4; q++)
                *(__local floatv *)(block + j / NR * size + j % NR + p * NR + q * NR) = LOAD_V(from + (p + q) * stride + j);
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

/* Packs height x depth elements of `left` as panels of depth x MR. */
INLINE void pack_left(__local float *band, __global const in_t *from, long stride, int depth, int height)
{
    const int whole = height / MR;
    NO_UNROLL for (int p = 0; p < depth; p++, from += stride, band += MR) {
        NO_UNROLL for (int t = 0; t < whole; t++) {
            float x[MR];
            UNROLL for (int i = 0; i < MR; i++)
                x[i] = LOAD(from + t * MR + i);
            UNROLL for (int i = 0; i < MR; i++)
                band[t * MR * depth + i] = x[i];
        }
        NO_UNROLL for (int i = whole * MR; i < height; i++)
            band[whole * MR * (depth - 1) + i] = LOAD(from + i);
    }
}
#endif

INLINE void multiply_step(floatv sum[MR][NV], const int height, const int vectors, const left_ptr row[MR], long p,
                          __local const floatv *panel)
{
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NV; v++)
            if (i < height && v < vectors)
                sum[i][v] += READ_LEFT(row[i] + p * LEFT_STEP) * panel[p * NV + v];
}

/* Adds the product of some rows and a panel to the first height x vectors of `sum`. Both must be constants. */
INLINE void multiply(floatv sum[MR][NV], const int height, const int vectors, const left_ptr row[MR],
                     __local const floatv *panel, int depth, struct lookahead ahead[2])
{
    long p = 0;
    NO_UNROLL for (; p + STEPS <= depth; p += STEPS) {
        look_ahead(&ahead[0]);
        look_ahead(&ahead[1]);
        UNROLL for (int q = 0; q < STEPS; q++)
            multiply_step(sum, height, vectors, row, p + q, panel);
    }
    NO_UNROLL for (; p < depth; p++)
        multiply_step(sum, height, vectors, row, p, panel);
}

/* Writes the first height x width elements of `sum` at (i0, j0) of the output, or with `add` adds them. */
INLINE void store_tile(const struct gemm g, long i0, long j0, int height, int width, floatv sum[MR][NV], bool add)
{
    if (OUT_ROW && height == MR && width == NR) {
        if (add)
            UNROLL for (int i = 0; i < MR; i++)
                UNROLL for (int v = 0; v < NV; v++)
                    sum[i][v] += LOAD_V(OUT_AT(g, i0 + i, j0 + v * VW));
        UNROLL for (int i = 0; i < MR; i++)
            UNROLL for (int v = 0; v < NV; v++)
                STORE_V(OUT_AT(g, i0 + i, j0 + v * VW), sum[i][v]);
        return;
    }
    /* Indexing `sum` by a variable would take it out of registers in the inner loop too. */
    union {
        floatv vector[MR][NV];
        float element[MR][NR];
    } copy;
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NV; v++)
            copy.vector[i][v] = sum[i][v];
    NO_UNROLL for (int i = 0; i < height; i++) {
        int j = 0;
        NO_UNROLL for (; OUT_ROW && j + VW <= width; j += VW) {
            __global out_t *to = OUT_AT(g, i0 + i, j0 + j);
            STORE_V(to, add ? LOAD_V(to) + copy.vector[i][j / VW] : copy.vector[i][j / VW]);
        }
        NO_UNROLL for (; j < width; j++) {
            __global out_t *to = OUT_AT(g, i0 + i, j0 + j);
            STORE(to, add ? LOAD(to) + copy.element[i][j] : copy.element[i][j]);
        }
    }
}

/* Computes one tile over one slice of the depth. Tiles at an edge run a smaller loop where one covers them. */
INLINE void compute_tile(const struct gemm g, long i0, long j0, int height, int width, const left_ptr row[MR],
                         __local const floatv *panel, int depth, bool add, struct lookahead ahead[2])
{
    floatv sum[MR][NV];
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NV; v++)
            sum[i][v] = 0.0f;
    if (OUT_ROW)
        NO_UNROLL for (int i = 0; i < height; i++) {
            PREFETCH(OUT_AT(g, i0 + i, j0 + width / 2));
            PREFETCH(OUT_AT(g, i0 + i, j0 + width - 1));
        }

    if (NV > 1 && width <= VW)
        multiply(sum, MR, 1, row, panel, depth, ahead);
    else if (NV > 2 && width <= 2 * VW)
        multiply(sum, MR, 2, row, panel, depth, ahead);
    else if (NV > 3 && width <= 3 * VW)
        multiply(sum, MR, 3, row, panel, depth, ahead);
    else if (MR > 4 && height <= MR * 2 / 3)
        multiply(sum, MR * 2 / 3, NV, row, panel, depth, ahead);
    else
        multiply(sum, MR, NV, row, panel, depth, ahead);
    store_tile(g, i0, j0, height, width, sum, add);
}

/* Work-groups cut the columns (dimension 0) and the rows (dimension 1) into near-equal ranges. SCRATCH floats must
 * hold a group's panels for `slice` depth steps and, when `left` is in column layout, BAND x slice more. */
__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void gemm_packed(__global const in_t *restrict a, __global const in_t *restrict b, __global out_t *restrict c,
                 int m, int n, int k, int slice)
{
    __local floatv scratch[SCRATCH / VW];
    __local float *const block = (__local float *)scratch;
    const struct gemm g = GEMM_VIEW(a, b, c, m, n, k);
    const long j0 = part_start(g.cols, NR, get_num_groups(0), get_group_id(0));
    const int width = part_start(g.cols, NR, get_num_groups(0), get_group_id(0) + 1) - j0;
    const long top = part_start(g.rows, MR, get_num_groups(1), get_group_id(1));
    const long bottom = part_start(g.rows, MR, get_num_groups(1), get_group_id(1) + 1);
    const int panels = (width + NR - 1) / NR;

    for (long p0 = 0; p0 < g.depth; p0 += slice) {
        const int depth = min((long)slice, g.depth - p0);
        const int next_depth = min((long)slice, g.depth - p0 - depth);
        const int rounds = panels * (depth / STEPS); /* For each MR rows. */
        pack_right(block, RIGHT_AT(g, p0, j0), RIGHT_STRIDE(g), depth, width);

        /* The next block is fetched during the last rows: any sooner and it would be evicted again. */
        const long last_rows = top + max(bottom - top - 16 * MR, 0L) / BAND * BAND;
        struct lookahead ahead[2] = {{0}, {0}};
        for (long i0 = top; i0 < bottom; i0 += BAND) {
            const int band_height = min((long)BAND, bottom - i0);
            const bool wraps = i0 + BAND >= bottom;
            const long next_i = wraps ? top : i0 + BAND;
            const int ahead_height = min((long)BAND, bottom - next_i), ahead_depth = wraps ? next_depth : depth;
            if (ahead_depth > 0 && (PF & 1))
                ahead[0] = plan_lookahead(LEFT_AT(g, next_i, wraps ? p0 + depth : p0), LEFT_STRIDE(g),
                                          LEFT_ROW ? ahead_depth : ahead_height, LEFT_ROW ? ahead_height : ahead_depth,
                                          (band_height + MR - 1) / MR * rounds);
            if (i0 == last_rows && next_depth > 0 && (PF & 2))
                ahead[1] = plan_lookahead(RIGHT_AT(g, p0 + depth, j0), RIGHT_STRIDE(g), RIGHT_ROW ? width : next_depth,
                                          RIGHT_ROW ? next_depth : width, (bottom - i0 + MR - 1) / MR * rounds);
#if !LEFT_ROW
            __local float *const band = block + panels * panel_size(depth);
            pack_left(band, LEFT_AT(g, i0, p0), LEFT_STRIDE(g), depth, band_height);
#endif
            for (int i = 0; i < band_height; i += MR) {
                const int height = min(MR, band_height - i);
                left_ptr row[MR]; /* Rows past the edge repeat the last one, and are not stored. */
                UNROLL for (int r = 0; r < MR; r++)
#if LEFT_ROW
                    row[r] = LEFT_AT(g, i0 + min(r, height - 1), p0);
#else
                    row[r] = band + i * depth + min(r, height - 1);
#endif
                for (int t = 0; t < panels; t++)
                    compute_tile(g, i0 + i, j0 + t * NR, height, min(NR, width - t * NR), row,
                                 scratch + t * (panel_size(depth) / VW), depth, p0 > 0, ahead);
            }
        }
    }
}
