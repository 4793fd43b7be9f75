#include "proto/formats/variables.h"

#include "core/tensor.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

void hone_variables_add(struct hone_variables *variables, const char *name, enum hone_variable_type type)
{
    const struct hone_variable *found = hone_variables_find(variables, name);
    if ((found && strcmp(found->name, name) == 0) || variables->count == HONE_MAX_VARIABLES)
        return;
    struct hone_variable *added = &variables->items[variables->count++];
    snprintf(added->name, sizeof added->name, "%s", name);
    added->type = type;
}

void hone_variables_add_attribute(struct hone_variables *variables, const cJSON *named_default, bool is_users)
{
    hone_variables_add(variables, named_default->string,
                       cJSON_IsArray(named_default)    ? HONE_VARIABLE_LIST
                       : cJSON_IsNumber(named_default) ? HONE_VARIABLE_NUMBER
                       : cJSON_IsBool(named_default)   ? HONE_VARIABLE_FLAG
                                                       : HONE_VARIABLE_TEXT);
    for (struct hone_variable *each = variables->items; each < variables->items + variables->count; each++)
        each->is_users |= is_users && strcmp(each->name, named_default->string) == 0;
}

void hone_variables_add_operation(struct hone_variables *variables, const struct hone_operation *op)
{
    size_t before = variables->count;
    for (size_t i = 0; i < op->shape_count; i++)
        hone_variables_add(variables, op->shape[i], HONE_VARIABLE_SIZE);
    for (size_t i = 0; i < op->tensor_count; i++)
        hone_variables_add(variables, op->tensors[i].name, HONE_VARIABLE_TENSOR);
    for (size_t i = 0; i < op->attribute_count; i++)
        hone_variables_add_attribute(variables, op->attributes[i], !op->builtin);
    for (size_t i = before; i < variables->count; i++)
        variables->items[i].builtin = op->builtin;
}

void hone_variables_add_expression(struct hone_variables *variables, const char *name)
{
    size_t before = variables->count;
    if (name)
        hone_variables_add(variables, name, HONE_VARIABLE_TEXT);
    if (variables->count > before)
        variables->items[before].builtin = true;
}

const struct hone_variable *hone_variables_find(const struct hone_variables *variables, const char *name)
{
    const struct hone_variable *similar = NULL;
    for (size_t i = 0; i < variables->count; i++) {
        if (strcmp(variables->items[i].name, name) == 0)
            return &variables->items[i];
        if (!similar && strcasecmp(variables->items[i].name, name) == 0)
            similar = &variables->items[i];
    }
    return similar;
}

const struct hone_variable *hone_variables_expression(const struct hone_variables *variables)
{
    for (const struct hone_variable *each = variables->items; each < variables->items + variables->count; each++)
        if (each->builtin && each->type == HONE_VARIABLE_TEXT && hone_mentions("expr epilogue", each->name))
            return each;
    return NULL;
}

bool hone_is_expression_tensor(const cJSON *problem, const struct hone_variables *variables, const char *name)
{
    const struct hone_variable *expression = hone_variables_expression(variables);
    const struct hone_variable *known = hone_variables_find(variables, name);
    const char *text = expression ? cJSON_GetStringValue(hone_variable_get(problem, expression)) : NULL;
    return text && hone_is_identifier(name) && hone_mentions(text, name) &&
           !(known && (known->type != HONE_VARIABLE_TENSOR || strcmp(known->name, name) == 0));
}

struct hone_variable hone_tensor_variable(const char *name)
{
    struct hone_variable variable = { .type = HONE_VARIABLE_TENSOR };
    hone_append(variable.name, sizeof variable.name, "%s", name);
    return variable;
}

bool hone_parse_decimal(const char *text, long double *number)
{
    char *end;
    *number = strtold(text, &end);
    return end != text && !*end && !text[strspn(text, DIGITS "+-.eE")];
}

/* 1.000 is one in some countries and a thousand in others. */
static bool may_be_grouped(const char *text)
{
    size_t lead = strspn(text, DIGITS);
    return lead >= 1 && lead <= 3 && text[0] != '0' && (text[lead] == '.' || text[lead] == ',') &&
           strspn(text + lead + 1, DIGITS) == 3 && tolower((unsigned char)text[lead + 4]) != 'e';
}

static enum hone_status parse_size(const char *text, cJSON **value, struct hone_error *err)
{
    long double number;
    if (may_be_grouped(text))
        return hone_fail(err, HONE_INVALID, "a size must be a whole number, written without separators");
    if (!hone_parse_decimal(text, &number))
        return hone_fail(err, HONE_INVALID, "a size must be a decimal number, such as 1024");
    if (number <= 0)
        return hone_fail(err, HONE_INVALID, "a size cannot be %s; it must be 1 or more",
                         number < 0 ? "negative" : "zero");
    if (number > HONE_JSON_MAX_INT)
        return hone_fail(err, HONE_INVALID, "the size is too large; it must be below 2^53");
    if (number != floorl(number))
        return hone_fail(err, HONE_INVALID, "a size must be a whole number");
    *value = cJSON_CreateNumber((double)number);
    return HONE_OK;
}

static enum hone_status parse_text(const char *text, cJSON **value, struct hone_error *err)
{
    *value = cJSON_CreateString(text);
    return HONE_OK;
}

