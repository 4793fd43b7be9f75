/* proto/formats/rows.h: CSV text a row at a time, with line numbers. */
#ifndef HONE_PROTO_FORMATS_ROWS_H
#define HONE_PROTO_FORMATS_ROWS_H

#include "core/error.h"
#include "core/region.h"

/* Set `next` and `delimiter`, and zero the rest. A copy made between rows goes on from the same place. */
struct hone_row_cursor {
    const char *next;
    size_t lines_read;
    char delimiter;
};

/* Zeroed, it is empty. */
struct hone_row {
    char **cells; /* unquoted and trimmed; the reader may edit them */
    size_t count, line;
    bool comment; /* the line starts with #; its cells are those of the text after that */
    struct hone_region region;
};

/* Replaces `row` with the next one, which has no cells if its line is blank. Call it while *cursor->next is not 0.
 * Lines end in LF, CRLF or CR. A quote that is never closed is HONE_INVALID. */
enum hone_status hone_row_read(struct hone_row_cursor *cursor, struct hone_row *row, struct hone_error *err);
void hone_row_clear(struct hone_row *row);

/* The start of the line after the one that `text` is in, or the end of the text. */
const char *hone_next_line(const char *text);

/* Whether `text` starts with a # that is not a spreadsheet's #N/A or #REF!: skipping those would lose a row unseen. */
bool hone_starts_comment(const char *text);

/* Where commas separate cells, the decimal mark is a point and "1,024" is 1024. Elsewhere that is ambiguous, and is
 * left to be refused, but the comma of 0,5 can only be a decimal mark. */
void hone_cell_normalize_number(char *text, char delimiter);

#endif
