/* Preparing a query. */
#include "client/library/query.h"

#include "client/library/host.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define SEPARATORS " ,\t\n"

static enum hone_status add_size(cJSON *shape, const char *name, cJSON *value, struct hone_error *err)
{
    bool repeated = cJSON_GetObjectItemCaseSensitive(shape, name);
    if (!repeated && cJSON_AddItemToObject(shape, name, value))
        return HONE_OK;
    cJSON_Delete(value);
    return repeated ? hone_fail(err, HONE_INVALID, "the size '%s' is named twice", name) : hone_no_memory(err);
}

static enum hone_status read_sizes(struct hone_query *query, const char *names, cJSON *shape, struct hone_error *err)
{
    for (size_t length; *(names += strspn(names, SEPARATORS)); names += length) {
        struct hone_label name = { "" };
        length = strcspn(names, SEPARATORS);
        hone_append(name.text, sizeof name.text, "%.*s", (int)length, names);
        if (!hone_is_identifier(name.text))
            return hone_fail(err, HONE_INVALID, "'%s' is not the name of a size; write them as in \"m n k\"",
                             name.text);
        if (++query->size_count > HONE_MAX_DIMS)
            return hone_fail(err, HONE_INVALID, "a shape has at most %d sizes", HONE_MAX_DIMS);
        HONE_TRY(add_size(shape, name.text, cJSON_CreateNull(), err));
    }
    return HONE_OK;
}

static enum hone_status read_shape(struct hone_query *query, const char *names, struct hone_error *err)
{
    const cJSON *size;
    cJSON *fixed = cJSON_DetachItemFromObjectCaseSensitive(query->request, "shape");
    cJSON *shape = cJSON_AddObjectToObject(query->request, "shape");
    enum hone_status status = read_sizes(query, names, shape, err);
    cJSON_ArrayForEach (size, fixed)
        if (status == HONE_OK)
            status = add_size(shape, size->string, cJSON_Duplicate(size, true), err);
    cJSON_Delete(fixed);
    return status;
}

static enum hone_status prepare(struct hone_query *query, const char *op, const char *sizes, const char *more,
                                struct hone_error *err)
{
    static const struct hone_field fields[] = {
        { "shape", cJSON_Object, false },  { "tensors", cJSON_Object, false },   { "attributes", cJSON_Object, false },
        { "device", cJSON_String, false }, { "explain", HONE_JSON_BOOL, false },
    };
    if (!query->client || !op)
        return hone_fail(err, HONE_INVALID, "the %s is NULL", op ? "client" : "operation");
    query->request = hone_json_parse(more, strlen(more), err);
    HONE_TRY_IN(query->request ? hone_json_check(query->request, fields, HONE_COUNT(fields), err) : hone_failure(err),
                err, "the query's other params");
    HONE_TRY_IN(hone_json_check_plain(query->request, err), err, "the query's other params");
    HONE_TRY(read_shape(query, sizes, err));
    char *text = cJSON_AddStringToObject(query->request, "op", op) && cJSON_AddTrueToObject(query->request, "plan")
                     ? hone_json_print(query->request, NULL)
                     : NULL;
    if (!text)
        return hone_no_memory(err);
    XXH128_hash_t hash = XXH3_128bits_withSeed(text, strlen(text), query->size_count);
    query->question[0] = hash.low64;
    query->question[1] = hash.high64;
    cJSON_free(text);
    return HONE_OK;
}

struct hone_query *hone_prepare(struct hone_client *client, const char *op, const char *sizes, const char *more,
                                struct hone_fault *fault)
{
    struct hone_error err;
    struct hone_query *query = calloc(1, sizeof *query);
    if (query)
        query->client = client;
    locale_t locale = hone_use_c_locale();
    enum hone_status status =
        query ? prepare(query, op, sizes ? sizes : "", more ? more : "{}", &err) : hone_no_memory(&err);
    uselocale(locale);
    if (hone_report(status, &err, fault))
        return query;
    hone_query_release(query);
    return NULL;
}

void hone_query_release(struct hone_query *query)
{
    if (query)
        cJSON_Delete(query->request);
    free(query);
}
