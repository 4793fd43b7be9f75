/* The functions that expressions may call. */
#include "core/expr_node.h"
#include "core/matrix.h"

#include <math.h>

static const char needs_number[] = "the function needs a number";

static bool call_range(struct evaluation *run, const struct function *self, const struct hone_value *args,
                       uint32_t count, struct hone_value *result)
{
    for (uint32_t i = 0; i < count; i++)
        if (!hone_value_is_whole(args[i]))
            return fault(run, "range() needs integers");
    int64_t start = count > 1 ? args[0].integer : 0, stop = args[count > 1].integer;
    int64_t step = count > 2 ? args[2].integer : 1;
    if (step == 0)
        return fault(run, "the step of range() is zero");
    uint64_t length = 0;
    if (step > 0 && stop > start)
        length = ((uint64_t)stop - (uint64_t)start - 1) / (uint64_t)step + 1;
    else if (step < 0 && stop < start)
        length = ((uint64_t)start - (uint64_t)stop - 1) / -(uint64_t)step + 1;
    struct hone_value *items = hone_expr_new_list(run, length, result);
    for (uint64_t i = 0; items && i < length; i++)
        items[i] = hone_int((int64_t)((uint64_t)start + i * (uint64_t)step));
    return items != NULL;
}

static bool call_list(struct evaluation *run, const struct function *self, const struct hone_value *args,
                      uint32_t count, struct hone_value *result)
{
    *result = args[0];
    return args[0].type == HONE_LIST || fault(run, "list() needs a list or a range");
}

static bool call_len(struct evaluation *run, const struct function *self, const struct hone_value *args, uint32_t count,
                     struct hone_value *result)
{
    *result = hone_int(args[0].type == HONE_ARRAY ? (int64_t)args[0].array->count : args[0].count);
    return args[0].type >= HONE_LIST || fault(run, "len() needs a list");
}

/* `better` is the comparison by which an item replaces the best so far. */
static bool extreme(struct evaluation *run, enum node_kind better, const struct hone_value *args, uint32_t count,
                    struct hone_value *result)
{
    if (count == 1) {
        if (args[0].type != HONE_LIST || args[0].count == 0)
            return fault(run, "min() and max() need two values or a list that is not empty");
        count = args[0].count;
        args = args[0].items;
    }
    *result = args[0];
    for (uint32_t i = 1; i < count; i++) {
        struct hone_value wins;
        if (!hone_expr_apply(run, better, args[i], *result, &wins))
            return false;
        if (wins.integer)
            *result = args[i];
    }
    return hone_expr_charge(run, count);
}

static bool call_min(struct evaluation *run, const struct function *self, const struct hone_value *args, uint32_t count,
                     struct hone_value *result)
{
    return extreme(run, NODE_LESS, args, count, result);
}

static bool call_max(struct evaluation *run, const struct function *self, const struct hone_value *args, uint32_t count,
                     struct hone_value *result)
{
    return extreme(run, NODE_GREATER, args, count, result);
}

static bool call_sum(struct evaluation *run, const struct function *self, const struct hone_value *args, uint32_t count,
                     struct hone_value *result)
{
    if (args[0].type < HONE_LIST)
        return fault(run, "sum() needs a list or an input");
    bool is_list = args[0].type == HONE_LIST;
    size_t length = is_list ? args[0].count : args[0].array->count;
    *result = hone_int(0);
    for (size_t i = 0; i < length; i++) {
        struct hone_value item;
        if (!hone_expr_apply(run, NODE_INDEX, args[0], hone_int((int64_t)i), &item) ||
            !hone_expr_apply(run, NODE_ADD, *result, item, result))
            return false;
    }
    return hone_expr_charge(run, is_list ? length : 1);
}

static bool call_abs(struct evaluation *run, const struct function *self, const struct hone_value *args, uint32_t count,
                     struct hone_value *result)
{
    if (!hone_value_is_number(args[0]))
        return fault(run, needs_number);
    return hone_expr_apply(run, NODE_MULTIPLY, args[0], hone_int(hone_value_real(args[0]) < 0 ? -1 : 1), result);
}

