#include "core/operation.h"

#include "core/cache_mode.h"
#include "core/command.h"
#include "core/operation_names.h"
#include "core/replay.h"
#include "core/selection.h"
#include "core/specialisation.h"

#include <stdlib.h>
#include <string.h>

static const struct hone_field fields[] = {
    { "kind", cJSON_String, true },
    { "subkind", cJSON_String, false },
    { "name", cJSON_String, false },
    { "source", cJSON_String, false },
    { "source_text", cJSON_String, false },
    { "language", cJSON_String, false },
    { "native", cJSON_String, false },
    { "options", cJSON_Array, false },
    { "shape", cJSON_Array, false },
    { "tensors", cJSON_Object, false },
    { "attributes", cJSON_Object, false },
    { "let", cJSON_Object, false },
    { "defines", cJSON_Object, false },
    { "args", cJSON_Array, false },
    { "launches", cJSON_Array, false },
    { "reference", cJSON_Object | cJSON_Array, false },
    { "tolerance", cJSON_Object, false },
    { "command", cJSON_Object, false },
    { "files", cJSON_Array, false },
    { "flops", HONE_JSON_EXPR, false },
    { "divisibility", cJSON_Number, false },
    /* The rest only say which configs are tried and answered, and are no part of the operation's identity. */
    { "params", cJSON_Object, false },
    { "buckets", cJSON_Object, false },
    { "tiles", HONE_JSON_EXPR, false },
    { "spaces", cJSON_Object, false },
    { "constraints", cJSON_Array, false },
    { "configs", cJSON_String, false },
    { "recording", cJSON_Object, false },
    { "selections", cJSON_Array, false },
    { "default", cJSON_Object, false },
    { "requires", cJSON_Array, false },
    { "suits", cJSON_Array, false },
    { "summary", cJSON_String, false },
    { "competes", HONE_JSON_BOOL, false },
};

static const struct hone_field condition_fields[] = {
    { "that", HONE_JSON_EXPR, true },
    { "message", cJSON_String, false },
};

static const struct hone_field reference_fields[] = {
    { "launches", cJSON_Array, true },
    { "source_text", cJSON_String, false },
};

static const struct hone_field tolerance_fields[] = {
    { "absolute", HONE_JSON_EXPR, false },
    { "relative", HONE_JSON_EXPR, false },
    { "reduction", HONE_JSON_EXPR, false },
};

enum hone_status hone_operation_expr(struct hone_operation *op, const cJSON *json, const struct hone_expr **expr,
                                     struct hone_error *err)
{
    return hone_expr_from_json(&op->region, json, op->scope, expr, err);
}

static enum hone_status parse_fixed(struct hone_operation *op, const cJSON *json, const struct hone_expr **expr,
                                    struct hone_error *err)
{
    HONE_TRY(hone_operation_expr(op, json, expr, err));
    return hone_expr_params(*expr) ? hone_fail(err, HONE_INVALID, "it cannot depend on a parameter") : HONE_OK;
}

static enum hone_status parse_titles(struct hone_operation *op, struct hone_error *err)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    op->kind = hone_json_text(op->document, "kind", "");
    op->subkind = hone_json_text(op->document, "subkind", "basic");
    op->name = hone_json_text(op->document, "name", op->kind);
    op->summary = hone_json_text(op->document, "summary", "");
    op->language = hone_json_text(op->document, "language", NULL);
    op->backend = hone_json_get(op->document, "command") ? "command" : "opencl";
    const char *parts[] = { op->kind, op->subkind };
    for (size_t i = 0; i < HONE_COUNT(parts); i++)
        if (!parts[i][0] || parts[i][strspn(parts[i], allowed)] || strlen(parts[i]) > 100)
            return hone_fail(err, HONE_INVALID, "%s: use 1 to 100 letters, digits, '_', '-' and '.', not '%.100s'",
                             i ? "subkind" : "kind", parts[i]);
    if (!op->name[0] || strlen(op->name) > 255)
        return hone_fail(err, HONE_INVALID, "name: must be 1 to 255 bytes long");
    op->op = hone_region_format(&op->region, "%s/%s", op->kind, op->subkind);
    return op->op ? HONE_OK : hone_no_memory(err);
}

