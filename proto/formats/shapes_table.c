/* A table of problems with a column per variable, as people and spreadsheets save it. */
#include "proto/formats/rows.h"
#include "proto/formats/shapes_gemm.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DELIMITERS ",;\t"
#define MSTUNER_TIME "task_duration(us)"

struct reader {
    struct hone_shape_list *list;
    struct hone_row_cursor cursor;
    struct hone_row header, row;
    const struct hone_variable **columns; /* NULL for one that is dropped */
    bool *names_tensor;                   /* of some row's expression, so that it is not dropped after all */
    size_t column_count;
    size_t used[HONE_MAX_VARIABLES + 1], used_count; /* the positions of the others */
};

/* How well a row would do as the header. numpy.savetxt() writes the header as a comment, but any other row wins. */
static size_t header_rank(const struct reader *reader)
{
    size_t names = 0;
    for (size_t i = 0; i < reader->row.count; i++)
        names += hone_shape_variable(reader->list, reader->row.cells[i]) != NULL;
    return names > 0 && !reader->row.comment ? names + HONE_MAX_VARIABLES : names;
}

static bool has_number(const struct hone_row *row)
{
    long double number;
    for (size_t i = 0; i < row->count && !row->comment; i++)
        if (hone_parse_decimal(row->cells[i], &number))
            return true;
    return false;
}

/* Leaves the cursor before the row above the data that names the most variables, under any delimiter. */
static enum hone_status find_header(struct reader *reader, const char *text, struct hone_error *err)
{
    char names[256] = "";
    size_t best = 0;
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        size_t width = SIZE_MAX; /* of the narrowest row so far that could be a header */
        for (struct hone_row_cursor cursor = { .next = text, .delimiter = *delimiter }; *cursor.next;) {
            struct hone_row_cursor before = cursor;
            enum hone_status status = hone_row_read(&cursor, &reader->row, err);
            if (status == HONE_NOMEM)
                return status;
            size_t rank = header_rank(reader);
            if (reader->row.count >= width && has_number(&reader->row))
                break;
            if (rank > 0 && reader->row.count < width)
                width = reader->row.count;
            if (rank > best) {
                best = rank;
                reader->cursor = before;
            }
        }
    }
    if (best > 0)
        return HONE_OK;
    for (size_t i = 0; i < reader->list->variables->count; i++)
        hone_append_item(names, sizeof names, reader->list->variables->items[i].name);
    return hone_fail(err, HONE_INVALID,
                     "no header; a line must name the columns (%s), separated by commas, semicolons or tabs. Nor is it "
                     "JSON lines, or a log of rocBLAS, hipBLASLt or TunableOp calls",
                     names);
}

static enum hone_status read_header(struct reader *reader, struct hone_error *err)
{
    reader->header = reader->row;
    reader->row = (struct hone_row){ 0 };
    reader->column_count = reader->header.count;
    reader->names_tensor = calloc(reader->column_count, sizeof(bool));
    reader->columns = calloc(reader->column_count, sizeof(const struct hone_variable *));
    if (!reader->columns || !reader->names_tensor)
        return hone_no_memory(err);
    for (size_t i = 0; i < reader->column_count; i++) {
        const char *name = reader->header.cells[i];
        reader->list->rows_are_kernels |= strcasecmp(name, MSTUNER_TIME) == 0;
        const struct hone_variable *column = reader->columns[i] = hone_shape_variable(reader->list, name);
        if (!column)
            continue;
        for (size_t j = 0; j < reader->used_count; j++)
            if (reader->columns[reader->used[j]] == column)
                return hone_fail(err, HONE_INVALID, "there are two columns for '%s'", column->name);
        reader->used[reader->used_count++] = i;
    }
    return HONE_OK;
}

/* Cuts the row at a # in any cell but a dropped column's, which may be free text. */
static void cut_comment(struct reader *reader)
{
    struct hone_row *row = &reader->row;
    for (size_t i = 0; i < row->count; i++) {
        char *cell = row->cells[i], *end = strchr(cell, '#');
        if (!end || !hone_starts_comment(end) || (i < reader->column_count && !reader->columns[i]))
            continue;
        while (end > cell && isspace((unsigned char)end[-1]))
            end--;
        *end = '\0';
        row->count = i + 1;
    }
}

/* Neither a comment, nor blank, nor the header again, as in files that were joined. */
static bool is_problem(const struct reader *reader)
{
    const struct hone_row *row = &reader->row;
    for (size_t i = 0; i < row->count && i < reader->column_count && !row->comment; i++)
        if (reader->columns[i] && row->cells[i][0] &&
            hone_shape_variable(reader->list, row->cells[i]) != reader->columns[i])
            return true;
    return false;
}

/* A spreadsheet's sums would pass for one more problem, and a very large one. */
static bool is_total(const struct reader *reader)
{
    static const char *const labels[] = { "total", "totals", "total:", "subtotal", "grand total" };
    for (size_t i = 0; i < reader->row.count && i < reader->column_count; i++)
        for (size_t j = 0; j < HONE_COUNT(labels) && !reader->columns[i]; j++)
            if (strcasecmp(reader->row.cells[i], labels[j]) == 0)
                return true;
    return false;
}

