#include "proto/formats/variables.h"

#include "core/tensor.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

void hone_variables_add(struct hone_variables *variables, const char *name, bool tensor)
{
    const struct hone_variable *found = hone_variables_find(variables, name);
    if ((found && strcmp(found->name, name) == 0) || variables->count == HONE_MAX_VARIABLES)
        return;
    struct hone_variable *added = &variables->items[variables->count++];
    snprintf(added->name, sizeof added->name, "%s", name);
    added->tensor = tensor;
}

void hone_variables_add_operation(struct hone_variables *variables, const struct hone_operation *op)
{
    for (size_t i = 0; i < op->shape_count; i++)
        hone_variables_add(variables, op->shape[i], false);
    for (size_t i = 0; i < op->tensor_count; i++)
        hone_variables_add(variables, op->tensors[i].name, true);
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

static enum hone_status parse_size(const char *text, double *size, struct hone_error *err)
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
    *size = (double)number;
    return HONE_OK;
}

static const char *group_of(const struct hone_variable *variable)
{
    return variable->tensor ? "tensors" : "shape";
}

enum hone_status hone_variable_set(cJSON *problem, const struct hone_variable *variable, const char *value,
                                   struct hone_error *err)
{
    struct hone_tensor tensor = { 0 };
    double size = 0;
    if (!value[0])
        return hone_fail(err, HONE_INVALID, "'%s' has no value", variable->name);
    HONE_TRY_IN(variable->tensor ? hone_tensor_parse(value, &tensor, err) : parse_size(value, &size, err), err,
                "%s=%.60s", variable->name, value);
    cJSON *group = hone_json_get(problem, group_of(variable));
    if (!group)
        group = cJSON_AddObjectToObject(problem, group_of(variable));
    cJSON *added = variable->tensor ? cJSON_AddStringToObject(group, variable->name, value)
                                    : cJSON_AddNumberToObject(group, variable->name, size);
    return added ? HONE_OK : hone_no_memory(err);
}

bool hone_variable_is_set(const cJSON *problem, const struct hone_variable *variable)
{
    return hone_json_get(hone_json_get(problem, group_of(variable)), variable->name) != NULL;
}

enum hone_status hone_variable_assign(cJSON *problem, const struct hone_variables *known, const char *pair,
                                      struct hone_error *err)
{
    const char *equals = strchr(pair, '=');
    if (!equals || equals == pair)
        return hone_fail(err, HONE_INVALID, "'%s' is not NAME=VALUE, such as m=1024 or A=fp32:row", pair);
    struct hone_variable typed = { .tensor = isalpha((unsigned char)equals[1]) };
    snprintf(typed.name, sizeof typed.name, "%.*s", (int)(equals - pair), pair);
    const struct hone_variable *variable = hone_variables_find(known, typed.name);
    if (!variable)
        variable = &typed;
    if (hone_variable_is_set(problem, variable))
        return hone_fail(err, HONE_INVALID, "'%s' is given twice", variable->name);
    return hone_variable_set(problem, variable, equals + 1, err);
}
