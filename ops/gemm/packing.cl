/* packing.cl: copies of the inputs in local memory, as floats and in the order that the packed GEMM reads them. */

#define FLOATS(n, p) LOAD_AS(float, IN_DTYPE, n, p)

/* Copies four runs of four elements, `stride` apart, into four rows of a panel, transposed. */
INLINE void transpose_4x4(__local float *to, __global const in_t *from, long stride)
{
    const float4 a = FLOATS(4, from), b = FLOATS(4, from + stride);
    const float4 c = FLOATS(4, from + 2 * stride), d = FLOATS(4, from + 3 * stride);
    const float4 ab_lo = (float4)(a.x, b.x, a.y, b.y), ab_hi = (float4)(a.z, b.z, a.w, b.w);
    const float4 cd_lo = (float4)(c.x, d.x, c.y, d.y), cd_hi = (float4)(c.z, d.z, c.w, d.w);
    *(__local float4 *)to = (float4)(ab_lo.lo, cd_lo.lo);
    *(__local float4 *)(to + NR) = (float4)(ab_lo.hi, cd_lo.hi);
    *(__local float4 *)(to + 2 * NR) = (float4)(ab_hi.lo, cd_hi.lo);
    *(__local float4 *)(to + 3 * NR) = (float4)(ab_hi.hi, cd_hi.hi);
}

/* The distance between packed panels. The extra line keeps them from mapping to the same cache sets. */
INLINE int panel_size(int depth, int width)
{
    return depth * width + LINE_OF(float);
}

/* Packs depth x width elements of `right` as panels of depth x NR. Zeros pad the last vector of each row. */
INLINE void pack_right(__local float *block, __global const in_t *from, long stride, int depth, int width)
{
    const int size = panel_size(depth, NR);
#if RIGHT_ROW
    const int fast_depth = depth / 4 * 4, fast_width = width / VW * VW;
    NO_UNROLL for (long p = 0; p < fast_depth; p += 4) {
        __local floatv *to = (__local floatv *)block + p * NV;
        long j = 0;
        NO_UNROLL for (; j + NR <= width; j += NR, to += size / VW)
            UNROLL for (int q = 0; q < 4; q++)
                UNROLL for (int v = 0; v < NV; v++)
                    to[q * NV + v] = FLOATS(VW, from + (p + q) * stride + j + v * VW);
        NO_UNROLL for (; j < fast_width; j += VW, to++)
            UNROLL for (int q = 0; q < 4; q++)
                to[q * NV] = FLOATS(VW, from + (p + q) * stride + j);
    }
#else
    const int fast_depth = depth / 4 * 4, fast_width = width / 4 * 4;
    NO_UNROLL for (int j = 0; j < fast_width; j += 4)
        NO_UNROLL for (int p = 0; p < fast_depth; p += 4)
            transpose_4x4(block + j / NR * size + j % NR + p * NR, from + j * stride + p, stride);
#endif
    const int padded_width = (width + VW - 1) / VW * VW;
    NO_UNROLL for (int j = fast_depth == depth ? fast_width : 0; j < padded_width; j++) {
        __local float *column = block + j / NR * size + j % NR;
        NO_UNROLL for (int p = j < fast_width ? fast_depth : 0; p < depth; p++)
            column[p * NR] = j < width ? FLOATS(1, from + OFFSET(RIGHT_ROW, stride, p, j)) : 0.0f;
    }
}

/* A tile reads fp32 rows of `left` where they lie, and anything else from a packed copy. */
#define LEFT_STEP (LEFT_ROW ? 1 : MR)
#if BAND_TILES == 0

typedef __global const float *left_ptr;

#elif LEFT_ROW

typedef __local const float *left_ptr;

#define LEFT_PITCH(depth) (((depth) + 15) / 16 * 16 | 16) /* An odd number of lines, to spread over the cache sets. */

/* Converts height x depth elements of `left`, row by row. */
INLINE void pack_left(__local float *band, __global const in_t *from, long stride, int depth, int height)
{
    NO_UNROLL for (int i = 0; i < height; i++, from += stride, band += LEFT_PITCH(depth)) {
        long p = 0;
        NO_UNROLL for (; p + VW <= depth; p += VW)
            *(__local floatv *)(band + p) = FLOATS(VW, from + p);
        NO_UNROLL for (; p < depth; p++)
            band[p] = FLOATS(1, from + p);
    }
}

#else

typedef __local const float *left_ptr;

/* Packs height x depth elements of `left` as panels of depth x MR. Zeros pad the last one. */
INLINE void pack_left(__local float *band, __global const in_t *from, long stride, int depth, int height)
{
    const int whole = height / MR;
    NO_UNROLL for (int p = 0; p < depth; p++, from += stride, band += MR) {
        if (p + 8 < depth) /* Each step is in another page, where hardware prefetchers do not follow. */
            NO_UNROLL for (int i = height - 1; i >= 0; i -= LINE)
                PREFETCH(from + 8 * stride + i);
        NO_UNROLL for (int t = 0; t < whole; t++) {
            float x[MR];
            UNROLL for (int i = 0; i < MR; i++)
                x[i] = FLOATS(1, from + t * MR + i);
            UNROLL for (int i = 0; i < MR; i++)
                band[t * panel_size(depth, MR) + i] = x[i];
        }
        NO_UNROLL for (int i = whole * MR; i < (height + MR - 1) / MR * MR; i++)
            band[whole * (panel_size(depth, MR) - MR) + i] = i < height ? FLOATS(1, from + i) : 0.0f;
    }
}

#endif
