#include "backends/command/output.h"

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

/* The length of the character that the string starts with, or 0 if it is not well-formed UTF-8. */
static size_t character_length(const unsigned char *text)
{
    static const struct {
        unsigned char first, last, least_second, most_second, length;
    } forms[] = { { 0xC2, 0xDF, 0x80, 0xBF, 2 }, { 0xE0, 0xE0, 0xA0, 0xBF, 3 }, { 0xE1, 0xEC, 0x80, 0xBF, 3 },
                  { 0xED, 0xED, 0x80, 0x9F, 3 }, { 0xEE, 0xEF, 0x80, 0xBF, 3 }, { 0xF0, 0xF0, 0x90, 0xBF, 4 },
                  { 0xF1, 0xF3, 0x80, 0xBF, 4 }, { 0xF4, 0xF4, 0x80, 0x8F, 4 } };
    for (size_t f = 0; f < sizeof forms / sizeof forms[0]; f++) {
        if (text[0] < forms[f].first || text[0] > forms[f].last)
            continue;
        bool sound = text[1] >= forms[f].least_second && text[1] <= forms[f].most_second;
        for (size_t i = 2; sound && i < forms[f].length; i++)
            sound = (text[i] & 0xC0) == 0x80;
        return sound ? forms[f].length : 0;
    }
    return text[0] > 0 && text[0] < 0x80;
}

void hone_output_mend(char *text, size_t length)
{
    text[length] = '\0';
    for (size_t at = 0; at < length;) {
        size_t step = character_length((const unsigned char *)text + at);
        if (step == 0)
            text[at++] = '?';
        at += step;
    }
}
