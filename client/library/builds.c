/* A launcher's built kernels, kept by specialisation key. The least recently used make way. */
#include "client/library/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void hone_build_free(struct hone_build *build)
{
    for (size_t i = 0; i < HONE_COUNT(build->kernels) && build->kernels[i]; i++)
        clReleaseKernel(build->kernels[i]);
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

/* Keys that differ only in their launches share one program. */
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

static enum hone_status make_kernels(struct hone_build *build, const struct hone_answer *answer, struct hone_error *err)
{
    for (size_t i = 0; i < answer->launch_count; i++) {
        cl_int code;
        build->kernels[i] = clCreateKernel(build->program, answer->launches[i].kernel, &code);
        if (code != CL_SUCCESS)
            return hone_fail(err, HONE_DEVICE, "cannot make the kernel '%s': %s", answer->launches[i].kernel,
                             hone_opencl_error(code).text);
    }
    return HONE_OK;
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
    if (find_program(launcher, entry, &build->program, err) == HONE_OK &&
        make_kernels(build, &entry->answer, err) == HONE_OK)
        return build;
    hone_build_free(build);
    return NULL;
}

/* The list is in order of last use, so a program's usual kernels are found at once. */
const struct hone_build *hone_launcher_build(struct hone_launcher *launcher, const struct hone_entry *entry,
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
