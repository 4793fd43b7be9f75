/* core/dtype.h: element types, and conversion of host arrays of them to and from double. */
#ifndef HONE_CORE_DTYPE_H
#define HONE_CORE_DTYPE_H

#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>

enum hone_dtype {
    HONE_FP32,
    HONE_FP16,
    HONE_BF16,
    HONE_FP64,
    HONE_INT8,
    HONE_U8,
    HONE_INT16,
    HONE_UINT16,
    HONE_INT32,
    HONE_UINT32,
    HONE_INT64,
    HONE_UINT64,
    HONE_BOOL8,
    HONE_DTYPE_COUNT
};

struct hone_dtype_info {
    const char *name;
    const char *c_name; /* in OpenCL C; also accepted as input */
    const char *alias;  /* NumPy's */
    size_t size;
    double epsilon; /* the gap between 1 and the next number; 0 for integers */
    double min, max;
    unsigned ascend_code;
};

extern const struct hone_dtype_info hone_dtypes[HONE_DTYPE_COUNT];

/* Accepts any of a dtype's names, in any letter case. */
enum hone_status hone_dtype_parse(const char *name, enum hone_dtype *dtype, struct hone_error *err);

/* Convert `count` elements, starting at element `first` of `data`. Stores round to nearest; integers saturate,
 * and take NaN as 0. */
void hone_dtype_load(enum hone_dtype dtype, const void *data, size_t first, size_t count, double *values);
void hone_dtype_store(enum hone_dtype dtype, void *data, size_t first, size_t count, const double *values);

#endif