static bool call_ceil_div(struct evaluation *run, const struct function *self, const struct hone_value *args,
                          uint32_t count, struct hone_value *result)
{
    return hone_expr_apply(run, NODE_SUBTRACT, hone_int(0), args[0], result) &&
           hone_expr_apply(run, NODE_FLOOR_DIVIDE, *result, args[1], result) &&
           hone_expr_apply(run, NODE_SUBTRACT, hone_int(0), *result, result);
}

static bool call_round_up(struct evaluation *run, const struct function *self, const struct hone_value *args,
                          uint32_t count, struct hone_value *result)
{
    return call_ceil_div(run, self, args, count, result) &&
           hone_expr_apply(run, NODE_MULTIPLY, *result, args[1], result);
}

static bool call_math(struct evaluation *run, const struct function *self, const struct hone_value *args,
                      uint32_t count, struct hone_value *result)
{
    if (!hone_value_is_number(args[0]))
        return fault(run, needs_number);
    *result = hone_float(self->math ? self->math(hone_value_real(args[0])) : hone_value_real(args[0]));
    return isfinite(result->real) || fault(run, "the function is not defined there");
}

static bool call_rounding(struct evaluation *run, const struct function *self, const struct hone_value *args,
                          uint32_t count, struct hone_value *result)
{
    int64_t integer = args[0].integer;
    if (!hone_value_is_whole(args[0])) {
        if (!call_math(run, self, args, count, result))
            return false;
        if (!hone_value_to_integer(*result, &integer))
            return fault(run, "the result does not fit in 64 bits");
    }
    *result = hone_int(integer);
    return true;
}

static bool call_sizeof(struct evaluation *run, const struct function *self, const struct hone_value *args,
                        uint32_t count, struct hone_value *result)
{
    struct hone_error ignored;
    enum hone_dtype dtype;
    if (args[0].type != HONE_STRING || hone_dtype_parse(args[0].text, &dtype, &ignored) != HONE_OK)
        return fault(run, "sizeof() needs a dtype");
    *result = hone_int((int64_t)hone_dtypes[dtype].size);
    return true;
}

static bool call_capacity(struct evaluation *run, const struct function *self, const struct hone_value *args,
                          uint32_t count, struct hone_value *result)
{
    struct hone_error ignored;
    struct hone_tensor tensor;
    int64_t rows, cols;
    size_t capacity;
    if (args[0].type != HONE_STRING || hone_dtype_parse(args[0].text, &tensor.dtype, &ignored) != HONE_OK ||
        args[1].type != HONE_STRING || hone_layout_parse(args[1].text, &tensor.layout, &ignored) != HONE_OK ||
        !hone_value_to_integer(args[2], &rows) || !hone_value_to_integer(args[3], &cols) || rows < 0 || cols < 0)
        return fault(run, "capacity() needs a dtype, a layout, rows and columns");
    if (!hone_matrix_capacity((struct hone_matrix){ tensor, (size_t)rows, (size_t)cols }, &capacity))
        return fault(run, "the result does not fit in 64 bits");
    *result = hone_int((int64_t)capacity);
    return true;
}

const struct function hone_expr_functions[] = {
    { "min", 1, UINT32_MAX, call_min, NULL },  { "max", 1, UINT32_MAX, call_max, NULL },
    { "abs", 1, 1, call_abs, NULL },           { "ceil_div", 2, 2, call_ceil_div, NULL },
    { "round_up", 2, 2, call_round_up, NULL }, { "sizeof", 1, 1, call_sizeof, NULL },
    { "capacity", 4, 4, call_capacity, NULL }, { "range", 1, 3, call_range, NULL },
    { "list", 1, 1, call_list, NULL },         { "len", 1, 1, call_len, NULL },
    { "sum", 1, 1, call_sum, NULL },           { "int", 1, 1, call_rounding, trunc },
    { "round", 1, 1, call_rounding, rint },    { "floor", 1, 1, call_rounding, floor },
    { "ceil", 1, 1, call_rounding, ceil },     { "float", 1, 1, call_math, NULL },
    { "sqrt", 1, 1, call_math, sqrt },         { "exp", 1, 1, call_math, exp },
    { "log", 1, 1, call_math, log },           { "log2", 1, 1, call_math, log2 },
    { "sin", 1, 1, call_math, sin },           { "cos", 1, 1, call_math, cos },
    { "tanh", 1, 1, call_math, tanh },
};
const size_t hone_expr_function_count = HONE_COUNT(hone_expr_functions);
