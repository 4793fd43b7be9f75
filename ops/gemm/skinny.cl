/* skinny.cl: GEMM with few rows or few columns, where the time goes into reading the larger input once.
 *
 * The operation file transposes the problem so that `right` is the larger input, and its layout picks the kernel. Both
 * read it in memory order, RUNS runs at a time. Work-groups of GROUP items divide the columns and the rows, MR at a
 * time (dimension 0), and the depth (dimension 1). */
#include "common.cl"

#define KERNEL_ARGS GEMM_ARGS, __global in_t *restrict left_copy SPLIT_ARGS EPILOGUE_ARGS
#include "splits.cl"

#define MOST_ROWS (TRANSPOSED ? n : PART_M)

/* This part's share of the workspace. */
#define OWN_LEFT_COPY (left_copy + get_group_id(2) * (long)MOST_ROWS * k)

/* What one work-group covers: MR rows from i0, share `index` of `shares` of the columns, and the depth [p0, p1). */
struct task {
    long i0, index, shares, p0, p1;
};

INLINE struct task find_task(const struct gemm g, long most_rows, long depth_unit)
{
    /* Rows vary fastest, so that groups which read the same columns run close together. */
    const long row_tiles = (most_rows + MR - 1) / MR, group = get_group_id(0);
    const struct task task = {group % row_tiles * MR, group / row_tiles, get_num_groups(0) / row_tiles,
                              share_start(g.depth, depth_unit, get_num_groups(1), get_group_id(1)),
                              share_start(g.depth, depth_unit, get_num_groups(1), get_group_id(1) + 1)};
    return task;
}

INLINE void store_result(const struct gemm g, __global SUM *partials, long i, long j, SUM x)
{
    if (get_num_groups(1) == 1)
        finish_element(g, i, j, x);
    else
        *partial_at(g, partials, i, j) = x;
}

#if RIGHT_ROW

/* Adds the vector at column j of the first `runs` (a constant) runs, scaled, to a sum for each row. */
INLINE void add_vector(union lanes sum[MR], __global const in_t *run[RUNS], SUM scale[RUNS][MR], const int runs,
                       long j)
{
    sumv x[MR];
    UNROLL for (int i = 0; i < MR; i++)
        x[i] = sum[i].all;
    UNROLL for (int r = 0; r < RUNS; r++)
        UNROLL for (int i = 0; i < MR; i++)
            if (r < runs)
                x[i] += scale[r][i] * LOAD_V(run[r] + j);
    UNROLL for (int i = 0; i < MR; i++)
        sum[i].all = x[i];
}

/* Adds `runs` (a constant) rows of `right` from p, scaled by `left`, to the sums of `count` vectors from column j0. */
INLINE void add_runs(union lanes sum[STRIP][MR], const struct gemm g, long i0, long p, const int runs, long j0,
                     int count)
{
    __global const in_t *run[RUNS];
    SUM scale[RUNS][MR];
    UNROLL for (int r = 0; r < RUNS; r++) {
        const long q = min(p + r, g.depth - 1);
        run[r] = RIGHT_AT(g, q, 0);
        UNROLL for (int i = 0; i < MR; i++)
            scale[r][i] = LOAD(LEFT_AT(g, min(i0 + i, g.rows - 1), q));
    }
    const long last = STRIP == 1 ? 0 : count - 1;
    NO_UNROLL for (long s = 0; s < last; s++)
        add_vector(sum[s], run, scale, runs, j0 + s * (GROUP * VW));
    add_vector(sum[last], run, scale, runs, min(j0 + last * (GROUP * VW), g.cols - VW));
}

/* Sums scaled rows of `right`. An item keeps the sums of at most STRIP vectors, interleaved with its neighbours'. There
 * must be at least VW columns: a vector that crosses the edge moves back inside, and what it repeats is not stored. */
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void gemm_skinny(KERNEL_ARGS)
{
    FIND_GEMM(g);
    const struct task task = find_task(g, MOST_ROWS, RUNS);
    const long j0 = share_start(g.cols, GROUP * VW, task.shares, task.index) + get_local_id(0) * VW;
    const long j1 = share_start(g.cols, GROUP * VW, task.shares, task.index + 1);
    const int count = (j1 - j0 + GROUP * VW - 1) / (GROUP * VW);
    if (count == 0 || task.i0 >= g.rows)
        return;

    union lanes sum[STRIP][MR];
    for (int s = 0; s < STRIP && s < count; s++)
        UNROLL for (int i = 0; i < MR; i++)
            sum[s][i].all = 0;
    long p = task.p0;
    NO_UNROLL for (; p + RUNS <= task.p1; p += RUNS)
        add_runs(sum, g, task.i0, p, RUNS, j0, count);
    NO_UNROLL for (; p < task.p1; p++)
        add_runs(sum, g, task.i0, p, 1, j0, count);

    NO_UNROLL for (int s = 0; s < STRIP && s < count; s++) {
        const long first = j0 + s * (GROUP * VW), start = min(first, g.cols - VW);
        UNROLL for (int i = 0; i < MR; i++) {
            if (task.i0 + i >= g.rows)
                continue;
            if (OUT_ROW && start == first && get_num_groups(1) == 1) {
                finish_vector(g, task.i0 + i, first, sum[s][i].all);
                continue;
            }
            const union lanes x = sum[s][i];
            NO_UNROLL for (long j = first; j < start + VW; j++)
                store_result(g, OWN_PARTIALS, task.i0 + i, j, x.lane[j - start]);
        }
    }
}

