/* A plain product of n x n row-major matrices. */

/* The reference: one element per work-item. */
__kernel void matmul_plain(__global float *c, __global const float *a, __global const float *b, int n)
{
    int col = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[row * n + i] * b[i * n + col];
    c[row * n + col] = sum;
}

/* A work-item computes TY x TX elements, in groups of BX work-items. */
__kernel void matmul(__global float *c, __global const float *a, __global const float *b, int n)
{
    int col = get_global_id(0) * TX, row = get_global_id(1) * TY;
    float sum[TY][TX] = { { 0 } };
    for (int i = 0; i < n; i++)
        for (int y = 0; y < TY; y++)
            for (int x = 0; x < TX; x++)
                sum[y][x] += a[(row + y) * n + i] * b[i * n + col + x];
    for (int y = 0; y < TY; y++)
        for (int x = 0; x < TX; x++)
            c[(row + y) * n + col + x] = sum[y][x];
}
