/* common.cl: what the GEMM kernels share: element access, vectors, and one view of the problem.
 *
 * The operation file defines A_ROW, B_ROW and C_ROW (1 for row layout) and TRANSPOSED. Kernels that use vectors also
 * get their width, VW. */

typedef float in_t;  /* An element of A or B as stored. */
typedef float out_t; /* An element of C as stored. */

#define LOAD(p) (*(p))
#define STORE(p, x) (*(p) = (x))

#define INLINE static inline __attribute__((always_inline))
#define NO_INLINE static __attribute__((noinline))
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define CLANG_CPU 1
#define PREFETCH(p) __builtin_prefetch((const void *)(size_t)(p), 0, 3)
typedef float4 unaligned_float4 __attribute__((aligned(4)));
#define LOAD_4(p) (*(__global const unaligned_float4 *)(p))
#else
#define CLANG_CPU 0
#define PREFETCH(p) ((void)0)
#define LOAD_4(p) vload4(0, p)
#endif

#define LINE 16 /* Elements in a cache line. Only speed depends on it. */

/* Kernels compute out(rows x cols) = left(rows x depth) * right(depth x cols). That is C = A * B, or with TRANSPOSED
 * C' = B' * A', which reads and writes the same memory and lets a kernel choose the side that it vectorises. */
struct gemm {
    __global const in_t *left, *right;
    __global out_t *out;
    long rows, cols, depth;
};

#if TRANSPOSED
#define LEFT_ROW (!B_ROW)
#define RIGHT_ROW (!A_ROW)
#define OUT_ROW (!C_ROW)
#define GEMM_VIEW(a, b, c, m, n, k) {b, a, c, n, m, k}
#else
#define LEFT_ROW A_ROW
#define RIGHT_ROW B_ROW
#define OUT_ROW C_ROW
#define GEMM_VIEW(a, b, c, m, n, k) {a, b, c, m, n, k}
#endif

/* The distance between the contiguous runs of a matrix: its rows in row layout, else its columns. */
#define LEFT_STRIDE(g) (LEFT_ROW ? (g).depth : (g).rows)
#define RIGHT_STRIDE(g) (RIGHT_ROW ? (g).cols : (g).depth)
#define OUT_STRIDE(g) (OUT_ROW ? (g).cols : (g).rows)

#define OFFSET(by_row, stride, i, j) ((by_row) ? (i) * (stride) + (j) : (j) * (stride) + (i))
#define LEFT_AT(g, i, p) ((g).left + OFFSET(LEFT_ROW, LEFT_STRIDE(g), i, p))
#define RIGHT_AT(g, p, j) ((g).right + OFFSET(RIGHT_ROW, RIGHT_STRIDE(g), p, j))
#define OUT_AT(g, i, j) ((g).out + OFFSET(OUT_ROW, OUT_STRIDE(g), i, j))

/* Where part `index` starts when `total` is cut into `parts` near-equal ranges at multiples of `unit`. Part `parts`
 * starts at `total`. */
INLINE long part_start(long total, long unit, long parts, long index)
{
    return min((total + unit - 1) / unit * index / parts * unit, total);
}

#ifdef VW

/* LOAD_V and STORE_V move VW adjacent elements of global memory and need only element alignment. */
#if VW == 1
typedef float floatv;
#define LOAD_V(p) LOAD(p)
#define STORE_V(p, x) STORE(p, x)
#else
typedef PASTE(float, VW) floatv;
#if CLANG_CPU /* PoCL's vloadn and vstoren go element by element and are not always merged again. */
typedef floatv unaligned_floatv __attribute__((aligned(4)));
#define LOAD_V(p) (*(__global const unaligned_floatv *)(p))
#define STORE_V(p, x) (*(__global unaligned_floatv *)(p) = (x))
#else
#define LOAD_V(p) PASTE(vload, VW)(0, p)
#define STORE_V(p, x) PASTE(vstore, VW)(x, 0, p)
#endif
#endif

union lanes {
    floatv all;
    float lane[VW];
};

/* Loads VW elements that lie `step` apart. */
INLINE floatv gather(__global const in_t *from, long step)
{
    union lanes x;
    UNROLL for (int l = 0; l < VW; l++)
        x.lane[l] = LOAD(from + l * step);
    return x.all;
}

#endif
