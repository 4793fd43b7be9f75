#include "core/plan_json.h"

#include "core/alignment.h"
#include "core/specialisation.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#define MAX_FILL_BYTES (1 << 20)

/* What a JSON number cannot carry goes as text. */
static cJSON *lane_value(const struct hone_plan_arg *scalar, unsigned lane)
{
    struct hone_value value = hone_plan_lane(scalar, lane);
    struct hone_label room;
    double real = hone_value_real(value);
    if (!isfinite(real))
        return cJSON_CreateString(isnan(real) ? "nan" : real > 0 ? "inf" : "-inf");
    if (value.type == HONE_INT && fabs(real) >= 1e15) /* cJSON may print only 15 digits. */
        return cJSON_CreateString(hone_value_macro(value, &room));
    return cJSON_CreateNumber(real);
}

static enum hone_status add_hex(cJSON *json, const char *key, const unsigned char *data, size_t bytes,
                                struct hone_error *err)
{
    static const char digits[] = "0123456789abcdef";
    char *text = calloc(2 * bytes + 1, 1);
    for (size_t i = 0; text && i < 2 * bytes; i++)
        text[i] = digits[i % 2 ? data[i / 2] & 15 : data[i / 2] >> 4];
    bool added = text && cJSON_AddStringToObject(json, key, text);
    free(text);
    return added ? HONE_OK : hone_no_memory(err);
}

static enum hone_status add_value(cJSON *json, const struct hone_arg *arg, const struct hone_plan_arg *scalar,
                                  struct hone_error *err)
{
    cJSON *lanes = arg->lanes > 1 ? cJSON_CreateArray() : NULL;
    for (unsigned lane = 0; lanes && lane < arg->lanes; lane++)
        cJSON_AddItemToArray(lanes, lane_value(scalar, lane));
    hone_json_put(json, "value", lanes ? lanes : lane_value(scalar, 0));
    return add_hex(json, "hex", scalar->value, scalar->bytes, err);
}

/* An input's fill is only test data. A kernel may rely on that of a workspace, and on a constant in an output that it
 * does not say it reads, as a sum of atomic additions does. */
static enum hone_status add_fill(cJSON *json, const struct hone_binding *binding, const struct hone_arg *arg,
                                 const struct hone_plan_arg *view, struct hone_error *err)
{
    bool constant = hone_content_is_constant(&arg->fill);
    if (arg->access == HONE_WORKSPACE &&
        (arg->fill.kind == HONE_CONTENT_BLOB || arg->fill.kind == HONE_CONTENT_GROUP_ENDS))
        return hone_fail(err, HONE_UNSUPPORTED, "a plan cannot hold a workspace's fill from %s; make it an input",
                         arg->fill.blob ? "a file" : "group_ends");
    if (arg->access == HONE_WORKSPACE ? arg->fill.kind != HONE_CONTENT_EXPRESSION
                                      : arg->access != HONE_WRITE || arg->read_when || !constant)
        return HONE_OK;
    size_t count = constant ? 1 : view->count, bytes = count * hone_dtypes[view->dtype].size;
    if (bytes > MAX_FILL_BYTES)
        return hone_fail(err, HONE_UNSUPPORTED,
                         "a plan holds at most %d MiB of a fill that varies; make it an input, or fill it in a launch",
                         MAX_FILL_BYTES >> 20);
    struct hone_binding indexed = *binding;
    unsigned char *data = malloc(bytes);
    enum hone_status status =
        data ? hone_plan_elements(&indexed, arg->fill.expr, view->dtype, count, data, err) : hone_no_memory(err);
    if (status == HONE_OK)
        status = add_hex(json, "fill_hex", data, bytes, err);
    free(data);
    return status;
}

/* Tuning gives a workspace an allocation of its own, so a kernel may have come to rely on that alignment. */
static size_t alignment_of(const struct hone_binding *binding, size_t position, enum hone_dtype dtype)
{
    const struct hone_arg *arg = &binding->op->args[position];
    size_t promised = !hone_arg_is_shared(arg)             ? HONE_MAX_DIVISIBILITY
                      : hone_is_aligned(binding, position) ? binding->problem->signature->placement.divisibility
                                                           : 1;
    return MAX(promised, hone_arg_unit(arg, dtype));
}

