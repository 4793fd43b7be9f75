/* proto/formats/t1_arguments.h: T1's Arguments while they are converted. */
#ifndef HONE_PROTO_FORMATS_T1_ARGUMENTS_H
#define HONE_PROTO_FORMATS_T1_ARGUMENTS_H

#include "proto/formats/t1_reader.h"

/* Those that arguments and references share. */
#define T1_FILL_FIELDS                                                                                                 \
    { "Name", cJSON_String, false }, { "Size", HONE_JSON_EXPR, false }, { "FillType", cJSON_String, false },           \
        { "FillValue", HONE_JSON_EXPR | cJSON_Array, false }, { "DataSource", cJSON_String, false },                   \
    {                                                                                                                  \
        "RandomSeed", cJSON_Number, false                                                                              \
    }

struct t1_argument {
    cJSON *json; /* in the document */
    enum hone_dtype dtype;
    bool custom;     /* an opaque type, held as bytes */
    double per_item; /* elements of the dtype in one item of the T1 type */
    double items;    /* of a vector; 0 until known */
    bool output;
};

struct t1_arguments {
    struct t1_argument items[HONE_MAX_ARGS];
    const char *names[HONE_MAX_ARGS];
    size_t count;
    int method; /* the ValidationMethod of the thresholds so far, or -1 */
};

/* Write a scalar's value, and a vector's `member`, "fill" or "expect". A file gives a vector the size that it lacks. */
enum hone_status hone_t1_scalar(struct t1_reader *reader, const cJSON *json, struct t1_argument *arg,
                                struct hone_error *err);
enum hone_status hone_t1_content(struct t1_reader *reader, const cJSON *json, struct t1_argument *arg,
                                 const char *member, struct hone_error *err);

/* Reads one of the ReferenceArguments. Its state is the struct t1_arguments. */
t1_item_fn hone_t1_reference;

#endif
