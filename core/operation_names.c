#include "core/operation_names.h"

#include "core/alignment.h"
#include "core/attribute.h"
#include "core/tiling_key.h"

#include <string.h>

#define MAX_LETS 256
#define MAX_VALUES (8 * HONE_MAX_LIST) /* of all parameters: a short range can stand for 16 MiB */
#define MAX_NAME 63
#define MAX_CHOICES 256

bool hone_document_declares(const cJSON *document, const char *name)
{
    static const char *const sections[] = { "shape", "tensors", "attributes", "params", "let" };
    const cJSON *item;
    bool found = false;
    for (size_t i = 0; i < HONE_COUNT(sections); i++)
        cJSON_ArrayForEach (item, hone_json_get(document, sections[i]))
            found |= strcmp(item->string ? item->string : cJSON_IsString(item) ? item->valuestring : "", name) == 0;
    return found;
}

/* The device's names come first and may be hidden; the operation's own must be distinct. */
static enum hone_status declare(struct hone_operation *op, struct hone_name name, struct hone_error *err)
{
    struct hone_name *names = (struct hone_name *)op->scope.names;
    if (!name.name)
        return hone_no_memory(err);
    if (!hone_is_identifier(name.name) || strlen(name.name) > MAX_NAME)
        return hone_fail(err, HONE_INVALID, "'%s' is not a name: use up to %d letters, digits and underscores",
                         name.name, MAX_NAME);
    for (size_t i = hone_device_name_count; i < op->scope.count; i++)
        if (strcmp(names[i].name, name.name) == 0)
            return hone_fail(err, HONE_INVALID, "'%s' is declared twice", name.name);
    names[op->scope.count++] = name;
    return HONE_OK;
}

static enum hone_status declare_shape(struct hone_operation *op, struct hone_error *err)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, hone_json_get(op->document, "shape")) {
        if (!cJSON_IsString(item) || op->shape_count == HONE_MAX_DIMS)
            return hone_fail(err, HONE_INVALID, "must be a list of at most %d names", HONE_MAX_DIMS);
        unsigned slot = HONE_SLOT_SHAPE + (unsigned)op->shape_count;
        op->shape[op->shape_count++] = item->valuestring;
        HONE_TRY(declare(op, (struct hone_name){ .name = item->valuestring, .slot = slot }, err));
    }
    return HONE_OK;
}

static enum hone_status accept_tensor(struct hone_tensor_choices *tensor, const cJSON *text, const cJSON *layout,
                                      struct hone_error *err)
{
    struct hone_tensor *accepted = &tensor->accepted[tensor->count++];
    HONE_TRY(hone_tensor_parse(cJSON_IsString(text) ? text->valuestring : "", accepted, err));
    return layout ? hone_layout_parse(cJSON_IsString(layout) ? layout->valuestring : "", &accepted->layout, err)
                  : HONE_OK;
}

/* A list of dtype:layout, or every pair of {"dtypes", "layouts"}. */
static enum hone_status read_choices(struct hone_operation *op, const cJSON *json, struct hone_tensor_choices *tensor,
                                     struct hone_error *err)
{
    static const struct hone_field fields[] = { { "dtypes", cJSON_Array, true }, { "layouts", cJSON_Array, true } };
    const cJSON *list = cJSON_IsObject(json) ? hone_json_get(json, "dtypes") : json, *item, *layout;
    const cJSON *layouts = hone_json_get(json, "layouts");
    if (cJSON_IsObject(json))
        HONE_TRY(hone_json_check(json, fields, HONE_COUNT(fields), err));
    size_t count = (size_t)cJSON_GetArraySize(list) * (layouts ? (size_t)cJSON_GetArraySize(layouts) : 1);
    if (!cJSON_IsArray(list) || count < 1 || count > MAX_CHOICES)
        return hone_fail(err, HONE_INVALID, "must be a list such as [\"fp32:row\"], of 1 to %d", MAX_CHOICES);
    tensor->accepted = hone_region_alloc(&op->region, count, sizeof *tensor->accepted);
    if (!tensor->accepted)
        return hone_no_memory(err);
    cJSON_ArrayForEach (item, list) {
        if (!layouts)
            HONE_TRY(accept_tensor(tensor, item, NULL, err));
        cJSON_ArrayForEach (layout, layouts)
            HONE_TRY(accept_tensor(tensor, item, layout, err));
    }
    return HONE_OK;
}

