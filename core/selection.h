/* core/selection.h: selections restrict a space to a union of cross products. */
#ifndef HONE_CORE_SELECTION_H
#define HONE_CORE_SELECTION_H

#include "core/operation.h"

#define HONE_MAX_SELECTIONS 4096
#define HONE_UNSTATED (-1)

/* What a selection says of its kernels, or what a job asks of them. */
struct hone_traits {
    int kernel_type, deterministic; /* or HONE_UNSTATED */
};

struct hone_selection {
    uint64_t params;            /* those that it restricts, a bit each */
    struct hone_values *values; /* by parameter */
    struct hone_traits traits;
};

/* Reads the members "kernel_type" and "deterministic" of `json`. */
enum hone_status hone_traits_parse(const cJSON *json, struct hone_traits *traits, struct hone_error *err);

/* A step of hone_operation_parse(). */
enum hone_status hone_selections_parse(struct hone_operation *op, const cJSON *list, struct hone_error *err);

/* Whether a selection with the `wanted` traits admits the values in `slots` of the `assigned` parameters. An
 * operation without selections admits everything, and states no traits. */
bool hone_selections_admit(const struct hone_operation *op, struct hone_traits wanted, const struct hone_value *slots,
                           uint64_t assigned);

#endif
