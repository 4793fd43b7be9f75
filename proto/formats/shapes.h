/* proto/formats/shapes.h: a file of problems: a table, JSON lines, or a log of GEMM calls. See docs/shape-files.md. */
#ifndef HONE_PROTO_FORMATS_SHAPES_H
#define HONE_PROTO_FORMATS_SHAPES_H

#include "proto/formats/variables.h"

#define HONE_SHAPES_MAX_NOTES 12

struct hone_shapes {
    cJSON *problems;   /* distinct, as `submit` takes them, in the order first seen; the caller deletes them */
    char dropped[256]; /* the names of columns that are not variables, joined by commas */
    /* For the user to see: lines that were skipped, or read as other than they say. Each begins "name:line: ". */
    char notes[HONE_SHAPES_MAX_NOTES][1024];
    size_t note_count;
};

/* Each problem starts as a copy of `fixed`, whose values override the file's; a dtype alone keeps the file's layout.
 * An error begins "name:line: " where a line is at fault, and leaves nothing to delete. */
enum hone_status hone_shapes_parse(const char *text, const char *name, const struct hone_variables *variables,
                                   const cJSON *fixed, struct hone_shapes *shapes, struct hone_error *err);
enum hone_status hone_shapes_read(const char *path, const struct hone_variables *variables, const cJSON *fixed,
                                  struct hone_shapes *shapes, struct hone_error *err);

#endif