static enum hone_status parse_conditions(struct hone_operation *op, const char *field, bool fixed,
                                         struct hone_conditions *conditions, struct hone_error *err)
{
    const cJSON *list = hone_json_get(op->document, field), *item;
    conditions->items = hone_region_alloc(&op->region, (size_t)cJSON_GetArraySize(list), sizeof(struct hone_expr *));
    conditions->messages = hone_region_alloc(&op->region, (size_t)cJSON_GetArraySize(list), sizeof(char *));
    if (!conditions->items || !conditions->messages)
        return hone_no_memory(err);
    cJSON_ArrayForEach (item, list) {
        size_t at = conditions->count++;
        const cJSON *condition = fixed && cJSON_IsObject(item) ? hone_json_get(item, "that") : item;
        if (condition != item)
            HONE_TRY_IN(hone_json_check(item, condition_fields, HONE_COUNT(condition_fields), err), err, "%s[%zu]",
                        field, at);
        conditions->messages[at] = hone_json_text(item, "message", NULL);
        HONE_TRY_IN((fixed ? parse_fixed : hone_operation_expr)(op, condition, &conditions->items[at], err), err,
                    "%s[%zu]", field, at);
    }
    return HONE_OK;
}

static enum hone_status parse_defines(struct hone_operation *op, struct hone_error *err)
{
    const cJSON *object = hone_json_get(op->document, "defines"), *item;
    op->defines = hone_region_alloc(&op->region, (size_t)cJSON_GetArraySize(object), sizeof *op->defines);
    if (!op->defines)
        return hone_no_memory(err);
    cJSON_ArrayForEach (item, object) {
        struct hone_define *define = &op->defines[op->define_count++];
        define->name = item->string;
        if (!hone_is_identifier(define->name))
            return hone_fail(err, HONE_INVALID, "defines: '%s' is not a macro name", define->name);
        HONE_TRY_IN(hone_operation_expr(op, item, &define->value, err), err, "defines.%s", define->name);
    }
    return HONE_OK;
}

static enum hone_status parse_options(struct hone_operation *op, struct hone_error *err)
{
    const cJSON *item;
    char joined[8192] = "";
    cJSON_ArrayForEach (item, hone_json_get(op->document, "options")) {
        if (!cJSON_IsString(item) || strlen(joined) + strlen(item->valuestring) + 2 > sizeof joined)
            return hone_fail(err, HONE_INVALID, "options: must be strings, %zu bytes in all at most", sizeof joined);
        hone_append(joined, sizeof joined, "%s%s", joined[0] ? " " : "", item->valuestring);
    }
    op->options = hone_region_text(&op->region, joined, strlen(joined));
    return op->options ? HONE_OK : hone_no_memory(err);
}

/* A reference is one launch or a list of them, perhaps as {"source", "launches"} or with a source beside it. */
static enum hone_status parse_reference(struct hone_operation *op, cJSON *json, struct hone_error *err)
{
    op->reference_source = hone_json_text(json, "source_text", op->source);
    if (!json)
        return HONE_OK;
    if (hone_json_get(json, "launches")) {
        HONE_TRY(hone_json_check(json, reference_fields, HONE_COUNT(reference_fields), err));
        return hone_launches_parse(op, hone_json_get(json, "launches"), &op->reference, err);
    }
    cJSON *source = cJSON_IsObject(json) ? cJSON_DetachItemFromObjectCaseSensitive(json, "source_text") : NULL;
    enum hone_status status = hone_launches_parse(op, json, &op->reference, err);
    cJSON_AddItemToArray(json, source);
    return status;
}

