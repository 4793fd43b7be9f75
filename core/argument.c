#include "core/argument.h"

#include "core/operation_names.h"
#include "core/specialisation.h"

#include <string.h>

const char *const hone_access_names[HONE_ACCESS_COUNT] = { "read", "write", "read_write", "workspace" };

static const struct hone_field arg_fields[] = {
    { "name", cJSON_String, true },
    { "dtype", cJSON_String, false },
    { "lanes", cJSON_Number, false },
    { "value", HONE_JSON_EXPR | cJSON_Array, false },
    { "size", HONE_JSON_EXPR, false },
    { "access", cJSON_String, false },
    { "read_when", HONE_JSON_EXPR, false },
    { "fill", HONE_JSON_EXPR | cJSON_Object, false },
    { "expect", HONE_JSON_EXPR | cJSON_Object, false },
    { "storage", cJSON_String, false },
    { "offset", HONE_JSON_EXPR, false },
    { "specialisation", cJSON_String, false },
};

static const struct hone_field content_fields[] = {
    { "random", cJSON_Array | cJSON_True, false },
    { "seed", cJSON_Number, false },
    { "file", cJSON_String, false },
    { "blob", cJSON_String, false },
};

/* The names of the storages registered so far, and each argument's declaration. */
struct registry {
    struct hone_operation *op;
    const char *storages[HONE_MAX_ARGS];
    const cJSON *declarations[HONE_MAX_ARGS];
};

static enum hone_status parse_dtype(const struct hone_operation *op, const cJSON *json, struct hone_arg *arg,
                                    struct hone_error *err)
{
    const char *name = hone_json_text(json, "dtype", NULL);
    for (size_t i = 0; i < op->tensor_count; i++) {
        const char *tensor = op->tensors[i].name;
        size_t length = strlen(tensor);
        if (name ? strncmp(name, tensor, length) == 0 && strcmp(name + length, "_dtype") == 0
                 : strcmp(arg->name, tensor) == 0)
            arg->dtype_of = tensor;
    }
    if (!name && !arg->dtype_of)
        return hone_fail(err, HONE_INVALID, "'dtype' is missing");
    if (!arg->dtype_of)
        HONE_TRY(hone_dtype_parse(name, &arg->dtype, err));
    double lanes = hone_json_number(json, "lanes", 1);
    if (lanes != 1 && lanes != 2 && lanes != 3 && lanes != 4 && lanes != 8 && lanes != 16)
        return hone_fail(err, HONE_INVALID, "'lanes' must be 1, 2, 3, 4, 8 or 16");
    arg->lanes = (unsigned)lanes;
    return HONE_OK;
}

static enum hone_status parse_scalar(struct hone_operation *op, const cJSON *json, struct hone_arg *arg,
                                     struct hone_error *err)
{
    static const char *const buffer_only[] = { "size", "fill", "expect", "storage", "offset", "read_when" };
    const cJSON *value = hone_json_get(json, "value");
    arg->arg_class = HONE_ARG_SCALAR;
    for (size_t i = 0; i < HONE_COUNT(buffer_only); i++)
        if (hone_json_get(json, buffer_only[i]))
            return hone_fail(err, HONE_INVALID, "'value' makes it a scalar, which has no '%s'", buffer_only[i]);
    if (cJSON_IsArray(value) && cJSON_GetArraySize(value) != (int)arg->lanes)
        return hone_fail(err, HONE_INVALID, "'value' must have one item for each of the %u lanes", arg->lanes);
    for (unsigned lane = 0; lane < arg->lanes; lane++) {
        const cJSON *item = cJSON_IsArray(value) ? cJSON_GetArrayItem(value, (int)lane) : value;
        HONE_TRY_IN(hone_operation_expr(op, item, &arg->value[lane], err), err, "value");
    }
    return HONE_OK;
}