static enum hone_status declare_tensor(struct hone_operation *op, const cJSON *list, struct hone_error *err)
{
    if (op->tensor_count == HONE_MAX_TENSORS)
        return hone_fail(err, HONE_INVALID, "there are more tensors than the limit of %d", HONE_MAX_TENSORS);

    if (!hone_is_identifier(list->string) || hone_name_index(list->string, op->shape, op->shape_count) >= 0)
        return hone_fail(err, HONE_INVALID,
                         "a tensor needs a name of letters, digits and underscores that no size has");
    unsigned slot = HONE_SLOT_TENSORS + 2 * (unsigned)op->tensor_count;
    struct hone_tensor_choices *tensor = &op->tensors[op->tensor_count++];
    tensor->name = list->string;
    HONE_TRY(read_choices(op, list, tensor, err));
    const char *dtype = hone_region_format(&op->region, "%s_dtype", tensor->name);
    const char *layout = hone_region_format(&op->region, "%s_layout", tensor->name);
    HONE_TRY(declare(op, (struct hone_name){ .name = dtype, .slot = slot }, err));
    return declare(op, (struct hone_name){ .name = layout, .slot = slot + 1 }, err);
}

static enum hone_status declare_attribute(struct hone_operation *op, const cJSON *json, struct hone_error *err)
{
    if (op->attribute_count == HONE_MAX_ATTRIBUTES - 1)
        return hone_fail(err, HONE_INVALID, "there are more attributes than the limit of %d", HONE_MAX_ATTRIBUTES - 1);
    if (hone_operation_tensor(op, json->string) || hone_name_index(json->string, op->shape, op->shape_count) >= 0)
        return hone_fail(err, HONE_INVALID, "a size or tensor has that name");
    unsigned slot = HONE_SLOT_ATTRIBUTES + (unsigned)op->attribute_count;
    HONE_TRY(hone_attribute_declare(op, json, op->attribute_count++, err));
    const char *name = cJSON_IsArray(json) ? hone_region_format(&op->region, "%s_length", json->string) : json->string;
    return declare(op, (struct hone_name){ .name = name, .slot = slot }, err);
}

static bool has_buffer(const struct hone_placement *placement, const char *name)
{
    for (size_t i = 0; i < HONE_MAX_ARGS; i++)
        if (placement->names[i] && strcmp(placement->names[i], name) == 0)
            return true;
    return false;
}

/* `x_aligned` for each input and output `x`, where that is a name and is free. */
static enum hone_status declare_aligned(struct hone_operation *op, struct hone_error *err)
{
    struct hone_name *names = (struct hone_name *)op->scope.names;
    HONE_TRY(hone_placement_parse(op, err));
    for (unsigned i = 0; i < HONE_MAX_ARGS; i++) {
        if (!op->placement.names[i])
            continue;
        const char *name = hone_region_format(&op->region, "%s_aligned", op->placement.names[i]);
        if (!name)
            return hone_no_memory(err);
        if (!hone_document_declares(op->document, name) && !has_buffer(&op->placement, name))
            names[op->scope.count++] = (struct hone_name){ .name = name, .slot = HONE_SLOT_ALIGNED + i };
    }
    return HONE_OK;
}

static enum hone_status check_space(struct hone_operation *op, const cJSON *space, struct hone_error *err)
{
    const cJSON *list;
    if (!cJSON_IsObject(space))
        return hone_fail(err, HONE_INVALID, "must be an object of parameters' values");
    cJSON_ArrayForEach (list, space) {
        struct hone_values values;
        size_t p;
        HONE_TRY(hone_operation_param(op, list->string, &p, err));
        HONE_TRY_IN(hone_param_values(&op->region, &op->params[p], list, &values, err), err, "%s", list->string);
    }
    return HONE_OK;
}

