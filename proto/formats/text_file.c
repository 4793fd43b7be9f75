#include "proto/formats/text_file.h"

#include "core/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOT_TEXT "not a UTF-8 text file; save it as one"

static bool starts_with(const char *text, size_t length, const char *mark)
{
    return length >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0;
}

/* As Excel saves "Unicode Text", and Windows PowerShell a program's output. */
static bool is_utf16(const char *text, size_t length)
{
    return starts_with(text, length, "\xFF\xFE") || starts_with(text, length, "\xFE\xFF");
}

static enum hone_status copy_text(FILE *from, FILE *to, size_t limit, struct hone_error *err)
{
    char block[16384];
    bool wide = false;
    for (size_t total = 0, got; (got = fread(block, 1, sizeof block, from)) > 0;) {
        size_t skip = total == 0 && starts_with(block, got, HONE_BYTE_ORDER_MARK) ? strlen(HONE_BYTE_ORDER_MARK) : 0;
        wide |= total == 0 && is_utf16(block, got);
        total += got;
        if (!wide && memchr(block, '\0', got))
            return hone_fail(err, HONE_INVALID, NOT_TEXT);
        if (total > limit)
            return hone_fail(err, HONE_INVALID, "larger than the limit of %s", hone_format_bytes((double)limit).text);
        if (fwrite(block + skip, 1, got - skip, to) != got - skip)
            return hone_no_memory(err);
    }
    return ferror(from) ? hone_fail(err, HONE_INVALID, "%m") : HONE_OK;
}

/* Replaces `*text`. Two bytes become at most three. */
static enum hone_status convert_utf16(char **text, size_t length, struct hone_error *err)
{
    size_t room = length / 2 * 3;
    char *converted = calloc(room + 1, 1), *from = *text, *to = converted;
    if (!converted)
        return hone_no_memory(err);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool whole = iconv(converter, &from, &length, &to, &room) == 0 && converted + strlen(converted) == to;
    iconv_close(converter);
    free(*text);
    *text = converted;
    return whole ? HONE_OK : hone_fail(err, HONE_INVALID, NOT_TEXT);
}

char *hone_text_file_read(const char *path, size_t limit, struct hone_error *err)
{
    char *text = NULL;
    size_t length;
    FILE *file = fopen(path, "re");
    if (!file) {
        hone_error_set(err, errno == ENOENT || errno == ENOTDIR ? HONE_NOT_FOUND : HONE_INVALID, "%s: %m", path);
        return NULL;
    }
    FILE *memory = open_memstream(&text, &length);
    enum hone_status status = memory ? copy_text(file, memory, limit, err) : hone_no_memory(err);
    fclose(file);
    if (memory && fclose(memory) != 0)
        status = hone_no_memory(err);
    if (status == HONE_OK && is_utf16(text, length))
        status = convert_utf16(&text, length, err);
    if (status == HONE_OK)
        return text;
    hone_error_prefix(err, "%s", path);
    free(text);
    return NULL;
}
