/* packed_tile.cl: the packed GEMM's innermost loops, which keep a tile of MR x NV vectors in registers.
 *
 * They multiply floats whatever the dtype: a slice of 8-bit integers is short enough for its sum to be exact. */

#define STEPS 4 /* Depth steps in the innermost loop. With more, LLVM spills the sums. */

/* Whether a complete sum, kept in C, is already the result. */
#define SUM_IS_RESULT (CARRY_IN_C && !USES_ALPHA && !HAS_EPILOGUE)

/* One slice of the depth for one tile of the output. */
struct tile {
    struct gemm g;
    left_ptr row[MR]; /* In row layout, rows past the edge repeat the last one. Otherwise only row[0] is set. */
    __local const floatv *panel;
    __global SUM *carry; /* The sums of earlier slices, laid out as the output is. */
    long i, j;
    int height, width, depth;
    bool first, last; /* of the slices */
    struct lookahead next_left, next_right;
};

INLINE void multiply_step(floatv sum[MR][NV], const int height, const int vectors, const left_ptr row[MR], long p,
                          __local const floatv *panel)
{
    /* The shorter side varies fastest, because its operands stay in registers. */
    UNROLL for (int e = 0; e < MR * NV; e++) {
        const int i = MR < NV ? e % MR : e / NV, v = MR < NV ? e / MR : e % NV;
        if (i < height && v < vectors)
            sum[i][v] += row[i][p * LEFT_STEP] * panel[p * NV + v];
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

#define CARRY_AT(tile, down, across)                                                                                   \
    ((tile)->carry + OFFSET(OUT_ROW, (tile)->g.out_stride, (tile)->i + (down), (tile)->j + (across)))

/* Adds a slice's product to the carry, and after the last slice finishes it. */
NO_INLINE void put_away(const struct tile *tile, const union float_lanes product[MR][NV])
{
    const struct gemm g = tile->g;
    const bool first = tile->first, finishing = !SUM_IS_RESULT && tile->last;
    const int height = tile->height, width = tile->width;
    const long i0 = tile->i, j0 = tile->j;
    NO_UNROLL for (int i = 0; i < height; i++) {
        __global SUM *const carry = CARRY_AT(tile, i, 0);
        long j = 0;
        NO_UNROLL for (; OUT_ROW && j + VW <= width; j += VW) {
            sumv sum = CAST(SUM, VW, product[i][(ulong)j / VW].all);
            if (!first)
                sum += READ_RAW(SUM, VW, carry + j);
            if (finishing)
                finish_vector(g, i0 + i, j0 + j, sum);
            else
                WRITE_RAW(SUM, VW, carry + j, sum);
        }
        NO_UNROLL for (; j < width; j++) {
            __global SUM *const at = carry + OFFSET(OUT_ROW, g.out_stride, 0, j);
            const SUM sum = (SUM)((const float *)product[i])[j] + (first ? 0 : *at);
            if (finishing)
                finish_element(g, i0 + i, j0 + j, sum);
            else
                *at = sum;
        }
    }
}

/* Indexing `sum` by a variable would take it out of registers in the inner loop too. */
INLINE void put_away_copy(const struct tile *tile, floatv sum[MR][NV])
{
    union float_lanes copy[MR][NV];
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NV; v++)
            copy[i][v].all = sum[i][v];
    put_away(tile, copy);
}

/* Computes a tile of MR x NR in an output of row layout. Inlined, the tile functions would lose registers to the
 * kernel's outer loops. */
NO_INLINE void whole_tile(struct tile *tile)
{
    __global SUM *const carry = CARRY_AT(tile, 0, 0);
    __global const out_t *const out = OUT_AT(tile->g, tile->i, tile->j);
    const long stride = tile->g.out_stride;
    UNROLL for (int i = 0; i < MR; i++) {
        if (CARRY_IN_C || !(tile->first && tile->last))
            UNROLL for (int j = NR - 1; j >= 0; j -= LINE_OF(SUM))
                PREFETCH(carry + i * stride + j);
        if (!CARRY_IN_C && tile->last)
            UNROLL for (int j = NR - 1; j >= 0; j -= LINE_OF(out_t))
                PREFETCH(out + i * stride + j);
    }
    floatv sum[MR][NV];
    multiply(sum, MR, NV, tile);
    if ((!SUM_IS_RESULT && tile->last) || WHOLE_INPUTS) {
        put_away_copy(tile, sum);
        return;
    }
    if (!tile->first)
        UNROLL for (int i = 0; i < MR; i++)
            UNROLL for (int v = 0; v < NV; v++)
                sum[i][v] += CAST(float, VW, READ_RAW(SUM, VW, carry + i * stride + v * VW));
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NV; v++)
            WRITE_RAW(SUM, VW, carry + i * stride + v * VW, CAST(SUM, VW, sum[i][v]));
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
    put_away_copy(tile, sum);
}
