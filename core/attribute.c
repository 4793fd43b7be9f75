#include "core/attribute.h"

#include <string.h>

static const struct hone_field typed_fields[] = {
    { "type", cJSON_String, true },
    { "default", cJSON_Number, true },
    { "stands_for", cJSON_String, false },
    { "incidental", cJSON_True, false },
};

static enum hone_status parse_stands_for(struct hone_operation *op, const cJSON *json, const struct hone_expr **expr,
                                         struct hone_error *err)
{
    struct hone_name names[HONE_SLOT_ATTRIBUTES - HONE_SLOT_SHAPE];
    size_t count = 0;
    for (const struct hone_name *name = op->scope.names; name < op->scope.names + op->scope.count; name++)
        if (name->slot >= HONE_SLOT_SHAPE && name->slot < HONE_SLOT_ATTRIBUTES)
            names[count++] = *name;
    return hone_expr_from_json(&op->region, json, (struct hone_scope){ names, count }, expr, err);
}

static enum hone_status declare_typed(struct hone_operation *op, const cJSON *json, size_t index,
                                      struct hone_error *err)
{
    struct hone_attribute_rules *rules = &op->attribute_rules[index];
    HONE_TRY(hone_json_check(json, typed_fields, HONE_COUNT(typed_fields), err));
    const char *type = hone_json_text(json, "type", "");
    rules->incidental = hone_json_flag(json, "incidental");
    rules->real = strcmp(type, "float") == 0;
    if (!rules->real && strcmp(type, "int") != 0)
        return hone_fail(err, HONE_INVALID, "'type' must be int or float, not '%.60s'", type);
    if (!rules->real && !hone_json_is_integer(hone_json_get(json, "default")))
        return hone_fail(err, HONE_INVALID, "the default of an int must be a whole number");

    cJSON *named_default = hone_region_alloc(&op->region, 1, sizeof *named_default);
    if (!named_default)
        return hone_no_memory(err);
    *named_default = *hone_json_get(json, "default");
    named_default->string = json->string;
    op->attributes[index] = named_default;
    HONE_TRY_IN(parse_stands_for(op, hone_json_get(json, "stands_for"), &rules->stands_for, err), err, "stands_for");
    return HONE_OK;
}

enum hone_status hone_attribute_declare(struct hone_operation *op, const cJSON *json, size_t index,
                                        struct hone_error *err)
{
    struct hone_value value;
    op->attributes[index] = json;
    if (cJSON_IsObject(json))
        HONE_TRY(declare_typed(op, json, index, err));
    if (!cJSON_IsArray(json) && !hone_value_from_json(op->attributes[index], &value))
        return hone_fail(err, HONE_INVALID, "its default must be a number, a boolean, a string or a list");
    return HONE_OK;
}

/* An attribute has its stated type or that of its default, and a list holds integers. */
enum hone_status hone_attribute_set(struct hone_problem *problem, size_t index, const cJSON *json,
                                    struct hone_error *err)
{
    static const cJSON unsigned_zero = { .type = cJSON_Number };
    const cJSON *standard = problem->signature->attributes[index], *item;
    bool real = problem->signature->attribute_rules[index].real, whole = !real && hone_json_is_integer(standard);
    struct hone_value value;
    const char *type = cJSON_IsArray(standard)    ? "a list of integers"
                       : whole                    ? "an integer"
                       : cJSON_IsNumber(standard) ? "a number"
                       : cJSON_IsBool(standard)   ? "true or false"
                                                  : "text";
    bool fits = cJSON_IsBool(standard) ? cJSON_IsBool(json) : (json->type & 0xff) == (standard->type & 0xff);
    fits &= cJSON_IsArray(json) || (hone_value_from_json(json, &value) && hone_json_is_integer(json) >= whole);
    cJSON_ArrayForEach (item, json)
        fits &= hone_json_is_integer(item);
    if (!fits)
        return hone_fail(err, HONE_INVALID, "%s must be %s", standard->string, type);
    if (real && json->valuedouble == 0)
        json = &unsigned_zero;
    problem->attributes[index] = cJSON_Compare(json, standard, true) ? NULL : json;
    return HONE_OK;
}

static bool is_stood_for(const struct hone_problem *problem, size_t index)
{
    const struct hone_operation *op = problem->signature;
    struct hone_value slots[HONE_SLOT_ATTRIBUTES];
    struct hone_error ignored;
    double meant;
    for (size_t i = 0; i < op->shape_count; i++)
        slots[HONE_SLOT_SHAPE + i] = hone_int(problem->shape[i]);
    for (size_t i = 0; i < op->tensor_count; i++)
        hone_tensor_slots(problem->tensors[i], i, slots);
    return hone_expr_real(op->attribute_rules[index].stands_for, slots, &meant, &ignored) == HONE_OK &&
           meant == problem->attributes[index]->valuedouble;
}

void hone_attributes_settle(struct hone_problem *problem)
{
    for (size_t i = 0; i < problem->signature->attribute_count; i++)
        if (problem->attributes[i] && problem->signature->attribute_rules[i].stands_for && is_stood_for(problem, i))
            problem->attributes[i] = NULL;
}

bool hone_has_incidentals(const struct hone_operation *op)
{
    bool any = false;
    for (size_t i = 0; i < op->attribute_count; i++)
        any |= op->attribute_rules[i].incidental;
    return any;
}

struct hone_value hone_attribute_value(const struct hone_operation *op, size_t index,
                                       const struct hone_problem *problem)
{
    const cJSON *given = hone_problem_attribute(problem, op->attributes[index]->string);
    const cJSON *json = given ? given : op->attributes[index];
    struct hone_value value;
    if (!hone_value_from_json(json, &value))
        return hone_int(cJSON_GetArraySize(json));
    return op->attribute_rules[index].real && cJSON_IsNumber(json) ? hone_float(json->valuedouble) : value;
}
