/* The commands that a run puts in the queue. */
#include "client/library/launcher.h"

#include <sys/param.h>

static enum hone_status check_addresses(const struct hone_answer *answer, const struct hone_memories *memories,
                                        struct hone_error *err)
{
    for (size_t i = 0; i < answer->argument_count; i++) {
        const struct hone_argument *argument = &answer->arguments[i];
        if (memories->addresses[i] && memories->addresses[i] % argument->alignment != 0)
            return hone_fail(err, HONE_INVALID, "the address of %s must be a multiple of %zu", argument->name,
                             argument->alignment);
    }
    return HONE_OK;
}

static enum hone_status set_arguments(const struct hone_answer *answer, const struct hone_kernel_launch *launch,
                                      const struct hone_memories *memories, cl_kernel kernel, struct hone_error *err)
{
    for (cl_uint i = 0; i < launch->argument_count; i++) {
        const struct hone_argument *argument = &answer->arguments[launch->arguments[i]];
        const cl_mem *memory = &memories->items[launch->arguments[i]];
        cl_int code = *memory ? clSetKernelArg(kernel, i, sizeof(cl_mem), memory)
                              : clSetKernelArg(kernel, i, argument->bytes, argument->value);
        if (code != CL_SUCCESS)
            return hone_fail(err, HONE_DEVICE, "cannot pass %s to the kernel '%s': %s", argument->name, launch->kernel,
                             hone_opencl_error(code).text);
    }
    return HONE_OK;
}

/* Holds later commands back until the earlier ones have ended, where the queue does not. */
static enum hone_status fence(const struct hone_launcher *launcher, cl_event *event, struct hone_error *err)
{
    cl_int code = launcher->out_of_order ? clEnqueueBarrierWithWaitList(launcher->queue, 0, NULL, event) : CL_SUCCESS;
    return code == CL_SUCCESS ? HONE_OK
                              : hone_fail(err, HONE_DEVICE, "cannot order the run: %s", hone_opencl_error(code).text);
}

/* OpenCL repeats only a pattern with the size of one of its types. A fill that varies is the whole content, and goes
 * by way of a buffer of its own, since the answer may be gone before the queue gets to it. */
static cl_int fill(const struct hone_launcher *launcher, const struct hone_argument *argument, cl_mem memory)
{
    cl_int code;
    if (argument->value_bytes <= sizeof(cl_ulong) && powerof2(argument->value_bytes))
        return clEnqueueFillBuffer(launcher->queue, memory, argument->value, argument->value_bytes, 0, argument->bytes,
                                   0, NULL, NULL);
    cl_mem content = clCreateBuffer(launcher->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, argument->bytes,
                                    (void *)argument->value, &code);
    if (code != CL_SUCCESS)
        return code;
    code = clEnqueueCopyBuffer(launcher->queue, content, memory, 0, 0, argument->bytes, 0, NULL, NULL);
    clReleaseMemObject(content);
    return code;
}

static enum hone_status fill_buffers(const struct hone_launcher *launcher, const struct hone_answer *answer,
                                     const struct hone_memories *memories, struct hone_error *err)
{
    for (size_t i = 0; i < answer->argument_count; i++) {
        const struct hone_argument *argument = &answer->arguments[i];
        if (!memories->items[i] || !argument->value)
            continue;
        HONE_TRY(fence(launcher, NULL, err));
        cl_int code = fill(launcher, argument, memories->items[i]);
        if (code != CL_SUCCESS)
            return hone_fail(err, HONE_DEVICE, "cannot fill %s: %s", argument->name, hone_opencl_error(code).text);
    }
    return HONE_OK;
}

static enum hone_status launch_kernel(const struct hone_launcher *launcher, const struct hone_kernel_launch *launch,
                                      cl_kernel kernel, cl_event *event, struct hone_error *err)
{
    HONE_TRY(fence(launcher, NULL, err));
    cl_int code = clEnqueueNDRangeKernel(launcher->queue, kernel, launch->dimensions, NULL, launch->global,
                                         launch->local[0] ? launch->local : NULL, 0, NULL, event);
    return code == CL_SUCCESS ? HONE_OK
                              : hone_fail(err, HONE_DEVICE, "cannot launch the kernel '%s': %s", launch->kernel,
                                          hone_opencl_error(code).text);
}

enum hone_status hone_launcher_run(struct hone_launcher *launcher, const struct hone_entry *entry,
                                   struct hone_memories *memories, cl_event *done, struct hone_error *err)
{
    const struct hone_answer *answer = &entry->answer;
    HONE_TRY(check_addresses(answer, memories, err));
    const struct hone_build *build = hone_launcher_build(launcher, entry, err);
    if (!build)
        return hone_failure(err);
    HONE_TRY(hone_memories_add_workspace(launcher, answer, memories, err));
    HONE_TRY(fill_buffers(launcher, answer, memories, err));
    for (size_t i = 0; i < answer->launch_count; i++) {
        bool ends_run = i + 1 == answer->launch_count && !launcher->out_of_order;
        HONE_TRY(set_arguments(answer, &answer->launches[i], memories, build->kernels[i], err));
        HONE_TRY(launch_kernel(launcher, &answer->launches[i], build->kernels[i], ends_run ? done : NULL, err));
    }
    return fence(launcher, done, err);
}
