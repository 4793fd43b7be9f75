/* common.cl: what the GEMM kernels share: their types, their arguments, and one view of every subkind.
 *
 * Dimension 2 of a launch counts parts: the matrices of a batch, or the groups. A part is a plain GEMM, which may be
 * smaller than the launch was sized for, or have no rows, columns or depth.
 *
 * An operation defines its vector width VW, TRANSPOSED, and A_ROW, B_ROW and C_ROW (1 to read it as row layout). */
#include "../elements.cl"
#include "../aligned.cl"

#if WHOLE_INPUTS
#define SUM int
#else
#define SUM float
#endif

typedef STORED(IN_DTYPE) in_t;
typedef STORED(OUT_DTYPE) out_t;
typedef VECTOR(SUM, VW) sumv;
typedef VECTOR(float, VW) floatv;

union lanes {
    sumv all;
    SUM lane[VW];
};

#define LOAD(p) LOAD_AS(SUM, IN_DTYPE, 1, p)
#define LOAD_V(p) LOAD_AS(SUM, IN_DTYPE, VW, p)

/* Loads VW elements that lie `step` apart. */
INLINE sumv gather(__global const in_t *from, long step)
{
    union lanes x;
    UNROLL for (int l = 0; l < VW; l++)
        x.lane[l] = LOAD(from + l * step);
    return x.all;
}

#include "subkinds.cl"

/* A kernel's parameters are GEMM_ARGS, the operation's own, and EPILOGUE_ARGS. */
#define GEMM_ARGS                                                                                                      \
    __global const in_t *restrict a, __global const in_t *restrict b, __global out_t *c SUBKIND_ARGS, int m, int n,   \
        int k, int lda, int ldb, int ldc, float alpha, float beta

/* Kernels compute out(rows x cols) = left(rows x depth) * right(depth x cols). That is C = A * B, or with TRANSPOSED
 * C' = B' * A', which reads and writes the same memory and lets a kernel choose the side that it vectorises. */
#define INPUT_MEMBER(name) __global const STORED(name##_DTYPE) *name;
struct gemm {
    __global const in_t *left, *right;
    __global out_t *out;
    long rows, cols, depth;
    long left_stride, right_stride, out_stride; /* Between contiguous runs: rows in row layout, else columns. */
    long first_row, m, n;                       /* The part's place in C, by which an epilogue's inputs are read. */
    float alpha, beta;
    EPILOGUE_INPUTS(INPUT_MEMBER)
};

#if TRANSPOSED
#define LEFT_ROW (!B_ROW)
#define RIGHT_ROW (!A_ROW)
#define OUT_ROW (!C_ROW)
#define VIEWED(of_a, of_b) of_b, of_a
#else
#define LEFT_ROW A_ROW
#define RIGHT_ROW B_ROW
#define OUT_ROW C_ROW
#define VIEWED(of_a, of_b) of_a, of_b
#endif

#define OFFSET(by_row, stride, i, j) ((by_row) ? (i) * (stride) + (j) : (j) * (stride) + (i))
#define LEFT_AT(g, i, p) ((g).left + OFFSET(LEFT_ROW, (g).left_stride, i, p))
#define RIGHT_AT(g, p, j) ((g).right + OFFSET(RIGHT_ROW, (g).right_stride, p, j))
#define OUT_AT(g, i, j) ((g).out + OFFSET(OUT_ROW, (g).out_stride, i, j))

/* Where element (i, j) of matrix number `index` lies among matrices of rows x cols. */
INLINE long place(const bool by_row, long stride, long rows, long cols, long index, long i, long j)
{
    return index * (by_row ? rows : cols) * stride + OFFSET(by_row, stride, i, j);
}

/* Declares `g` as this work-group's part, from the kernel's parameters. */
#define INPUT_VALUE(name) , name
#define FIND_GEMM(g)                                                                                                   \
    const struct part part = FIND_PART;                                                                                \
    struct gemm g = {VIEWED(a + place(A_STORED_ROW, lda, m, k, part.a_index, part.first_row, part.first_step),        \
                            b + place(B_STORED_ROW, ldb, k, n, part.b_index, part.first_step, 0)),                    \
                     c + place(C_STORED_ROW, ldc, m, n, part.c_index, part.first_row, 0),                              \
                     VIEWED(part.rows, n), part.depth, VIEWED(lda, ldb), ldc, part.first_row, m, n, alpha,            \
                     beta EPILOGUE_INPUTS(INPUT_VALUE)}

/* Where share `index` starts when `total` is cut into `shares` near-equal ranges at multiples of `unit`. Share
 * `shares` starts at `total`. */
INLINE long share_start(long total, long unit, long shares, long index)
{
    return min((total + unit - 1) / unit * index / shares * unit, total);
}

#include "finish.cl"
