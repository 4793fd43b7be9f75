/* proto/formats/shapes.h: a CSV file of problems, as people and spreadsheets save it. */
#ifndef HONE_PROTO_FORMATS_SHAPES_H
#define HONE_PROTO_FORMATS_SHAPES_H

#include "proto/formats/variables.h"

struct hone_shapes {
    cJSON *problems;   /* as `submit` takes them, in the file's order; the caller deletes them */
    char dropped[256]; /* the names of columns that are not variables, joined by commas */
};

/* Each problem starts as a copy of `fixed`, whose values override their columns. An error begins "name:line: " where
 * a line is at fault, and leaves nothing to delete. */
enum hone_status hone_shapes_parse(const char *text, const char *name, const struct hone_variables *variables,
                                   const cJSON *fixed, struct hone_shapes *shapes, struct hone_error *err);
enum hone_status hone_shapes_read(const char *path, const struct hone_variables *variables, const cJSON *fixed,
                                  struct hone_shapes *shapes, struct hone_error *err);

#endif
