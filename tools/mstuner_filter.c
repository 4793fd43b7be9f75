/* Which subkinds take msTuner's filters, and with which tensors; see tools/mstuner.h. */
#include "core/problem.h"
#include "ops/builtin.h"
#include "ops/gemm_family.h"
#include "tools/bound.h"
#include "tools/mstuner.h"
#include "tools/output.h"

#include <string.h>

#define TENSORS 3

static const char *const flags[TENSORS] = { "--A", "--B", "--C" };

struct filter {
    const struct cli *cli;
    struct hone_device_info device;
    const char *kernels;
    char kept[1024], names[512];
    struct hone_error refusals[CLI_MSTUNER_SUBKINDS];
    size_t refusal_count;
    bool has_groups;
};

/* One subkind's search for the dtypes that nobody has chosen. */
struct fitting {
    const struct filter *filter;
    struct hone_problem problem;
    bool chosen[HONE_MAX_TENSORS];
};

static enum hone_status bind_any(const struct fitting *fitting, struct hone_error *err)
{
    struct hone_builtins builtins = hone_builtins_of(fitting->problem.signature->op, fitting->filter->device.backend);
    struct hone_binding binding;
    for (size_t i = 0; i < builtins.count; i++)
        if (strstr(builtins.items[i]->name, fitting->filter->kernels) &&
            hone_bind(&binding, builtins.items[i], &fitting->problem, &fitting->filter->device, err) == HONE_OK)
            return HONE_OK;
    return hone_failure(err);
}

/* Tries dtypes for the open tensors from `next` on, the defaults first. It leaves them as they were if none works. */
static bool complete(struct fitting *fitting, size_t next)
{
    struct hone_error ignored = { 0 };
    const struct hone_operation *signature = fitting->problem.signature;
    if (next == signature->tensor_count)
        return bind_any(fitting, &ignored) == HONE_OK;
    if (fitting->chosen[next])
        return complete(fitting, next + 1);
    const struct hone_tensor_choices *choices = &signature->tensors[next];
    struct hone_tensor *tensor = &fitting->problem.tensors[next];
    for (size_t i = 0; i < choices->count; i++) {
        tensor->dtype = choices->accepted[i].dtype;
        if (choices->accepted[i].layout == choices->accepted[0].layout && complete(fitting, next + 1))
            return true;
    }
    tensor->dtype = choices->accepted[0].dtype;
    return false;
}

static enum hone_status apply_flag(struct fitting *fitting, size_t at, const char *text, struct hone_error *err)
{
    const struct hone_operation *signature = fitting->problem.signature;
    const char *intermediate = cli_mstuner_intermediate(signature->op);
    struct hone_tensor tensor = signature->tensors[at].accepted[0];
    HONE_TRY(hone_tensor_parse(text, &tensor, err));
    if (intermediate && at == HONE_GEMM_C) {
        if (strcmp(hone_dtypes[tensor.dtype].name, intermediate) != 0)
            return hone_fail(err, HONE_UNSUPPORTED, "--C refers to its intermediate, which is %s", intermediate);
        fitting->problem.tensors[at].layout = tensor.layout; /* The output lies as the intermediate does. */
    } else {
        fitting->problem.tensors[at] = tensor;
        fitting->chosen[at] = true;
    }
    return HONE_OK;
}

/* HONE_UNSUPPORTED rules out the subkind; any other failure is the problem's. */
static enum hone_status fit(const struct filter *filter, const struct hone_operation *signature, cJSON *json,
                            struct hone_error *err)
{
    struct fitting fitting = { .filter = filter };
    HONE_TRY(hone_problem_parse(signature, json, &fitting.problem, err));
    for (size_t i = 0; i < TENSORS; i++) {
        const char *text = hone_json_text(filter->cli->options, flags[i], NULL);
        fitting.chosen[i] = hone_json_get(hone_json_get(json, "tensors"), signature->tensors[i].name) != NULL;
        if (text)
            HONE_TRY(apply_flag(&fitting, i, text, err));
    }
    if (!complete(&fitting, 0))
        return bind_any(&fitting, err);
    cJSON *fitted = hone_problem_to_json(&fitting.problem), *by_op = hone_json_get(json, "tensors_by_op");
    hone_json_put_copy(by_op ? by_op : cJSON_AddObjectToObject(json, "tensors_by_op"), signature->op,
                       hone_json_get(fitted, "tensors"));
    cJSON_Delete(fitted);
    return HONE_OK;
}

