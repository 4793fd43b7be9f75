/* Compiles sources, alone or in batches, and keeps the programs. */
#include "backends/opencl/driver.h"
#include "backends/opencl/variants.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_BATCH 32
#define SMALLEST_BATCH 2
#define MAX_BATCH_BYTES (4 << 20)

/* Batches that may fail in a row before a worker stops trying them. */
#define BATCH_PATIENCE 6

static void report_build_failure(const struct opencl_device *opencl, cl_program program, cl_int code,
                                 const char *options, struct hone_outcome *outcome)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, opencl->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, opencl->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);

    /* Warnings must not crowd the first error out of the message. */
    const char *start = hone_first_error_line(log ? log : "");
    int length = (int)strnlen(start, sizeof outcome->message);
    while (length > 0 && start[length - 1] == '\n')
        length--;

    if (code == CL_BUILD_PROGRAM_FAILURE && length > 0)
        hone_outcome_fail(outcome, HONE_TRIAL_COMPILE, "%.*s", length, start);
    else
        hone_outcome_fail(outcome, HONE_TRIAL_COMPILE, "%s with the options '%s'%s%.*s", hone_opencl_error(code).text,
                          options, length ? "\n" : "", length, start);
    free(log);
}

static cl_program compile(const struct opencl_device *opencl, const char *text, const char *options,
                          struct hone_outcome *outcome)
{
    char *all_options;
    cl_int code;
    if (asprintf(&all_options, "-cl-kernel-arg-info %s", options) < 0) {
        hone_outcome_fail(outcome, HONE_TRIAL_COMPILE, "out of memory");
        return NULL;
    }
    cl_program program = clCreateProgramWithSource(opencl->context, 1, &text, NULL, &code);
    if (code == CL_SUCCESS)
        code = clBuildProgram(program, 1, &opencl->id, all_options, NULL, NULL);
    free(all_options);
    if (code == CL_SUCCESS)
        return program;
    report_build_failure(opencl, program, code, options, outcome);
    if (program)
        clReleaseProgram(program);
    return NULL;
}

static struct hone_hash key_of(const char *text, const char *options)
{
    return hone_hash_chain(hone_hash_bytes(text, strlen(text)), options);
}

static struct cached_build *find(struct opencl_device *opencl, struct hone_hash key)
{
    bool alone = opencl->base.worker && opencl->base.worker->builds_alone;
    for (struct cached_build *build = opencl->builds; build < opencl->builds + CACHED_BUILDS; build++) {
        if (strcmp(build->key.text, key.text) == 0 && !(alone && build->batched)) {
            build->last_use = ++opencl->uses;
            return build;
        }
    }
    return NULL;
}

/* Takes a reference to the program. Kernels keep theirs alive after it is evicted. */
static struct cached_build *keep(struct opencl_device *opencl, struct cached_build entry)
{
    struct cached_build *oldest = opencl->builds;
    for (struct cached_build *build = opencl->builds; build < opencl->builds + CACHED_BUILDS; build++)
        oldest = build->last_use < oldest->last_use ? build : oldest;
    if (oldest->program)
        clReleaseProgram(oldest->program);
    *oldest = entry;
    oldest->last_use = ++opencl->uses;
    return oldest;
}

const struct cached_build *hone_opencl_program(struct opencl_device *opencl, const char *text, const char *options,
                                               struct hone_outcome *outcome)
{
    struct hone_hash key = key_of(text, options);
    const struct cached_build *known = find(opencl, key);
    cl_program program = known ? NULL : compile(opencl, text, options, outcome);
    return program ? keep(opencl, (struct cached_build){ .key = key, .program = program }) : known;
}

cl_kernel hone_opencl_kernel(const struct cached_build *build, const char *name, cl_int *code)
{
    char renamed[1024];
    snprintf(renamed, sizeof renamed, HONE_VARIANT_NAME, name, build->variant);
    return clCreateKernel(build->program, build->batched ? renamed : name, code);
}

/* A variant without all its kernels is built alone, so that the message about them is a true one. */
static bool has_kernels(const struct cached_build *build, const struct hone_binding *config)
{
    struct hone_error ignored;
    struct hone_plan plan;
    cl_int code =
        hone_plan_make(config, &config->op->launches, &plan, &ignored) == HONE_OK ? CL_SUCCESS : CL_INVALID_VALUE;
    for (size_t i = 0; code == CL_SUCCESS && i < plan.launch_count; i++) {
        cl_kernel kernel = hone_opencl_kernel(build, plan.launches[i].launch->kernel, &code);
        if (code == CL_SUCCESS)
            clReleaseKernel(kernel);
    }
    return code == CL_SUCCESS;
}

/* A batch that fails is split, down to the configs that are left to fail by themselves with a log of their own. */
static void build_batch(struct opencl_device *opencl, const struct hone_binding *const *configs, char *const *texts,
                        size_t count)
{
    struct hone_outcome ignored;
    const char *options = count ? configs[0]->op->options : "";
    char *joined = count >= SMALLEST_BATCH && opencl->failed_batches < BATCH_PATIENCE
                       ? hone_variants_join((const char *const *)texts, count)
                       : NULL;
    if (!joined)
        return;
    hone_worker_enter(opencl->base.worker, HONE_PHASE_BUILD);
    cl_program program = compile(opencl, joined, options, &ignored);
    free(joined);
    opencl->failed_batches = program ? 0 : opencl->failed_batches + 1;
    if (!program) {
        build_batch(opencl, configs, texts, count / 2);
        build_batch(opencl, configs + count / 2, texts + count / 2, count - count / 2);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct cached_build entry = {
            .key = key_of(texts[i], options), .program = program, .batched = true, .variant = i
        };
        if (has_kernels(&entry, configs[i]) && clRetainProgram(program) == CL_SUCCESS)
            keep(opencl, entry);
    }
    clReleaseProgram(program);
}

/* Builds those of the configs that belong to the first one's operation, and are not built yet. */
static void prebuild_operation(struct opencl_device *opencl, const struct hone_binding *configs, size_t count)
{
    const struct hone_operation *op = configs[0].op;
    const struct hone_binding *chosen[MAX_BATCH] = { NULL };
    char *texts[MAX_BATCH] = { NULL };
    size_t size = 0;
    for (size_t i = 0; i < count && size < MAX_BATCH && (size + 1) * strlen(op->source) < MAX_BATCH_BYTES; i++) {
        struct hone_error ignored;
        char *text = configs[i].op == op ? hone_plan_source(&configs[i], op->source, &ignored) : NULL;
        if (!text || find(opencl, key_of(text, op->options)) ||
            hone_name_index(text, (const char *const *)texts, size) >= 0) {
            free(text);
            continue;
        }
        chosen[size] = &configs[i];
        texts[size++] = text;
    }
    build_batch(opencl, chosen, texts, size);
    while (size > 0)
        free(texts[--size]);
}

void hone_opencl_prebuild(struct hone_device *device, const struct hone_binding *configs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (configs[first].op != configs[i].op)
            first++;
        if (first == i)
            prebuild_operation(opencl_of(device), configs + i, count - i);
    }
}