static enum hone_status parse_tolerance(struct hone_operation *op, const cJSON *json, struct hone_error *err)
{
    const struct hone_expr **members[] = { &op->tolerance.absolute, &op->tolerance.relative, &op->tolerance.reduction };
    if (json)
        HONE_TRY(hone_json_check(json, tolerance_fields, HONE_COUNT(tolerance_fields), err));
    for (size_t i = 0; i < HONE_COUNT(members); i++) {
        const char *name = tolerance_fields[i].name;
        if (hone_json_number(json, name, 0) < 0)
            return hone_fail(err, HONE_INVALID, "'%s' cannot be negative", name);
        HONE_TRY_IN(parse_fixed(op, hone_json_get(json, name), members[i], err), err, "%s", name);
    }
    return HONE_OK;
}

static enum hone_status parse_kernel(struct hone_operation *op, struct hone_error *err)
{
    const cJSON *document = op->document;
    if (hone_json_get(document, "files"))
        return hone_fail(err, HONE_INVALID, "files: only an operation with a 'command' has them");
    op->source = hone_json_text(document, "source_text", NULL);
    if (!op->source && hone_json_get(document, "source"))
        return hone_fail(err, HONE_INVALID, "source: the daemon opens no files; send the text as 'source_text'");
    const char *missing = !op->source                            ? "source"
                          : !hone_json_get(document, "args")     ? "args"
                          : !hone_json_get(document, "launches") ? "launches"
                                                                 : NULL;
    if (missing)
        return hone_fail(err, HONE_INVALID, "'%s' is missing", missing);
    HONE_TRY(parse_options(op, err));
    HONE_TRY(parse_defines(op, err));
    HONE_TRY(hone_args_parse(op, hone_json_get(document, "args"), err));
    HONE_TRY_IN(hone_launches_parse(op, hone_json_get(document, "launches"), &op->launches, err), err, "launches");
    HONE_TRY_IN(parse_reference(op, hone_json_get(document, "reference"), err), err, "reference");
    HONE_TRY_IN(parse_tolerance(op, hone_json_get(document, "tolerance"), err), err, "tolerance");
    return HONE_OK;
}

static enum hone_status parse_command(struct hone_operation *op, struct hone_error *err)
{
    static const char *const of_kernels[] = { "source", "source_text", "language",  "options",  "defines",
                                              "args",   "launches",    "reference", "tolerance" };
    for (size_t i = 0; i < HONE_COUNT(of_kernels); i++)
        if (hone_json_get(op->document, of_kernels[i]))
            return hone_fail(err, HONE_INVALID,
                             "%s: it has no meaning beside 'command', which builds, runs and checks what 'files' lists",
                             of_kernels[i]);
    return hone_command_parse(op, err);
}

/* A native kernel lays out its own work, so one nominal launch stands for all of it. */
static enum hone_status parse_native(struct hone_operation *op, struct hone_error *err)
{
    static const char *const foreign[] = { "source", "source_text", "launches", "reference" };
    for (size_t i = 0; i < HONE_COUNT(foreign); i++)
        if (hone_json_get(op->document, foreign[i]))
            return hone_fail(err, HONE_INVALID, "a native kernel has no '%s'", foreign[i]);
    op->native = hone_json_text(op->document, "native", "");
    op->backend = "sim";
    op->source = op->reference_source = op->options = "";
    HONE_TRY(hone_args_parse(op, hone_json_get(op->document, "args"), err));
    struct hone_launch *launch = &op->launches.items[op->launches.count++];
    *launch = (struct hone_launch){ .kernel = op->native,
                                    .dims = 1,
                                    .global[0] = hone_expr_constant(&op->region, hone_int(1)) };
    return launch->global[0] ? HONE_OK : hone_no_memory(err);
}

