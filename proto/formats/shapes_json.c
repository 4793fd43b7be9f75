/* Problems as JSON objects, one after another or in an array. */
#include "proto/formats/json_scan.h"
#include "proto/formats/rows.h"
#include "proto/formats/shapes_list.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BROKEN_OBJECT "the object that starts here is not valid JSON"

struct reader {
    struct hone_shape_list *list;
    const char *at;
};

static enum hone_status set_value(struct hone_shape_list *list, const struct hone_variable *variable,
                                  const cJSON *value, struct hone_error *err)
{
    char number[32];
    if (cJSON_IsNull(value))
        return HONE_OK;
    if (cJSON_IsString(value))
        return hone_shape_set(list, variable, value->valuestring, err);
    if (cJSON_IsNumber(value)) {
        snprintf(number, sizeof number, "%.17g", value->valuedouble);
        return hone_shape_set(list, variable, number, err);
    }
    char *text = hone_json_print(value, NULL);
    enum hone_status status = text ? hone_shape_set(list, variable, text, err) : hone_no_memory(err);
    free(text);
    return status;
}

static bool is_section(const char *name)
{
    return strcasecmp(name, "shape") == 0 || strcasecmp(name, "tensors") == 0 || strcasecmp(name, "attributes") == 0;
}

/* A number under "weight" is the problem's, and an object under "shape" a section, even where its expression has
 * tensors of those names. */
static const struct hone_variable *tensor_of(const struct hone_shape_list *list, const cJSON *member,
                                             struct hone_variable *room)
{
    bool is_other = cJSON_IsNumber(member) || (cJSON_IsObject(member) && is_section(member->string));
    return is_other ? NULL : hone_shape_tensor(list, member->string, room);
}

/* What stands in "shape", "tensors" or "attributes" is part of the problem, so it cannot be dropped. */
static enum hone_status read_section(struct hone_shape_list *list, const cJSON *section, struct hone_error *err)
{
    const cJSON *member;
    if (!cJSON_IsObject(section) && !cJSON_IsNull(section))
        return hone_fail(err, HONE_INVALID, "'%s' must be an object of names and values", section->string);
    cJSON_ArrayForEach (member, section) {
        struct hone_variable room;
        const struct hone_variable *variable = tensor_of(list, member, &room);
        variable = variable ? variable : hone_variables_find(list->variables, member->string);
        if (variable && variable == hone_variables_expression(list->variables))
            continue;
        if (!variable)
            return hone_fail(err, HONE_INVALID, "%s: the operation has no '%.60s'", section->string, member->string);
        HONE_TRY(set_value(list, variable, member, err));
    }
    return HONE_OK;
}

/* It goes first, since it names tensors. */
static enum hone_status read_expression(struct hone_shape_list *list, const cJSON *object, bool with_sections,
                                        struct hone_error *err)
{
    const struct hone_variable *expression = hone_variables_expression(list->variables);
    const cJSON *member;
    const cJSON *members = expression && cJSON_IsObject(object) ? object : NULL;
    cJSON_ArrayForEach (member, members) {
        if (hone_variables_find(list->variables, member->string) == expression)
            HONE_TRY(set_value(list, expression, member, err));
        else if (with_sections && is_section(member->string))
            HONE_TRY(read_expression(list, member, false, err));
    }
    return HONE_OK;
}

static enum hone_status add_problem(struct hone_shape_list *list, const cJSON *object, struct hone_error *err)
{
    struct hone_shapes *shapes = list->shapes;
    const cJSON *member;
    HONE_TRY(hone_shape_begin(list, err));
    HONE_TRY(read_expression(list, object, true, err));
    cJSON_ArrayForEach (member, object) {
        struct hone_variable room;
        const struct hone_variable *variable = tensor_of(list, member, &room);
        variable = variable ? variable : hone_shape_variable(list, member->string);
        if (variable && variable == hone_variables_expression(list->variables))
            continue;
        if (variable)
            HONE_TRY(set_value(list, variable, member, err));
        else if (is_section(member->string))
            HONE_TRY(read_section(list, member, err));
        else if (member->string[0] && !hone_mentions(shapes->dropped, member->string))
            hone_append_item(shapes->dropped, sizeof shapes->dropped, member->string);
    }
    for (size_t i = 0; i < list->variables->count; i++) {
        const struct hone_variable *variable = &list->variables->items[i];
        if (variable->type == HONE_VARIABLE_SIZE && !hone_variable_is_set(list->problem, variable))
            return hone_fail(err, HONE_INVALID, "'%s' has no value", variable->name);
    }
    return hone_shape_end(list, err);
}

static void advance(struct reader *reader, const char *to)
{
    for (; reader->at < to; reader->at++)
        reader->list->line += *reader->at == '\n' || (*reader->at == '\r' && reader->at[1] != '\n');
}

/* Passes blanks, commas and comments, and gives the character after them. */
static char peek(struct reader *reader)
{
    for (;;) {
        advance(reader, reader->at + strspn(reader->at, " \t\r\n,"));
        if (*reader->at != '#')
            return *reader->at;
        advance(reader, hone_next_line(reader->at));
    }
}

static enum hone_status read_object(struct reader *reader, struct hone_error *err)
{
    if (*reader->at != '{')
        return hone_fail(err, HONE_INVALID, "not a JSON object, such as {\"m\": 256}");
    const char *after = hone_scan_value_end(reader->at);
    if (!after)
        return hone_fail(err, HONE_INVALID, BROKEN_OBJECT "; it needs double quotes and a closing brace");
    cJSON *object = hone_json_parse(reader->at, (size_t)(after - reader->at), err);
    if (!object)
        return hone_json_relocate(err, BROKEN_OBJECT);
    enum hone_status status = add_problem(reader->list, object, err);
    cJSON_Delete(object);
    if (status == HONE_OK)
        advance(reader, after);
    return status;
}

enum hone_status hone_shapes_from_json(struct hone_shape_list *list, const char *text, struct hone_error *err)
{
    struct reader reader = { list, text };
    bool in_array = false;
    list->line = 1;
    for (char next; (next = peek(&reader));) {
        if (next == (in_array ? ']' : '[')) {
            in_array = !in_array;
            reader.at++;
        } else {
            HONE_TRY(read_object(&reader, err));
        }
    }
    return in_array ? hone_fail(err, HONE_INVALID, "the file ends before the array's closing bracket") : HONE_OK;
}

bool hone_is_only_json(const char *text)
{
    struct reader reader = { &(struct hone_shape_list){ 0 }, text };
    for (char next; reader.at && (next = peek(&reader));) {
        if (!strchr("{[]", next))
            return false;
        reader.at = next == '{' ? hone_scan_value_end(reader.at) : reader.at + 1;
    }
    return reader.at != NULL;
}
