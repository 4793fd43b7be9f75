#include "backends/compare.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#define BLOCK 512 /* a constant trip count lets compilers vectorise at -O2 */

double hone_bound_at(const struct hone_bound *bound, double want)
{
    double allowed = bound->absolute + bound->relative * fabs(want);
    return MIN(allowed, bound->cap);
}

/* A quick test that errs only towards false. Infinities and NaNs are left to the careful one. */
static bool block_clearly_passes(const float *got, const float *want, const struct hone_bound *bound)
{
    const double margin = 0.999; /* for rounding in this loop */
    float absolute = (float)(margin * bound->absolute), relative = (float)(margin * bound->relative);
    float cap = (float)(margin * fmin(bound->cap, FLT_MAX));
    int passing = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        float error = fabsf(got[i] - want[i]);
        passing += (error <= absolute + relative * fabsf(want[i])) & (error <= cap);
    }
    return passing == BLOCK;
}

/* `got` and `want` point at the elements that `difference` describes. */
static void note(struct hone_comparison *comparison, const void *got, const void *want,
                 struct hone_difference difference)
{
    size_t size = hone_dtypes[comparison->dtype].size;
    difference.got_poison = memcmp(got, &comparison->poison, size) == 0;
    difference.want_poison = memcmp(want, &comparison->poison, size) == 0;
    comparison->unwritten += difference.got_poison;
    if (comparison->differing++ == 0)
        comparison->first = difference;
}

static void compare_block(struct hone_comparison *comparison, const unsigned char *got, const unsigned char *want,
                          size_t count)
{
    const struct hone_dtype_info *info = &hone_dtypes[comparison->dtype];
    const struct hone_bound *bound = info->epsilon > 0 ? comparison->bound : NULL;
    double gots[BLOCK], wants[BLOCK];
    if (bound && comparison->dtype == HONE_FP32 && count == BLOCK &&
        block_clearly_passes((const float *)got, (const float *)want, bound))
        return;

    hone_dtype_load(comparison->dtype, got, 0, count, gots);
    hone_dtype_load(comparison->dtype, want, 0, count, wants);
    for (size_t i = 0; i < count; i++, got += info->size, want += info->size) {
        double error = fabs(gots[i] - wants[i]);
        if ((bound && isfinite(error) && error <= hone_bound_at(bound, wants[i])) || memcmp(got, want, info->size) == 0)
            continue;
        note(comparison, got, want,
             (struct hone_difference){ .index = comparison->seen + i, .got = gots[i], .want = wants[i] });
    }
}

void hone_compare(struct hone_comparison *comparison, const void *got, const void *want, size_t count)
{
    size_t size = hone_dtypes[comparison->dtype].size;
    for (size_t first = 0; first < count; first += BLOCK) {
        const unsigned char *a = (const unsigned char *)got + first * size;
        const unsigned char *b = (const unsigned char *)want + first * size;
        size_t step = MIN(count - first, BLOCK);
        if (memcmp(a, b, step * size) != 0)
            compare_block(comparison, a, b, step);
        comparison->seen += step;
    }
}

static bool floats_lie_between(const float *got, const float *lower, const float *upper)
{
    int passing = 0;
    for (size_t i = 0; i < BLOCK; i++)
        passing += (lower[i] <= got[i]) & (got[i] <= upper[i]);
    return passing == BLOCK;
}

/* Orders the bits of a 16-bit float as its value, with the NaNs beyond the infinities. */
static int16_t rank(int16_t bits)
{
    return (int16_t)(bits < 0 ? INT16_MIN - bits : bits);
}

static bool halves_lie_between(const int16_t *got, const int16_t *lower, const int16_t *upper, int16_t poison)
{
    int16_t passing = 0;
    for (size_t i = 0; i < BLOCK; i++)
        passing += (int)(rank(lower[i]) <= rank(got[i])) & (rank(got[i]) <= rank(upper[i])) & (got[i] != poison);
    return passing == BLOCK;
}

/* Errs only towards false, as block_clearly_passes() does. */
static bool block_lies_between(const struct hone_comparison *comparison, const void *got, const void *lower,
                               const void *upper)
{
    if (comparison->dtype == HONE_FP16 || comparison->dtype == HONE_BF16)
        return halves_lie_between(got, lower, upper, (int16_t)comparison->poison);
    return comparison->dtype == HONE_FP32 && floats_lie_between(got, lower, upper);
}

static void compare_block_between(struct hone_comparison *comparison, const unsigned char *got,
                                  const unsigned char *lower, const unsigned char *upper, size_t count)
{
    size_t size = hone_dtypes[comparison->dtype].size;
    double gots[BLOCK], lows[BLOCK], highs[BLOCK];
    hone_dtype_load(comparison->dtype, got, 0, count, gots);
    hone_dtype_load(comparison->dtype, lower, 0, count, lows);
    hone_dtype_load(comparison->dtype, upper, 0, count, highs);
    for (size_t i = 0; i < count; i++, got += size, lower += size) {
        if ((lows[i] <= gots[i] && gots[i] <= highs[i]) || memcmp(got, lower, size) == 0)
            continue;
        bool allowed = isnan(highs[i]) && (isnan(gots[i]) || !isnan(lows[i]));
        if (!allowed || memcmp(got, &comparison->poison, size) == 0 || memcmp(lower, &comparison->poison, size) == 0)
            note(comparison, got, lower,
                 (struct hone_difference){
                     .index = comparison->seen + i, .got = gots[i], .want = lows[i], .upper = highs[i] });
    }
}

void hone_compare_between(struct hone_comparison *comparison, const void *got, const void *lower, const void *upper,
                          size_t count)
{
    size_t size = hone_dtypes[comparison->dtype].size;
    for (size_t first = 0; first < count; first += BLOCK) {
        const unsigned char *value = (const unsigned char *)got + first * size;
        const unsigned char *low = (const unsigned char *)lower + first * size;
        const unsigned char *high = (const unsigned char *)upper + first * size;
        size_t step = MIN(count - first, BLOCK);
        if (memcmp(value, low, step * size) != 0 && (step < BLOCK || !block_lies_between(comparison, value, low, high)))
            compare_block_between(comparison, value, low, high, step);
        comparison->seen += step;
    }
}

void hone_survey_add(struct hone_survey *survey, enum hone_dtype dtype, const void *data, size_t count, uint64_t poison)
{
    size_t size = hone_dtypes[dtype].size;
    struct hone_survey sum = *survey;
    double values[BLOCK];
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t step = MIN(count - first, BLOCK);
        hone_dtype_load(dtype, data, first, step, values);
        for (size_t i = 0; i < step; i++) {
            double magnitude = fabs(values[i]);
            if (isfinite(magnitude)) {
                sum.finite++;
                sum.fractional += magnitude < 0x1p52 && magnitude != (double)(int64_t)magnitude;
                sum.squares += magnitude * magnitude;
                sum.largest = MAX(sum.largest, magnitude);
            } else if (isinf(magnitude)) {
                sum.infinite++;
            } else if (memcmp((const char *)data + (first + i) * size, &poison, size) != 0 && sum.nans++ == 0) {
                sum.first_nan = first + i;
            }
        }
    }
    *survey = sum;
}

double hone_survey_rms(const struct hone_survey *survey)
{
    /* The squares of large doubles overflow. */
    return survey->finite ? fmin(sqrt(survey->squares / (double)survey->finite), survey->largest) : 0;
}
