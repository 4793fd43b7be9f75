/* Five-point smoothing of a w x h image. Cells beyond an edge repeat the edge. */

inline float cell(__global const float *src, int w, int h, int x, int y)
{
    return src[clamp(y, 0, h - 1) * w + clamp(x, 0, w - 1)];
}

/* The reference: one cell per work-item. */
__kernel void stencil_plain(__global float *out, __global const float *src, int w, int h)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * w + x] = 0.2f * (cell(src, w, h, x, y) + cell(src, w, h, x - 1, y) + cell(src, w, h, x + 1, y) +
                             cell(src, w, h, x, y - 1) + cell(src, w, h, x, y + 1));
}

/* A work-item walks down TY rows and keeps its column in registers. A group covers BX columns, and with USE_LOCAL it
 * first copies its tile and a border of one cell to local memory. */
__kernel void stencil(__global float *out, __global const float *src, int w, int h)
{
    int x = get_global_id(0), top = get_global_id(1) * TY;
#if USE_LOCAL
    __local float tile[TY + 2][BX + 2];
    int lane = get_local_id(0), left = x - lane;
    for (int row = 0; row < TY + 2; row++)
        for (int column = lane; column < BX + 2; column += BX)
            tile[row][column] = cell(src, w, h, left + column - 1, top + row - 1);
    barrier(CLK_LOCAL_MEM_FENCE);
#define AT(dx, row) tile[(row) + 1][lane + 1 + (dx)]
#else
#define AT(dx, row) cell(src, w, h, x + (dx), top + (row))
#endif

    float above = AT(0, -1), centre = AT(0, 0);
    for (int row = 0; row < TY && top + row < h; row++) {
        float below = AT(0, row + 1);
        out[(top + row) * w + x] = 0.2f * (centre + AT(-1, row) + AT(1, row) + above + below);
        above = centre;
        centre = below;
    }
}
