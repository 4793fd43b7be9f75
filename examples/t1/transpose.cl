/* Each work-item moves tile_x by tile_y elements. With `staged`, a group goes through local memory, so that
 * neighbouring work-items write neighbouring elements as well as reading them. */
#define SPAN_X (block_size_x * tile_x)
#define SPAN_Y (block_size_y * tile_y)

__kernel void transpose(__global float *out, __global const float *in, int width, int height)
{
    const int left = get_group_id(0) * SPAN_X, top = get_group_id(1) * SPAN_Y;
#if staged
    __local float stage[SPAN_Y][SPAN_X + 1];
#endif
    for (int y = get_local_id(1); y < SPAN_Y; y += block_size_y) {
        for (int x = get_local_id(0); x < SPAN_X; x += block_size_x) {
            if (left + x >= width || top + y >= height)
                continue;
#if staged
            stage[y][x] = in[(top + y) * width + left + x];
#else
            out[(left + x) * height + top + y] = in[(top + y) * width + left + x];
#endif
        }
    }
#if staged
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int x = get_local_id(1); x < SPAN_X; x += block_size_y)
        for (int y = get_local_id(0); y < SPAN_Y; y += block_size_x)
            if (left + x < width && top + y < height)
                out[(left + x) * height + top + y] = stage[y][x];
#endif
}
