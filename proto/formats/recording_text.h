/* proto/formats/recording_text.h: files of results, whose JSON is too large to hold as a tree and may stop anywhere. */
#ifndef HONE_PROTO_FORMATS_RECORDING_TEXT_H
#define HONE_PROTO_FORMATS_RECORDING_TEXT_H

#include "core/error.h"
#include "core/text.h"

/* The file's text, decompressed and without a byte order mark, for the caller to free; or NULL. */
char *hone_recording_text(const char *path, size_t limit, struct hone_error *err);

/* Turns Python's NaN and Infinity into `[]`. */
void hone_blank_non_numbers(char *text);

/* Past the value that starts at `at`, or NULL if the text ends inside it. */
const char *hone_scan_value_end(const char *at);

/* A walk over the items of one object or list. */
struct scan {
    const char *at;
    const char *key, *value; /* of the current item; a list has no keys */
    size_t key_length, value_length;
    char closer;
    size_t count;
    enum { SCAN_OPEN, SCAN_CLOSED, SCAN_CUT, SCAN_BROKEN } state;
};

/* `text` starts with the opening bracket. */
struct scan hone_scan(const char *text);

/* False once there is no whole item left; `state` says why. If the text was cut inside a value, `value` is its start.
 * Only brackets and quotes are followed, so the value still needs parsing. */
bool hone_scan_next(struct scan *scan);

#endif
