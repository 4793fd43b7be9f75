/* T1's two ways to size a launch. KTT evaluates GlobalSize and LocalSize. Kernel Tuner ignores both, so that its files
 * often have wrong ones, and divides ProblemSize by GridDivX, Y and Z. */
#include "proto/formats/t1_reader.h"

#include <string.h>

#define DIMS 3

static const struct hone_field axis_fields[DIMS] = {
    { "X", HONE_JSON_EXPR, true },
    { "Y", HONE_JSON_EXPR, false },
    { "Z", HONE_JSON_EXPR, false },
};

/* Kernel Tuner's names for each dimension. */
static const struct axis {
    const char *divisors, *block, *grid, *default_block;
} axes[DIMS] = {
    { "GridDivX", "block_size_x", "grid_size_x", "256" },
    { "GridDivY", "block_size_y", "grid_size_y", "1" },
    { "GridDivZ", "block_size_z", "grid_size_z", "1" },
};

/* Expressions, in work-items. */
struct extent {
    const char *global, *local;
};

static enum hone_status read_dimension(struct t1_reader *reader, cJSON *json, void *sizes, struct hone_error *err)
{
    struct t1_expr size;
    if (cJSON_GetArraySize(sizes) == DIMS)
        return hone_fail(err, HONE_INVALID, "there can be at most %d dimensions", DIMS);
    HONE_TRY(hone_t1_count(reader, json, T1_PER_CONFIG, &size, err));
    return cJSON_AddItemToArray(sizes, cJSON_CreateString(size.text)) ? HONE_OK : hone_no_memory(err);
}

enum hone_status hone_t1_problem_size(struct t1_reader *reader, const cJSON *kernel, struct hone_error *err)
{
    cJSON *sizes = cJSON_CreateArray();
    enum hone_status status = hone_t1_each(reader, kernel, "ProblemSize", read_dimension, sizes, err);
    if (status == HONE_OK && cJSON_GetArraySize(sizes) > 0)
        reader->problem_size = sizes;
    else
        cJSON_Delete(sizes);
    return status;
}

/* `*text` is kept if the size is absent. */
static enum hone_status read_size(struct t1_reader *reader, const cJSON *kernel, const char *key, unsigned d,
                                  const char **text, struct hone_error *err)
{
    struct t1_expr size;
    cJSON *sizes = hone_json_get(kernel, key);
    if (sizes)
        HONE_TRY_IN(hone_t1_check(sizes, axis_fields, DIMS, err), err, "%s", key);
    const cJSON *json = hone_json_get(sizes, axis_fields[d].name);
    if (!json)
        return HONE_OK;
    HONE_TRY_IN(hone_t1_count(reader, json, T1_PER_CONFIG, &size, err), err, "%s: %s", key, axis_fields[d].name);
    *text = size.text;
    return HONE_OK;
}

static enum hone_status multiply(struct t1_reader *reader, const char **product, const char *factor,
                                 struct hone_error *err)
{
    if (*product && strcmp(*product, "1") == 0)
        *product = factor;
    else if (*product && strcmp(factor, "1") != 0)
        *product = hone_region_format(&reader->region, "(%s) * (%s)", *product, factor);
    return *product ? HONE_OK : hone_no_memory(err);
}

static enum hone_status ktt_extent(struct t1_reader *reader, const cJSON *kernel, unsigned d, struct extent *extent,
                                   struct hone_error *err)
{
    static const char *const types[] = { "OpenCL", "CUDA", "Vulkan" }; /* All but the first count groups. */
    int type = 0;
    if (!hone_json_get(kernel, "GlobalSize") || !hone_json_get(kernel, "LocalSize"))
        return hone_fail(err, HONE_INVALID, "give GlobalSize and LocalSize, or else ProblemSize");
    *extent = (struct extent){ "1", "1" };
    HONE_TRY(hone_t1_choice(kernel, "GlobalSizeType", types, HONE_COUNT(types), &type, err));
    HONE_TRY(read_size(reader, kernel, "GlobalSize", d, &extent->global, err));
    HONE_TRY(read_size(reader, kernel, "LocalSize", d, &extent->local, err));
    return type > 0 ? multiply(reader, &extent->global, extent->local, err) : HONE_OK;
}

