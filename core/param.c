#include "core/param.h"

#include "core/tensor.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const hone_param_type_names[HONE_PARAM_TYPE_COUNT] = { "int",   "float",  "bool",       "string",
                                                                   "dtype", "layout", "kernel_type" };

static const struct hone_field fields[] = {
    { "values", cJSON_Array | cJSON_String, false },
    { "range", cJSON_Array, false },
    { "ranges", cJSON_Array, false },
    { "type", cJSON_String, false },
    { "bits", cJSON_Number, false },
    { "tied_to", cJSON_String, false },
};

struct collector {
    struct hone_region *region;
    struct hone_value *items;
    uint32_t count;
    bool has_fraction; /* JSON cannot tell 1.0 from 1, so one fraction makes the whole list floats */
};

static enum hone_status add(struct collector *list, struct hone_value value, struct hone_error *err)
{
    if (list->count == HONE_MAX_LIST)
        return hone_fail(err, HONE_INVALID, "it has more values than the limit of %d", HONE_MAX_LIST);
    if (!hone_grow(&list->items, list->count, sizeof value))
        return hone_no_memory(err);
    list->items[list->count++] = value;
    list->has_fraction |= value.type == HONE_FLOAT;
    return HONE_OK;
}

static enum hone_status add_range(struct collector *list, const cJSON *range, struct hone_error *err)
{
    int64_t bounds[3] = { 0, 0, 1 };
    int count = cJSON_IsArray(range) ? cJSON_GetArraySize(range) : 0;
    bool well_formed = count == 2 || count == 3;
    for (int i = 0; well_formed && i < count; i++) {
        well_formed = hone_json_is_integer(cJSON_GetArrayItem(range, i));
        bounds[i] = well_formed ? (int64_t)cJSON_GetArrayItem(range, i)->valuedouble : 0;
    }
    if (!well_formed || bounds[0] > bounds[1] || bounds[2] < 1)
        return hone_fail(err, HONE_INVALID,
                         "a range is [low, high] or [low, high, step]: integers with low <= high and step >= 1");
    for (int64_t value = bounds[0]; value <= bounds[1]; value += bounds[2])
        HONE_TRY(add(list, hone_int(value), err));
    return HONE_OK;
}

static enum hone_status add_expression(struct collector *list, const char *text, struct hone_error *err)
{
    const struct hone_expr *expr;
    struct hone_value result;
    HONE_TRY(hone_expr_parse(list->region, text, (struct hone_scope){ 0 }, &expr, err));
    HONE_TRY(hone_expr_eval(expr, NULL, list->region, &result, err));
    if (result.type != HONE_LIST)
        return add(list, result, err);
    for (uint32_t i = 0; i < result.count; i++)
        HONE_TRY(add(list, result.items[i], err));
    return HONE_OK;
}

static enum hone_status collect(struct collector *list, const cJSON *json, bool in_list, struct hone_error *err)
{
    const cJSON *item;
    struct hone_value value;
    if (cJSON_IsObject(json)) {
        HONE_TRY(hone_json_check(json, fields, HONE_COUNT(fields), err));
        if (hone_json_get(json, "range"))
            HONE_TRY(add_range(list, hone_json_get(json, "range"), err));
        cJSON_ArrayForEach (item, hone_json_get(json, "ranges"))
            HONE_TRY(add_range(list, item, err));
        return hone_json_get(json, "values") ? collect(list, hone_json_get(json, "values"), false, err) : HONE_OK;
    }
    if (cJSON_IsArray(json) && !in_list) {
        cJSON_ArrayForEach (item, json)
            HONE_TRY(collect(list, item, true, err));
        return HONE_OK;
    }
    if (cJSON_IsString(json) && !in_list)
        return add_expression(list, json->valuestring, err);
    if (!hone_value_from_json(json, &value))
        return hone_fail(err, HONE_INVALID, "a value must be a number, a boolean, a string or a range");
    return add(list, value, err);
}

/* Reads a number or boolean typed on a command line; other text stays as it is. */
static struct hone_value from_text(const char *text)
{
    char *end;
    double real = strtod(text, &end);
    if (end != text && !*end && isfinite(real))
        return hone_float(real);
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        return hone_bool(tolower((unsigned char)text[0]) == 't');
    return hone_string(text);
}

