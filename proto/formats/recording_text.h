/* proto/formats/recording_text.h: reading a file of results, which may be large and gzipped. */
#ifndef HONE_PROTO_FORMATS_RECORDING_TEXT_H
#define HONE_PROTO_FORMATS_RECORDING_TEXT_H

#include "core/error.h"
#include "core/text.h"

/* The file's text, decompressed and without a byte order mark, for the caller to free; or NULL. */
char *hone_recording_text(const char *path, size_t limit, struct hone_error *err);

#endif
