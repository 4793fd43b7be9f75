/* Replaces the first element of each row with the row's sum, and leaves the others as they are. */

/* The reference: one row per work-item. */
__kernel void sum_rows_plain(__global float *data, int length)
{
    __global float *row = data + get_global_id(0) * length;
    float sum = 0;
    for (int i = 0; i < length; i++)
        sum += row[i];
    row[0] = sum;
}

/* A group of GROUP work-items takes a row. Each adds up runs of RUN neighbours in as many accumulators, and the group
 * then folds its partial sums in local memory. */
__kernel void sum_rows(__global float *data, int length, __local float *partial)
{
    __global float *row = data + get_group_id(1) * length;
    int lane = get_local_id(0), whole = length - length % RUN;
    float sums[RUN] = { 0 }, sum = 0;
    for (int start = lane * RUN; start < whole; start += GROUP * RUN) {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] += row[start + i];
    }
    for (int i = whole + lane; i < length; i += GROUP)
        sum += row[i];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        sum += sums[i];

    partial[lane] = sum;
    for (int width = GROUP / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (lane < width)
            partial[lane] += partial[lane + width];
    }
    if (lane == 0)
        row[0] = partial[0];
}