static enum hone_status parse_tensor(const char *text, cJSON **value, struct hone_error *err)
{
    struct hone_tensor tensor = { 0 };
    HONE_TRY(hone_tensor_parse(text, &tensor, err));
    return parse_text(text, value, err);
}

static enum hone_status parse_number(const char *text, cJSON **value, struct hone_error *err)
{
    long double number;
    if (!hone_parse_decimal(text, &number) || !isfinite((double)number))
        return hone_fail(err, HONE_INVALID, "it must be a decimal number, such as 8");
    *value = cJSON_CreateNumber((double)number);
    return HONE_OK;
}

static enum hone_status parse_flag(const char *text, cJSON **value, struct hone_error *err)
{
    bool set = strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
    if (!set && strcasecmp(text, "false") != 0 && strcmp(text, "0") != 0)
        return hone_fail(err, HONE_INVALID, "it must be true or false");
    *value = cJSON_CreateBool(set);
    return HONE_OK;
}

/* Brackets are allowed since hone prints them, and spaces since they need no quotes in a CSV file. */
static enum hone_status parse_list(const char *text, cJSON **value, struct hone_error *err)
{
    bool bracketed = text[0] == '[' && text[strlen(text) - 1] == ']';
    const char *at = text + bracketed, *last = text + strlen(text) - bracketed;
    *value = cJSON_CreateArray();
    for (char *end; at < last; at = end + strspn(end, " ")) {
        at += *at == ',' && at > text + bracketed;
        long long number = strtoll(at, &end, 10);
        if (end == at || (end < last && *end != ',' && *end != ' ') || number < -HONE_JSON_MAX_INT ||
            number > HONE_JSON_MAX_INT)
            return hone_fail(err, HONE_INVALID, "it must be a list of whole numbers, such as 3,3,10");
        if (!cJSON_AddItemToArray(*value, cJSON_CreateNumber((double)number)))
            return hone_no_memory(err);
    }
    return HONE_OK;
}

static const struct {
    const char *group;
    enum hone_status (*parse)(const char *text, cJSON **value, struct hone_error *err);
} types[] = {
    [HONE_VARIABLE_SIZE] = { "shape", parse_size },          [HONE_VARIABLE_TENSOR] = { "tensors", parse_tensor },
    [HONE_VARIABLE_NUMBER] = { "attributes", parse_number }, [HONE_VARIABLE_FLAG] = { "attributes", parse_flag },
    [HONE_VARIABLE_TEXT] = { "attributes", parse_text },     [HONE_VARIABLE_LIST] = { "attributes", parse_list },
};

enum hone_status hone_variable_set(cJSON *problem, const struct hone_variable *variable, const char *value,
                                   struct hone_error *err)
{
    cJSON *parsed = NULL, *group = hone_json_get(problem, types[variable->type].group);
    if (!value[0])
        return hone_fail(err, HONE_INVALID, "'%s' has no value", variable->name);
    enum hone_status status = types[variable->type].parse(value, &parsed, err);
    if (status == HONE_OK) {
        group = group ? group : cJSON_AddObjectToObject(problem, types[variable->type].group);
        if (cJSON_AddItemToObject(group, variable->name, parsed))
            return HONE_OK;
        status = hone_no_memory(err);
    }
    cJSON_Delete(parsed);
    hone_error_prefix(err, "%s=%.60s", variable->name, value);
    return status;
}

const cJSON *hone_variable_get(const cJSON *problem, const struct hone_variable *variable)
{
    return hone_json_get(hone_json_get(problem, types[variable->type].group), variable->name);
}

bool hone_variable_is_set(const cJSON *problem, const struct hone_variable *variable)
{
    return hone_variable_get(problem, variable) != NULL;
}

enum hone_status hone_variable_assign(cJSON *problem, const struct hone_variables *known, const char *pair,
                                      struct hone_error *err)
{
    const char *equals = strchr(pair, '=');
    if (!equals || equals == pair)
        return hone_fail(err, HONE_INVALID, "'%s' is not NAME=VALUE, such as m=1024 or A=fp32:row", pair);
    struct hone_variable typed = { .type =
                                       isalpha((unsigned char)equals[1]) ? HONE_VARIABLE_TENSOR : HONE_VARIABLE_SIZE };
    snprintf(typed.name, sizeof typed.name, "%.*s", (int)(equals - pair), pair);
    const struct hone_variable *variable = hone_variables_find(known, typed.name);
    if (hone_is_expression_tensor(problem, known, typed.name)) {
        typed.type = HONE_VARIABLE_TENSOR;
        variable = NULL;
    }
    if (!variable)
        variable = &typed;
    if (hone_variable_is_set(problem, variable))
        return hone_fail(err, HONE_INVALID, "'%s' is given twice", variable->name);
    return hone_variable_set(problem, variable, equals + 1, err);
}

enum hone_status hone_variables_assign(cJSON *problem, const struct hone_variables *known, const char *const *pairs,
                                       size_t count, struct hone_error *err)
{
    const struct hone_variable *expression = hone_variables_expression(known);
    size_t length = expression ? strlen(expression->name) : 0;
    for (int pass = 0; pass < 2; pass++) { /* The expression goes first, since it names tensors. */
        for (size_t i = 0; i < count; i++) {
            bool is_expression =
                length && strncasecmp(pairs[i], expression->name, length) == 0 && pairs[i][length] == '=';
            if (is_expression == (pass == 0))
                HONE_TRY(hone_variable_assign(problem, known, pairs[i], err));
        }
    }
    return HONE_OK;
}