/* The operation's names with `i`, and the inputs too if `with_inputs`. */
static enum hone_status parse_element_expr(struct hone_operation *op, const cJSON *json, bool with_inputs,
                                           const struct hone_expr **expr, struct hone_error *err)
{
    struct hone_name *names = hone_region_alloc(&op->region, op->scope.count + op->arg_count + 1, sizeof *names);
    size_t count = 0;
    if (!names)
        return hone_no_memory(err);
    for (size_t i = 0; with_inputs && i < op->arg_count; i++)
        if (hone_arg_is_shared(&op->args[i]) && op->args[i].fill.kind != HONE_CONTENT_NONE)
            names[count++] = (struct hone_name){ .name = op->args[i].name, .slot = HONE_SLOT_INPUTS + (unsigned)i };
    memcpy(names + count, op->scope.names, op->scope.count * sizeof *names);
    count += op->scope.count;
    names[count++] = (struct hone_name){ .name = "i", .slot = HONE_SLOT_INDEX };
    return hone_expr_from_json(&op->region, json, (struct hone_scope){ names, count }, expr, err);
}

/* Bounds may use the shape, as an array of indices needs. */
static enum hone_status parse_range(struct hone_operation *op, const cJSON *range, struct hone_content *content,
                                    struct hone_error *err)
{
    const cJSON *low = cJSON_GetArrayItem(range, 0), *high = cJSON_GetArrayItem(range, 1);
    if (cJSON_GetArraySize(range) != 2 || cJSON_GetNumberValue(low) > cJSON_GetNumberValue(high))
        return hone_fail(err, HONE_INVALID, "must be [low, high]");
    HONE_TRY(hone_operation_expr(op, low, &content->low, err));
    return hone_operation_expr(op, high, &content->high, err);
}

static enum hone_status parse_content_object(struct hone_operation *op, const cJSON *json, struct hone_content *content,
                                             struct hone_error *err)
{
    HONE_TRY(hone_json_check(json, content_fields, HONE_COUNT(content_fields), err));
    content->blob = hone_json_text(json, "blob", NULL);
    if (content->blob || hone_json_get(json, "file")) {
        content->kind = HONE_CONTENT_BLOB;
        return content->blob && hone_is_hash(content->blob)
                   ? HONE_OK
                   : hone_fail(err, HONE_INVALID, "a file must be sent as a blob, and 'blob' must hold its hash");
    }
    const cJSON *range = hone_json_get(json, "random"), *seed = hone_json_get(json, "seed");
    if (seed && !hone_json_is_integer(seed))
        return hone_fail(err, HONE_INVALID, "'seed' must be an integer");
    content->kind = HONE_CONTENT_RANDOM;
    content->seed = seed ? (uint64_t)(int64_t)seed->valuedouble : 0;
    if (cJSON_IsArray(range))
        HONE_TRY_IN(parse_range(op, range, content, err), err, "random");
    return HONE_OK;
}

static enum hone_status parse_content(struct hone_operation *op, const cJSON *json, bool with_inputs,
                                      struct hone_content *content, struct hone_error *err)
{
    if (!json)
        return HONE_OK;
    if (cJSON_IsObject(json))
        return parse_content_object(op, json, content, err);
    const char *word = cJSON_IsString(json) ? json->valuestring : "";
    bool ends = !with_inputs && strcmp(word, "group_ends") == 0 && !hone_document_declares(op->document, word);
    content->kind = strcasecmp(word, "random") == 0 ? HONE_CONTENT_RANDOM
                    : ends                          ? HONE_CONTENT_GROUP_ENDS
                                                    : HONE_CONTENT_EXPRESSION;
    if (ends && strcmp(op->kind, "gemm") != 0)
        return hone_fail(err, HONE_INVALID, "only a grouped GEMM has group_ends");
    return content->kind == HONE_CONTENT_EXPRESSION ? parse_element_expr(op, json, with_inputs, &content->expr, err)
                                                    : HONE_OK;
}

static enum hone_status register_storage(struct registry *registry, const cJSON *json, struct hone_arg *arg,
                                         struct hone_error *err)
{
    struct hone_operation *op = registry->op;
    const char *name = hone_json_text(json, "storage", arg->name);
    int known = hone_name_index(name, registry->storages, op->storage_count);
    arg->storage = known < 0 ? op->storage_count++ : (size_t)known;
    registry->storages[arg->storage] = name;
    for (const struct hone_arg *other = op->args; other < arg; other++)
        if (other->arg_class == HONE_ARG_BUFFER && other->storage == arg->storage &&
            hone_arg_is_shared(other) != hone_arg_is_shared(arg))
            return hone_fail(err, HONE_INVALID,
                             "it shares the storage '%s' with '%s', but only one of them is workspace", name,
                             other->name);
    return HONE_OK;
}

