#include "core/plan.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* Far beyond any device, and low enough that sums of such sizes cannot overflow. */
#define MAX_BYTES (INT64_C(1) << 56)

static enum hone_status count_of(const struct hone_binding *binding, const struct hone_expr *expr, int64_t least,
                                 size_t unit, size_t *total, struct hone_error *err)
{
    int64_t count;
    HONE_TRY(hone_expr_integer(expr, binding->slots, &count, err));
    if (count < least)
        return hone_fail(err, HONE_INVALID, "\"%.200s\" gives %" PRId64 ", but must be at least %" PRId64,
                         hone_expr_text(expr), count, least);
    if (count > MAX_BYTES / (int64_t)unit)
        return hone_fail(err, HONE_INVALID, "\"%.200s\" gives %" PRId64 ", which is too large for any device",
                         hone_expr_text(expr), count);
    *total = (size_t)count * unit;
    return HONE_OK;
}

static enum hone_status resolve_lane(const struct hone_binding *binding, const struct hone_expr *expr, unsigned lane,
                                     struct hone_plan_arg *resolved, struct hone_error *err)
{
    const struct hone_dtype_info *info = &hone_dtypes[resolved->dtype];
    double real;
    int64_t integer;
    if (info->epsilon > 0) {
        HONE_TRY(hone_expr_real(expr, binding->slots, &real, err));
        hone_dtype_store(resolved->dtype, resolved->value, lane, 1, &real);
        return HONE_OK;
    }
    HONE_TRY(hone_expr_integer(expr, binding->slots, &integer, err));
    if ((double)integer < info->min || (info->size < sizeof integer && (double)integer > info->max))
        return hone_fail(err, HONE_INVALID, "\"%.200s\" gives %" PRId64 ", which does not fit in %s",
                         hone_expr_text(expr), integer, info->name);
    memcpy(resolved->value + lane * info->size, &integer, info->size); /* The low bytes come first. */
    return HONE_OK;
}

enum hone_dtype hone_plan_dtype(const struct hone_binding *binding, const struct hone_arg *arg)
{
    struct hone_tensor tensor = { .dtype = arg->dtype };
    if (arg->dtype_of)
        hone_problem_tensor(binding->problem, arg->dtype_of, &tensor);
    return tensor.dtype;
}

enum hone_status hone_plan_scalar(const struct hone_binding *binding, const struct hone_arg *arg,
                                  struct hone_plan_arg *resolved, struct hone_error *err)
{
    *resolved = (struct hone_plan_arg){ .dtype = hone_plan_dtype(binding, arg) };
    resolved->bytes = hone_arg_unit(arg, resolved->dtype);
    resolved->count = resolved->bytes / hone_dtypes[resolved->dtype].size;
    for (unsigned lane = 0; lane < arg->lanes; lane++)
        HONE_TRY(resolve_lane(binding, arg->value[lane], lane, resolved, err));
    return HONE_OK;
}

static enum hone_status resolve_arg(const struct hone_binding *binding, size_t index, struct hone_plan *plan,
                                    struct hone_error *err)
{
    const struct hone_arg *arg = &binding->op->args[index];
    struct hone_plan_arg *resolved = &plan->args[index];
    if (arg->arg_class == HONE_ARG_SCALAR)
        return hone_plan_scalar(binding, arg, resolved, err);
    resolved->dtype = hone_plan_dtype(binding, arg);
    size_t unit = hone_arg_unit(arg, resolved->dtype);
    HONE_TRY_IN(count_of(binding, arg->size, 1, unit, &resolved->bytes, err), err, "size");
    resolved->count = resolved->bytes / hone_dtypes[resolved->dtype].size;
    if (arg->arg_class != HONE_ARG_BUFFER)
        return HONE_OK;
    if (arg->offset)
        HONE_TRY_IN(count_of(binding, arg->offset, 0, unit, &resolved->offset, err), err, "offset");
    struct hone_value read = hone_bool(false);
    if (arg->read_when)
        HONE_TRY_IN(hone_expr_eval(arg->read_when, binding->slots, NULL, &read, err), err, "read_when");
    resolved->read_now = hone_value_truth(read);
    struct hone_plan_storage *storage = &plan->storages[arg->storage];
    storage->bytes = MAX(storage->bytes, resolved->offset + resolved->bytes);
    storage->workspace = arg->access == HONE_WORKSPACE;
    return HONE_OK;
}

struct hone_value hone_plan_lane(const struct hone_plan_arg *scalar, unsigned lane)
{
    const struct hone_dtype_info *info = &hone_dtypes[scalar->dtype];
    double real;
    int64_t integer;
    hone_dtype_load(scalar->dtype, scalar->value, lane, 1, &real);
    if (info->epsilon > 0)
        return hone_float(real);
    if (info->size < sizeof integer)
        return hone_int((int64_t)real);
    memcpy(&integer, scalar->value + lane * sizeof integer, sizeof integer);
    return hone_int(integer);
}

