/* proto/formats/recording_reader.h: the steps of reading a recording. Private to proto/formats/recording*.c. */
#ifndef HONE_PROTO_FORMATS_RECORDING_READER_H
#define HONE_PROTO_FORMATS_RECORDING_READER_H

#include "core/param.h"

/* recording_text.c: JSON that is too large to hold as a tree, and may stop anywhere. */

/* The file's text, decompressed, for the caller to free; or NULL. Python's NaN and Infinity have become `[]`. */
char *hone_recording_text(const char *path, size_t limit, struct hone_error *err);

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

/* recording_entries.c: the two formats. */

/* The entries as the file has them: in its order, and perhaps with repeats. */
struct entries {
    cJSON *header;               /* the members of the file besides the entries */
    const char *kernel, *device; /* empty where the file does not say */
    const char *names[HONE_MAX_PARAMS];
    size_t width;
    struct hone_value *cells; /* `width` for each entry */
    double *results;
    size_t count;
    bool cut;
    struct hone_region region;
};

/* Fills zeroed `entries`, which need clearing even on failure, with at least one. */
enum hone_status hone_entries_read(const char *text, struct entries *entries, struct hone_error *err);
void hone_entries_clear(struct entries *entries);

#endif
