#include "core/json.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

cJSON *hone_json_get(const cJSON *object, const char *key)
{
    cJSON *item = cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(item) ? NULL : item;
}

const char *hone_json_text(const cJSON *object, const char *key, const char *fallback)
{
    const char *text = cJSON_GetStringValue(hone_json_get(object, key));
    return text ? text : fallback;
}

double hone_json_number(const cJSON *object, const char *key, double fallback)
{
    const cJSON *item = hone_json_get(object, key);
    return item && cJSON_IsNumber(item) ? item->valuedouble : fallback;
}

bool hone_json_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(hone_json_get(object, key));
}

bool hone_json_is(const cJSON *object, const char *key, const char *text)
{
    return strcmp(hone_json_text(object, key, ""), text) == 0;
}

bool hone_json_same(const cJSON *a, const cJSON *b, const char *key)
{
    return cJSON_Compare(hone_json_get(a, key), hone_json_get(b, key), true);
}

bool hone_json_same_candidate(const cJSON *a, const cJSON *b)
{
    return hone_json_same(a, b, "operation") && hone_json_same(a, b, "config");
}

bool hone_json_is_integer(const cJSON *item)
{
    return item && cJSON_IsNumber(item) && fabs(item->valuedouble) <= (double)HONE_JSON_MAX_INT &&
           item->valuedouble == floor(item->valuedouble);
}

static enum hone_status wrong_type(const struct hone_field *field, struct hone_error *err)
{
    static const struct {
        int type;
        const char *name;
    } types[] = { { cJSON_String, "a string" },
                  { cJSON_Number, "a number" },
                  { cJSON_True, "a boolean" },
                  { cJSON_Array, "a list" },
                  { cJSON_Object, "an object" } };
    char expected[96] = "";
    for (size_t i = 0; i < HONE_COUNT(types); i++)
        if (field->types & types[i].type)
            hone_append(expected, sizeof expected, "%s%s", expected[0] ? " or " : "", types[i].name);
    return hone_fail(err, HONE_INVALID, "'%s' must be %s", field->name, expected);
}

enum hone_status hone_json_check(const cJSON *object, const struct hone_field *fields, size_t count,
                                 struct hone_error *err)
{
    const char *names[64];
    bool seen[HONE_COUNT(names)] = { false };
    const cJSON *item;
    assert(count <= HONE_COUNT(names));
    if (!cJSON_IsObject(object))
        return hone_fail(err, HONE_INVALID, "must be a JSON object");
    for (size_t i = 0; i < count; i++)
        names[i] = fields[i].name;
    cJSON_ArrayForEach (item, object) {
        int at = hone_name_index(item->string, names, count);
        if (at < 0)
            return hone_fail(err, HONE_INVALID, "unknown field '%s'; %s", item->string,
                             hone_suggest(item->string, names, count).text);
        if (seen[at])
            return hone_fail(err, HONE_INVALID, "'%s' is given twice", item->string);
        seen[at] = true;
        if (!cJSON_IsNull(item) && !(item->type & fields[at].types))
            return wrong_type(&fields[at], err);
    }
    for (size_t i = 0; i < count; i++)
        if (fields[i].required && !hone_json_get(object, fields[i].name))
            return hone_fail(err, HONE_INVALID, "'%s' is missing", fields[i].name);
    return HONE_OK;
}

void hone_json_put(cJSON *object, const char *key, cJSON *item)
{
    if (!item)
        item = cJSON_CreateNull();
    bool taken = cJSON_GetObjectItemCaseSensitive(object, key)
                     ? cJSON_ReplaceItemInObjectCaseSensitive(object, key, item)
                     : cJSON_AddItemToObject(object, key, item);
    if (!taken)
        cJSON_Delete(item);
}

void hone_json_put_copy(cJSON *object, const char *key, const cJSON *item)
{
    hone_json_put(object, key, cJSON_Duplicate(item, true));
}

void hone_json_put_members(cJSON *object, const cJSON *source, const char *const *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hone_json_put_copy(object, keys[i], hone_json_get(source, keys[i]));
}

cJSON *hone_json_push_object(cJSON *array)
{
    cJSON *object = array ? cJSON_CreateObject() : NULL;
    cJSON_AddItemToArray(array, object);
    return object;
}

cJSON *hone_json_ns(double ns)
{
    return ns > 0 ? cJSON_CreateNumber(ceil(ns)) : cJSON_CreateNull();
}

struct hone_hash hone_json_hash(const cJSON *item)
{
    char *text = cJSON_PrintUnformatted(item);
    struct hone_hash hash = hone_hash_bytes(text, text ? strlen(text) : 0);
    free(text);
    return hash;
}

struct hone_pairs hone_json_pairs(const cJSON *object)
{
    struct hone_pairs pairs = { "" };
    const cJSON *item;
    if (!cJSON_IsObject(object))
        return pairs;
    cJSON_ArrayForEach (item, object) {
        char *printed = cJSON_IsString(item) ? NULL : hone_json_print(item, NULL);
        hone_append(pairs.text, sizeof pairs.text, "%s%s=%s", pairs.text[0] ? " " : "", item->string,
                    printed                ? printed
                    : cJSON_IsString(item) ? item->valuestring
                                           : "");
        free(printed);
    }
    return pairs;
}
