#include "proto/formats/json_scan.h"

#include "core/error.h"

#include <string.h>

#define SPACES " \t\r\n"

/* Past the string that starts at `at`, or NULL if the text ends inside it. */
static const char *string_end(const char *at)
{
    for (at++; *(at += strcspn(at, "\"\\")) == '\\' && at[1];)
        at += 2;
    return *at == '"' ? at + 1 : NULL;
}

/* `null` would not fit in the place of NaN. */
void hone_blank_non_numbers(char *text)
{
    static const char *const words[] = { "NaN", "Infinity" };
    for (const char *at = text; at && *(at += strcspn(at, "\"NI")); at = *at == '"' ? string_end(at) : at + 1) {
        for (size_t i = 0; i < HONE_COUNT(words); i++) {
            if (*at == '"' || strncmp(at, words[i], strlen(words[i])) != 0)
                continue;
            size_t sign = at > text && at[-1] == '-';
            char *word = memset(text + (at - text) - sign, ' ', strlen(words[i]) + sign);
            word[0] = '[';
            word[1] = ']';
        }
    }
}

const char *hone_scan_value_end(const char *at)
{
    if (*at == '"')
        return string_end(at);
    if (*at != '{' && *at != '[')
        return *(at += strcspn(at, ",]}" SPACES)) ? at : NULL;
    for (size_t depth = 0; at && *(at += strcspn(at, "\"{}[]")); at = *at == '"' ? string_end(at) : at + 1) {
        depth += *at == '{' || *at == '[';
        if ((*at == '}' || *at == ']') && --depth == 0)
            return at + 1;
    }
    return NULL;
}

struct scan hone_scan(const char *text)
{
    return (struct scan){ .at = text + 1, .closer = *text == '{' ? '}' : ']' };
}

static bool takes(struct scan *scan, char mark)
{
    scan->at += strspn(scan->at, SPACES);
    bool found = *scan->at == mark;
    scan->at += found;
    return found;
}

static bool stop(struct scan *scan)
{
    scan->state = *scan->at ? SCAN_BROKEN : SCAN_CUT;
    return false;
}

static bool take_key(struct scan *scan)
{
    if (!takes(scan, '"'))
        return false;
    const char *end = string_end(scan->at - 1);
    scan->key = scan->at;
    scan->key_length = end ? (size_t)(end - 1 - scan->key) : 0;
    scan->at = end ? end : strchr(scan->at, '\0');
    return takes(scan, ':');
}

bool hone_scan_next(struct scan *scan)
{
    scan->value = NULL;
    if (takes(scan, scan->closer)) {
        scan->state = SCAN_CLOSED;
        return false;
    }
    if ((scan->count > 0 && !takes(scan, ',')) || (scan->closer == '}' && !take_key(scan)))
        return stop(scan);
    scan->value = scan->at + strspn(scan->at, SPACES);
    const char *end = hone_scan_value_end(scan->value);
    scan->at = end ? end : strchr(scan->value, '\0');
    scan->value_length = (size_t)(scan->at - scan->value);
    scan->count++;
    return end || stop(scan);
}
