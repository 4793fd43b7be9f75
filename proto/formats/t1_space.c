/* T1's ConfigurationSpace. */
#include "proto/formats/t1_reader.h"

#include <string.h>

#define MAX_NAME 63

static const struct hone_field space_fields[] = {
    { "TuningParameters", cJSON_Array, true },
    { "Conditions", cJSON_Array | cJSON_Object, false },
};

static const struct hone_field param_fields[] = {
    { "Name", cJSON_String, true },
    { "Type", cJSON_String, false },
    { "Values", cJSON_String | cJSON_Array, true },
    { "Default", HONE_JSON_EXPR | cJSON_Array, false },
};

/* Files leave names out of Parameters, so the expression alone says which it uses. */
static const struct hone_field condition_fields[] = {
    { "Expression", cJSON_String, true },
    { "Parameters", T1_ANY, false },
};

static enum hone_status declare(const cJSON *json, cJSON *declaration, struct hone_error *err)
{
    static const char *const t1_types[] = { "int", "uint", "UnsignedInt", "float", "double", "bool", "string" };
    static const char *const types[HONE_COUNT(t1_types)] = { "int", "int", "int", "float", "float", "bool", "string" };
    int type = -1;
    HONE_TRY(hone_t1_choice(json, "Type", t1_types, HONE_COUNT(t1_types), &type, err));
    if (type >= 0)
        cJSON_AddStringToObject(declaration, "type", types[type]);
    hone_json_put_copy(declaration, "values", hone_json_get(json, "Values"));
    return HONE_OK;
}

/* Files wrap a default in a list, and keep one that the values have since lost. */
static void keep_default(struct t1_reader *reader, const struct hone_param *param, const cJSON *json)
{
    struct hone_value value;
    struct hone_error ignored;
    if (cJSON_IsArray(json))
        json = json->child;
    if (json && hone_param_value(param, json, &value, &ignored) == HONE_OK &&
        hone_values_find(param->values, value) >= 0)
        hone_json_put(hone_json_get(reader->document, "default"), param->name, hone_value_to_json(value));
}

static enum hone_status read_param(struct t1_reader *reader, cJSON *json, void *state, struct hone_error *err)
{
    HONE_TRY(hone_t1_check(json, param_fields, HONE_COUNT(param_fields), err));
    const char *name = hone_json_text(json, "Name", "");
    if (!hone_is_identifier(name) || strlen(name) > MAX_NAME)
        return hone_fail(err, HONE_INVALID, "Name: use up to %d letters, digits and underscores", MAX_NAME);
    if (hone_t1_param(reader, name))
        return hone_fail(err, HONE_INVALID, "Name: an earlier parameter has it too");
    if (reader->param_count == HONE_MAX_PARAMS)
        return hone_fail(err, HONE_INVALID, "there are more parameters than the limit of %d", HONE_MAX_PARAMS);

    cJSON *declaration = cJSON_AddObjectToObject(hone_json_get(reader->document, "params"), name);
    if (!declaration)
        return hone_no_memory(err);
    struct hone_param *param = &reader->params[reader->param_count];
    HONE_TRY(declare(json, declaration, err));
    HONE_TRY_IN(hone_param_parse(&reader->region, declaration, param, err), err, "Values");
    reader->param_count++;
    keep_default(reader, param, hone_json_get(json, "Default"));
    return HONE_OK;
}

enum hone_status hone_t1_space(struct t1_reader *reader, cJSON *space, struct hone_error *err)
{
    HONE_TRY(hone_t1_check(space, space_fields, HONE_COUNT(space_fields), err));
    cJSON_AddObjectToObject(reader->document, "params");
    cJSON_AddObjectToObject(reader->document, "default");
    return hone_t1_each(reader, space, "TuningParameters", read_param, NULL, err);
}

static enum hone_status read_condition(struct t1_reader *reader, cJSON *json, void *constraints, struct hone_error *err)
{
    struct t1_expr expr;
    if (!cJSON_IsString(json)) {
        HONE_TRY(hone_t1_check(json, condition_fields, HONE_COUNT(condition_fields), err));
        json = hone_json_get(json, "Expression");
    }
    HONE_TRY_IN(hone_t1_expr(reader, json, T1_PER_CONFIG, &expr, err), err, "Expression");
    return cJSON_AddItemToArray(constraints, cJSON_CreateString(expr.text)) ? HONE_OK : hone_no_memory(err);
}

enum hone_status hone_t1_conditions(struct t1_reader *reader, const cJSON *space, struct hone_error *err)
{
    cJSON *constraints = cJSON_AddArrayToObject(reader->document, "constraints");
    return hone_t1_each(reader, space, "Conditions", read_condition, constraints, err);
}
