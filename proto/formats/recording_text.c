#include "proto/formats/recording_text.h"

#include "proto/formats/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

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
    if (strncmp(text, HONE_BYTE_ORDER_MARK, strlen(HONE_BYTE_ORDER_MARK)) == 0)
        memmove(text, text + strlen(HONE_BYTE_ORDER_MARK), length - strlen(HONE_BYTE_ORDER_MARK) + 1);
    return text;
}