enum hone_status hone_plan_elements(struct hone_binding *binding, const struct hone_expr *expr, enum hone_dtype dtype,
                                    size_t count, void *data, struct hone_error *err)
{
    for (size_t i = 0; i < count; i++) {
        struct hone_value value;
        binding->slots[HONE_SLOT_INDEX] = hone_int((int64_t)i);
        HONE_TRY_IN(hone_expr_eval(expr, binding->slots, NULL, &value, err), err, "at i=%zu", i);
        if (!hone_value_is_number(value))
            return hone_fail(err, HONE_INVALID, "'%s' is not a number", hone_expr_text(expr));

        double real = hone_value_real(value);
        if (hone_value_is_whole(value) && (dtype == HONE_INT64 || (dtype == HONE_UINT64 && real >= 0)))
            ((int64_t *)data)[i] = value.integer; /* A double would drop the low bits. */
        else
            hone_dtype_store(dtype, data, i, 1, &real);
    }
    return HONE_OK;
}

static enum hone_status resolve_launch(const struct hone_binding *binding, const struct hone_launch *launch,
                                       struct hone_plan *plan, struct hone_error *err)
{
    struct hone_value wanted = hone_bool(true);
    if (launch->when)
        HONE_TRY_IN(hone_expr_eval(launch->when, binding->slots, NULL, &wanted, err), err, "when");
    if (!hone_value_truth(wanted))
        return HONE_OK;
    struct hone_plan_launch *resolved = &plan->launches[plan->launch_count++];
    resolved->launch = launch;
    for (unsigned d = 0; d < launch->dims; d++) {
        HONE_TRY_IN(count_of(binding, launch->global[d], 1, 1, &resolved->global[d], err), err, "global");
        if (!launch->local[0])
            continue;
        HONE_TRY_IN(count_of(binding, launch->local[d], 1, 1, &resolved->local[d], err), err, "local");
        resolved->global[d] = howmany(resolved->global[d], resolved->local[d]) * resolved->local[d];
    }
    return HONE_OK;
}

enum hone_status hone_plan_make(const struct hone_binding *binding, const struct hone_launches *launches,
                                struct hone_plan *plan, struct hone_error *err)
{
    const struct hone_operation *op = binding->op;
    *plan = (struct hone_plan){ .op = op };
    for (size_t i = 0; i < op->arg_count; i++)
        HONE_TRY_IN(resolve_arg(binding, i, plan, err), err, "argument %s", op->args[i].name);
    for (size_t i = 0; i < launches->count; i++)
        HONE_TRY_IN(resolve_launch(binding, &launches->items[i], plan, err), err, "launch of %s",
                    launches->items[i].kernel);
    return plan->launch_count ? HONE_OK : hone_fail(err, HONE_INVALID, "no launch's condition holds");
}

static bool fills_overlap(const struct hone_plan *plan, size_t i, size_t j)
{
    const struct hone_arg *a = &plan->op->args[i], *b = &plan->op->args[j];
    return hone_plan_is_input(plan, i) && hone_plan_is_input(plan, j) && a->storage == b->storage &&
           plan->args[i].offset < plan->args[j].offset + plan->args[j].bytes &&
           plan->args[j].offset < plan->args[i].offset + plan->args[i].bytes &&
           (a->fill.kind != HONE_CONTENT_RANDOM || b->fill.kind != HONE_CONTENT_RANDOM ||
            plan->args[i].dtype != plan->args[j].dtype);
}

enum hone_status hone_plan_shared(const struct hone_binding *binding, struct hone_plan *plan, struct hone_error *err)
{
    const struct hone_operation *op = binding->op;
    *plan = (struct hone_plan){ .op = op };
    for (size_t i = 0; i < op->arg_count; i++) {
        if (!hone_arg_is_shared(&op->args[i]))
            continue;
        HONE_TRY_IN(resolve_arg(binding, i, plan, err), err, "argument %s", op->args[i].name);
        for (size_t j = 0; j < i; j++)
            if (fills_overlap(plan, i, j))
                return hone_fail(err, HONE_INVALID, "the views '%s' and '%s' overlap, and their fills conflict",
                                 op->args[j].name, op->args[i].name);
    }
    return HONE_OK;
}

enum hone_status hone_plan_fits(const struct hone_plan *plan, const struct hone_device_info *device, double *bytes,
                                struct hone_error *err)
{
    *bytes = 0;
    for (size_t s = 0; s < plan->op->storage_count; s++)
        *bytes += (double)plan->storages[s].bytes;
    if (*bytes > (double)device->memory_size)
        return hone_fail(err, HONE_UNSUPPORTED, "too large for %s: the buffers need %s, and its memory is %s",
                         device->id, hone_format_bytes(*bytes).text,
                         hone_format_bytes((double)device->memory_size).text);
    for (size_t i = 0; i < plan->op->arg_count; i++) {
        const struct hone_arg *arg = &plan->op->args[i];
        double size = arg->arg_class == HONE_ARG_BUFFER ? (double)plan->storages[arg->storage].bytes : 0;
        if (size > (double)device->max_buffer_size)
            return hone_fail(err, HONE_UNSUPPORTED, "too large for %s: %s needs %s, and its largest buffer is %s",
                             device->id, arg->name, hone_format_bytes(size).text,
                             hone_format_bytes((double)device->max_buffer_size).text);
    }
    return HONE_OK;
}
