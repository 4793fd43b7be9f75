#include "core/tiling_key.h"

#include "core/tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define INVALID_KEY UINT64_MAX
#define BY_POSITION (-1)

/* The code that Ascend stores for the value itself, or BY_POSITION. */
static int own_code(enum hone_param_type type, struct hone_value value)
{
    if (type == HONE_PARAM_INT || type == HONE_PARAM_FLOAT || type == HONE_PARAM_STRING)
        return BY_POSITION;
    if (value.type != HONE_STRING)
        return (int)value.integer;
    for (int d = 0; type == HONE_PARAM_DTYPE && d < HONE_DTYPE_COUNT; d++)
        if (strcmp(value.text, hone_dtypes[d].name) == 0)
            return (int)hone_dtypes[d].ascend_code;
    return hone_layout_ascend_code((enum hone_layout)hone_name_index(value.text, hone_layout_names, HONE_LAYOUT_COUNT));
}

/* One value without a code puts the whole field by position, or the two kinds of code could collide. */
static bool has_own_codes(const struct hone_param *param)
{
    for (uint32_t i = 0; i < param->values.count; i++)
        if (own_code(param->type, param->values.items[i]) == BY_POSITION)
            return false;
    return true;
}

static unsigned natural_width(const struct hone_param *param)
{
    if (has_own_codes(param))
        return param->type == HONE_PARAM_BOOL ? 1 : 8;
    return param->values.count > 2 ? 32 - (unsigned)__builtin_clz(param->values.count - 1) : 1;
}

static unsigned width(const struct hone_param *param)
{
    return param->bits ? param->bits : natural_width(param);
}

static uint64_t code_at(const struct hone_param *param, uint32_t position)
{
    return has_own_codes(param) ? (uint64_t)own_code(param->type, param->values.items[position]) : position;
}

enum hone_status hone_key_check(const struct hone_param *params, size_t count, struct hone_error *err)
{
    unsigned declared = 0;
    for (const struct hone_param *param = params; param < params + count; param++) {
        unsigned needed = natural_width(param);
        if (has_own_codes(param) ? width(param) != needed : width(param) < needed)
            return hone_fail(err, HONE_INVALID, "%s: 'bits' is %u, but its %u values need %u", param->name, param->bits,
                             param->values.count, needed);
        declared += param->bits || has_own_codes(param) ? width(param) : 0;
    }
    if (declared > 64)
        return hone_fail(err, HONE_INVALID, "the declared widths total %u bits, but a tiling key has 64", declared);
    return HONE_OK;
}

static enum hone_status check_total(const struct hone_param *params, size_t count, struct hone_error *err)
{
    unsigned total = 0;
    for (size_t p = 0; p < count; p++)
        total += width(&params[p]);
    return total <= 64 ? HONE_OK
                       : hone_fail(err, HONE_INVALID, "the space needs %u bits, so it has no tiling keys", total);
}

enum hone_status hone_key_encode(const struct hone_param *params, size_t count, const struct hone_value *values,
                                 uint64_t *key, struct hone_error *err)
{
    struct hone_label room;
    unsigned shift = 0;
    HONE_TRY(check_total(params, count, err));
    *key = 0;
    for (size_t p = 0; p < count; shift += width(&params[p++])) {
        int64_t position = hone_values_find(params[p].values, values[p]);
        if (position < 0)
            return hone_fail(err, HONE_INVALID, "%s=%s is not a declared value, so it has no tiling key",
                             params[p].name, hone_value_macro(values[p], &room));
        *key |= code_at(&params[p], (uint32_t)position) << shift;
    }
    return *key != INVALID_KEY ? HONE_OK
                               : hone_fail(err, HONE_INVALID, "its key would be all ones, which means no key");
}

enum hone_status hone_key_decode(const struct hone_param *params, size_t count, uint64_t key, struct hone_value *values,
                                 struct hone_error *err)
{
    HONE_TRY(check_total(params, count, err));
    if (key == INVALID_KEY)
        return hone_fail(err, HONE_INVALID, "a key of all ones means no key");
    for (size_t p = 0; p < count; p++) {
        unsigned bits = width(&params[p]);
        uint64_t code = bits < 64 ? key & ((UINT64_C(1) << bits) - 1) : key;
        uint32_t position = 0;
        while (position < params[p].values.count && code_at(&params[p], position) != code)
            position++;
        if (position == params[p].values.count)
            return hone_fail(err, HONE_INVALID, "no value of %s has the code %" PRIu64, params[p].name, code);
        values[p] = params[p].values.items[position];
        key = bits < 64 ? key >> bits : 0;
    }
    return key ? hone_fail(err, HONE_INVALID, "the key has bits set beyond its last field") : HONE_OK;
}

cJSON *hone_key_to_json(const struct hone_param *params, size_t count, const struct hone_value *values)
{
    struct hone_error err;
    struct hone_label label;
    uint64_t key;
    if (hone_key_encode(params, count, values, &key, &err) != HONE_OK)
        return cJSON_CreateNull();
    snprintf(label.text, sizeof label.text, "0x%016" PRIx64, key);
    return cJSON_CreateString(label.text);
}
