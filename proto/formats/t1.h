/* proto/formats/t1.h: the tuning problems that KTT and Kernel Tuner read. docs/t1.md says what each field becomes. */
#ifndef HONE_PROTO_FORMATS_T1_H
#define HONE_PROTO_FORMATS_T1_H

#include "core/source.h"
#include "proto/formats/data_file.h"

/* How a file asks to be searched. Zeroed, it asks nothing. */
struct hone_t1_job {
    double trials, fraction, seconds;
    const char *strategy; /* static */
    double seed;
};

struct hone_t1_context {
    const char *directory; /* that file names are relative to */
    struct hone_files sources;
    bool space_only;
    struct hone_data_files *data; /* receives the files that arguments name */
    struct hone_t1_job *job;      /* receives the budget and the search */
};

bool hone_is_t1(const cJSON *json);

/* The equivalent operation document, self-contained, for the caller to delete. It is a space alone if the context asks
 * for that or the kernel is not OpenCL. Modifies `json`. On failure, returns NULL; the message names the T1 field. */
cJSON *hone_t1_convert(cJSON *json, struct hone_t1_context context, struct hone_error *err);

/* Gives the params of `submit` whichever of the job's wishes they do not already settle. */
enum hone_status hone_t1_job_apply(const struct hone_t1_job *job, const struct hone_operation *op, cJSON *params,
                                   struct hone_error *err);

#endif