static enum hone_status add_argument(cJSON *list, const struct hone_binding *binding, const struct hone_plan *plan,
                                     size_t position, struct hone_error *err)
{
    static const char *const classes[] = {
        [HONE_ARG_BUFFER] = "buffer", [HONE_ARG_SCALAR] = "scalar", [HONE_ARG_LOCAL] = "local"
    };
    const struct hone_arg *arg = &plan->op->args[position];
    const struct hone_plan_arg *resolved = &plan->args[position];
    cJSON *json = hone_json_push_object(list);
    cJSON_AddStringToObject(json, "name", arg->name);
    cJSON_AddStringToObject(json, "class", classes[arg->arg_class]);
    cJSON_AddStringToObject(json, "specialisation", hone_treatment_names[arg->treatment]);
    cJSON_AddStringToObject(json, "dtype", hone_dtypes[resolved->dtype].name);
    cJSON_AddNumberToObject(json, "lanes", arg->lanes);
    cJSON_AddNumberToObject(json, "bytes", (double)resolved->bytes);
    if (arg->arg_class == HONE_ARG_SCALAR)
        return add_value(json, arg, resolved, err);
    cJSON_AddNumberToObject(json, "count", (double)resolved->count);
    if (arg->arg_class == HONE_ARG_LOCAL)
        return HONE_OK;
    cJSON_AddStringToObject(json, "access", hone_access_names[hone_plan_access(plan, position)]);
    cJSON_AddNumberToObject(json, "storage", (double)arg->storage);
    cJSON_AddNumberToObject(json, "offset_bytes", (double)resolved->offset);
    cJSON_AddNumberToObject(json, "alignment", (double)alignment_of(binding, position, resolved->dtype));
    const char *role = hone_buffer_role(binding, position);
    if (hone_arg_is_shared(arg))
        cJSON_AddStringToObject(json, "role", role ? role : arg->name);
    return add_fill(json, binding, arg, resolved, err);
}

static cJSON *list_sizes(const size_t *sizes, unsigned count)
{
    cJSON *list = cJSON_CreateArray();
    for (unsigned d = 0; d < count; d++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber((double)sizes[d]));
    return list;
}

static void add_launch(cJSON *list, const struct hone_operation *op, const struct hone_plan_launch *resolved)
{
    const struct hone_launch *launch = resolved->launch;
    cJSON *json = hone_json_push_object(list);
    cJSON_AddStringToObject(json, "kernel", launch->kernel);
    cJSON *names = cJSON_AddArrayToObject(json, "args");
    for (size_t i = 0; i < launch->arg_count; i++)
        cJSON_AddItemToArray(names, cJSON_CreateString(op->args[launch->args[i]].name));
    hone_json_put(json, "global", list_sizes(resolved->global, launch->dims));
    hone_json_put(json, "local", resolved->local[0] ? list_sizes(resolved->local, launch->dims) : NULL);
}

static void add_storages(cJSON *json, const struct hone_plan *plan)
{
    double workspace = 0;
    cJSON *list = cJSON_AddArrayToObject(json, "storages");
    for (const struct hone_plan_storage *each = plan->storages; each < plan->storages + plan->op->storage_count;
         each++) {
        cJSON *storage = hone_json_push_object(list);
        cJSON_AddNumberToObject(storage, "bytes", (double)each->bytes);
        cJSON_AddBoolToObject(storage, "workspace", each->workspace);
        workspace += each->workspace ? (double)each->bytes : 0;
    }
    cJSON_AddNumberToObject(json, "workspace_bytes", workspace);
}

static enum hone_status add_source(cJSON *json, const struct hone_binding *binding, struct hone_error *err)
{
    const struct hone_operation *op = binding->op;
    char *source = op->native ? NULL : hone_plan_source(binding, op->source, err);
    if (!source && !op->native)
        return hone_failure(err);
    hone_json_put(json, "source_text", source ? cJSON_CreateString(source) : NULL);
    cJSON_AddStringToObject(json, "options", op->options);
    free(source);
    return HONE_OK;
}

static enum hone_status describe(cJSON *json, const struct hone_binding *binding, struct hone_error *err)
{
    const struct hone_operation *op = binding->op;
    struct hone_specialisation specialisation;
    struct hone_plan plan;
    HONE_TRY(hone_specialise(binding, &specialisation, &plan, err));
    HONE_TRY(add_source(json, binding, err));
    cJSON *keys = cJSON_AddObjectToObject(json, "specialisation");
    cJSON_AddStringToObject(keys, "key", specialisation.key.text);
    cJSON_AddStringToObject(keys, "text", specialisation.text);
    cJSON_AddStringToObject(keys, "kernel", specialisation.kernel.text);
    cJSON_AddNumberToObject(keys, "divisibility", binding->problem->signature->placement.divisibility);
    add_storages(json, &plan);
    cJSON *args = cJSON_AddArrayToObject(json, "args"), *launches = cJSON_AddArrayToObject(json, "launches");
    for (size_t i = 0; i < op->arg_count; i++)
        HONE_TRY_IN(add_argument(args, binding, &plan, i, err), err, "argument %s", op->args[i].name);
    for (size_t i = 0; i < plan.launch_count; i++)
        add_launch(launches, op, &plan.launches[i]);
    return HONE_OK;
}

cJSON *hone_plan_to_json(const struct hone_binding *binding, struct hone_error *err)
{
    cJSON *json = cJSON_CreateObject();
    if ((json ? describe(json, binding, err) : hone_no_memory(err)) == HONE_OK)
        return json;
    cJSON_Delete(json);
    return NULL;
}
