/* core/value.h: what expressions compute and parameters take. A value borrows its text, items or data. */
#ifndef HONE_CORE_VALUE_H
#define HONE_CORE_VALUE_H

#include "core/dtype.h"
#include "core/json.h"

enum hone_value_type { HONE_INT, HONE_BOOL, HONE_FLOAT, HONE_STRING, HONE_LIST, HONE_ARRAY };

/* A kernel's input in host memory, which an expression may index. */
struct hone_array {
    enum hone_dtype dtype;
    const void *data;
    size_t count;
};

struct hone_value {
    enum hone_value_type type;
    uint32_t count; /* of `items` */
    union {
        int64_t integer; /* also a boolean's 0 or 1 */
        double real;
        const char *text;
        const struct hone_value *items;
        const struct hone_array *array;
    };
};

static inline struct hone_value hone_int(int64_t integer)
{
    return (struct hone_value){ .type = HONE_INT, .integer = integer };
}

static inline struct hone_value hone_bool(bool truth)
{
    return (struct hone_value){ .type = HONE_BOOL, .integer = truth };
}

static inline struct hone_value hone_float(double real)
{
    return (struct hone_value){ .type = HONE_FLOAT, .real = real };
}

static inline struct hone_value hone_string(const char *text)
{
    return (struct hone_value){ .type = HONE_STRING, .text = text };
}

static inline bool hone_value_is_whole(struct hone_value value)
{
    return value.type <= HONE_BOOL;
}

static inline bool hone_value_is_number(struct hone_value value)
{
    return value.type <= HONE_FLOAT;
}

/* Only for numbers. */
static inline double hone_value_real(struct hone_value value)
{
    return value.type == HONE_FLOAT ? value.real : (double)value.integer;
}

/* Python's truth and equality: 1, 1.0 and True are equal. */
bool hone_value_truth(struct hone_value value);
bool hone_value_equal(struct hone_value a, struct hone_value b);

/* Accepts a float that is a whole number, as `n / 2` gives. */
bool hone_value_to_integer(struct hone_value value, int64_t *integer);

/* False unless `json` is a finite number, a boolean or a string. */
bool hone_value_from_json(const cJSON *json, struct hone_value *value);
cJSON *hone_value_to_json(struct hone_value value);

/* A scalar as a C macro's body: booleans are 1 and 0, and floats keep a decimal point. The result is the value's
 * own text or lies in `room`. */
const char *hone_value_macro(struct hone_value value, struct hone_label *room);

#endif
