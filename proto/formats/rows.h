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

/* Whether `text` starts with a # that is not a spreadsheet's #N/A or #REF!: skipping those would lose a row unseen. */
bool hone_starts_comment(const char *text);

#endif