static enum hone_status read_divisor(struct t1_reader *reader, cJSON *json, void *product, struct hone_error *err)
{
    struct t1_expr factor;
    HONE_TRY(hone_t1_count(reader, json, T1_PER_CONFIG, &factor, err));
    return multiply(reader, product, factor.text, err);
}

static bool local_size_is_tuned(const struct t1_reader *reader, const cJSON *kernel, unsigned d)
{
    const char *text = hone_json_text(hone_json_get(kernel, "LocalSize"), axis_fields[d].name, "");
    for (size_t p = 0; p < reader->param_count; p++)
        if (hone_mentions(text, reader->params[p].name))
            return true;
    return false;
}

/* Kernels written for Kernel Tuner may rely on the macros that it adds. */
static void define_if_used(struct t1_reader *reader, const char *name, const char *value)
{
    if (hone_t1_param(reader, name) || !hone_mentions(hone_json_text(reader->document, "source_text", ""), name))
        return;
    cJSON *defines = hone_json_get(reader->document, "defines");
    cJSON_AddStringToObject(defines ? defines : cJSON_AddObjectToObject(reader->document, "defines"), name, value);
}

static enum hone_status kernel_tuner_extent(struct t1_reader *reader, const cJSON *kernel, unsigned d,
                                            struct extent *extent, struct hone_error *err)
{
    const struct axis *axis = &axes[d];
    const char *size = cJSON_GetStringValue(cJSON_GetArrayItem(reader->problem_size, (int)d)), *divisor = "1";
    const cJSON *divisors = hone_json_get(kernel, axis->divisors);
    extent->local = hone_t1_param(reader, axis->block) ? axis->block : NULL;
    if (!extent->local && local_size_is_tuned(reader, kernel, d))
        HONE_TRY(read_size(reader, kernel, "LocalSize", d, &extent->local, err));
    if (divisors && (!cJSON_IsArray(divisors) || divisors->child))
        HONE_TRY(hone_t1_each(reader, kernel, axis->divisors, read_divisor, &divisor, err));
    else if (extent->local)
        divisor = extent->local;
    if (!extent->local)
        extent->local = axis->default_block;

    const char *groups = size ? hone_region_format(&reader->region, "ceil(ceil_div(%s, %s))", size, divisor) : "1";
    extent->global = groups;
    HONE_TRY(multiply(reader, &extent->global, extent->local, err));
    define_if_used(reader, axis->block, extent->local);
    define_if_used(reader, axis->grid, groups);
    return HONE_OK;
}

/* A file for KTT may have a ProblemSize that serves only its expressions. */
static bool is_for_kernel_tuner(const struct t1_reader *reader, const cJSON *kernel)
{
    bool signs = !hone_json_get(kernel, "GlobalSize");
    for (unsigned d = 0; d < DIMS; d++)
        signs |= hone_json_get(kernel, axes[d].divisors) || hone_t1_param(reader, axes[d].block);
    return signs && reader->problem_size;
}

enum hone_status hone_t1_launch(struct t1_reader *reader, const cJSON *kernel, struct hone_error *err)
{
    const char *global[DIMS], *local[DIMS];
    int dims = 1;
    bool kernel_tuner = is_for_kernel_tuner(reader, kernel);
    if (hone_json_get(kernel, "Modifiers"))
        return hone_fail(err, HONE_UNSUPPORTED,
                         "Modifiers: they belong to an early draft of T1; write GlobalSize and LocalSize as "
                         "expressions of the parameters");
    for (unsigned d = 0; d < DIMS; d++) {
        struct extent extent;
        HONE_TRY((kernel_tuner ? kernel_tuner_extent : ktt_extent)(reader, kernel, d, &extent, err));
        global[d] = extent.global;
        local[d] = extent.local;
        if (strcmp(extent.global, "1") != 0 || strcmp(extent.local, "1") != 0)
            dims = (int)d + 1;
    }
    if (kernel_tuner)
        define_if_used(reader, "kernel_tuner", "1");

    cJSON *launch = hone_json_push_object(cJSON_AddArrayToObject(reader->document, "launches"));
    hone_json_put_copy(launch, "kernel", hone_json_get(kernel, "KernelName"));
    hone_json_put(launch, "global", cJSON_CreateStringArray(global, dims));
    hone_json_put(launch, "local", cJSON_CreateStringArray(local, dims));
    return HONE_OK;
}
