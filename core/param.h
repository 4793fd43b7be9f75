/* core/param.h: a tuning parameter and its values. */
#ifndef HONE_CORE_PARAM_H
#define HONE_CORE_PARAM_H

#include "core/expr.h"

#define HONE_MAX_PARAMS 64
#define HONE_MAX_KERNEL_TYPE 12

enum hone_param_type {
    HONE_PARAM_INT,
    HONE_PARAM_FLOAT,
    HONE_PARAM_BOOL,
    HONE_PARAM_STRING,
    HONE_PARAM_DTYPE,
    HONE_PARAM_LAYOUT,
    HONE_PARAM_KERNEL_TYPE, /* Ascend's code for the cores that a kernel runs on */
    HONE_PARAM_TYPE_COUNT
};

extern const char *const hone_param_type_names[HONE_PARAM_TYPE_COUNT];

/* Distinct values in their written order. Dtypes and layouts are strings in their canonical spelling. */
struct hone_values {
    const struct hone_value *items;
    uint32_t count;
};

struct hone_param {
    const char *name;
    enum hone_param_type type;
    struct hone_values values;
    unsigned bits;                   /* its declared width in a tiling key, or 0 */
    const char *tied_to;             /* the tensor whose dtype or layout it follows, or NULL */
    const struct hone_expr *initial; /* its default, or NULL */
};

/* Reads one member of an operation's `params`. The result borrows from `json` and `region`, as below. */
enum hone_status hone_param_parse(struct hone_region *region, const cJSON *json, struct hone_param *param,
                                  struct hone_error *err);

/* Reads another list for `param`, in any form that a declaration takes. */
enum hone_status hone_param_values(struct hone_region *region, const struct hone_param *param, const cJSON *json,
                                   struct hone_values *values, struct hone_error *err);

/* Reads one value of the parameter's type, which need not be in its list. Text such as "8" or "true" will do. */
enum hone_status hone_param_value(const struct hone_param *param, const cJSON *json, struct hone_value *value,
                                  struct hone_error *err);

/* The position of `value`, or -1. */
int64_t hone_values_find(struct hone_values values, struct hone_value value);

#endif
