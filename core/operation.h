/* core/operation.h: one implementation of a subkind. docs/operation-files.md describes the document.
 * A parsed operation is immutable and may be shared by threads. */
#ifndef HONE_CORE_OPERATION_H
#define HONE_CORE_OPERATION_H

#include "core/argument.h"
#include "core/param.h"
#include "core/space_subset.h"
#include "core/tensor.h"

#define HONE_MAX_DIMS 16
#define HONE_MAX_TENSORS 16
#define HONE_MAX_ATTRIBUTES 17 /* the last is kept for core/alignment.h */

/* Where the values of an operation's names lie while its expressions are evaluated. */
enum hone_slot {
    HONE_SLOT_PARAMS = 0,
    HONE_SLOT_SHAPE = HONE_SLOT_PARAMS + HONE_MAX_PARAMS,
    HONE_SLOT_TENSORS = HONE_SLOT_SHAPE + HONE_MAX_DIMS,             /* a dtype and a layout each */
    HONE_SLOT_ATTRIBUTES = HONE_SLOT_TENSORS + 2 * HONE_MAX_TENSORS, /* a list's length stands for it */
    HONE_SLOT_DEVICE = HONE_SLOT_ATTRIBUTES + HONE_MAX_ATTRIBUTES,
    HONE_SLOT_ALIGNED = HONE_SLOT_DEVICE + 16,           /* a boolean for each input and output, by position */
    HONE_SLOT_INDEX = HONE_SLOT_ALIGNED + HONE_MAX_ARGS, /* `i`, in a fill or an expected value */
    HONE_SLOT_INPUTS, /* a HONE_ARRAY for each argument with a fill, in an expected value */
    HONE_SLOT_COUNT = HONE_SLOT_INPUTS + HONE_MAX_ARGS,
};

/* Gives the names of the operation's tensor at `index` their values. */
static inline void hone_tensor_slots(struct hone_tensor tensor, size_t index, struct hone_value *slots)
{
    slots[HONE_SLOT_TENSORS + 2 * index] = hone_string(hone_dtypes[tensor.dtype].name);
    slots[HONE_SLOT_TENSORS + 2 * index + 1] = hone_string(hone_layout_names[tensor.layout]);
}

struct hone_conditions {
    const struct hone_expr **items;
    const char **messages; /* what to say when each does not hold; NULL where the condition speaks for itself */
    size_t count;
};

/* The configurations that an operation accepts for one tensor. The first is the default. */
struct hone_tensor_choices {
    const char *name;
    struct hone_tensor *accepted;
    size_t count;
};

/* What an attribute's declaration says beyond its default. */
struct hone_attribute_rules {
    bool real;                          /* it takes any number, though its default may be whole */
    bool incidental;                    /* problems that differ only in it lend each other configs */
    const struct hone_expr *stands_for; /* of sizes and tensors: the value that means the default; or NULL */
};

struct hone_define {
    const char *name;
    const struct hone_expr *value;
};

/* A result passes when |got - want| <= absolute + relative * |want|. NULL members are derived. */
struct hone_tolerance {
    const struct hone_expr *absolute, *relative;
    const struct hone_expr *reduction; /* how many terms are summed into one output */
};

/* The sizes that share an answer. Zeroed, each size is a bucket of its own. */
struct hone_bucket {
    bool power_of_two;
    int64_t multiple;
};

/* The inputs and outputs whose alignment a problem can state, by position among the arguments; a mask has a bit for
 * each. It is known even where only the space of a file is read. */
struct hone_placement {
    unsigned divisibility;            /* in bytes */
    const char *names[HONE_MAX_ARGS]; /* NULL for any other argument */
    uint64_t views[HONE_MAX_ARGS];    /* those in the same storage, itself included */
    uint64_t unspecialised;
};

struct hone_operation {
    cJSON *document; /* self-contained: sources are inlined and data files are blobs */
    struct hone_hash identity;
    const char *kind, *subkind, *op; /* op is "kind/subkind" */
    const char *name, *summary, *backend;
    const char *language; /* of a source that no back end here can build, or NULL */
    const char *native;   /* the simulator's kernel that stands in for a source, or NULL */
    bool builtin;
    bool apart; /* in a worker: it is a user's, and no host reference applies, whatever its name */

    const char *source, *options; /* options are separated by spaces */
    const char *shape[HONE_MAX_DIMS];
    struct hone_bucket buckets[HONE_MAX_DIMS];
    size_t shape_count;
    struct hone_tensor_choices tensors[HONE_MAX_TENSORS];
    size_t tensor_count;
    const cJSON *attributes[HONE_MAX_ATTRIBUTES]; /* each a name with its default */
    struct hone_attribute_rules attribute_rules[HONE_MAX_ATTRIBUTES];
    size_t attribute_count;
    struct hone_conditions requirements, suits; /* of the problem and device alone */

    struct hone_param params[HONE_MAX_PARAMS];
    size_t param_count;
    struct hone_conditions constraints;
    struct hone_subset subset; /* the only configs that it allows, if it lists them */
    struct hone_selection *selections;
    size_t selection_count;
    struct hone_define *defines;
    size_t define_count;

    struct hone_arg args[HONE_MAX_ARGS];
    size_t arg_count, storage_count;
    struct hone_placement placement;
    struct hone_launches launches;
    struct hone_launches reference; /* none without a reference kernel */
    const char *reference_source;   /* the operation's own, unless the reference names another */
    struct hone_tolerance tolerance;
    const struct hone_expr *flops; /* or NULL */
    const struct hone_expr *tiles; /* how many pieces of work the compute units share, or NULL */
    struct hone_command *command;  /* for the command back end, or NULL */
    struct hone_replay *replay;    /* for the replay back end, or NULL */

    struct hone_scope scope;
    struct hone_region region;
};

/* Copies `document`. On failure, returns NULL; the message names the field, and the caller adds the file. */
struct hone_operation *hone_operation_parse(const cJSON *document, struct hone_error *err);
void hone_operation_free(struct hone_operation *op); /* Accepts NULL. */

/* The position of a parameter. The error names the nearest known one. */
enum hone_status hone_operation_param(const struct hone_operation *op, const char *name, size_t *index,
                                      struct hone_error *err);
const struct hone_tensor_choices *hone_operation_tensor(const struct hone_operation *op, const char *name);

/* The lists that a named space puts in place of the declared ones; those of "default" for a name that the operation
 * lacks, NULL included. NULL if it has neither. */
const cJSON *hone_operation_space(const struct hone_operation *op, const char *name);

/* Parses `json`, which may be NULL, among the operation's names. */
enum hone_status hone_operation_expr(struct hone_operation *op, const cJSON *json, const struct hone_expr **expr,
                                     struct hone_error *err);

#endif
