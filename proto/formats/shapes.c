#include "proto/formats/shapes.h"

#include "proto/formats/rows.h"
#include "proto/formats/text_file.h"
#include "proto/rpc.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DELIMITERS ",;\t"

/* Stands for its column beside the operation's own variables. */
static const struct hone_variable weight = { .name = "weight", .type = HONE_VARIABLE_NUMBER };

struct reader {
    const struct hone_variables *variables;
    const cJSON *fixed;
    struct hone_row_cursor cursor;
    struct hone_row row;
    const struct hone_variable **columns; /* NULL for one that is dropped */
    size_t column_count;
};

static const struct hone_variable *column_named(const struct reader *reader, const char *name)
{
    const struct hone_variable *variable = hone_variables_find(reader->variables, name);
    return variable ? variable : strcasecmp(name, weight.name) == 0 ? &weight : NULL;
}

/* How well a row would do as the header. numpy.savetxt() writes the header as a comment, but any other row wins. */
static size_t header_rank(const struct reader *reader)
{
    size_t names = 0;
    for (size_t i = 0; i < reader->row.count; i++)
        names += column_named(reader, reader->row.cells[i]) != NULL;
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
    for (size_t i = 0; i < reader->variables->count; i++)
        hone_append_item(names, sizeof names, reader->variables->items[i].name);
    return hone_fail(err, HONE_INVALID,
                     "no header; a line must name the columns (%s), separated by commas, semicolons or tabs", names);
}

static enum hone_status read_header(struct reader *reader, struct hone_shapes *shapes, struct hone_error *err)
{
    const struct hone_variable *seen[HONE_MAX_VARIABLES + 1];
    size_t seen_count = 0;
    HONE_TRY(hone_row_read(&reader->cursor, &reader->row, err));
    reader->column_count = reader->row.count;
    reader->columns = calloc(reader->column_count, sizeof(const struct hone_variable *));
    if (!reader->columns)
        return hone_no_memory(err);
    for (size_t i = 0; i < reader->column_count; i++) {
        const char *name = reader->row.cells[i];
        const struct hone_variable *column = reader->columns[i] = column_named(reader, name);
        if (!column) {
            if (name[0])
                hone_append_item(shapes->dropped, sizeof shapes->dropped, name);
            continue;
        }
        for (size_t j = 0; j < seen_count; j++)
            if (seen[j] == column)
                return hone_fail(err, HONE_INVALID, "there are two columns for '%s'", column->name);
        seen[seen_count++] = column;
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
        if (reader->columns[i] && row->cells[i][0] && column_named(reader, row->cells[i]) != reader->columns[i])
            return true;
    return false;
}

static bool is_grouped(const char *text)
{
    static const char digits[] = "0123456789";
    size_t lead = strspn(text, digits);
    const char *at = text + lead;
    while (*at == ',' && strspn(at + 1, digits) == 3)
        at += 4;
    return lead >= 1 && lead <= 3 && text[0] != '0' && at > text + lead && (!*at || *at == '.');
}

/* Where commas separate cells, the decimal mark is a point and "1,024" is 1024. Elsewhere that is ambiguous, and is
 * left to be refused, but the comma of 0,5 can only be a decimal mark. */
static void normalize_number(char *text, char delimiter)
{
    char *comma = strchr(text, ',');
    if (!comma)
        return;
    if (!is_grouped(text)) {
        *comma = '.';
    } else if (delimiter == ',') {
        for (const char *from = comma; *from; from++)
            if (*from != ',')
                *comma++ = *from;
        *comma = '\0';
    }
}

static enum hone_status set_weight(cJSON *problem, const char *text, struct hone_error *err)
{
    long double number;
    if (!hone_parse_decimal(text, &number) || !((double)number > 0) || !isfinite((double)number))
        return hone_fail(err, HONE_INVALID, "weight=%.60s: a weight must be a positive number, such as 2.5", text);
    return cJSON_AddNumberToObject(problem, "weight", (double)number) ? HONE_OK : hone_no_memory(err);
}

static enum hone_status add_problem(struct reader *reader, cJSON *problems, struct hone_error *err)
{
    const struct hone_row *row = &reader->row;
    for (size_t i = reader->column_count; i < row->count; i++)
        if (row->cells[i][0])
            return hone_fail(err, HONE_INVALID, "%zu cells, but the header has %zu", row->count, reader->column_count);
    cJSON *problem = reader->fixed ? cJSON_Duplicate(reader->fixed, true) : cJSON_CreateObject();
    if (!cJSON_AddItemToArray(problems, problem))
        return hone_no_memory(err);
    for (size_t i = 0; i < reader->column_count; i++) {
        const struct hone_variable *column = reader->columns[i];
        char empty[] = "", *cell = i < row->count ? row->cells[i] : empty;
        if (!column || hone_variable_is_set(reader->fixed, column))
            continue;
        if (!cell[0] && column->type != HONE_VARIABLE_SIZE)
            continue;
        if (column->type == HONE_VARIABLE_SIZE || column->type == HONE_VARIABLE_NUMBER)
            normalize_number(cell, reader->cursor.delimiter);
        HONE_TRY(column == &weight ? set_weight(problem, cell, err) : hone_variable_set(problem, column, cell, err));
    }
    return HONE_OK;
}

static enum hone_status read_rows(struct reader *reader, struct hone_shapes *shapes, struct hone_error *err)
{
    HONE_TRY(read_header(reader, shapes, err));
    for (size_t count = 0; *reader->cursor.next;) {
        HONE_TRY(hone_row_read(&reader->cursor, &reader->row, err));
        cut_comment(reader);
        if (!is_problem(reader))
            continue;
        if (++count > HONE_MAX_PROBLEMS)
            return hone_fail(err, HONE_INVALID, "more than %d problems; split the file", HONE_MAX_PROBLEMS);
        HONE_TRY(add_problem(reader, shapes->problems, err));
    }
    return shapes->problems->child ? HONE_OK : hone_fail(err, HONE_INVALID, "there are no problems below the header");
}

enum hone_status hone_shapes_parse(const char *text, const char *name, const struct hone_variables *variables,
                                   const cJSON *fixed, struct hone_shapes *shapes, struct hone_error *err)
{
    struct reader reader = { .variables = variables, .fixed = fixed };
    *shapes = (struct hone_shapes){ .problems = cJSON_CreateArray() };
    enum hone_status status = shapes->problems ? find_header(&reader, text, err) : hone_no_memory(err);
    if (status != HONE_OK) {
        hone_error_prefix(err, "%s", name);
        goto out;
    }
    status = read_rows(&reader, shapes, err);
    if (status != HONE_OK)
        hone_error_prefix(err, "%s:%zu", name, reader.row.line);
out:
    if (status != HONE_OK) {
        cJSON_Delete(shapes->problems);
        shapes->problems = NULL;
    }
    hone_row_clear(&reader.row);
    free(reader.columns);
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
