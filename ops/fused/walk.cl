/* walk.cl: how a generated kernel goes over a matrix. Its passes and the kernel itself follow this file.
 *
 * A work-group is GROUP / TEAM teams, on neighbouring rows. A team takes `span` columns of `team_rows` rows, and its
 * TEAM items take neighbouring vectors. If there is a reduction, the span is the whole row. */
#include "../elements.cl"
#include "maths.cl"
#include "access.cl"

#define TEAMS (GROUP / TEAM)
#define STRIDE (TEAM * VW)
#define BLOCK (1024L * STRIDE) /* Sums are collected after so many columns, or a long row's would lose their terms. */

#define INPUT_ARG(name) __global const STORED(name##_DTYPE) *restrict name,
#define OUTPUT_ARG(name) __global STORED(name##_DTYPE) *restrict name,
#define ARG_VALUE(name) name,
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) FULL_WIDTH
#define KERNEL_ARGS                                                                                                    \
    INPUTS(INPUT_ARG) OUTPUTS(OUTPUT_ARG) long rows, long cols, long span, uint spans, int team_rows,                  \
        __local vreg *kept

/* Every item goes round equally often, for the sake of the barriers; past the last row it has no columns. */
#define FOR_EACH_ROW                                                                                                   \
    __local float shared[GROUP];                                                                                       \
    struct place at = {INPUTS(ARG_VALUE) OUTPUTS(ARG_VALUE) rows, cols, FLAT ? 1 : rows, FLAT ? rows * cols : cols};   \
    const uint item = get_local_id(0), member = item % TEAM, band = (uint)get_group_id(0) / spans;                     \
    const long start = ((uint)get_group_id(0) - band * spans) * span, top = (long)band * team_rows * TEAMS;            \
    const long bottom = min(top + (long)team_rows * TEAMS, at.rows);                                                   \
    at.kept = kept + (KEEP ? item / TEAM * KEPT_VALUES * ((at.cols + VW - 1) / VW) : 0);                               \
    for (long first_row = top; at.row = first_row + item / TEAM, first_row < bottom; first_row += TEAMS)

/* A pass that gives nothing which varies by column needs only the first. */
#define FOR_EACH_BLOCK(varies_by_col)                                                                                  \
    for (long block = start, end = at.row >= at.rows ? 0 : (varies_by_col) ? min(start + span, at.cols) : 1;           \
         block < end; block += BLOCK)

#define RUN(pass)                                                                                                      \
    do {                                                                                                               \
        const long block_end = min(block + BLOCK, end);                                                                \
        long col = block + member * VW;                                                                                \
        NO_UNROLL for (; col + (UNROLL_BY - 1) * STRIDE + VW <= block_end; col += UNROLL_BY * STRIDE)                  \
            UNROLL for (int u = 0; u < UNROLL_BY; u++)                                                                 \
                pass(moved(at, col + u * STRIDE, VW, u), &totals);                                                     \
        NO_UNROLL for (; col < block_end; col += STRIDE)                                                               \
            pass(moved(at, col, VW == 1 ? 1 : min(block_end - col, (long)VW), 0), &totals);                            \
    } while (0)

INLINE struct place moved(struct place at, long col, int lanes, int unrolled)
{
    at.col = col;
    at.lanes = lanes;
    at.unrolled = unrolled;
    return at;
}

/* Streamed stores are not ordered with those by which the driver reports the end. */
INLINE void finish_stores(void)
{
#if STREAM && CLANG_CPU && defined(__x86_64__)
    __builtin_ia32_sfence();
#endif
}

/* With KEEP, a costly value waits in local memory for the later passes. An item reads only what it wrote. */
#define KEPT(slot) at.kept[(ulong)at.col / VW * KEPT_VALUES + (slot)]

/* A reduction along a row. Each copy of the loop's body has its own part, so that none waits for another. */
struct total {
    vreg part[UNROLL_BY], all;
};

INLINE vreg masked(const struct place at, vreg x, vreg otherwise)
{
    union lanes number;
    UNROLL for (int l = 0; l < VW; l++)
        number.lane[l] = l;
    return at.lanes == VW ? x : number.all < (vreg)(float)at.lanes ? x : otherwise;
}

INLINE vreg swap_lanes(vreg value, int distance)
{
    const union lanes x = {value};
    union lanes swapped;
    UNROLL for (int l = 0; l < VW; l++)
        swapped.lane[l] = x.lane[l ^ distance];
    return swapped.all;
}

#define FIRST_LANE(x) SCALAR_OR_VECTOR(VW, (x), (x).s0)

/* `combine` is a function of two registers, and `combine##_IDENTITY` changes nothing. */
#define START(name, combine)                                                                                           \
    UNROLL for (int u = 0; u < UNROLL_BY; u++)                                                                         \
        totals.name.all = totals.name.part[u] = combine##_IDENTITY

#define REDUCE(name, combine, x)                                                                                       \
    totals->name.part[at.unrolled] = combine(totals->name.part[at.unrolled], masked(at, x, combine##_IDENTITY))

#define COLLECT(name, combine)                                                                                         \
    UNROLL for (int u = 0; u < UNROLL_BY; u++)                                                                         \
        totals.name.all = combine(totals.name.all, totals.name.part[u]), totals.name.part[u] = combine##_IDENTITY

/* Gives every lane of every item in the team the row's total. */
#define FINISH(name, combine)                                                                                          \
    do {                                                                                                               \
        vreg x = totals.name.all;                                                                                      \
        UNROLL for (int distance = VW / 2; distance > 0; distance /= 2)                                                \
            x = combine(x, swap_lanes(x, distance));                                                                   \
        SHARE_IN_TEAM(x, combine);                                                                                     \
        totals.name.all = (vreg)FIRST_LANE(x);                                                                         \
    } while (0)

#if TEAM == 1
#define SHARE_IN_TEAM(x, combine)
#else /* Two steps, each over about the square root of the team, take fewer barriers than a tree. */
#define SQUAD (TEAM > 64 ? 16 : TEAM > 16 ? 8 : TEAM > 4 ? 4 : 2)
#define SHARE_IN_TEAM(x, combine)                                                                                      \
    shared[item] = FIRST_LANE(x);                                                                                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                                      \
    if (member < SQUAD) {                                                                                              \
        UNROLL for (int other = SQUAD; other < TEAM; other += SQUAD)                                                   \
            x = combine(x, (vreg)shared[item + other]);                                                                \
        shared[item] = FIRST_LANE(x);                                                                                  \
    }                                                                                                                  \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                                      \
    x = (vreg)shared[item - member];                                                                                   \
    UNROLL for (int other = 1; other < SQUAD; other++)                                                                 \
        x = combine(x, (vreg)shared[item - member + other]);                                                           \
    barrier(CLK_LOCAL_MEM_FENCE)
#endif
