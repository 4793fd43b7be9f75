/* proto/formats/t1_reader.h: what the parts of the T1 converter share. Each part checks what it writes, so that a
 * mistake is reported under its T1 name. */
#ifndef HONE_PROTO_FORMATS_T1_READER_H
#define HONE_PROTO_FORMATS_T1_READER_H

#include "proto/formats/t1.h"

#define T1_ANY 0xff /* the types of a field that is known, and ignored */

struct t1_reader {
    struct hone_t1_context context;
    cJSON *document; /* being written */
    struct hone_param params[HONE_MAX_PARAMS];
    size_t param_count;
    cJSON *problem_size; /* a converted expression for each dimension, or NULL */
    size_t written;      /* bytes of converted expressions so far */
    struct hone_region region;
};

enum t1_use {
    T1_PER_CONFIG,
    T1_FIXED,       /* the same for all configs */
    T1_PER_ELEMENT, /* the same, but with the index `i` */
};

/* hone_json_check() for files that have grown fields of their own: mends the letter case of names, and drops unknown
 * fields unless they look like misspellings. */
enum hone_status hone_t1_check(cJSON *object, const struct hone_field *fields, size_t count, struct hone_error *err);

/* The position among `names` of the member `key`, in any letter case. `*choice` is kept if the member is absent. */
enum hone_status hone_t1_choice(const cJSON *object, const char *key, const char *const *names, size_t count,
                                int *choice, struct hone_error *err);

/* Calls `read` for each item of the member `key`. A lone item need not be in a list. */
typedef enum hone_status t1_item_fn(struct t1_reader *reader, cJSON *item, void *state, struct hone_error *err);
enum hone_status hone_t1_each(struct t1_reader *reader, const cJSON *object, const char *key, t1_item_fn *read,
                              void *state, struct hone_error *err);

const struct hone_param *hone_t1_param(const struct t1_reader *reader, const char *name); /* or NULL */

/* An expression in an operation's terms. */
struct t1_expr {
    const char *text; /* lives in the reader's region */
    bool constant;
    double value; /* if constant */
};
enum hone_status hone_t1_expr(struct t1_reader *reader, const cJSON *json, enum t1_use use, struct t1_expr *expr,
                              struct hone_error *err);

/* The same for a count, which must be whole and positive where it is constant. */
enum hone_status hone_t1_count(struct t1_reader *reader, const cJSON *json, enum t1_use use, struct t1_expr *expr,
                               struct hone_error *err);

/* The parts. `kernel` is a checked KernelSpecification, and the launch needs the document's source. */
enum hone_status hone_t1_space(struct t1_reader *reader, cJSON *space, struct hone_error *err);
enum hone_status hone_t1_conditions(struct t1_reader *reader, const cJSON *space, struct hone_error *err);
enum hone_status hone_t1_problem_size(struct t1_reader *reader, const cJSON *kernel, struct hone_error *err);
enum hone_status hone_t1_launch(struct t1_reader *reader, const cJSON *kernel, struct hone_error *err);
enum hone_status hone_t1_arguments(struct t1_reader *reader, const cJSON *kernel, struct hone_error *err);
enum hone_status hone_t1_job(struct t1_reader *reader, const cJSON *root, struct hone_error *err);

#endif
