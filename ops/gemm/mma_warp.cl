/* mma_warp.cl: the layout of mma.cl's tiles, and what a warp does with them: in PTX, or without WITH_PTX in plain
 * OpenCL C, which is slow but lets the rest of the kernel be checked on any device. */

#define CHUNK (16 / IN_BYTES) /* elements; a step of the depth is two chunks */

/* A tile holds `span` rows of `left`, or columns of `right`, as lines of chunks that run along the depth or across it.
 * That is as in memory, but for bytes, which the tensor cores take only `by_depth`. With `whole_chunks`, every run in
 * memory starts aligned and holds whole chunks. */
struct side {
    uint span;
    bool depth_contiguous, by_depth, whole_chunks;
    long stride;
};
#define SIDE(span, contiguous, whole, step) (struct side){span, contiguous, (contiguous) || WHOLE_INPUTS, whole, step}
#define LEFT_SIDE(g) SIDE(TILE_ROWS, LEFT_ROW, LEFT_CHUNK > 1, (g).left_stride)
#define RIGHT_SIDE(g) SIDE(TILE_COLS, !RIGHT_ROW, RIGHT_CHUNK > 1, (g).right_stride)

INLINE uint line_chunks(const struct side side)
{
    return side.by_depth ? 2 * STEPS : side.span / CHUNK;
}

/* Chunks are shuffled within their line, so that the same one of eight lines in a row lies in eight sets of banks. */
INLINE uint chunk_place(const struct side side, uint line, uint chunk)
{
    const uint chunks = line_chunks(side);
    return line * chunks + (chunk ^ (chunks >= 8 ? line % 8 : line / (8 / chunks) % chunks));
}

/* An item holds a pair of columns in each quarter of a fragment. */
INLINE uint row_in_fragment(uint quarter)
{
    return quarter % 2 * 8 + item_number() % 32 / 4;
}

INLINE uint column_in_fragment(uint quarter)
{
    return quarter / 2 * 8 + item_number() % 4 * 2;
}

#if WITH_PTX

/* Copies a chunk in the background, or zeros if it does not exist. */
INLINE void start_copy(__local uint4 *to, __global const in_t *from, bool exists)
{
    __asm__ volatile("{ .reg .pred absent; setp.eq.u32 absent, %2, 0;"
                     " cp.async.cg.shared.global [%0], [%1], 16, absent; }"
                     : : "r"((uint)(size_t)to), "l"(from), "r"((uint)exists) : "memory");
}

/* Copies are closed in batches, and awaited until only the last `pending` batches may be under way. */
#define close_copies() __asm__ volatile("cp.async.commit_group;" : : : "memory")
#define await_copies(pending) __asm__ volatile("cp.async.wait_group %0;" : : "n"(pending) : "memory")

#define LOAD_MATRICES(how, x, from)                                                                                    \
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0, %1, %2, %3}, [%4];"                        \
                     : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "r"((uint)(size_t)(from)) : "memory")

/* Reads a step of 16 rows or columns from `first`, as four matrices: eight items point at the lines of each. The tensor
 * cores want those of `right` in the other order. */
INLINE void load_fragment(uint x[4], __local const uint4 *tile, const struct side side, uint first, uint step,
                          const bool is_right)
{
    const uint line = item_number() % 8, low = item_number() / 8 % 2, high = item_number() / 16 % 2;
    const uint across = first / 8 + (is_right ? high : low), along = 2 * step + (is_right ? low : high);
    if (side.by_depth)
        LOAD_MATRICES("", x, tile + chunk_place(side, line, along) + 8 * across * line_chunks(side));
    else
        LOAD_MATRICES(".trans", x, tile + chunk_place(side, line, across) + 8 * along * line_chunks(side));
}

#define MMA_fp16 "m16n8k16.row.col.f32.f16.f16.f32"
#define MMA_bf16 "m16n8k16.row.col.f32.bf16.bf16.f32"
#define MMA_int8 "m16n8k32.row.col.s32.s8.s8.s32"
#define MMA_u8 "m16n8k32.row.col.s32.u8.u8.s32"
#if WHOLE_INPUTS
#define SUM_REGISTER "+r"
#else
#define SUM_REGISTER "+f"
#endif

INLINE void multiply_half_fragment(sumv sum[2], const uint left[4], const uint right[2])
{
    SUM s0 = sum[0].x, s1 = sum[0].y, s2 = sum[1].x, s3 = sum[1].y;
    __asm__("mma.sync.aligned." PASTE(MMA_, IN_DTYPE) " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : SUM_REGISTER(s0), SUM_REGISTER(s1), SUM_REGISTER(s2), SUM_REGISTER(s3)
            : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]));
    sum[0] = (sumv)(s0, s1);
    sum[1] = (sumv)(s2, s3);
}

/* Adds one step to the warp's sums, which start at (row, column) of the tile. */
INLINE void multiply(sumv sum[MR][NR][4], const struct gemm g, __local const uint4 *left_tile,
                     __local const uint4 *right_tile, uint row, uint column, uint step)
{
    uint left[MR][4], right[NR][4];
    UNROLL for (int i = 0; i < MR; i++)
        load_fragment(left[i], left_tile, LEFT_SIDE(g), row + 16 * i, step, false);
    UNROLL for (int j = 0; j < NR; j++)
        load_fragment(right[j], right_tile, RIGHT_SIDE(g), column + 16 * j, step, true);
    UNROLL for (int j = 0; j < NR; j++)
        UNROLL for (int i = 0; i < MR; i++) {
            multiply_half_fragment(sum[i][j], left[i], right[j]);
            multiply_half_fragment(sum[i][j] + 2, left[i], right[j] + 2);
        }
}

#else

INLINE void start_copy(__local uint4 *to, __global const in_t *from, bool exists)
{
    *to = exists ? *(__global const uint4 *)from : 0;
}

#define close_copies()
#define await_copies(pending)

#define VALUE_fp16(p) vload_half(0, (__local const half *)(p))
#define VALUE_bf16(p) as_float((uint)*(p) << 16)
#define VALUE_int8(p) *(p)
#define VALUE_u8(p) *(p)

INLINE SUM element(__local const uint4 *tile, const struct side side, uint across, uint p)
{
    const uint line = side.by_depth ? across : p, in_line = side.by_depth ? p : across;
    __local const in_t *const chunk = (__local const in_t *)(tile + chunk_place(side, line, in_line / CHUNK));
    return PASTE(VALUE_, IN_DTYPE)(chunk + in_line % CHUNK);
}

INLINE void multiply(sumv sum[MR][NR][4], const struct gemm g, __local const uint4 *left_tile,
                     __local const uint4 *right_tile, uint row, uint column, uint step)
{
    NO_UNROLL for (int f = 0; f < MR * NR * 4; f++) {
        const uint i = row + f / 4 / NR * 16 + row_in_fragment(f % 4);
        const uint j = column + f / 4 % NR * 16 + column_in_fragment(f % 4);
        NO_UNROLL for (uint p = 2 * CHUNK * step; p < 2 * CHUNK * (step + 1); p++)
            sum[f / 4 / NR][f / 4 % NR][f % 4] +=
                element(left_tile, LEFT_SIDE(g), i, p) *
                (sumv)(element(right_tile, RIGHT_SIDE(g), j, p), element(right_tile, RIGHT_SIDE(g), j + 1, p));
    }
}

#endif
