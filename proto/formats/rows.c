#include "proto/formats/rows.h"

#include <csv.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct reading {
    struct hone_row *row;
    bool ended, exhausted;
};

static void on_cell(void *data, size_t length, void *context)
{
    struct reading *reading = context;
    struct hone_row *row = reading->row;
    const char *text = data ? data : "";
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    char *cell = hone_region_text(&row->region, text, length);
    if (cell && hone_grow(&row->cells, row->count, sizeof *row->cells))
        row->cells[row->count++] = cell;
    else
        reading->exhausted = true;
}

static void on_end(int terminator, void *context)
{
    ((struct reading *)context)->ended = true;
}

static void feed(struct csv_parser *parser, const char *text, size_t length, struct reading *reading)
{
    if (csv_parse(parser, text, length, on_cell, on_end, reading) != length)
        reading->exhausted = true;
}

const char *hone_next_line(const char *text)
{
    text += strcspn(text, "\r\n");
    text += *text == '\r';
    return text + (*text == '\n');
}

bool hone_starts_comment(const char *text)
{
    if (text[0] != '#')
        return false;
    size_t code = strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return code < 2 || !(text[1 + code] == '!' || text[1 + code] == '?' || strncmp(text, "#N/A", 4) == 0);
}

enum hone_status hone_row_read(struct hone_row_cursor *cursor, struct hone_row *row, struct hone_error *err)
{
    struct reading reading = { .row = row };
    struct csv_parser parser;
    hone_row_clear(row);
    row->line = cursor->lines_read + 1;
    const char *start = cursor->next + strspn(cursor->next, " ");
    /* "#,m,n,k" is a header whose first column numbers the rows. */
    row->comment = hone_starts_comment(start) && start[1] != cursor->delimiter;
    if (row->comment)
        cursor->next = start + strspn(start, "#");

    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)cursor->delimiter);
    if (row->comment)
        csv_set_quote(&parser, '\0'); /* A stray quote in a comment must not swallow the rows below. */
    while (*cursor->next && !reading.ended && !reading.exhausted) {
        size_t length = strcspn(cursor->next, "\r\n");
        feed(&parser, cursor->next, length, &reading);
        feed(&parser, "\n", 1, &reading);
        cursor->next = hone_next_line(cursor->next + length);
        cursor->lines_read++;
    }
    csv_free(&parser);
    if (reading.exhausted)
        return hone_no_memory(err);
    return reading.ended || row->comment ? HONE_OK : hone_fail(err, HONE_INVALID, "a quote is never closed");
}

void hone_row_clear(struct hone_row *row)
{
    free(row->cells);
    hone_region_clear(&row->region);
    *row = (struct hone_row){ 0 };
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

void hone_cell_normalize_number(char *text, char delimiter)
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
