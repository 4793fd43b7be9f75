/* core/plan.h: a config resolved to numbers: what to build, allocate and launch. */
#ifndef HONE_CORE_PLAN_H
#define HONE_CORE_PLAN_H

#include "core/binding.h"

struct hone_plan_storage {
    size_t bytes; /* to the end of its furthest view; at least 1 */
    bool workspace;
};

/* In the order of the operation's arguments. */
struct hone_plan_arg {
    enum hone_dtype dtype;
    size_t count;  /* of dtype elements, every lane counted */
    size_t bytes;  /* of a view, of local memory or of `value` */
    size_t offset; /* of a view in its storage, in bytes */
    bool read_now; /* its read_when holds */
    _Alignas(8) unsigned char value[HONE_MAX_LANES * 8];
};

struct hone_plan_launch {
    const struct hone_launch *launch;
    size_t global[3], local[3]; /* global is a multiple of local; local is zero where the driver chooses */
};

struct hone_plan {
    const struct hone_operation *op;
    struct hone_plan_storage storages[HONE_MAX_ARGS];
    struct hone_plan_arg args[HONE_MAX_ARGS];
    struct hone_plan_launch launches[HONE_MAX_LAUNCHES]; /* those whose condition holds; at least one */
    size_t launch_count;
};

/* How the buffer at `position` is used in this problem, and what it holds before a run. An output is read_write while
 * its read_when holds, and has no fill otherwise. */
static inline enum hone_access hone_plan_access(const struct hone_plan *plan, size_t position)
{
    return plan->args[position].read_now ? HONE_READ_WRITE : plan->op->args[position].access;
}

static inline const struct hone_content *hone_plan_fill(const struct hone_plan *plan, size_t position)
{
    static const struct hone_content none = { .kind = HONE_CONTENT_NONE };
    const struct hone_arg *arg = &plan->op->args[position];
    return arg->read_when && !plan->args[position].read_now ? &none : &arg->fill;
}

/* Whether it is an input or an output that starts with values. */
static inline bool hone_plan_is_input(const struct hone_plan *plan, size_t position)
{
    return hone_arg_is_shared(&plan->op->args[position]) && hone_plan_fill(plan, position)->kind != HONE_CONTENT_NONE;
}

/* Resolves the arguments and `launches`, which are the operation's own or its reference's. No size overflows. */
enum hone_status hone_plan_make(const struct hone_binding *binding, const struct hone_launches *launches,
                                struct hone_plan *plan, struct hone_error *err);

/* Resolves only the inputs and outputs, which all configs share, and refuses views whose fills overlap. */
enum hone_status hone_plan_shared(const struct hone_binding *binding, struct hone_plan *plan, struct hone_error *err);

/* The bytes of all storage. HONE_UNSUPPORTED, with the sizes, if the device cannot hold it. */
enum hone_status hone_plan_fits(const struct hone_plan *plan, const struct hone_device_info *device, double *bytes,
                                struct hone_error *err);

/* One argument by itself: its dtype, a scalar's value, and a lane of that value. */
enum hone_dtype hone_plan_dtype(const struct hone_binding *binding, const struct hone_arg *arg);
enum hone_status hone_plan_scalar(const struct hone_binding *binding, const struct hone_arg *arg,
                                  struct hone_plan_arg *resolved, struct hone_error *err);
struct hone_value hone_plan_lane(const struct hone_plan_arg *scalar, unsigned lane);

/* A scalar's value as an OpenCL C constant. An integer's can stand in an #if. */
struct hone_literal {
    char text[HONE_MAX_LANES * 32 + 16];
};
enum hone_status hone_plan_literal(const struct hone_binding *binding, const struct hone_arg *arg,
                                   struct hone_literal *literal, struct hone_error *err);

/* The first `count` elements of a fill or an expected value. It changes the binding's `i`. */
enum hone_status hone_plan_elements(struct hone_binding *binding, const struct hone_expr *expr, enum hone_dtype dtype,
                                    size_t count, void *data, struct hone_error *err);

/* `source` preceded by the macros of the config and of what is known of the arguments, to be built with the operation's
 * options. A macro that the source cannot see is left out, so that configs and problems which differ only in it share a
 * build. The caller frees the result. */
char *hone_plan_source(const struct hone_binding *binding, const char *source, struct hone_error *err);

#endif