static enum hone_status declare_param(struct hone_operation *op, const cJSON *json, struct hone_error *err)
{
    if (op->param_count == HONE_MAX_PARAMS)
        return hone_fail(err, HONE_INVALID, "there are more parameters than the limit of %d", HONE_MAX_PARAMS);
    unsigned p = (unsigned)op->param_count++;
    struct hone_param *param = &op->params[p];
    HONE_TRY(hone_param_parse(&op->region, json, param, err));
    size_t values = 0;
    for (unsigned i = 0; i <= p; i++)
        values += op->params[i].values.count;
    if (values > (size_t)MAX_VALUES)
        return hone_fail(err, HONE_INVALID, "the parameters have more values in all than the limit of %d", MAX_VALUES);
    if (param->tied_to && !hone_operation_tensor(op, param->tied_to))
        return hone_fail(err, HONE_INVALID, "it is tied to '%s', which 'tensors' does not declare", param->tied_to);
    return declare(op, (struct hone_name){ param->name, HONE_SLOT_PARAMS + p, UINT64_C(1) << p, NULL }, err);
}

static enum hone_status declare_let(struct hone_operation *op, const cJSON *json, struct hone_error *err)
{
    struct hone_name name = { .name = json->string };
    HONE_TRY(hone_operation_expr(op, json, &name.alias, err));
    return declare(op, name, err);
}

/* The default of a numeric parameter may be an expression of the problem and device; any other is a value. */
static enum hone_status parse_initial(struct hone_operation *op, const cJSON *json, struct hone_error *err)
{
    size_t p;
    struct hone_value value;
    struct hone_label room;
    HONE_TRY(hone_operation_param(op, json->string, &p, err));
    struct hone_param *param = &op->params[p];
    if (cJSON_IsString(json) && param->type < HONE_PARAM_STRING) {
        HONE_TRY(hone_operation_expr(op, json, &param->initial, err));
        return hone_expr_params(param->initial) ? hone_fail(err, HONE_INVALID, "it cannot depend on a parameter")
                                                : HONE_OK;
    }
    HONE_TRY(hone_param_value(param, json, &value, err));
    if (hone_values_find(param->values, value) < 0)
        return hone_fail(err, HONE_INVALID, "%s is not among the parameter's values", hone_value_macro(value, &room));
    param->initial = hone_expr_constant(&op->region, value);
    return param->initial ? HONE_OK : hone_no_memory(err);
}

enum hone_status hone_operation_declare(struct hone_operation *op, struct hone_error *err)
{
    static const struct {
        const char *field;
        enum hone_status (*read)(struct hone_operation *op, const cJSON *member, struct hone_error *err);
    } sections[] = { { "tensors", declare_tensor }, { "attributes", declare_attribute },
                     { "params", declare_param },   { "spaces", check_space },
                     { "let", declare_let },        { "default", parse_initial } };
    const cJSON *member;
    if (cJSON_GetArraySize(hone_json_get(op->document, "let")) > MAX_LETS)
        return hone_fail(err, HONE_INVALID, "let: there are more than the limit of %d", MAX_LETS);
    op->scope.names = hone_region_alloc(&op->region, HONE_SLOT_COUNT + MAX_LETS, sizeof(struct hone_name));
    if (!op->scope.names)
        return hone_no_memory(err);
    for (unsigned i = 0; i < hone_device_name_count; i++)
        HONE_TRY(declare(op, (struct hone_name){ .name = hone_device_names[i], .slot = HONE_SLOT_DEVICE + i }, err));
    HONE_TRY_IN(declare_shape(op, err), err, "shape");
    HONE_TRY(declare_aligned(op, err));
    for (size_t i = 0; i < HONE_COUNT(sections); i++)
        cJSON_ArrayForEach (member, hone_json_get(op->document, sections[i].field))
            HONE_TRY_IN(sections[i].read(op, member, err), err, "%s.%s", sections[i].field, member->string);
    HONE_TRY_IN(hone_key_check(op->params, op->param_count, err), err, "params");
    hone_alignment_declare(op);
    return HONE_OK;
}
