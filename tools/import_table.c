/* Finds the header of a CSV file, and hands its rows to the reader of that kind; see tools/import.h. */
#include "tools/import.h"

#include <ctype.h>
#include <string.h>

#define LATEST_HEADER_LINE 50
#define MOST_COLUMNS 4096

static const struct kind {
    const char *headings[4]; /* that mark it */
    cli_record_fn *read;
} kinds[] = {
    { { "task_duration(us)", "description" }, cli_read_case },
    { { "op", "operation", "time_ns", "device" }, cli_read_answer },
};

struct table {
    const struct kind *kind;
    struct hone_row_cursor cursor;
    struct hone_row header, row;
};

/* "Task Duration (us)" is task_duration(us). */
static bool is_spelling(const char *cell, const char *heading)
{
    for (;; cell++, heading++) {
        cell += strspn(cell, " _");
        heading += strspn(heading, "_");
        if (!*cell || tolower((unsigned char)*cell) != tolower((unsigned char)*heading))
            return !*cell && !*heading;
    }
}

static size_t find_heading(const struct hone_row *header, const char *heading)
{
    size_t at = 0;
    while (at < header->count && !is_spelling(header->cells[at], heading))
        at++;
    return at;
}

const char *cli_record_cell(const struct cli_record *record, const char *heading)
{
    size_t at = find_heading(record->header, heading);
    return at < record->header->count && at < record->row->count ? record->row->cells[at] : "";
}

static bool is_header(const struct kind *kind, const struct hone_row *row)
{
    for (size_t i = 0; i < HONE_COUNT(kind->headings) && kind->headings[i]; i++)
        if (find_heading(row, kind->headings[i]) == row->count)
            return false;
    return true;
}

/* A title may come first, and a spreadsheet may have saved the file with its own delimiter. */
static enum hone_status find_header(struct table *table, const char *text, struct hone_error *err)
{
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        table->cursor = (struct hone_row_cursor){ .next = text, .delimiter = *delimiter };
        while (*table->cursor.next && table->cursor.lines_read < LATEST_HEADER_LINE &&
               hone_row_read(&table->cursor, &table->header, err) == HONE_OK)
            for (table->kind = kinds; table->kind < kinds + HONE_COUNT(kinds); table->kind++)
                if (is_header(table->kind, &table->header))
                    return HONE_OK;
    }
    return hone_fail(err, HONE_INVALID,
                     "it is %s: neither T4, a Kernel Tuner cache, an export of hone's, nor msTuner's CSV, whose "
                     "header has task_duration(us) and description",
                     text[strspn(text, " \t\r\n")] ? "of no known kind" : "empty");
}

static enum hone_status check_header(const struct hone_row *header, struct hone_error *err)
{
    for (size_t i = 0; i < header->count && i < MOST_COLUMNS; i++)
        for (size_t j = 0; j < i; j++)
            if (header->cells[i][0] && strcmp(header->cells[i], header->cells[j]) == 0)
                return hone_fail(err, HONE_INVALID, "there are two columns called '%.100s'", header->cells[i]);
    if (header->count > MOST_COLUMNS)
        return hone_fail(err, HONE_INVALID, "there are more than %d columns", MOST_COLUMNS);
    return HONE_OK;
}

/* Files that were joined end to end repeat their header, perhaps with other columns. */
static enum hone_status read_row(struct cli_import *import, struct table *table, struct hone_error *err)
{
    struct hone_row *cells = &table->row;
    HONE_TRY(hone_row_read(&table->cursor, cells, err));
    while (cells->count > 0 && !cells->cells[cells->count - 1][0])
        cells->count--;
    if (cells->comment || cells->count == 0)
        return HONE_OK;
    if (is_header(table->kind, cells)) {
        struct hone_row old = table->header;
        table->header = *cells;
        *cells = old;
        return check_header(&table->header, err);
    }
    if (cells->count > table->header.count)
        return hone_fail(err, HONE_INVALID, "it has %zu cells, but the header has %zu", cells->count,
                         table->header.count);
    cJSON *row = cJSON_CreateObject();
    struct cli_record record = { &table->header, cells, table->cursor.delimiter };
    enum hone_status status = row ? table->kind->read(import, &record, row, err) : hone_no_memory(err);
    if (status == HONE_OK)
        return cli_import_row(import, row, "line", cells->line, err);
    cJSON_Delete(row);
    return status;
}

static enum hone_status read_table(struct cli_import *import, struct table *table, const char *text,
                                   struct hone_error *err)
{
    HONE_TRY(find_header(table, text, err));
    HONE_TRY_IN(check_header(&table->header, err), err, "line %zu", table->header.line);
    while (*table->cursor.next) {
        size_t line = table->cursor.lines_read + 1;
        HONE_TRY_IN(read_row(import, table, err), err, "line %zu", line);
    }
    return HONE_OK;
}

enum hone_status cli_import_table(struct cli_import *import, const char *text, struct hone_error *err)
{
    struct table table = { 0 };
    enum hone_status status = read_table(import, &table, text, err);
    hone_row_clear(&table.header);
    hone_row_clear(&table.row);
    return status;
}
