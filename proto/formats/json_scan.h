/* proto/formats/json_scan.h: walking JSON that is too large to hold as a tree, and may stop anywhere. */
#ifndef HONE_PROTO_FORMATS_JSON_SCAN_H
#define HONE_PROTO_FORMATS_JSON_SCAN_H

#include <stdbool.h>
#include <stddef.h>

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