static enum hone_status fit_all(const struct filter *filter, const struct hone_operation *signature, cJSON *problems,
                                struct hone_error *err)
{
    cJSON *problem;
    enum hone_dtype accumulator;
    HONE_TRY(hone_dtype_parse(hone_json_text(filter->cli->options, "--accu_dtype", "fp32"), &accumulator, err));
    if (accumulator != HONE_FP32 && strcmp(signature->op, "gemm/gelu") == 0)
        return hone_fail(err, HONE_UNSUPPORTED, "--accu_dtype=%s is not supported; use fp32",
                         hone_dtypes[accumulator].name);
    cJSON_ArrayForEach (problem, problems)
        HONE_TRY(fit(filter, signature, problem, err));
    return HONE_OK;
}

/* Also notes the names that --kernels could have matched. */
static bool has_competitor(struct filter *filter, const char *subkind)
{
    struct hone_builtins builtins = hone_builtins_of(subkind, filter->device.backend);
    bool found = false;
    for (size_t i = 0; i < builtins.count; i++) {
        hone_append_item(filter->names, sizeof filter->names, builtins.items[i]->name);
        found |= strstr(builtins.items[i]->name, filter->kernels) != NULL;
    }
    return found;
}

static enum hone_status judge(struct filter *filter, const char *name, cJSON *problems, struct hone_error *err)
{
    char subkind[256];
    hone_subkind_named(name, subkind, sizeof subkind);
    if (hone_name_index(subkind, cli_mstuner_subkinds, CLI_MSTUNER_SUBKINDS) >= 0) {
        if (!has_competitor(filter, subkind))
            return HONE_OK;
        const struct hone_operation *signature = hone_builtin_signature(subkind, filter->device.backend);
        enum hone_status status = fit_all(filter, signature, problems, err);
        if (status == HONE_UNSUPPORTED && filter->refusal_count < CLI_MSTUNER_SUBKINDS) {
            hone_error_prefix(err, "%s", subkind);
            filter->refusals[filter->refusal_count++] = *err;
            return HONE_OK;
        }
        HONE_TRY(status);
        filter->has_groups |= hone_json_get(hone_json_get(signature->document, "attributes"), "group_count") != NULL;
    }
    hone_append(filter->kept, sizeof filter->kept, "%s%s", filter->kept[0] ? "," : "", name);
    return HONE_OK;
}

/* Subkinds mostly share their reason, which is then given once. */
static enum hone_status refuse(const struct filter *filter, struct hone_error *err)
{
    if (!filter->names[0])
        return hone_fail(err, HONE_UNSUPPORTED, "%s has no such GEMM; the simulator does, with --device=0",
                         filter->device.id);
    if (filter->refusal_count == 0)
        return hone_fail(err, HONE_NOT_FOUND, "no kernel has '%s' in its name; they are %s", filter->kernels,
                         filter->names);
    hone_error_set(err, HONE_UNSUPPORTED, "no kernel takes these flags on %s", filter->device.id);
    for (size_t i = 0; i < filter->refusal_count; i++)
        if (!strstr(err->message, strchr(filter->refusals[i].message, ' ')))
            hone_append(err->message, sizeof err->message, "\n  %s", filter->refusals[i].message);
    return HONE_UNSUPPORTED;
}

enum hone_status cli_mstuner_filter(struct cli *cli, cJSON *params, struct hone_error *err)
{
    struct filter filter = { .cli = cli, .kernels = hone_json_text(params, "kernels", "") };
    char names[sizeof filter.kept], *rest = names;
    cJSON *problem, *problems = hone_json_get(params, "problems");
    HONE_TRY(cli_find_device(cli, hone_json_text(params, "device", NULL), &filter.device, err));
    snprintf(names, sizeof names, "%s", hone_json_text(params, "op", ""));
    for (const char *name; (name = strsep(&rest, ",")) && name[0];)
        HONE_TRY(judge(&filter, name, problems, err));
    if (!filter.kept[0] && !hone_json_get(params, "operations"))
        return refuse(&filter, err);
    for (size_t i = 0; i < filter.refusal_count; i++)
        cli_note("leaving out %s", filter.refusals[i].message);
    hone_json_put(params, "op", cJSON_CreateString(filter.kept));

    cJSON_ArrayForEach (problem, problems) {
        /* msTuner takes a group count with any kernel. */
        if (!filter.has_groups && hone_json_get(cli->options, "--group_count"))
            cJSON_DeleteItemFromObjectCaseSensitive(hone_json_get(problem, "attributes"), "group_count");
        /* For the subkinds of users' own files, the flags are plain choices. */
        for (size_t i = 0; i < TENSORS; i++) {
            struct hone_variable tensor = hone_tensor_variable(flags[i] + strlen("--"));
            const char *text = hone_json_text(cli->options, flags[i], NULL);
            if (text && !hone_variable_is_set(problem, &tensor))
                HONE_TRY(hone_variable_set(problem, &tensor, text, err));
        }
    }
    return HONE_OK;
}
