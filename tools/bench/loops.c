#include "tools/bench/loops.h"

#include "tools/bench/cores.h"

#include <math.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#define STREAM(address, value) _mm512_stream_ps((float *)(address), value)
#elif defined(__AVX__)
#include <immintrin.h>
#define LANES 8
#define STREAM(address, value) _mm256_stream_ps((float *)(address), value)
#else
#define LANES 4
#define STREAM(address, value) (*(address) = (value))
#endif

#define CHAINS 12 /* more than latency times ports, and few enough for 16 registers */
#define STEPS 1000000
#define WIDEST_EXPONENT 30.0F /* changes no result in fp32, and keeps the vector expf() off its scalar path */

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

static void multiply_add(const struct share *share)
{
    volatile float unknown = 0.5F;
    volatile vector kept;
    vector sums[CHAINS], factor = (vector){ 0 } + unknown, term = factor + unknown;
    for (int i = 0; i < CHAINS; i++)
        sums[i] = term * (unknown + (float)i);
    for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++)
            sums[i] = sums[i] * factor + term;
    for (int i = 0; i < CHAINS; i++)
        kept = sums[i];
    (void)kept;
}

void loops_multiply_add(void)
{
    cores_share_out(multiply_add, NULL, (size_t)cores_count());
}

double loops_multiply_add_flops(void)
{
    return 2.0 * LANES * CHAINS * STEPS * cores_count();
}

struct arrays {
    float *to;
    const float *from[3];
    size_t cols;
};

static void bias_gelu(const struct share *share)
{
    const struct arrays *arrays = share->context;
    const float *restrict bias = arrays->from[0];
    for (size_t row = share->first, cols = arrays->cols; row < share->end; row++) {
        float *restrict c = arrays->to + row * cols;
        for (size_t col = 0; col < cols; col++) {
            float x = c[col] + bias[col], exponent = -1.595769F * (x + 0.044715F * x * x * x);
            c[col] = x / (1 + expf(fminf(fmaxf(exponent, -WIDEST_EXPONENT), WIDEST_EXPONENT)));
        }
    }
}

void loops_bias_gelu(float *c, const float *bias, size_t rows, size_t cols)
{
    cores_share_out(bias_gelu, &(struct arrays){ c, { bias }, cols }, rows);
}

static void copy(const struct share *share)
{
    const struct arrays *arrays = share->context;
    memcpy(arrays->to + share->first, arrays->from[0] + share->first, (share->end - share->first) * sizeof(float));
}

void loops_copy(float *to, const float *from, size_t count)
{
    cores_share_out(copy, &(struct arrays){ .to = to, .from = { from } }, count);
}

static inline void add_three(const struct share *share, bool streaming)
{
    const struct arrays *arrays = share->context;
    const vector *a = (const vector *)arrays->from[0], *b = (const vector *)arrays->from[1];
    const vector *c = (const vector *)arrays->from[2];
    vector *to = (vector *)arrays->to;
    for (size_t i = share->first, end = share->end; i < end; i++) {
        if (streaming)
            STREAM(&to[i], a[i] + b[i] + c[i]);
        else
            to[i] = a[i] + b[i] + c[i];
    }
    __sync_synchronize();
}

static void add_three_streaming(const struct share *share)
{
    add_three(share, true);
}

static void add_three_cached(const struct share *share)
{
    add_three(share, false);
}

void loops_add_three(float *to, const float *a, const float *b, const float *c, size_t count, bool streaming)
{
    cores_share_out(streaming ? add_three_streaming : add_three_cached,
                    &(struct arrays){ .to = to, .from = { a, b, c } }, count / LANES);
}

static void read_three(const struct share *share)
{
    const struct arrays *arrays = share->context;
    const vector *a = (const vector *)arrays->from[0], *b = (const vector *)arrays->from[1];
    const vector *c = (const vector *)arrays->from[2];
    vector sum = { 0 };
    for (size_t i = share->first, end = share->end; i < end; i++)
        sum += a[i] + b[i] + c[i];
    volatile vector kept = sum;
    (void)kept;
}

void loops_read_three(const float *a, const float *b, const float *c, size_t count)
{
    cores_share_out(read_three, &(struct arrays){ .from = { a, b, c } }, count / LANES);
}