static struct hone_hash identify(const struct hone_operation *op)
{
    struct hone_hash hash = { "" };
    for (const struct hone_field *field = fields; strcmp(field->name, "params") != 0; field++)
        if (hone_json_get(op->document, field->name))
            hash = hone_hash_chain(hone_hash_chain(hash, field->name),
                                   hone_json_hash(hone_json_get(op->document, field->name)).text);
    for (size_t p = 0; p < op->param_count; p++)
        hash = hone_hash_chain(hone_hash_chain(hash, op->params[p].name), hone_param_type_names[op->params[p].type]);
    return hash;
}

static enum hone_status parse(struct hone_operation *op, struct hone_error *err)
{
    HONE_TRY(hone_json_check(op->document, fields, HONE_COUNT(fields), err));
    HONE_TRY(parse_titles(op, err));
    if (hone_json_get(op->document, "launches"))
        hone_cache_mode_declare(op->document);
    else if (hone_json_get(op->document, "divisibility"))
        return hone_fail(err, HONE_INVALID, "divisibility: only an operation with 'launches' has one");
    HONE_TRY(hone_operation_declare(op, err));
    HONE_TRY(hone_buckets_parse(op, err));
    HONE_TRY(parse_conditions(op, "requires", true, &op->requirements, err));
    HONE_TRY(parse_conditions(op, "suits", true, &op->suits, err));
    HONE_TRY(parse_conditions(op, "constraints", false, &op->constraints, err));
    HONE_TRY(hone_selections_parse(op, hone_json_get(op->document, "selections"), err));
    HONE_TRY_IN(parse_fixed(op, hone_json_get(op->document, "flops"), &op->flops, err), err, "flops");
    HONE_TRY_IN(hone_operation_expr(op, hone_json_get(op->document, "tiles"), &op->tiles, err), err, "tiles");
    if (hone_json_get(op->document, "configs"))
        HONE_TRY_IN(hone_subset_parse(&op->region, hone_json_text(op->document, "configs", ""), op->params,
                                      op->param_count, &op->subset, err),
                    err, "configs");
    if (hone_json_get(op->document, "recording"))
        HONE_TRY_IN(hone_replay_parse(op, err), err, "recording");
    else if (hone_json_get(op->document, "command"))
        HONE_TRY(parse_command(op, err));
    else if (hone_json_get(op->document, "native"))
        HONE_TRY(parse_native(op, err));
    else if (!op->language)
        HONE_TRY(parse_kernel(op, err));
    op->identity = identify(op);
    return HONE_OK;
}

struct hone_operation *hone_operation_parse(const cJSON *document, struct hone_error *err)
{
    struct hone_operation *op = calloc(1, sizeof *op);
    if (op)
        op->document = cJSON_Duplicate(document, true);
    if ((op ? parse(op, err) : hone_no_memory(err)) == HONE_OK)
        return op;
    hone_operation_free(op);
    return NULL;
}

void hone_operation_free(struct hone_operation *op)
{
    if (!op)
        return;
    cJSON_Delete(op->document);
    hone_region_clear(&op->region);
    free(op);
}

enum hone_status hone_operation_param(const struct hone_operation *op, const char *name, size_t *index,
                                      struct hone_error *err)
{
    const char *names[HONE_MAX_PARAMS];
    for (*index = 0; *index < op->param_count; ++*index) {
        names[*index] = op->params[*index].name;
        if (strcmp(names[*index], name) == 0)
            return HONE_OK;
    }
    return hone_fail(err, HONE_INVALID, "unknown parameter '%s'; %s", name,
                     hone_suggest(name, names, op->param_count).text);
}

const cJSON *hone_operation_space(const struct hone_operation *op, const char *name)
{
    const cJSON *spaces = hone_json_get(op->document, "spaces"), *named = name ? hone_json_get(spaces, name) : NULL;
    return named ? named : hone_json_get(spaces, "default");
}

const struct hone_tensor_choices *hone_operation_tensor(const struct hone_operation *op, const char *name)
{
    for (size_t i = 0; i < op->tensor_count; i++)
        if (strcmp(op->tensors[i].name, name) == 0)
            return &op->tensors[i];
    return NULL;
}
