/* A launcher's built kernels, kept by specialisation key. The least recently used make way. */
#include "client/library/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void hone_build_free(struct hone_build *build)
{
    for (size_t i = 0; i < build->kernel_count; i++) {
        clReleaseKernel(build->kernels[i].kernel);
        free(build->kernels[i].name);
    }
    if (build->program)
        clReleaseProgram(build->program);
    free(build);
}

static enum hone_status compile(const struct hone_launcher *launcher, const struct hone_answer *answer,
                                cl_program *program, struct hone_error *err)
{
    const char *text = answer->source;
    cl_int code;
    size_t size = 0;
    *program = clCreateProgramWithSource(launcher->context, 1, &text, NULL, &code);
    if (code == CL_SUCCESS)
        code = clBuildProgram(*program, 1, &launcher->device, answer->build_options, NULL, NULL);
    if (code == CL_SUCCESS)
        return HONE_OK;
    clGetProgramBuildInfo(*program, launcher->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(*program, launcher->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    hone_error_set(err, HONE_DEVICE, "cannot build %s: %s\n%s", answer->operation, hone_opencl_error(code).text,
                   log ? log : "");
    free(log);
    return HONE_DEVICE;
}

/* Keys that differ in a value which never reaches the source share one program. */
static enum hone_status find_program(const struct hone_launcher *launcher, const struct hone_entry *entry,
                                     cl_program *program, struct hone_error *err)
{
    for (size_t i = 0; i < launcher->build_count; i++) {
        if (strcmp(launcher->builds[i]->source.text, entry->source->hash.text) == 0) {
            clRetainProgram(*program = launcher->builds[i]->program);
            return HONE_OK;
        }
    }
    return compile(launcher, &entry->answer, program, err);
}

static struct hone_build *new_build(const struct hone_launcher *launcher, const struct hone_entry *entry,
                                    struct hone_error *err)
{
    struct hone_build *build = calloc(1, sizeof *build);
    if (!build) {
        (void)hone_no_memory(err);
        return NULL;
    }
    snprintf(build->specialisation.text, sizeof build->specialisation.text, "%s", entry->answer.specialisation_key);
    build->source = entry->source->hash;
    if (find_program(launcher, entry, &build->program, err) == HONE_OK)
        return build;
    hone_build_free(build);
    return NULL;
}

/* The list is in order of last use, so a program's usual kernels are found at once. */
static struct hone_build *find_build(struct hone_launcher *launcher, const struct hone_entry *entry,
                                     struct hone_error *err)
{
    struct hone_build **builds = launcher->builds;
    size_t at = 0;
    while (at < launcher->build_count && strcmp(builds[at]->specialisation.text, entry->answer.specialisation_key) != 0)
        at++;
    struct hone_build *build = at < launcher->build_count ? builds[at] : new_build(launcher, entry, err);
    if (!build)
        return NULL;
    if (at == HONE_KEPT_BUILDS)
        hone_build_free(builds[--at]);
    else if (at == launcher->build_count)
        launcher->build_count++;
    memmove(builds + 1, builds, at * sizeof(struct hone_build *));
    return builds[0] = build;
}

static enum hone_status find_kernel(struct hone_build *build, const char *name, cl_kernel *kernel,
                                    struct hone_error *err)
{
    cl_int code;
    for (size_t i = 0; i < build->kernel_count; i++) {
        *kernel = build->kernels[i].kernel;
        if (strcmp(build->kernels[i].name, name) == 0)
            return HONE_OK;
    }
    char *copy = build->kernel_count < HONE_COUNT(build->kernels) ? strdup(name) : NULL;
    if (!copy)
        return hone_no_memory(err);
    *kernel = clCreateKernel(build->program, name, &code);
    if (code != CL_SUCCESS) {
        free(copy);
        return hone_fail(err, HONE_DEVICE, "cannot make the kernel '%s': %s", name, hone_opencl_error(code).text);
    }
    build->kernels[build->kernel_count].name = copy;
    build->kernels[build->kernel_count++].kernel = *kernel;
    return HONE_OK;
}

enum hone_status hone_launcher_kernels(struct hone_launcher *launcher, const struct hone_entry *entry,
                                       cl_kernel kernels[HONE_MAX_LAUNCHES], struct hone_error *err)
{
    struct hone_build *build = find_build(launcher, entry, err);
    if (!build)
        return hone_failure(err);
    for (size_t i = 0; i < entry->answer.launch_count; i++)
        HONE_TRY(find_kernel(build, entry->answer.launches[i].kernel, &kernels[i], err));
    return HONE_OK;
}
