/* Reads T1's objects and lists as loosely as real files need. */
#include "proto/formats/t1_reader.h"

#include <string.h>

static bool resembles_absent_field(const cJSON *object, const char *name, const struct hone_field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fields[i].types != T1_ANY && !cJSON_GetObjectItem(object, fields[i].name) &&
            strstr(hone_suggest(name, &fields[i].name, 1).text, "did you mean"))
            return true;
    return false;
}

enum hone_status hone_t1_check(cJSON *object, const struct hone_field *fields, size_t count, struct hone_error *err)
{
    for (cJSON *item = cJSON_IsObject(object) ? object->child : NULL, *next; item; item = next) {
        size_t at = 0;
        next = item->next;
        while (at < count && strcasecmp(fields[at].name, item->string) != 0)
            at++;
        if (at < count)
            memcpy(item->string, fields[at].name, strlen(item->string));
        else if (!resembles_absent_field(object, item->string, fields, count))
            cJSON_Delete(cJSON_DetachItemViaPointer(object, item));
    }
    return hone_json_check(object, fields, count, err);
}

enum hone_status hone_t1_choice(const cJSON *object, const char *key, const char *const *names, size_t count,
                                int *choice, struct hone_error *err)
{
    const char *name = hone_json_text(object, key, NULL);
    if (!name)
        return HONE_OK;
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(names[i], name) == 0) {
            *choice = (int)i;
            return HONE_OK;
        }
    }
    return hone_fail(err, HONE_INVALID, "%s: unknown value '%s'; %s", key, name, hone_suggest(name, names, count).text);
}

enum hone_status hone_t1_each(struct t1_reader *reader, const cJSON *object, const char *key, t1_item_fn *read,
                              void *state, struct hone_error *err)
{
    cJSON *list = hone_json_get(object, key), *item;
    size_t position = 0;
    if (list && !cJSON_IsArray(list)) {
        HONE_TRY_IN(read(reader, list, state, err), err, "%s", key);
        return HONE_OK;
    }
    cJSON_ArrayForEach (item, list) {
        enum hone_status status = read(reader, item, state, err);
        if (status != HONE_OK) {
            const char *name = hone_json_text(item, "Name", "");
            hone_error_prefix(err, name[0] ? "%s[%zu] (%s)" : "%s[%zu]", key, position, name);
            return status;
        }
        position++;
    }
    return HONE_OK;
}
