/* The `ops` method. */
#include "daemon/methods.h"
#include "ops/generated.h"

#include <string.h>

struct listing {
    cJSON *list;
    bool with_documents;
};

static void put_section(cJSON *json, const char *key, const cJSON *section)
{
    hone_json_put(json, key, section ? cJSON_Duplicate(section, true) : cJSON_CreateObject());
}

/* Version 1 gave lists for the built-in operations on OpenCL, however their documents now put it. */
static void put_tensors(cJSON *json, const struct hone_operation *op)
{
    const cJSON *section = hone_needs_expression(op) ? NULL : hone_json_get(op->document, "tensors");
    bool as_lists = section && op->builtin && strcmp(op->backend, "opencl") == 0;
    put_section(json, "tensors", as_lists ? NULL : section);
    for (size_t i = 0; as_lists && i < op->tensor_count; i++) {
        cJSON *list = cJSON_AddArrayToObject(hone_json_get(json, "tensors"), op->tensors[i].name);
        for (size_t j = 0; list && j < op->tensors[i].count; j++)
            cJSON_AddItemToArray(list, cJSON_CreateString(hone_tensor_format(op->tensors[i].accepted[j]).text));
    }
}

static void describe(const struct listing *listing, const struct hone_operation *op)
{
    cJSON *json = hone_json_push_object(listing->list);
    cJSON_AddStringToObject(json, "op", op->op);
    cJSON_AddStringToObject(json, "name", op->name);
    cJSON_AddStringToObject(json, "summary", op->summary);
    cJSON_AddStringToObject(json, "backend", op->backend);
    cJSON_AddBoolToObject(json, "builtin", op->builtin);
    hone_json_put(json, "shape", cJSON_CreateStringArray(op->shape, (int)op->shape_count));
    put_tensors(json, op);
    cJSON *attributes = cJSON_AddObjectToObject(json, "attributes");
    for (size_t i = 0; i < op->attribute_count; i++)
        hone_json_put_copy(attributes, op->attributes[i]->string, op->attributes[i]);
    if (hone_expression_attribute(op))
        hone_json_put(attributes, hone_expression_attribute(op), cJSON_CreateString(""));
    if (listing->with_documents)
        hone_json_put_copy(json, "document", op->document);
    put_section(json, "params", hone_json_get(op->document, "params"));
}

static void describe_builtins(const struct listing *listing, struct hone_builtins builtins)
{
    for (size_t i = 0; i < builtins.count; i++)
        describe(listing, builtins.items[i]);
}

/* For one `subkind`, those that compete with built-in operations are left out, since its name does not call them up. */
static enum hone_status describe_registered(const struct listing *listing, struct hone_store *store,
                                            const char *subkind, struct hone_error *err)
{
    const cJSON *row;
    cJSON *registered = hone_store_registered(store, subkind, err);
    if (!registered)
        return hone_failure(err);
    cJSON_ArrayForEach (row, registered) {
        struct hone_operation *op = hone_operation_parse(hone_json_get(row, "document"), err);
        if (op && !(subkind && hone_joins_builtins(op)))
            describe(listing, op);
        hone_operation_free(op);
    }
    cJSON_Delete(registered);
    return HONE_OK;
}

static enum hone_status describe_named(const struct listing *listing, struct hone_store *store, const char *name,
                                       struct hone_error *err)
{
    char subkind[256];
    const char *op, *backend;
    hone_subkind_named(name, subkind, sizeof subkind);
    for (size_t i = 0; hone_builtin_subkind(i, &op, &backend); i++) {
        struct hone_builtins builtins;
        cJSON *rows;
        if (strcmp(op, subkind) != 0)
            continue;
        HONE_TRY(hone_name_meaning(store, op, backend, &builtins, &rows, err));
        cJSON_Delete(rows);
        describe_builtins(listing, builtins);
    }
    HONE_TRY(describe_registered(listing, store, subkind, err));
    return listing->list->child ? HONE_OK : hone_name_refuse(store, name, subkind, "these", err);
}

cJSON *hone_list_operations(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    const char *name = hone_json_text(params, "op", NULL);
    cJSON *result = cJSON_CreateObject();
    struct listing listing = { cJSON_AddArrayToObject(result, "ops"), hone_json_flag(params, "documents") };
    if (!name)
        describe_builtins(&listing, hone_builtins());
    if ((!listing.list ? hone_no_memory(err)
         : name        ? describe_named(&listing, daemon->store, name, err)
                       : describe_registered(&listing, daemon->store, NULL, err)) == HONE_OK)
        return result;
    cJSON_Delete(result);
    return NULL;
}
