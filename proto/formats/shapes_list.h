/* proto/formats/shapes_list.h: the problems of a shapes file as they are found, and the readers that find them. */
#ifndef HONE_PROTO_FORMATS_SHAPES_LIST_H
#define HONE_PROTO_FORMATS_SHAPES_LIST_H

#include "proto/formats/shapes.h"

/* The lines of one topic share a note. Those up to HONE_REMARK_EMPTY are skipped calls. */
enum hone_remark_topic {
    HONE_REMARK_FUNCTION,
    HONE_REMARK_TENSOR,
    HONE_REMARK_EMPTY,
    HONE_REMARK_BATCH,
    HONE_REMARK_PITCH,
    HONE_REMARK_SCALARS,
    HONE_REMARK_EPILOGUE,
    HONE_REMARK_PRECISION,
    HONE_REMARK_NO_TENSOR,
    HONE_REMARK_OTHER_TEXT,
    HONE_REMARK_REPEAT,
    HONE_REMARK_TOPICS
};

struct hone_remark {
    char text[256]; /* about the first line */
    size_t lines[6], count, last;
};

/* Set the first three members, and zero the rest. */
struct hone_shape_list {
    const struct hone_variables *variables;
    const cJSON *fixed;
    struct hone_shapes *shapes;
    size_t line;           /* being read; 0 if an error is about the whole file */
    bool rows_are_kernels; /* so a repeat says nothing of how often a problem occurs */
    cJSON *problem;        /* being read */
    void *index;           /* a tsearch() tree of those kept */
    size_t count;
    struct hone_remark remarks[HONE_REMARK_TOPICS];
};

/* Stands beside the operation's own variables. */
extern const struct hone_variable hone_shape_weight;

/* The operation's variable of this name in any letter case, else the weight, else NULL. */
const struct hone_variable *hone_shape_variable(const struct hone_shape_list *list, const char *name);

/* The tensor that `name` stands for in the expression of the problem being read, made in `room`; or NULL. A name in
 * capitals also stands for one in small letters. */
const struct hone_variable *hone_shape_tensor(const struct hone_shape_list *list, const char *name,
                                              struct hone_variable *room);

/* A problem is begun, given values and ended. One that is never ended is left out. */
enum hone_status hone_shape_begin(struct hone_shape_list *list, struct hone_error *err);
enum hone_status hone_shape_set(struct hone_shape_list *list, const struct hone_variable *variable, const char *text,
                                struct hone_error *err);
enum hone_status hone_shape_end(struct hone_shape_list *list, struct hone_error *err);

__attribute__((format(printf, 3, 4))) void hone_shape_remark(struct hone_shape_list *list, enum hone_remark_topic topic,
                                                             const char *fmt, ...);

/* Turns the remarks into the shapes' notes, about the file `name`. */
void hone_shape_list_write_notes(const struct hone_shape_list *list, const char *name);
void hone_shape_list_clear(struct hone_shape_list *list); /* Leaves the shapes. */

/* Each reader adds what `text` holds to the list. */
enum hone_status hone_shapes_from_table(struct hone_shape_list *list, const char *text, struct hone_error *err);
enum hone_status hone_shapes_from_json(struct hone_shape_list *list, const char *text, struct hone_error *err);
enum hone_status hone_shapes_from_log(struct hone_shape_list *list, const char *text, struct hone_error *err);

/* Whether `text` is whole objects, with nothing between them but what hone_shapes_from_json() passes over. */
bool hone_is_only_json(const char *text);

/* Whether the line that starts at `line` records a call of rocBLAS, hipBLASLt or TunableOp. */
bool hone_is_logged_call(const char *line);

#endif
