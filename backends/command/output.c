#include "backends/command/output.h"

#include "core/text.h"

#include <string.h>

static void add_to_tail(struct hone_output *output, const char *bytes, size_t count)
{
    size_t room = sizeof output->tail - 1, taken = count < room ? count : room;
    size_t kept = output->length < room - taken ? output->length : room - taken;
    memmove(output->tail, output->tail + output->length - kept, kept);
    memcpy(output->tail + kept, bytes + count - taken, taken);
    output->length = kept + taken;
}

void hone_output_end_line(struct hone_output *output, struct hone_partial_line *line, const char *prefix)
{
    size_t length = strlen(prefix);
    if (line->length >= length && memcmp(line->text, prefix, length) == 0) {
        output->has_time = true;
        memcpy(output->time, line->text + length, line->length - length);
        hone_output_mend(output->time, line->length - length);
    }
    line->length = 0;
}

void hone_output_add(struct hone_output *output, struct hone_partial_line *line, const char *prefix, const char *bytes,
                     size_t count)
{
    add_to_tail(output, bytes, count);
    for (const char *at = bytes; at < bytes + count; at++) {
        bool indent = line->length == 0 && (*at == ' ' || *at == '\t');
        if (*at == '\n' || *at == '\r')
            hone_output_end_line(output, line, prefix);
        else if (!indent && line->length < sizeof line->text - 1)
            line->text[line->length++] = *at;
    }
}

void hone_output_mend(char *text, size_t length)
{
    for (size_t at = 0; at < length; at++)
        if (text[at] == '\0')
            text[at] = '?';
    text[length] = '\0';
    hone_mend_utf8(text);
}
