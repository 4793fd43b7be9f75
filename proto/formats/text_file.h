/* proto/formats/text_file.h: reading a user's text file. */
#ifndef HONE_PROTO_FORMATS_TEXT_FILE_H
#define HONE_PROTO_FORMATS_TEXT_FILE_H

#include "core/error.h"

#include <stddef.h>

#define HONE_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* The content without any byte order mark, for the caller to free. UTF-16 with such a mark becomes UTF-8. `path` may be
 * a pipe. On failure, returns NULL with a message that names the file: HONE_NOT_FOUND if it does not exist, and
 * HONE_INVALID if it cannot be read, is not text or exceeds `limit` bytes. */
char *hone_text_file_read(const char *path, size_t limit, struct hone_error *err);

#endif
