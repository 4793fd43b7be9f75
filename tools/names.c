#include "tools/names.h"

#include "core/problem.h"

#include <string.h>

static bool is_simulated(const cJSON *entry)
{
    return hone_json_is(entry, "backend", "sim");
}

static bool is_users(const cJSON *entry)
{
    return !hone_json_flag(entry, "builtin");
}

/* The daemon leaves out the built-in OpenCL operations of a name that a user has taken. */
static bool is_taken(const cJSON *all)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, all)
        if (!is_users(entry) && !is_simulated(entry))
            return false;
    return true;
}

/* Moves the entries of `all` that are of the subkind, and are `wanted` unless that is NULL. */
static void move_entries(cJSON *all, const char *subkind, bool (*wanted)(const cJSON *entry), cJSON *list)
{
    for (cJSON *entry = all ? all->child : NULL, *next; entry; entry = next) {
        next = entry->next;
        if (hone_json_is(entry, "op", subkind) && (!wanted || wanted(entry)))
            cJSON_AddItemToArray(list, cJSON_DetachItemViaPointer(all, entry));
    }
}

/* A daemon that has run since before an upgrade may not know "op", and then lists everything. */
static enum hone_status ask(struct cli *cli, const char *name, bool with_documents, cJSON **result,
                            struct hone_error *err)
{
    cJSON *params = cJSON_CreateObject();
    cJSON_AddStringToObject(params, "op", name);
    cJSON_AddBoolToObject(params, "documents", with_documents);
    enum hone_status status = cli_call(cli, "ops", params, result, err);
    if (status == HONE_INVALID) {
        cJSON_DeleteItemFromObject(params, "op");
        status = cli_call(cli, "ops", params, result, err);
    }
    cJSON_Delete(params);
    return status;
}

bool cli_is_simulated(const cJSON *device)
{
    return cJSON_IsString(device) && strncasecmp(device->valuestring, "sim", strlen("sim")) == 0;
}

cJSON *cli_named_operations(struct cli *cli, const char *name, const cJSON *device, bool with_documents,
                            struct hone_error *err)
{
    char subkind[256];
    cJSON *result;
    if (ask(cli, name, with_documents, &result, err) != HONE_OK)
        return NULL;
    cJSON *list = cJSON_CreateArray(), *all = hone_json_get(result, "ops");
    hone_subkind_named(name, subkind, sizeof subkind);
    move_entries(all, subkind, cli_is_simulated(device) ? is_simulated : is_taken(all) ? is_users : NULL, list);
    if (cJSON_GetArraySize(list) == 0)
        move_entries(all, subkind, NULL, list);
    cJSON_Delete(result);
    if (cJSON_GetArraySize(list) > 0)
        return list;
    cJSON_Delete(list);
    hone_error_set(err, HONE_NOT_FOUND, "unknown operation '%s'; `hone ops` lists them", name);
    return NULL;
}

void cli_add_variables(struct hone_variables *variables, const cJSON *entry)
{
    const cJSON *item;
    size_t before = variables->count;
    cJSON_ArrayForEach (item, hone_json_get(entry, "shape"))
        if (cJSON_IsString(item))
            hone_variables_add(variables, item->valuestring, HONE_VARIABLE_SIZE);
    cJSON_ArrayForEach (item, hone_json_get(entry, "tensors"))
        hone_variables_add(variables, item->string, HONE_VARIABLE_TENSOR);
    cJSON_ArrayForEach (item, hone_json_get(entry, "attributes"))
        hone_variables_add_attribute(variables, item, is_users(entry));
    for (size_t i = before; i < variables->count; i++)
        variables->items[i].builtin = hone_json_flag(entry, "builtin");
}

static enum hone_status assign_options(const struct cli *cli, cJSON *problem, struct hone_error *err)
{
    static const char *const options[] = { "--expr", "--epilogue" };
    for (size_t i = 0; i < HONE_COUNT(options); i++) {
        struct hone_variable variable = { .type = HONE_VARIABLE_TEXT };
        const char *text = hone_json_text(cli->options, options[i], NULL);
        hone_append(variable.name, sizeof variable.name, "%s", options[i] + strlen("--"));
        if (text)
            HONE_TRY(hone_variable_set(problem, &variable, text, err));
    }
    return HONE_OK;
}

enum hone_status cli_assign_arguments(const struct cli *cli, const struct hone_variables *variables, cJSON *problem,
                                      struct hone_error *err)
{
    HONE_TRY(assign_options(cli, problem, err));
    return hone_variables_assign(problem, variables, cli->args + 1, (size_t)cli->arg_count - 1, err);
}
