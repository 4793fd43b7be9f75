/* walk.cl: how a generated kernel goes over a matrix. Its passes and the kernel itself follow this file.
 *
 * A work-group is GROUP / TEAM teams, on neighbouring rows. A team takes `span` columns of `team_rows` rows, and its
 * TEAM items take neighbouring vectors. If there is a reduction, the span is the whole row, unless SPLIT gives each
 * pass a launch of its own, its stage. */
#include "../elements.cl"
#include "../aligned.cl"
#include "maths.cl"
#include "access.cl"
#include "totals.cl"

#define TEAMS (GROUP / TEAM)
#define STRIDE (TEAM * VW)
#define BLOCK (1024L * STRIDE) /* Sums are collected after so many columns, or a long row's would lose their terms. */

#define INPUT_ARG(name) __global const STORED(name##_DTYPE) *restrict name,
#define OUTPUT_ARG(name) __global STORED(name##_DTYPE) *restrict name,
#define ARG_VALUE(name) name,
#define SHARE_ARGS long span, uint spans, int team_rows
#define ARGS                                                                                                           \
    INPUTS(INPUT_ARG) OUTPUTS(OUTPUT_ARG) long rows, long cols, SHARE_ARGS, __local vreg *kept, __global float *partials
#define WALK_ARGS struct place at, SHARE_ARGS, __global float *partials, __local float *shared, const int stage
#define KERNEL(name, stage)                                                                                            \
    __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) FULL_WIDTH void name(ARGS)                             \
    {                                                                                                                  \
        __local float shared[GROUP];                                                                                   \
        const long walked_rows = FLAT ? 1 : BY_COLUMNS ? cols : rows;                                                  \
        const long walked_cols = FLAT ? rows * cols : BY_COLUMNS ? rows : cols;                                        \
        const struct place at = {INPUTS(ARG_VALUE) OUTPUTS(ARG_VALUE) kept, rows, cols, walked_rows, walked_cols};     \
        walk(at, span, spans, team_rows, partials, shared, stage);                                                     \
        finish_stores();                                                                                               \
    }

/* Every item goes round equally often, for the sake of the barriers; past the last row it has no columns. */
#define FOR_EACH_ROW                                                                                                   \
    const uint item = get_local_id(0), member = item % TEAM, band = (uint)get_group_id(0) / spans;                     \
    const uint span_number = (uint)get_group_id(0) - band * spans;                                                     \
    const long start = span_number * span, top = (long)band * team_rows * TEAMS;                                       \
    const long bottom = min(top + (long)team_rows * TEAMS, at.rows);                                                   \
    int pass;                                                                                                          \
    at.kept += KEEP ? item / TEAM * KEPT_VALUES * ((at.cols + VW - 1) / VW) : 0;                                       \
    for (long first_row = top; at.row = first_row + item / TEAM, first_row < bottom; first_row += TEAMS)

/* A stage runs its own pass, and reads the totals of those before it. */
#define PASS(number) if (pass = (number), !SPLIT || pass <= stage)
#define IS_PAST (SPLIT && pass < stage)

/* A pass that gives nothing which varies by column needs only the first. */
#define FOR_EACH_BLOCK(varies_by_col)                                                                                  \
    for (long block = start, end = IS_PAST || at.row >= at.rows ? 0 : (varies_by_col) ? min(start + span, at.cols) : 1;\
         block < end; block += BLOCK)

#define RUN(body)                                                                                                      \
    do {                                                                                                               \
        const long block_end = min(block + BLOCK, end);                                                                \
        long col = block + member * VW;                                                                                \
        NO_UNROLL for (; col + (UNROLL_BY - 1) * STRIDE + VW <= block_end; col += UNROLL_BY * STRIDE)                  \
            UNROLL for (int u = 0; u < UNROLL_BY; u++)                                                                 \
                body(moved(at, col + u * STRIDE, VW, u), &totals);                                                     \
        NO_UNROLL for (; col < block_end; col += STRIDE)                                                               \
            body(moved(at, col, VW == 1 ? 1 : min(block_end - col, (long)VW), 0), &totals);                            \
    } while (0)

/* The second pass finds its row in the cache, which leaves the memory free to bring the next. */
#if FETCH && CLANG_CPU
#define FETCH_NEXT_ROW(name)                                                                                           \
    if (LIES(name) == LIES_row)                                                                                        \
        __builtin_prefetch((const void *)(size_t)(at.name + (at.row + 1) * at.cols + at.col), 0, 2);
#else
#define FETCH_NEXT_ROW(name)
#endif

/* Streamed stores are not ordered with those by which the driver reports the end. */
INLINE void finish_stores(void)
{
#if STREAM && CLANG_CPU && defined(__x86_64__)
    __builtin_ia32_sfence();
#endif
}

/* With KEEP, a costly value waits in local memory for the later passes. An item reads only what it wrote. */
#define KEPT(slot) at.kept[(ulong)at.col / VW * KEPT_VALUES + (slot)]
