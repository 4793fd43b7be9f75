#include "proto/formats/text_file.h"

#include "core/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static enum hone_status copy_text(FILE *from, FILE *to, size_t limit, struct hone_error *err)
{
    char block[16384];
    for (size_t total = 0, got; (got = fread(block, 1, sizeof block, from)) > 0;) {
        size_t mark = strlen(BYTE_ORDER_MARK);
        size_t skip = total == 0 && got >= mark && memcmp(block, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
        total += got;
        if (memchr(block, '\0', got))
            return hone_fail(err, HONE_INVALID, "not a UTF-8 text file; save it as one");
        if (total > limit)
            return hone_fail(err, HONE_INVALID, "larger than the limit of %s", hone_format_bytes((double)limit).text);
        if (fwrite(block + skip, 1, got - skip, to) != got - skip)
            return hone_no_memory(err);
    }
    return ferror(from) ? hone_fail(err, HONE_INVALID, "%m") : HONE_OK;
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
    if (status == HONE_OK)
        return text;
    hone_error_prefix(err, "%s", path);
    free(text);
    return NULL;
}
