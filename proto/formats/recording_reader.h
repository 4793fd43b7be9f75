/* proto/formats/recording_reader.h: the entries of the two formats. Private to proto/formats/recording*.c. */
#ifndef HONE_PROTO_FORMATS_RECORDING_READER_H
#define HONE_PROTO_FORMATS_RECORDING_READER_H

#include "core/param.h"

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
