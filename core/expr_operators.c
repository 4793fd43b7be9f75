/* Binary operators with Python's meaning. */
#include "core/expr_node.h"

#include <math.h>
#include <string.h>

static const char overflow[] = "the result does not fit in 64 bits";
static const char by_zero[] = "division by zero";
static const char wrong_types[] = "the operands have the wrong types";

static bool integer_power(int64_t base, int64_t exponent, int64_t *result)
{
    for (*result = 1; exponent; exponent >>= 1) {
        if ((exponent & 1) && __builtin_mul_overflow(*result, base, result))
            return false;
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
            return false;
    }
    return true;
}

static bool on_integers(struct evaluation *run, enum node_kind kind, int64_t a, int64_t b, int64_t *result)
{
    switch (kind) {
    case NODE_ADD:
        return !__builtin_add_overflow(a, b, result) || fault(run, overflow);
    case NODE_SUBTRACT:
        return !__builtin_sub_overflow(a, b, result) || fault(run, overflow);
    case NODE_MULTIPLY:
        return !__builtin_mul_overflow(a, b, result) || fault(run, overflow);
    case NODE_FLOOR_DIVIDE:
    case NODE_MODULO: {
        if (b == 0)
            return fault(run, by_zero);
        if (b == -1) /* INT64_MIN % -1 traps */
            return on_integers(run, NODE_MULTIPLY, a, kind == NODE_MODULO ? 0 : -1, result);
        bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
        *result = kind == NODE_MODULO ? a % b + (rounded_up ? b : 0) : a / b - rounded_up;
        return true;
    }
    case NODE_POWER:
        return integer_power(a, b, result) || fault(run, overflow);
    case NODE_SHIFT_LEFT:
    case NODE_SHIFT_RIGHT:
        if (b < 0)
            return fault(run, "negative shift");
        if (kind == NODE_SHIFT_LEFT && a != 0)
            return (b < 64 && !__builtin_mul_overflow(a, UINT64_C(1) << b, result)) || fault(run, overflow);
        *result = a >> (b < 63 ? b : 63);
        return true;
    default:
        *result = kind == NODE_BIT_AND ? a & b : kind == NODE_BIT_OR ? a | b : a ^ b;
        return true;
    }
}

static bool on_reals(struct evaluation *run, enum node_kind kind, double a, double b, double *result)
{
    switch (kind) {
    case NODE_ADD:
        *result = a + b;
        return true;
    case NODE_SUBTRACT:
        *result = a - b;
        return true;
    case NODE_MULTIPLY:
        *result = a * b;
        return true;
    case NODE_POWER:
        *result = pow(a, b);
        return isfinite(*result) || fault(run, "the power is not a finite real number");
    case NODE_DIVIDE:
    case NODE_FLOOR_DIVIDE:
    case NODE_MODULO:
        break;
    default:
        return fault(run, wrong_types);
    }
    if (b == 0)
        return fault(run, by_zero);
    if (kind == NODE_DIVIDE) {
        *result = a / b;
        return true;
    }
    double remainder = fmod(a, b);
    if (remainder != 0 && (remainder < 0) != (b < 0))
        remainder += b;
    *result = kind == NODE_MODULO ? remainder : rint((a - remainder) / b);
    return true;
}

static bool concatenate(struct evaluation *run, struct hone_value a, struct hone_value b, struct hone_value *result)
{
    struct hone_value *items = hone_expr_new_list(run, (uint64_t)a.count + b.count, result);
    if (!items)
        return false;
    memcpy(items, a.items, a.count * sizeof *items);
    memcpy(items + a.count, b.items, b.count * sizeof *items);
    return true;
}

static bool arithmetic(struct evaluation *run, enum node_kind kind, struct hone_value a, struct hone_value b,
                       struct hone_value *result)
{
    if (hone_value_is_whole(a) && hone_value_is_whole(b) && kind != NODE_DIVIDE &&
        (kind != NODE_POWER || b.integer >= 0)) {
        *result = hone_int(0);
        return on_integers(run, kind, a.integer, b.integer, &result->integer);
    }
    if (hone_value_is_number(a) && hone_value_is_number(b)) {
        *result = hone_float(0);
        return on_reals(run, kind, hone_value_real(a), hone_value_real(b), &result->real);
    }
    if (kind == NODE_ADD && a.type == HONE_LIST && b.type == HONE_LIST)
        return concatenate(run, a, b, result);
    return fault(run, wrong_types);
}

static bool order(struct evaluation *run, enum node_kind kind, struct hone_value a, struct hone_value b,
                  struct hone_value *result)
{
    double sign;
    if (hone_value_is_whole(a) && hone_value_is_whole(b))
        sign = (a.integer > b.integer) - (a.integer < b.integer);
    else if (hone_value_is_number(a) && hone_value_is_number(b))
        sign = hone_value_equal(a, b) ? 0 : hone_value_real(a) - hone_value_real(b); /* Infinities are equal. */
    else if (a.type == HONE_STRING && b.type == HONE_STRING)
        sign = (strcmp(a.text, b.text) > 0) - (strcmp(a.text, b.text) < 0);
    else
        return fault(run, wrong_types);
    *result = hone_bool(kind == NODE_LESS         ? sign < 0
                        : kind == NODE_LESS_EQUAL ? sign <= 0
                        : kind == NODE_GREATER    ? sign > 0
                                                  : sign >= 0);
    return true;
}

static bool contains(struct evaluation *run, struct hone_value list, struct hone_value item, bool *found)
{
    *found = false;
    if (list.type != HONE_LIST)
        return fault(run, "'in' needs a list");
    for (uint32_t i = 0; i < list.count && !*found; i++)
        *found = hone_value_equal(list.items[i], item);
    return hone_expr_charge(run, list.count);
}

static bool subscript(struct evaluation *run, struct hone_value list, struct hone_value index,
                      struct hone_value *result)
{
    int64_t at;
    if ((list.type != HONE_LIST && list.type != HONE_ARRAY) || !hone_value_to_integer(index, &at))
        return fault(run, "only a list or an input can be indexed, and only by an integer");
    int64_t count = list.type == HONE_LIST ? list.count : (int64_t)list.array->count;
    if (at < -count || at >= count)
        return fault(run, "the index is out of range");
    at += at < 0 ? count : 0;
    if (list.type == HONE_LIST) {
        *result = list.items[at];
        return true;
    }
    double element;
    hone_dtype_load(list.array->dtype, list.array->data, (size_t)at, 1, &element);
    bool whole = hone_dtypes[list.array->dtype].epsilon == 0 && fabs(element) < 0x1p63;
    *result = whole ? hone_int((int64_t)element) : hone_float(element);
    return true;
}

bool hone_expr_apply(struct evaluation *run, enum node_kind kind, struct hone_value a, struct hone_value b,
                     struct hone_value *result)
{
    bool found;
    switch (kind) {
    case NODE_EQUAL:
    case NODE_NOT_EQUAL:
        *result = hone_bool(hone_value_equal(a, b) == (kind == NODE_EQUAL));
        return true;
    case NODE_LESS:
    case NODE_LESS_EQUAL:
    case NODE_GREATER:
    case NODE_GREATER_EQUAL:
        return order(run, kind, a, b, result);
    case NODE_IN:
    case NODE_NOT_IN:
        if (!contains(run, b, a, &found))
            return false;
        *result = hone_bool(found == (kind == NODE_IN));
        return true;
    case NODE_INDEX:
        return subscript(run, a, b, result);
    default:
        return arithmetic(run, kind, a, b, result);
    }
}
