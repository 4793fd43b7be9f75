/* backends/command/output.h: what is kept of a command's output, in fixed memory. Zeroed, both are empty. */
#ifndef HONE_BACKENDS_COMMAND_OUTPUT_H
#define HONE_BACKENDS_COMMAND_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

#define HONE_LINE_BYTES 256

struct hone_output {
    char tail[3072]; /* of both streams */
    size_t length;
    bool has_time;
    char time[HONE_LINE_BYTES]; /* what followed the prefix on the last line that began with it */
};

/* The start of the line that one stream is in. */
struct hone_partial_line {
    char text[HONE_LINE_BYTES];
    size_t length;
};

void hone_output_add(struct hone_output *output, struct hone_partial_line *line, const char *prefix, const char *bytes,
                     size_t count);
void hone_output_end_line(struct hone_output *output, struct hone_partial_line *line, const char *prefix);

/* Makes `text` a string that JSON can carry: NULs and broken UTF-8 become '?'. It needs room for `length` + 1. */
void hone_output_mend(char *text, size_t length);

#endif
