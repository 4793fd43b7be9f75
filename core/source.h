/* core/source.h: makes a kernel's source self-contained by inlining the files that it includes. */
#ifndef HONE_CORE_SOURCE_H
#define HONE_CORE_SOURCE_H

#include "core/json.h"

#define HONE_MAX_SOURCE_BYTES (16 << 20)

struct hone_files {
    /* The text of `path`, for the caller to free. A file that does not exist is HONE_NOT_FOUND. */
    char *(*read)(const void *context, const char *path, struct hone_error *err);
    const void *context;
};

/* Replaces the file name in the `source` of an operation's `document`, and in that of its reference, with
 * `source_text`. Names are relative to `directory`. An include is sought beside the file that names it, then in the
 * directories of the document's -I options, which are dropped. One that is not found is left to the compiler, since
 * a condition may exclude it. */
enum hone_status hone_source_inline(cJSON *document, const char *directory, struct hone_files files,
                                    struct hone_error *err);

#endif