static enum hone_status parse_read_when(struct hone_operation *op, const cJSON *json, int access, struct hone_arg *arg,
                                        struct hone_error *err)
{
    if (json && access != HONE_WRITE)
        return hone_fail(err, HONE_INVALID, "it goes only with \"access\": \"write\"");
    HONE_TRY(hone_operation_expr(op, json, &arg->read_when, err));
    return hone_expr_params(arg->read_when) ? hone_fail(err, HONE_INVALID, "it cannot depend on a parameter") : HONE_OK;
}

static enum hone_status parse_buffer(struct registry *registry, const cJSON *json, struct hone_arg *arg,
                                     struct hone_error *err)
{
    const char *const accesses[] = { "read", "write", "read_write", "workspace", "local" };
    struct hone_operation *op = registry->op;
    if (!hone_json_get(json, "size"))
        return hone_fail(err, HONE_INVALID, "give 'size' for a buffer or 'value' for a scalar");
    HONE_TRY_IN(hone_operation_expr(op, hone_json_get(json, "size"), &arg->size, err), err, "size");
    const char *name = hone_json_text(json, "access", NULL);
    int access = name ? hone_name_index(name, accesses, HONE_COUNT(accesses)) : -1;
    if (!name)
        return hone_fail(err, HONE_INVALID, "'access' is missing; give read, write, read_write, workspace or local");
    if (access < 0)
        return hone_fail(err, HONE_INVALID, "unknown access '%s'; %s", name,
                         hone_suggest(name, accesses, HONE_COUNT(accesses)).text);
    HONE_TRY_IN(parse_read_when(op, hone_json_get(json, "read_when"), access, arg, err), err, "read_when");
    if (access == HONE_ACCESS_COUNT) {
        arg->arg_class = HONE_ARG_LOCAL;
        return hone_json_get(json, "fill") || hone_json_get(json, "storage") || hone_json_get(json, "offset")
                   ? hone_fail(err, HONE_INVALID, "local memory has no fill, storage or offset")
                   : HONE_OK;
    }
    arg->access = (enum hone_access)access;
    HONE_TRY_IN(hone_operation_expr(op, hone_json_get(json, "offset"), &arg->offset, err), err, "offset");
    HONE_TRY_IN(parse_content(op, hone_json_get(json, "fill"), false, &arg->fill, err), err, "fill");
    if (arg->fill.kind == HONE_CONTENT_NONE && (access == HONE_READ || access == HONE_READ_WRITE || arg->read_when))
        arg->fill.kind = HONE_CONTENT_RANDOM;
    if (hone_arg_is_shared(arg) &&
        (hone_expr_params(arg->size) | hone_expr_params(arg->offset) | hone_expr_params(arg->fill.expr) |
         hone_expr_params(arg->fill.low) | hone_expr_params(arg->fill.high)))
        return hone_fail(err, HONE_INVALID,
                         "all configs share the inputs and outputs, so their size, offset and fill cannot depend on a "
                         "parameter; for scratch memory use \"access\": \"workspace\"");
    return register_storage(registry, json, arg, err);
}

