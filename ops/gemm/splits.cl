/* splits.cl: dividing the depth among work-groups (dimension 1), for outputs too small to keep the device busy.
 *
 * Each split leaves its copy of the output in `partials`, and gemm_sum_splits adds them up. The including file defines
 * its kernels' parameters, KERNEL_ARGS, with SPLIT_ARGS among them. */

#define SPLIT_ARGS , __global SUM *restrict partials, int splits

/* This part's share of the workspace. */
#define OWN_PARTIALS (partials + get_group_id(2) * (long)splits * PART_M * n)

INLINE __global SUM *partial_at(const struct gemm g, __global SUM *own_partials, long i, long j)
{
    return own_partials + (get_group_id(1) * g.rows + i) * g.cols + j;
}

/* Adds the splits in a fixed order, so that results repeat exactly. One work-item for each element of the output. */
__kernel void gemm_sum_splits(KERNEL_ARGS)
{
    FIND_GEMM(g);
    const long size = g.rows * g.cols, e = get_global_id(0);
    if (e >= size)
        return;
    SUM total = 0;
#if !CLANG_CPU /* A GPU waits for its loads together. */
#pragma unroll 16
#endif
    for (int split = 0; split < splits; split++)
        total += OWN_PARTIALS[split * size + e];
    finish_element(g, e / g.cols, e % g.cols, total);
}
