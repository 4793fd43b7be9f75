/* An OpenCL answer as source and a launch plan; see tools/emit.h. docs/command-line.md describes the plan. */
#include "core/plan.h"
#include "tools/emit.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum hone_status cli_emit_source(FILE *out, const struct cli_emission *emission, struct hone_error *err)
{
    char *source = hone_plan_source(emission->binding, emission->binding->op->source, err);
    if (!source)
        return hone_failure(err);
    cli_emit_comment(out, emission);
    fputs(source, out);
    free(source);
    return HONE_OK;
}

/* What a JSON number cannot carry goes as text. */
static cJSON *lane_value(const struct hone_plan_arg *resolved, unsigned lane)
{
    struct hone_label text;
    double value;
    int64_t exact;
    hone_dtype_load(resolved->dtype, resolved->value, lane, 1, &value);
    if (!isfinite(value))
        return cJSON_CreateString(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
    if (hone_dtypes[resolved->dtype].epsilon > 0)
        return cJSON_CreateNumber(value);
    if (fabs(value) <= (double)INT32_MAX || hone_dtypes[resolved->dtype].size < sizeof exact)
        return cJSON_CreateNumber(value);
    memcpy(&exact, resolved->value + lane * sizeof exact, sizeof exact);
    snprintf(text.text, sizeof text.text, "%" PRId64, exact);
    return (fabs(value) <= (double)HONE_JSON_MAX_INT ? cJSON_CreateRaw : cJSON_CreateString)(text.text);
}

static void add_value(cJSON *json, const struct hone_arg *arg, const struct hone_plan_arg *resolved)
{
    cJSON *lanes = arg->lanes > 1 ? cJSON_CreateArray() : NULL;
    for (unsigned lane = 0; lanes && lane < arg->lanes; lane++)
        cJSON_AddItemToArray(lanes, lane_value(resolved, lane));
    hone_json_put(json, "value", lanes ? lanes : lane_value(resolved, 0));
}

static void add_argument(cJSON *list, const struct hone_arg *arg, const struct hone_plan_arg *resolved)
{
    static const char *const classes[] = {
        [HONE_ARG_BUFFER] = "buffer", [HONE_ARG_SCALAR] = "scalar", [HONE_ARG_LOCAL] = "local"
    };
    cJSON *json = hone_json_push_object(list);
    cJSON_AddStringToObject(json, "name", arg->name);
    cJSON_AddStringToObject(json, "class", classes[arg->arg_class]);
    cJSON_AddStringToObject(json, "dtype", hone_dtypes[resolved->dtype].name);
    cJSON_AddNumberToObject(json, "lanes", arg->lanes);
    cJSON_AddNumberToObject(json, "bytes", (double)resolved->bytes);
    if (arg->arg_class == HONE_ARG_SCALAR)
        add_value(json, arg, resolved);
    else
        cJSON_AddNumberToObject(json, "count", (double)resolved->count);
    if (arg->arg_class != HONE_ARG_BUFFER)
        return;
    cJSON_AddStringToObject(json, "access", hone_access_names[arg->access]);
    cJSON_AddNumberToObject(json, "storage", (double)arg->storage);
    cJSON_AddNumberToObject(json, "offset_bytes", (double)resolved->offset);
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

enum hone_status cli_emit_plan(FILE *out, const struct cli_emission *emission, struct hone_error *err)
{
    const struct hone_operation *op = emission->binding->op;
    struct hone_plan plan;
    char source[sizeof emission->stem + sizeof ".cl"];
    HONE_TRY(hone_plan_make(emission->binding, &op->launches, &plan, err));
    snprintf(source, sizeof source, "%s.cl", emission->stem);
    cJSON *json = cJSON_CreateObject();
    hone_json_put_copy(json, "answer", emission->answer);
    cJSON_AddStringToObject(json, "source", source);
    cJSON_AddStringToObject(json, "options", op->options);
    add_storages(json, &plan);
    cJSON *args = cJSON_AddArrayToObject(json, "args"), *launches = cJSON_AddArrayToObject(json, "launches");
    for (size_t i = 0; i < op->arg_count; i++)
        add_argument(args, &op->args[i], &plan.args[i]);
    for (size_t i = 0; i < plan.launch_count; i++)
        add_launch(launches, op, &plan.launches[i]);
    char *text = cJSON_Print(json);
    cJSON_Delete(json);
    if (!text)
        return hone_no_memory(err);
    fprintf(out, "%s\n", text);
    free(text);
    return HONE_OK;
}