static enum hone_status read_cell(struct reader *reader, size_t at, const struct hone_variable *column,
                                  struct hone_error *err)
{
    char empty[] = "", *cell = at < reader->row.count ? reader->row.cells[at] : empty;
    if (!cell[0] && column->type != HONE_VARIABLE_SIZE)
        return HONE_OK;
    if (column->type == HONE_VARIABLE_SIZE || column->type == HONE_VARIABLE_NUMBER)
        hone_cell_normalize_number(cell, reader->cursor.delimiter);
    return hone_shape_set(reader->list, column, cell, err);
}

/* `hone export` writes one that has a semicolon as a JSON string. */
static enum hone_status read_expression(struct reader *reader, const struct hone_variable *expression,
                                        struct hone_error *err)
{
    for (size_t i = 0; expression && i < reader->column_count && i < reader->row.count; i++) {
        if (reader->columns[i] != expression)
            continue;
        const char *cell = reader->row.cells[i];
        cJSON *json = *cell == '"' ? hone_json_parse(cell, strlen(cell), &(struct hone_error){ 0 }) : NULL;
        enum hone_status status = json ? hone_shape_set(reader->list, expression, json->valuestring, err)
                                       : read_cell(reader, i, expression, err);
        cJSON_Delete(json);
        return status;
    }
    return HONE_OK;
}

/* A tensor of the row's expression, else the column's variable. A number under "weight" is the problem's weight. */
static const struct hone_variable *variable_at(struct reader *reader, size_t at, struct hone_variable *room)
{
    bool is_weight = reader->columns[at] == &hone_shape_weight && at < reader->row.count &&
                     !isalpha((unsigned char)reader->row.cells[at][0]);
    const struct hone_variable *tensor =
        is_weight ? NULL : hone_shape_tensor(reader->list, reader->header.cells[at], room);
    reader->names_tensor[at] |= tensor != NULL;
    return tensor ? tensor : reader->columns[at];
}

static enum hone_status add_problem(struct reader *reader, struct hone_error *err)
{
    const struct hone_row *row = &reader->row;
    const struct hone_variable *expression = hone_variables_expression(reader->list->variables);
    bool has_expression = false;
    for (size_t i = 0; i < reader->used_count; i++)
        has_expression |= reader->columns[reader->used[i]] == expression;
    for (size_t i = reader->column_count; i < row->count; i++)
        if (row->cells[i][0])
            return hone_fail(err, HONE_INVALID, "%zu cells, but the header has %zu%s", row->count, reader->column_count,
                             has_expression ? "; an expression that holds the delimiter needs double quotes" : "");
    HONE_TRY(hone_shape_begin(reader->list, err));
    HONE_TRY(read_expression(reader, expression, err));
    bool any_column = expression && hone_variable_is_set(reader->list->problem, expression);
    for (size_t i = 0; i < (any_column ? reader->column_count : reader->used_count); i++) {
        struct hone_variable room;
        size_t at = any_column ? i : reader->used[i];
        const struct hone_variable *column = variable_at(reader, at, &room);
        if (column && column != expression)
            HONE_TRY(read_cell(reader, at, column, err));
    }
    return hone_shape_end(reader->list, err);
}

static void note_dropped(const struct reader *reader)
{
    struct hone_shapes *shapes = reader->list->shapes;
    for (size_t i = 0; i < reader->column_count; i++)
        if (!reader->columns[i] && !reader->names_tensor[i] && reader->header.cells[i][0])
            hone_append_item(shapes->dropped, sizeof shapes->dropped, reader->header.cells[i]);
}

static enum hone_status next_row(struct reader *reader, struct hone_error *err)
{
    reader->list->line = reader->cursor.lines_read + 1;
    return hone_row_read(&reader->cursor, &reader->row, err);
}

static enum hone_status read_table(struct reader *reader, const char *text, struct hone_error *err)
{
    HONE_TRY(find_header(reader, text, err));
    struct hone_row_cursor at_header = reader->cursor;
    HONE_TRY(next_row(reader, err));
    if (hone_is_cutlass_header(&reader->row) && hone_shape_list_takes_gemms(reader->list))
        return hone_shapes_from_cutlass(reader->list, at_header, err);
    HONE_TRY(read_header(reader, err));
    while (*reader->cursor.next) {
        HONE_TRY(next_row(reader, err));
        cut_comment(reader);
        if (!is_problem(reader))
            continue;
        if (is_total(reader))
            hone_shape_remark(reader->list, HONE_REMARK_OTHER_TEXT, "skipped, since it is labelled as a total");
        else
            HONE_TRY(add_problem(reader, err));
    }
    note_dropped(reader);
    return reader->list->count > 0 ? HONE_OK : hone_fail(err, HONE_INVALID, "there are no problems below the header");
}

enum hone_status hone_shapes_from_table(struct hone_shape_list *list, const char *text, struct hone_error *err)
{
    struct reader reader = { .list = list };
    enum hone_status status = read_table(&reader, text, err);
    hone_row_clear(&reader.row);
    hone_row_clear(&reader.header);
    free(reader.columns);
    free(reader.names_tensor);
    return status;
}
