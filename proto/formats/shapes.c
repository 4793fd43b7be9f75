#include "proto/formats/shapes.h"

#include "proto/formats/rows.h"
#include "proto/formats/shapes_list.h"
#include "proto/formats/text_file.h"
#include "proto/rpc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

/* Whether the line has a cell for each size that the file must give. */
static bool is_header(const struct hone_shape_list *list, const char *line)
{
    const struct hone_variables *variables = list->variables;
    bool named[HONE_MAX_VARIABLES] = { false }, any = false;
    for (const char *at = line; *at && *at != '\r' && *at != '\n'; at += strspn(at, ",;\t\" ")) {
        struct hone_label cell;
        size_t length = strcspn(at, ",;\t\"\r\n");
        while (length > 0 && at[length - 1] == ' ')
            length--;
        snprintf(cell.text, sizeof cell.text, "%.*s", (int)length, at);
        const struct hone_variable *variable = hone_variables_find(variables, cell.text);
        if (variable)
            any = named[variable - variables->items] = true;
        at += length;
    }
    for (size_t i = 0; any && i < variables->count; i++)
        if (variables->items[i].type == HONE_VARIABLE_SIZE && !named[i] &&
            !hone_variable_is_set(list->fixed, &variables->items[i]))
            return false;
    return any;
}

/* A log may begin with anything that its program printed, and a table or an object may quote a command. */
static bool is_log(const struct hone_shape_list *list, const char *text)
{
    for (const char *line = text; *line; line = hone_next_line(line)) {
        if (hone_is_logged_call(line))
            return !hone_is_only_json(text);
        if (is_header(list, line))
            return false;
    }
    return false;
}

static bool is_json(const char *text)
{
    const char *at = text + strspn(text, SPACE);
    while (*at == '#') {
        at = hone_next_line(at);
        at += strspn(at, SPACE);
    }
    if (*at == '[')
        at += 1 + strspn(at + 1, SPACE);
    return *at == '{';
}

static enum hone_status read_list(struct hone_shape_list *list, const char *text, struct hone_error *err)
{
    HONE_TRY((is_log(list, text) ? hone_shapes_from_log
              : is_json(text)    ? hone_shapes_from_json
                                 : hone_shapes_from_table)(list, text, err));
    if (list->count > 0)
        return HONE_OK;
    for (const struct hone_remark *remark = list->remarks; remark <= &list->remarks[HONE_REMARK_EMPTY]; remark++) {
        if (remark->count > 0) {
            list->line = remark->lines[0];
            return hone_fail(err, HONE_INVALID, "%s. No line of the file gives a problem", remark->text);
        }
    }
    list->line = 0;
    return hone_fail(err, HONE_INVALID, "there are no problems in it");
}

enum hone_status hone_shapes_parse(const char *text, const char *name, const struct hone_variables *variables,
                                   const cJSON *fixed, struct hone_shapes *shapes, struct hone_error *err)
{
    struct hone_shape_list list = { .variables = variables, .fixed = fixed, .shapes = shapes };
    *shapes = (struct hone_shapes){ .problems = cJSON_CreateArray() };
    enum hone_status status = shapes->problems ? read_list(&list, text, err) : hone_no_memory(err);
    if (status == HONE_OK) {
        hone_shape_list_write_notes(&list, name);
    } else {
        if (list.line > 0)
            hone_error_prefix(err, "%s:%zu", name, list.line);
        else
            hone_error_prefix(err, "%s", name);
        cJSON_Delete(shapes->problems);
        shapes->problems = NULL;
    }
    hone_shape_list_clear(&list);
    return status;
}

enum hone_status hone_shapes_read(const char *path, const struct hone_variables *variables, const cJSON *fixed,
                                  struct hone_shapes *shapes, struct hone_error *err)
{
    char *text = hone_text_file_read(path, HONE_MAX_REQUEST_BYTES, err);
    *shapes = (struct hone_shapes){ 0 };
    if (!text)
        return hone_failure(err);
    enum hone_status status = hone_shapes_parse(text, path, variables, fixed, shapes, err);
    free(text);
    return status;
}