static enum hone_status coerce_text(const struct hone_param *param, struct hone_value *value, struct hone_error *err)
{
    struct hone_tensor tensor;
    if (param->type == HONE_PARAM_DTYPE) {
        HONE_TRY(hone_dtype_parse(value->text, &tensor.dtype, err));
        value->text = hone_dtypes[tensor.dtype].name;
    } else if (param->type == HONE_PARAM_LAYOUT) {
        HONE_TRY(hone_layout_parse(value->text, &tensor.layout, err));
        value->text = hone_layout_names[tensor.layout];
    }
    return HONE_OK;
}

/* A dtype or layout may be given by Ascend's code for it, and stays a number if hone has no name for that. */
static struct hone_value from_ascend_code(enum hone_param_type type, int64_t code)
{
    for (int d = 0; type == HONE_PARAM_DTYPE && d < HONE_DTYPE_COUNT; d++)
        if (hone_dtypes[d].ascend_code == code)
            return hone_string(hone_dtypes[d].name);
    for (int l = 0; type == HONE_PARAM_LAYOUT && l < HONE_LAYOUT_COUNT; l++)
        if (hone_layout_ascend_code((enum hone_layout)l) == code)
            return hone_string(hone_layout_names[l]);
    return hone_int(code);
}

/* Configs travel and are stored as JSON, where 0.1 * 3 becomes 0.3. A value that changed on the way would no longer be
 * found in its list, or would merge with another and shift the positions after it. */
static enum hone_status coerce_real(double real, struct hone_value *value, struct hone_error *err)
{
    size_t length;
    char *text = hone_json_print(&(cJSON){ .type = cJSON_Number, .valuedouble = real }, &length);
    cJSON *json = text ? hone_json_parse_own(text, length, err) : NULL;
    enum hone_status status = json ? HONE_OK : hone_no_memory(err);
    *value = hone_float(json ? json->valuedouble : real);
    cJSON_Delete(json);
    free(text);
    return status;
}

/* Converts `value` in place to the parameter's type. */
static enum hone_status coerce(const struct hone_param *param, struct hone_value *value, struct hone_error *err)
{
    struct hone_label room;
    struct hone_value number = value->type == HONE_STRING ? from_text(value->text) : *value;
    int64_t integer = 0;
    bool whole = hone_value_to_integer(number, &integer) && fabs((double)integer) <= (double)HONE_JSON_MAX_INT;
    bool textual = param->type >= HONE_PARAM_STRING && param->type <= HONE_PARAM_LAYOUT;
    if (textual && param->type != HONE_PARAM_STRING && whole && integer >= 0 && integer <= UINT8_MAX) {
        *value = from_ascend_code(param->type, integer);
        return HONE_OK;
    }
    if (textual && value->type == HONE_STRING)
        return coerce_text(param, value, err);
    if (param->type == HONE_PARAM_FLOAT && hone_value_is_number(number) && isfinite(hone_value_real(number)))
        return coerce_real(hone_value_real(number), value, err);
    if (param->type == HONE_PARAM_BOOL && whole && (integer == 0 || integer == 1))
        *value = hone_bool(integer);
    else if (whole && (param->type == HONE_PARAM_INT ||
                       (param->type == HONE_PARAM_KERNEL_TYPE && integer >= 0 && integer <= HONE_MAX_KERNEL_TYPE)))
        *value = hone_int(integer);
    else
        return hone_fail(err, HONE_INVALID, "'%.100s' is not a value of type %s", hone_value_macro(*value, &room),
                         hone_param_type_names[param->type]);
    return HONE_OK;
}

enum hone_status hone_param_value(const struct hone_param *param, const cJSON *json, struct hone_value *value,
                                  struct hone_error *err)
{
    if (!hone_value_from_json(json, value))
        return hone_fail(err, HONE_INVALID, "needs one value of type %s", hone_param_type_names[param->type]);
    return coerce(param, value, err);
}

/* Orders pointers to values by value, then by position. */
static int by_value(const void *left, const void *right)
{
    const struct hone_value *a = *(struct hone_value *const *)left, *b = *(struct hone_value *const *)right;
    if (hone_value_equal(*a, *b))
        return (a > b) - (a < b);
    if (a->type != b->type)
        return a->type < b->type ? -1 : 1;
    return a->type == HONE_STRING ? strcmp(a->text, b->text) : hone_value_real(*a) < hone_value_real(*b) ? -1 : 1;
}

