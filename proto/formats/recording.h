/* proto/formats/recording.h: another tuner's results, read as an operation to replay: a Kernel Tuner cache or a T4
 * file, gzipped or not. */
#ifndef HONE_PROTO_FORMATS_RECORDING_H
#define HONE_PROTO_FORMATS_RECORDING_H

#include "core/json.h"

#define HONE_MAX_RECORDING_BYTES ((size_t)1 << 30) /* once decompressed */

struct hone_recording {
    cJSON *document; /* of the operation, which names `results` as its blob */
    cJSON *shape;    /* of the recorded problem */
    cJSON *subject;  /* what `hone export` says of the problem and operation, or NULL in another tuner's file */
    double *results; /* as in core/replay.h, one for each config */
    size_t count;
    bool cut; /* the file ends early, and only its whole entries were read */
};

/* Errors name the file. Clear the recording afterwards, even on failure. */
enum hone_status hone_recording_read(const char *path, size_t limit, struct hone_recording *recording,
                                     struct hone_error *err);

/* The same for the text of `path`, which it may change. The caller adds the file to an error. */
enum hone_status hone_recording_parse(char *text, const char *path, struct hone_recording *recording,
                                      struct hone_error *err);
void hone_recording_clear(struct hone_recording *recording);

#endif
