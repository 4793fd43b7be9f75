#include "proto/formats/shapes_list.h"

#include "core/tensor.h"
#include "proto/rpc.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static_assert(HONE_REMARK_TOPICS <= HONE_SHAPES_MAX_NOTES, "each topic needs a note");

const struct hone_variable hone_shape_weight = { .name = "weight", .type = HONE_VARIABLE_NUMBER };

struct kept {
    struct hone_hash key;
    cJSON *problem;
    size_t line;
};

const struct hone_variable *hone_shape_variable(const struct hone_shape_list *list, const char *name)
{
    const struct hone_variable *variable = hone_variables_find(list->variables, name);
    return variable ? variable : strcasecmp(name, hone_shape_weight.name) == 0 ? &hone_shape_weight : NULL;
}

const struct hone_variable *hone_shape_tensor(const struct hone_shape_list *list, const char *name,
                                              struct hone_variable *room)
{
    *room = hone_tensor_variable(name);
    if (hone_is_expression_tensor(list->problem, list->variables, name))
        return room;
    for (char *at = room->name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return !hone_shape_variable(list, name) && hone_is_expression_tensor(list->problem, list->variables, room->name)
               ? room
               : NULL;
}

enum hone_status hone_shape_begin(struct hone_shape_list *list, struct hone_error *err)
{
    cJSON_Delete(list->problem);
    list->problem = list->fixed ? cJSON_Duplicate(list->fixed, true) : cJSON_CreateObject();
    return list->problem ? HONE_OK : hone_no_memory(err);
}

static enum hone_status set_weight(cJSON *problem, const char *text, struct hone_error *err)
{
    long double number;
    if (hone_json_get(problem, "weight"))
        return hone_fail(err, HONE_INVALID, "'weight' is given twice");
    if (!hone_parse_decimal(text, &number) || !((double)number > 0) || !isfinite((double)number))
        return hone_fail(err, HONE_INVALID, "weight=%.60s: a weight must be a positive number, such as 2.5", text);
    return cJSON_AddNumberToObject(problem, "weight", (double)number) ? HONE_OK : hone_no_memory(err);
}

/* A=fp16 changes the dtype alone: losing the file's transposes would make it another problem. */
static enum hone_status keep_layout(struct hone_shape_list *list, const struct hone_variable *variable,
                                    const char *text, struct hone_error *err)
{
    char both[256];
    const char *dtype = hone_variable_get(list->fixed, variable)->valuestring, *layout = strchr(text, ':');
    if (!layout || strchr(dtype, ':'))
        return HONE_OK;
    snprintf(both, sizeof both, "%s%s", dtype, layout);
    cJSON_DeleteItemFromObjectCaseSensitive(hone_json_get(list->problem, "tensors"), variable->name);
    return hone_variable_set(list->problem, variable, both, err);
}

enum hone_status hone_shape_set(struct hone_shape_list *list, const struct hone_variable *variable, const char *text,
                                struct hone_error *err)
{
    if (variable == &hone_shape_weight)
        return set_weight(list->problem, text, err);
    if (hone_variable_is_set(list->fixed, variable))
        return variable->type == HONE_VARIABLE_TENSOR ? keep_layout(list, variable, text, err) : HONE_OK;
    if (hone_variable_is_set(list->problem, variable))
        return hone_fail(err, HONE_INVALID, "'%s' is given twice", variable->name);
    return hone_variable_set(list->problem, variable, text, err);
}

static struct hone_hash chain_value(struct hone_hash key, const struct hone_variable *variable, const cJSON *value)
{
    char number[32];
    struct hone_tensor tensor = { 0 };
    struct hone_error ignored; /* It was checked when it was set. */
    if (cJSON_IsNumber(value)) {
        snprintf(number, sizeof number, "%.17g", value->valuedouble);
        return hone_hash_chain(key, number);
    }
    if (variable->type != HONE_VARIABLE_TENSOR)
        return hone_hash_chain(key, hone_json_hash(value).text);
    hone_tensor_parse(value->valuestring, &tensor, &ignored);
    return hone_hash_chain(key, strchr(value->valuestring, ':') ? hone_tensor_format(tensor).text
                                                                : hone_dtypes[tensor.dtype].name);
}

/* In the order of their names. */
static struct hone_hash chain_expression_tensors(struct hone_hash key, const struct hone_shape_list *list)
{
    const cJSON *tensors = hone_variables_expression(list->variables) ? hone_json_get(list->problem, "tensors") : NULL;
    for (const char *last = "";;) {
        const cJSON *each, *next = NULL;
        cJSON_ArrayForEach (each, tensors)
            if (strcmp(each->string, last) > 0 && (!next || strcmp(each->string, next->string) < 0))
                next = each;
        if (!next)
            return key;
        struct hone_variable variable = hone_tensor_variable(last = next->string);
        key = chain_value(hone_hash_chain(key, last), &variable, next);
    }
}

/* The same however the problem is spelled and ordered. */
static struct hone_hash key_of(const struct hone_shape_list *list)
{
    struct hone_hash key = { "" };
    for (size_t i = 0; i < list->variables->count; i++) {
        const struct hone_variable *variable = &list->variables->items[i];
        const cJSON *value = hone_variable_get(list->problem, variable);
        key = value ? chain_value(key, variable, value) : hone_hash_chain(key, "");
    }
    return chain_expression_tensors(key, list);
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct kept *)a)->key.text, ((const struct kept *)b)->key.text);
}

