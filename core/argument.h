/* core/argument.h: an operation's arguments, registered by storage, and the launches that take them. */
#ifndef HONE_CORE_ARGUMENT_H
#define HONE_CORE_ARGUMENT_H

#include "core/expr.h"

#define HONE_MAX_ARGS 64
#define HONE_MAX_LAUNCHES 16
#define HONE_MAX_LANES 16

enum hone_arg_class {
    HONE_ARG_BUFFER,
    HONE_ARG_SCALAR,
    HONE_ARG_LOCAL,
};

enum hone_access { HONE_READ, HONE_WRITE, HONE_READ_WRITE, HONE_WORKSPACE, HONE_ACCESS_COUNT };

extern const char *const hone_access_names[HONE_ACCESS_COUNT];

/* What an argument contributes to a specialisation key; see core/specialisation.h. */
enum hone_treatment { HONE_SPECIALISED, HONE_DO_NOT_SPECIALISE, HONE_CONSTEXPR, HONE_TREATMENT_COUNT };

extern const char *const hone_treatment_names[HONE_TREATMENT_COUNT];

enum hone_content_kind {
    HONE_CONTENT_NONE,
    HONE_CONTENT_RANDOM,     /* values that suit the dtype; `low` and `high` bound them, unless NULL */
    HONE_CONTENT_EXPRESSION, /* in the element index; a constant is one too */
    HONE_CONTENT_BLOB,       /* the elements' raw little-endian bytes, in the blob that `blob` names */
    HONE_CONTENT_GROUP_ENDS, /* where each group of a grouped GEMM ends */
};

struct hone_content {
    enum hone_content_kind kind;
    const struct hone_expr *low, *high;
    uint64_t seed;
    const struct hone_expr *expr;
    const char *blob;
};

struct hone_arg {
    const char *name;
    enum hone_arg_class arg_class;
    enum hone_treatment treatment;
    enum hone_dtype dtype;
    const char *dtype_of; /* the tensor whose dtype it has instead, or NULL */
    unsigned lanes;       /* 4 for float4; a size counts whole vectors, in which 3 lanes take the room of 4 */

    const struct hone_expr *value[HONE_MAX_LANES]; /* a scalar's, for each lane */
    const struct hone_expr *size;                  /* a buffer's, or local memory's */

    /* Buffers only. Except in a workspace, no size, offset or fill depends on a parameter. */
    enum hone_access access;
    const struct hone_expr *read_when; /* or NULL. With one, a plan tells the access and fill; see core/plan.h. */
    size_t storage;                    /* views of one allocation have the same number */
    const struct hone_expr *offset;    /* in elements, or NULL */
    struct hone_content fill;          /* what it holds before every launch; none for a plain output or workspace */
    struct hone_content expect;        /* what an output must hold afterwards, where the file says so */
};

struct hone_launch {
    const char *kernel;
    const struct hone_expr *when; /* or NULL */
    unsigned dims;
    const struct hone_expr *global[3], *local[3]; /* local[0] is NULL where the driver chooses */
    size_t arg_count;
    unsigned char args[HONE_MAX_ARGS]; /* positions among the operation's arguments; none is constexpr */
};

struct hone_launches {
    struct hone_launch items[HONE_MAX_LAUNCHES];
    size_t count;
};

struct hone_operation;

static inline bool hone_arg_is_shared(const struct hone_arg *arg)
{
    return arg->arg_class == HONE_ARG_BUFFER && arg->access != HONE_WORKSPACE;
}

static inline bool hone_arg_is_output(const struct hone_arg *arg)
{
    return hone_arg_is_shared(arg) && arg->access != HONE_READ;
}

/* The bytes of one element or vector, to which its address is always aligned. */
static inline size_t hone_arg_unit(const struct hone_arg *arg, enum hone_dtype dtype)
{
    return hone_dtypes[dtype].size * (arg->lanes == 3 ? 4 : arg->lanes);
}

static inline bool hone_content_is_constant(const struct hone_content *content)
{
    return content->kind == HONE_CONTENT_EXPRESSION && !hone_mentions(hone_expr_text(content->expr), "i");
}

/* Steps of hone_operation_parse(). The arguments come first. */
enum hone_status hone_args_parse(struct hone_operation *op, const cJSON *list, struct hone_error *err);
enum hone_status hone_launches_parse(struct hone_operation *op, const cJSON *json, struct hone_launches *launches,
                                     struct hone_error *err);

/* Pairs each input and output of `op` with the one of `lead` that plays its part: by name in any letter case, else by
 * order among those with the same access. `partner[i]` is a position in `lead`, or -1 for any other argument. */
enum hone_status hone_args_pair(const struct hone_operation *op, const struct hone_operation *lead,
                                int partner[HONE_MAX_ARGS], struct hone_error *err);

#endif
