#include "core/dtype.h"

#include "core/text.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The 64-bit maxima are the largest doubles that convert without overflow. */
const struct hone_dtype_info hone_dtypes[HONE_DTYPE_COUNT] = {
    [HONE_FP32] = { "fp32", "float", "float32", 4, FLT_EPSILON, -FLT_MAX, FLT_MAX, 0 },
    [HONE_FP16] = { "fp16", "half", "float16", 2, 0x1p-10, -65504, 65504, 1 },
    [HONE_BF16] = { "bf16", "bfloat16", "bfloat16", 2, 0x1p-7, -0x1.fep127, 0x1.fep127, 27 },
    [HONE_FP64] = { "fp64", "double", "float64", 8, DBL_EPSILON, -DBL_MAX, DBL_MAX, 11 },
    [HONE_INT8] = { "int8", "char", "int8", 1, 0, INT8_MIN, INT8_MAX, 2 },
    [HONE_U8] = { "u8", "uchar", "uint8", 1, 0, 0, UINT8_MAX, 4 },
    [HONE_INT16] = { "int16", "short", "int16", 2, 0, INT16_MIN, INT16_MAX, 6 },
    [HONE_UINT16] = { "uint16", "ushort", "uint16", 2, 0, 0, UINT16_MAX, 7 },
    [HONE_INT32] = { "int32", "int", "int32", 4, 0, INT32_MIN, INT32_MAX, 3 },
    [HONE_UINT32] = { "uint32", "uint", "uint32", 4, 0, 0, UINT32_MAX, 8 },
    [HONE_INT64] = { "int64", "long", "int64", 8, 0, -0x1p63, 0x1p63 - 1024, 9 },
    [HONE_UINT64] = { "uint64", "ulong", "uint64", 8, 0, 0, 0x1p64 - 2048, 10 },
    [HONE_BOOL8] = { "bool", "bool", "bool", 1, 0, 0, 1, 12 },
};

enum hone_status hone_dtype_parse(const char *name, enum hone_dtype *dtype, struct hone_error *err)
{
    const char *names[HONE_DTYPE_COUNT];
    for (int i = 0; i < HONE_DTYPE_COUNT; i++) {
        const struct hone_dtype_info *info = &hone_dtypes[i];
        names[i] = info->name;
        if (!strcasecmp(name, info->name) || !strcasecmp(name, info->c_name) || !strcasecmp(name, info->alias)) {
            *dtype = (enum hone_dtype)i;
            return HONE_OK;
        }
    }
    return hone_fail(err, HONE_INVALID, "unknown dtype '%s'; %s", name,
                     hone_suggest(name, names, HONE_DTYPE_COUNT).text);
}

union single {
    float value;
    uint32_t bits;
};

/* Rounds to odd, so that rounding again to fewer bits gives what rounding once would have. */
static union single narrow(double value)
{
    union single near = { .value = (float)value };
    if (isfinite(near.value)) /* Towards zero, then odd if inexact, with no branch that random values would miss. */
        near.bits = (near.bits - (fabsf(near.value) > fabs(value))) | (near.value != value);
    return near;
}

static double from_fp16(uint16_t bits)
{
    union single shifted = { .bits = (uint32_t)(bits & 0x7fff) << 13 };
    float magnitude = (bits & 0x7c00) != 0x7c00 ? shifted.value * 0x1p112F : (bits & 0x3ff) ? NAN : INFINITY;
    return copysignf(magnitude, (int16_t)bits);
}

/* Drops the low `dropped` bits, rounding to even. */
static uint32_t round_off(uint32_t bits, unsigned dropped)
{
    return (bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1)) >> dropped;
}

static uint16_t to_fp16(double value)
{
    union single magnitude = narrow(fabs(value));
    uint32_t bits = isnan(value)                 ? 0x7e00
                    : magnitude.value >= 65520   ? 0x7c00
                    : magnitude.value < 0x1p-14F ? (uint32_t)lrintf(magnitude.value * 0x1p24F)
                                                 : round_off(magnitude.bits - (112U << 23), 13);
    return (uint16_t)(bits | (signbit(value) ? 0x8000 : 0));
}

static double from_bf16(uint16_t bits)
{
    return (union single){ .bits = (uint32_t)bits << 16 }.value;
}

static uint16_t to_bf16(double value)
{
    return isnan(value) ? 0x7fc0 : (uint16_t)round_off(narrow(value).bits, 16);
}

static double to_whole(double value, const struct hone_dtype_info *info)
{
    return isnan(value) ? 0 : value >= info->max ? info->max : value > info->min ? rint(value) : info->min;
}

/* dtype, C type, and how `x` converts from and to it. */
#define CONVERSIONS(X)                                                                                                 \
    X(HONE_FP32, float, x, x)                                                                                          \
    X(HONE_FP16, uint16_t, from_fp16(x), to_fp16(x))                                                                   \
    X(HONE_BF16, uint16_t, from_bf16(x), to_bf16(x))                                                                   \
    X(HONE_FP64, double, x, x)                                                                                         \
    X(HONE_INT8, int8_t, x, to_whole(x, info))                                                                         \
    X(HONE_U8, uint8_t, x, to_whole(x, info))                                                                          \
    X(HONE_INT16, int16_t, x, to_whole(x, info))                                                                       \
    X(HONE_UINT16, uint16_t, x, to_whole(x, info))                                                                     \
    X(HONE_INT32, int32_t, x, to_whole(x, info))                                                                       \
    X(HONE_UINT32, uint32_t, x, to_whole(x, info))                                                                     \
    X(HONE_INT64, int64_t, x, to_whole(x, info))                                                                       \
    X(HONE_UINT64, uint64_t, x, to_whole(x, info))                                                                     \
    X(HONE_BOOL8, uint8_t, x != 0, x != 0)

#define LOAD(name, type, from, to)                                                                                     \
    case name:                                                                                                         \
        for (size_t i = 0; i < count; i++) {                                                                           \
            type x = ((const type *)data)[first + i];                                                                  \
            values[i] = (double)(from);                                                                                \
        }                                                                                                              \
        break;

#define STORE(name, type, from, to)                                                                                    \
    case name:                                                                                                         \
        for (size_t i = 0; i < count; i++) {                                                                           \
            double x = values[i];                                                                                      \
            ((type *)data)[first + i] = (type)(to);                                                                    \
        }                                                                                                              \
        break;

void hone_dtype_load(enum hone_dtype dtype, const void *data, size_t first, size_t count, double *values)
{
    switch (dtype) {
        CONVERSIONS(LOAD)
    case HONE_DTYPE_COUNT:
        break;
    }
}

void hone_dtype_store(enum hone_dtype dtype, void *data, size_t first, size_t count, const double *values)
{
    const struct hone_dtype_info *info = &hone_dtypes[dtype];
    switch (dtype) {
        CONVERSIONS(STORE)
    case HONE_DTYPE_COUNT:
        break;
    }
}