static enum hone_status add_repeat(struct hone_shape_list *list, const struct kept *first, struct hone_error *err)
{
    if (list->rows_are_kernels)
        return HONE_OK;
    double weight = hone_json_number(first->problem, "weight", 1) + hone_json_number(list->problem, "weight", 1);
    if (!isfinite(weight))
        return hone_fail(err, HONE_INVALID, "this weight and that of line %zu add up to too much", first->line);
    hone_json_put(first->problem, "weight", cJSON_CreateNumber(weight));
    hone_shape_remark(list, HONE_REMARK_REPEAT, "the same problem as line %zu, so it adds to that one's weight",
                      first->line);
    return HONE_OK;
}

enum hone_status hone_shape_end(struct hone_shape_list *list, struct hone_error *err)
{
    struct kept wanted = { key_of(list), list->problem, list->line };
    struct kept **found = tfind(&wanted, &list->index, by_key);
    if (found)
        return add_repeat(list, *found, err);
    if (list->count == HONE_MAX_PROBLEMS)
        return hone_fail(err, HONE_INVALID, "more than %d problems, the limit for a job; split the file",
                         HONE_MAX_PROBLEMS);
    struct kept *entry = malloc(sizeof *entry);
    if (entry)
        *entry = wanted;
    if (!entry || !tsearch(entry, &list->index, by_key)) {
        free(entry);
        return hone_no_memory(err);
    }
    cJSON_AddItemToArray(list->shapes->problems, list->problem);
    list->problem = NULL;
    list->count++;
    return HONE_OK;
}

void hone_shape_remark(struct hone_shape_list *list, enum hone_remark_topic topic, const char *fmt, ...)
{
    struct hone_remark *remark = &list->remarks[topic];
    if (remark->last == list->line)
        return;
    if (remark->count == 0) {
        va_list args;
        va_start(args, fmt);
        vsnprintf(remark->text, sizeof remark->text, fmt, args);
        va_end(args);
    }
    if (remark->count < HONE_COUNT(remark->lines))
        remark->lines[remark->count] = list->line;
    remark->count++;
    remark->last = list->line;
}

void hone_shape_list_write_notes(const struct hone_shape_list *list, const char *name)
{
    struct hone_shapes *shapes = list->shapes;
    const size_t size = sizeof shapes->notes[0];
    for (const struct hone_remark *remark = list->remarks; remark < list->remarks + HONE_REMARK_TOPICS; remark++) {
        if (remark->count == 0)
            continue;
        char *note = shapes->notes[shapes->note_count++];
        size_t listed = MIN(remark->count, HONE_COUNT(remark->lines));
        snprintf(note, size, "%.512s:%zu: %.255s", name, remark->lines[0], remark->text);
        if (listed > 1)
            hone_append(note, size, " (likewise line%s %zu", listed > 2 ? "s" : "", remark->lines[1]);
        for (size_t i = 2; i < listed; i++)
            hone_append(note, size, ", %zu", remark->lines[i]);
        if (remark->count > listed)
            hone_append(note, size, " and %zu more", remark->count - listed);
        if (listed > 1)
            hone_append(note, size, ")");
    }
}

void hone_shape_list_clear(struct hone_shape_list *list)
{
    cJSON_Delete(list->problem);
    tdestroy(list->index, free);
}
