#include "core/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool hone_value_truth(struct hone_value value)
{
    switch (value.type) {
    case HONE_FLOAT:
        return value.real != 0;
    case HONE_STRING:
        return value.text[0] != '\0';
    case HONE_LIST:
        return value.count != 0;
    case HONE_ARRAY:
        return true;
    default:
        return value.integer != 0;
    }
}

bool hone_value_equal(struct hone_value a, struct hone_value b)
{
    if (hone_value_is_whole(a) && hone_value_is_whole(b))
        return a.integer == b.integer;
    if (hone_value_is_number(a) && hone_value_is_number(b))
        return hone_value_real(a) == hone_value_real(b);
    if (a.type == HONE_STRING && b.type == HONE_STRING)
        return strcmp(a.text, b.text) == 0;
    if (a.type != HONE_LIST || b.type != HONE_LIST || a.count != b.count)
        return false;
    for (uint32_t i = 0; i < a.count; i++)
        if (!hone_value_equal(a.items[i], b.items[i]))
            return false;
    return true;
}

bool hone_value_to_integer(struct hone_value value, int64_t *integer)
{
    if (hone_value_is_whole(value))
        *integer = value.integer;
    else if (value.type == HONE_FLOAT && fabs(value.real) < 0x1p63 && value.real == floor(value.real))
        *integer = (int64_t)value.real;
    else
        return false;
    return true;
}

bool hone_value_from_json(const cJSON *json, struct hone_value *value)
{
    if (hone_json_is_integer(json))
        *value = hone_int((int64_t)json->valuedouble);
    else if (cJSON_IsNumber(json) && isfinite(json->valuedouble))
        *value = hone_float(json->valuedouble);
    else if (cJSON_IsBool(json))
        *value = hone_bool(cJSON_IsTrue(json));
    else if (cJSON_IsString(json))
        *value = hone_string(json->valuestring);
    else
        return false;
    return true;
}

cJSON *hone_value_to_json(struct hone_value value)
{
    switch (value.type) {
    case HONE_BOOL:
        return cJSON_CreateBool(value.integer != 0);
    case HONE_STRING:
        return cJSON_CreateString(value.text);
    case HONE_LIST: {
        cJSON *list = cJSON_CreateArray();
        for (uint32_t i = 0; list && i < value.count; i++)
            cJSON_AddItemToArray(list, hone_value_to_json(value.items[i]));
        return list;
    }
    case HONE_ARRAY:
        return cJSON_CreateNull();
    default:
        return cJSON_CreateNumber(hone_value_real(value));
    }
}

const char *hone_value_macro(struct hone_value value, struct hone_label *room)
{
    if (value.type == HONE_STRING)
        return value.text;
    if (!hone_value_is_number(value))
        return "[...]";
    if (hone_value_is_whole(value)) {
        snprintf(room->text, sizeof room->text, "%" PRId64, value.integer);
        return room->text;
    }
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(room->text, sizeof room->text, "%.*g", digits, value.real);
        if (strtod(room->text, NULL) == value.real)
            break;
    }
    if (!strpbrk(room->text, ".en"))
        hone_append(room->text, sizeof room->text, ".0");
    return room->text;
}
