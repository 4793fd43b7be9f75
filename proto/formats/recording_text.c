#include "proto/formats/recording_text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define SPACES " \t\r\n"
#define BLOCK 65536
/* A file with more text than this is measured before the rest is kept, so that a refusal takes little memory. */
#define KEPT_UNMEASURED ((size_t)64 << 20)

static enum hone_status refuse_size(size_t limit, struct hone_error *err)
{
    return hone_fail(err, HONE_INVALID, "its text is larger than the limit of %s",
                     hone_format_bytes((double)limit).text);
}

/* A pipe can be read only once, so it passes. */
static bool fits(const char *path, size_t limit)
{
    struct stat about;
    char block[BLOCK];
    size_t total = 0;
    gzFile file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? gzopen(path, "rbe") : NULL;
    if (!file)
        return true;
    if (gzdirect(file))
        total = (size_t)about.st_size;
    for (int got; !gzdirect(file) && total <= limit && (got = gzread(file, block, sizeof block)) > 0;)
        total += (size_t)got;
    gzclose(file);
    return total <= limit;
}

/* realloc() moves large blocks without copying them, where a memory stream holds both. */
static enum hone_status inflate_all(gzFile from, const char *path, size_t limit, char **text, size_t *length,
                                    struct hone_error *err)
{
    int code, got = 1;
    for (size_t capacity = 0; got > 0;) {
        if (capacity < *length + BLOCK + 1) {
            char *grown = realloc(*text, capacity = *length + *length / 4 + BLOCK + 1);
            if (!grown)
                return hone_no_memory(err);
            *text = grown;
        }
        bool unmeasured = *length <= KEPT_UNMEASURED;
        got = gzread(from, *text + *length, BLOCK);
        *length += got > 0 ? (size_t)got : 0;
        if (*length > limit || (unmeasured && *length > KEPT_UNMEASURED && !fits(path, limit)))
            return refuse_size(limit, err);
    }
    gzerror(from, &code);
    if (code == Z_ERRNO)
        return hone_fail(err, HONE_INVALID, "%m");
    if (code != Z_OK)
        return hone_fail(err, HONE_INVALID, "its gzip data is %s; copy or compress it again",
                         code == Z_BUF_ERROR ? "cut short" : "damaged");
    (*text)[*length] = '\0';
    return HONE_OK;
}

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

/* A crash can leave zeros where the end of a file was to be written. */
static enum hone_status check_text(const char *text, size_t length, struct hone_error *err)
{
    while (length > 0 && !text[length - 1])
        length--;
    return strlen(text) == length ? HONE_OK : hone_fail(err, HONE_INVALID, "it is not text; save it as UTF-8");
}

char *hone_recording_text(const char *path, size_t limit, struct hone_error *err)
{
    char *text = NULL;
    size_t length = 0;
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        hone_error_set(err, errno == ENOENT || errno == ENOTDIR ? HONE_NOT_FOUND : HONE_INVALID, "%m");
        return NULL;
    }
    enum hone_status status = inflate_all(file, path, limit, &text, &length, err);
    gzclose(file);
    if (status != HONE_OK || check_text(text, length, err) != HONE_OK) {
        free(text);
        return NULL;
    }
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        memmove(text, text + strlen(BYTE_ORDER_MARK), length - strlen(BYTE_ORDER_MARK) + 1);
    return text;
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