#else

INLINE SUM sum_lanes(sumv x)
{
#if VW == 16
    const VECTOR(SUM, 8) x8 = x.lo + x.hi;
#elif VW == 8
    const VECTOR(SUM, 8) x8 = x;
#endif
#if VW >= 8
    const VECTOR(SUM, 4) x4 = x8.lo + x8.hi;
#elif VW == 4
    const VECTOR(SUM, 4) x4 = x;
#endif
#if VW >= 4
    return (x4.x + x4.z) + (x4.y + x4.w);
#elif VW == 2
    return x.x + x.y;
#else
    return x;
#endif
}

/* This item's part of the dot products of the task's rows with RUNS columns from j0. Rows and columns past an edge
 * repeat the last one. */
INLINE void dot_products(SUM dots[MR * RUNS], const struct gemm g, const struct task task, long j0)
{
    __global const in_t *row[MR], *run[RUNS];
    sumv sum[MR][RUNS];
    UNROLL for (int i = 0; i < MR; i++)
        row[i] = LEFT_AT(g, min(task.i0 + i, g.rows - 1), 0);
    UNROLL for (int r = 0; r < RUNS; r++) {
        run[r] = RIGHT_AT(g, 0, min(j0 + r, g.cols - 1));
        UNROLL for (int i = 0; i < MR; i++)
            sum[i][r] = 0;
    }
    const long step = LEFT_ROW ? 1 : g.left_stride, last = task.p1 - VW;
    long p = task.p0 + get_local_id(0) * VW;
    for (; p <= last; p += GROUP * VW)
        UNROLL for (int i = 0; i < MR; i++) {
            const sumv left = LEFT_ROW ? LOAD_V(row[i] + p) : gather(row[i] + p * step, step);
            UNROLL for (int r = 0; r < RUNS; r++)
                sum[i][r] += left * LOAD_V(run[r] + p);
        }
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int r = 0; r < RUNS; r++)
            dots[i * RUNS + r] = sum_lanes(sum[i][r]);

    /* Only the item whose next vector would cross the end has anything left. */
    NO_UNROLL for (; p < task.p1; p++)
        UNROLL for (int i = 0; i < MR; i++)
            UNROLL for (int r = 0; r < RUNS; r++)
                dots[i * RUNS + r] += LOAD(row[i] + p * step) * LOAD(run[r] + p);
}

INLINE void store_dot(const struct gemm g, __global SUM *partials, long i0, long j0, int index, SUM x)
{
    const long i = i0 + index / RUNS, j = j0 + index % RUNS;
    if (i < g.rows && j < g.cols)
        store_result(g, partials, i, j, x);
}

/* Takes dot products with the columns of `right`. The items of a group interleave along the depth. A group of several
 * items must have a share of RUNS columns at most. */
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void gemm_skinny(KERNEL_ARGS)
{
    FIND_GEMM(g);
    if (COPY_LEFT) {
        g.left = OWN_LEFT_COPY;
        g.left_stride = g.depth;
    }
    const struct task task = find_task(g, MOST_ROWS, GROUP * VW);
    if (task.i0 >= g.rows)
        return;
    const long j0 = share_start(g.cols, RUNS, task.shares, task.index);
    SUM dots[MR * RUNS];
#if GROUP == 1
    const long j1 = share_start(g.cols, RUNS, task.shares, task.index + 1);
    for (long j = j0; j < j1; j += RUNS) {
        dot_products(dots, g, task, j);
        UNROLL for (int d = 0; d < MR * RUNS; d++)
            store_dot(g, OWN_PARTIALS, task.i0, j, d, dots[d]);
    }
#else
    __local SUM item_dots[MR * RUNS][GROUP + 1]; /* The odd pitch spreads the reads over the banks. */
    dot_products(dots, g, task, j0);
    UNROLL for (int d = 0; d < MR * RUNS; d++)
        item_dots[d][get_local_id(0)] = dots[d];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int d = get_local_id(0); d < MR * RUNS; d += GROUP) {
        SUM total = 0;
        for (int item = 0; item < GROUP; item++)
            total += item_dots[d][item];
        store_dot(g, OWN_PARTIALS, task.i0, j0, d, total);
    }
#endif
}

#endif

/* With COPY_LEFT, `left` is given in column layout although LEFT_ROW is set, and this kernel first copies it into row
 * layout, so that the dot products need not gather it. One work-item for each depth step. */
__kernel void gemm_copy_left(KERNEL_ARGS)
{
    FIND_GEMM(g);
    const long p = get_global_id(0);
    if (p >= g.depth)
        return;
    NO_UNROLL for (long i = 0; i < g.rows; i++)
        OWN_LEFT_COPY[i * g.depth + p] = g.left[p * g.left_stride + i];
}