static enum hone_status parse_arg(struct registry *registry, const cJSON *json, struct hone_error *err)
{
    struct hone_operation *op = registry->op;
    HONE_TRY(hone_json_check(json, arg_fields, HONE_COUNT(arg_fields), err));
    const char *name = hone_json_text(json, "name", "");
    if (!name[0])
        return hone_fail(err, HONE_INVALID, "'name' is empty");
    for (size_t i = 0; i < op->arg_count; i++)
        if (strcmp(op->args[i].name, name) == 0)
            return hone_fail(err, HONE_INVALID,
                             "the name is already registered; to pass a buffer twice, list it twice in the launch's "
                             "'args', or give a second view another name and the same 'storage'");
    if (op->arg_count == HONE_MAX_ARGS)
        return hone_fail(err, HONE_INVALID, "there are more arguments than the limit of %d", HONE_MAX_ARGS);
    registry->declarations[op->arg_count] = json;
    struct hone_arg *arg = &op->args[op->arg_count++];
    arg->name = name;
    HONE_TRY(parse_dtype(op, json, arg, err));
    HONE_TRY(hone_json_get(json, "value") ? parse_scalar(op, json, arg, err) : parse_buffer(registry, json, arg, err));
    HONE_TRY_IN(hone_treatment_parse(op, hone_json_text(json, "specialisation", NULL), arg, err), err,
                "specialisation");
    return HONE_OK;
}

static enum hone_status parse_expect(struct hone_operation *op, const cJSON *json, struct hone_arg *arg,
                                     struct hone_error *err)
{
    if (json && !hone_arg_is_output(arg))
        return hone_fail(err, HONE_INVALID, "only an output can have it");
    HONE_TRY(parse_content(op, json, true, &arg->expect, err));
    if (arg->expect.kind == HONE_CONTENT_RANDOM || hone_expr_params(arg->expect.expr))
        return hone_fail(err, HONE_INVALID, "it cannot be random or depend on a parameter");
    return HONE_OK;
}

enum hone_status hone_args_parse(struct hone_operation *op, const cJSON *list, struct hone_error *err)
{
    struct registry registry = { .op = op };
    const cJSON *json;
    bool has_output = false;
    cJSON_ArrayForEach (json, list) {
        size_t position = op->arg_count;
        HONE_TRY_IN(parse_arg(&registry, json, err), err, "args[%zu] (%s)", position,
                    hone_json_text(json, "name", "unnamed"));
    }
    for (size_t i = 0; i < op->arg_count; i++) {
        HONE_TRY_IN(parse_expect(op, hone_json_get(registry.declarations[i], "expect"), &op->args[i], err), err,
                    "args[%zu] (%s): expect", i, op->args[i].name);
        has_output |= hone_arg_is_output(&op->args[i]);
    }
    if (!has_output)
        return hone_fail(err, HONE_INVALID, "args: none has access 'write' or 'read_write', so nothing can be checked");
    return HONE_OK;
}

static int find_partner(const struct hone_arg *arg, const struct hone_operation *lead, const bool *taken, int pass)
{
    for (size_t i = 0; i < lead->arg_count; i++) {
        const struct hone_arg *other = &lead->args[i];
        if (taken[i] || !hone_arg_is_shared(other) || hone_arg_is_output(other) != hone_arg_is_output(arg))
            continue;
        if (pass == 2 || (pass == 0 ? strcmp : strcasecmp)(other->name, arg->name) == 0)
            return (int)i;
    }
    return -1;
}

enum hone_status hone_args_pair(const struct hone_operation *op, const struct hone_operation *lead,
                                int partner[HONE_MAX_ARGS], struct hone_error *err)
{
    bool taken[HONE_MAX_ARGS] = { false };
    for (size_t i = 0; i < HONE_MAX_ARGS; i++)
        partner[i] = -1;
    for (int pass = 0; pass < 3; pass++) {
        for (size_t i = 0; i < op->arg_count; i++) {
            if (partner[i] >= 0 || !hone_arg_is_shared(&op->args[i]))
                continue;
            partner[i] = find_partner(&op->args[i], lead, taken, pass);
            if (partner[i] >= 0)
                taken[partner[i]] = true;
            else if (pass == 2)
                return hone_fail(err, HONE_INVALID,
                                 "the buffer '%s' of %s is not among the inputs and outputs of %s; if it is scratch "
                                 "memory, give it \"access\": \"workspace\"",
                                 op->args[i].name, op->name, lead->op);
        }
    }
    for (size_t i = 0; i < lead->arg_count; i++)
        if (hone_arg_is_output(&lead->args[i]) && !taken[i])
            return hone_fail(err, HONE_INVALID, "%s does not write the output '%s' of %s", op->name, lead->args[i].name,
                             lead->op);
    return HONE_OK;
}
