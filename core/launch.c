/* Reads an operation's launches; see core/argument.h. */
#include "core/operation.h"

static const struct hone_field fields[] = {
    { "kernel", cJSON_String, true },
    { "global", cJSON_Array | HONE_JSON_EXPR, true },
    { "local", cJSON_Array | HONE_JSON_EXPR, false },
    { "args", cJSON_Array, false },
    { "when", HONE_JSON_EXPR, false },
};

static enum hone_status parse_sizes(struct hone_operation *op, const cJSON *json, const struct hone_expr *sizes[3],
                                    unsigned *dims, struct hone_error *err)
{
    bool listed = cJSON_IsArray(json);
    *dims = listed ? (unsigned)cJSON_GetArraySize(json) : 1;
    if (*dims < 1 || *dims > 3)
        return hone_fail(err, HONE_INVALID, "give one to three sizes");
    for (unsigned d = 0; d < *dims; d++)
        HONE_TRY(hone_operation_expr(op, listed ? cJSON_GetArrayItem(json, (int)d) : json, &sizes[d], err));
    return HONE_OK;
}

static enum hone_status parse_args(const struct hone_operation *op, const cJSON *list, struct hone_launch *launch,
                                   struct hone_error *err)
{
    const char *names[HONE_MAX_ARGS];
    const cJSON *item;
    for (size_t i = 0; i < op->arg_count; i++) {
        names[i] = op->args[i].name;
        launch->args[i] = (unsigned char)i;
    }
    launch->arg_count = list ? 0 : op->arg_count;
    cJSON_ArrayForEach (item, list) {
        const char *name = cJSON_IsString(item) ? item->valuestring : "";
        int position = hone_name_index(name, names, op->arg_count);
        if (position < 0)
            return hone_fail(err, HONE_INVALID, "unknown argument '%s'; %s", name,
                             hone_suggest(name, names, op->arg_count).text);
        if (launch->arg_count == HONE_MAX_ARGS)
            return hone_fail(err, HONE_INVALID, "there are more than the limit of %d", HONE_MAX_ARGS);
        launch->args[launch->arg_count++] = (unsigned char)position;
    }
    return HONE_OK;
}

static void drop_constexprs(const struct hone_operation *op, struct hone_launch *launch)
{
    size_t kept = 0;
    for (size_t i = 0; i < launch->arg_count; i++)
        if (op->args[launch->args[i]].treatment != HONE_CONSTEXPR)
            launch->args[kept++] = launch->args[i];
    launch->arg_count = kept;
}

static enum hone_status parse_launch(struct hone_operation *op, const cJSON *json, struct hone_launches *launches,
                                     struct hone_error *err)
{
    if (launches->count == HONE_MAX_LAUNCHES)
        return hone_fail(err, HONE_INVALID, "there are more launches than the limit of %d", HONE_MAX_LAUNCHES);
    struct hone_launch *launch = &launches->items[launches->count++];
    HONE_TRY(hone_json_check(json, fields, HONE_COUNT(fields), err));
    launch->kernel = hone_json_text(json, "kernel", "");
    HONE_TRY_IN(parse_sizes(op, hone_json_get(json, "global"), launch->global, &launch->dims, err), err, "global");
    if (hone_json_get(json, "local")) {
        unsigned dims;
        HONE_TRY_IN(parse_sizes(op, hone_json_get(json, "local"), launch->local, &dims, err), err, "local");
        if (dims != launch->dims)
            return hone_fail(err, HONE_INVALID, "'global' has %u sizes, but 'local' has %u", launch->dims, dims);
    }
    HONE_TRY_IN(hone_operation_expr(op, hone_json_get(json, "when"), &launch->when, err), err, "when");
    HONE_TRY_IN(parse_args(op, hone_json_get(json, "args"), launch, err), err, "args");
    drop_constexprs(op, launch);
    return HONE_OK;
}

enum hone_status hone_launches_parse(struct hone_operation *op, const cJSON *json, struct hone_launches *launches,
                                     struct hone_error *err)
{
    const cJSON *item;
    if (!cJSON_IsArray(json))
        return parse_launch(op, json, launches, err);
    cJSON_ArrayForEach (item, json) {
        size_t number = launches->count + 1;
        HONE_TRY_IN(parse_launch(op, item, launches, err), err, "launch %zu", number);
    }
    return launches->count ? HONE_OK : hone_fail(err, HONE_INVALID, "give at least one launch");
}