/* Turns every repeat of an earlier value into a list, which no parameter can take. */
static enum hone_status mark_repeats(struct collector *list, struct hone_error *err)
{
    struct hone_value **sorted = calloc(list->count, sizeof(struct hone_value *));
    if (!sorted)
        return hone_no_memory(err);
    for (uint32_t i = 0; i < list->count; i++)
        sorted[i] = &list->items[i];
    qsort(sorted, list->count, sizeof(struct hone_value *), by_value);
    for (uint32_t i = list->count - 1; i > 0; i--)
        if (hone_value_equal(*sorted[i], *sorted[i - 1]))
            sorted[i]->type = HONE_LIST;
    free(sorted);
    return HONE_OK;
}

static enum hone_status finish(struct collector *list, const struct hone_param *param, struct hone_values *values,
                               struct hone_error *err)
{
    if (list->count == 0)
        return hone_fail(err, HONE_INVALID, "it has no values");
    for (uint32_t i = 0; i < list->count; i++)
        HONE_TRY(coerce(param, &list->items[i], err));
    HONE_TRY(mark_repeats(list, err));
    struct hone_value *items = hone_region_alloc(list->region, list->count, sizeof *items);
    if (!items)
        return hone_no_memory(err);
    *values = (struct hone_values){ items, 0 };
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i].type != HONE_LIST)
            items[values->count++] = list->items[i];
    return HONE_OK;
}

enum hone_status hone_param_values(struct hone_region *region, const struct hone_param *param, const cJSON *json,
                                   struct hone_values *values, struct hone_error *err)
{
    struct collector list = { .region = region };
    enum hone_status status = collect(&list, json, false, err);
    if (status == HONE_OK)
        status = finish(&list, param, values, err);
    free(list.items);
    return status;
}

static enum hone_status read_type(const struct collector *list, const cJSON *json, struct hone_param *param,
                                  struct hone_error *err)
{
    const char *name = hone_json_text(json, "type", NULL);
    enum hone_value_type first = list->count ? list->items[0].type : HONE_INT;
    int type = name                   ? hone_name_index(name, hone_param_type_names, HONE_PARAM_TYPE_COUNT)
               : first == HONE_STRING ? HONE_PARAM_STRING
               : first == HONE_BOOL   ? HONE_PARAM_BOOL
               : list->has_fraction   ? HONE_PARAM_FLOAT
                                      : HONE_PARAM_INT;
    if (name && type < 0)
        return hone_fail(err, HONE_INVALID, "unknown type '%s'; %s", name,
                         hone_suggest(name, hone_param_type_names, HONE_PARAM_TYPE_COUNT).text);
    param->type = (enum hone_param_type)type;
    param->tied_to = hone_json_text(json, "tied_to", NULL);
    if (param->tied_to && type != HONE_PARAM_DTYPE && type != HONE_PARAM_LAYOUT)
        return hone_fail(err, HONE_INVALID, "'tied_to' needs \"type\": \"dtype\" or \"layout\"");
    const cJSON *bits = hone_json_get(json, "bits");
    if (bits && (!hone_json_is_integer(bits) || bits->valuedouble < 1 || bits->valuedouble > 64))
        return hone_fail(err, HONE_INVALID, "'bits' must be an integer from 1 to 64");
    param->bits = bits ? (unsigned)bits->valuedouble : 0;
    return HONE_OK;
}

enum hone_status hone_param_parse(struct hone_region *region, const cJSON *json, struct hone_param *param,
                                  struct hone_error *err)
{
    struct collector list = { .region = region };
    *param = (struct hone_param){ .name = json->string };
    enum hone_status status = collect(&list, json, false, err);
    if (status == HONE_OK)
        status = read_type(&list, json, param, err);
    if (status == HONE_OK)
        status = finish(&list, param, &param->values, err);
    if (status == HONE_OK && param->bits && param->values.count != list.count)
        status = hone_fail(err, HONE_INVALID, "a value is listed twice, which would give it two codes in a tiling key");
    free(list.items);
    return status;
}

int64_t hone_values_find(struct hone_values values, struct hone_value value)
{
    for (uint32_t i = 0; i < values.count; i++)
        if (hone_value_equal(values.items[i], value))
            return i;
    return -1;
}
