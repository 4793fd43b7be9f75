/* Ties a config's kernels to their arguments. */
#include "backends/opencl/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Drivers compare sizes at most, and would take a scalar's bits for a pointer, or an integer's for a float. */
static bool parameter_accepts(cl_kernel kernel, cl_uint index, const char *type, const struct hone_arg *arg,
                              enum hone_dtype dtype)
{
    cl_kernel_arg_address_qualifier space;
    if (clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL) != CL_SUCCESS)
        return true;
    if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
        return arg->arg_class == (space == CL_KERNEL_ARG_ADDRESS_LOCAL ? HONE_ARG_LOCAL : HONE_ARG_BUFFER);
    if (arg->arg_class != HONE_ARG_SCALAR)
        return false;
    /* By C name alone, since OpenCL's int8 is a vector. Half precision is commonly passed as its bits. */
    const struct hone_dtype_info *given = &hone_dtypes[dtype];
    for (const struct hone_dtype_info *declared = hone_dtypes; declared < hone_dtypes + HONE_DTYPE_COUNT; declared++)
        if (strcmp(type, declared->c_name) == 0)
            return declared->size == given->size &&
                   (given->size == 2 || (declared->epsilon > 0) == (given->epsilon > 0));
    return true;
}

static enum hone_status set_argument(cl_kernel kernel, cl_uint index, const struct hone_arg *arg,
                                     const struct hone_plan_arg *resolved, struct hone_memory *buffer,
                                     struct hone_error *err)
{
    static const char *const classes[] = {
        [HONE_ARG_BUFFER] = "buffer", [HONE_ARG_SCALAR] = "scalar", [HONE_ARG_LOCAL] = "local array"
    };
    char type[128] = "", name[128] = "";
    cl_mem memory = (cl_mem)buffer;
    cl_int code;
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type, NULL);
    if (!parameter_accepts(kernel, index, type, arg, resolved->dtype))
        code = CL_INVALID_ARG_VALUE;
    else if (arg->arg_class == HONE_ARG_BUFFER)
        code = clSetKernelArg(kernel, index, sizeof(cl_mem), &memory);
    else if (arg->arg_class == HONE_ARG_SCALAR)
        code = clSetKernelArg(kernel, index, resolved->bytes, resolved->value);
    else
        code = clSetKernelArg(kernel, index, resolved->bytes, NULL);
    if (code == CL_SUCCESS)
        return HONE_OK;
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof name - 1, name, NULL);
    return hone_fail(err, HONE_INVALID,
                     "argument '%s' (%s %s, %zu bytes) does not fit parameter %u (%s %s): %s; see that the arguments "
                     "have the kernel's order and types",
                     arg->name, hone_dtypes[resolved->dtype].name, classes[arg->arg_class], resolved->bytes, index + 1,
                     type, name, hone_opencl_error(code).text);
}

static enum hone_status set_arguments(const struct opencl_device *opencl, cl_kernel kernel,
                                      const struct hone_plan *plan, const struct hone_launch *launch,
                                      struct hone_memory *const *buffers, struct hone_error *err)
{
    cl_uint count = 0;
    cl_ulong reported = 0;
    double local_bytes = 0;
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (count != launch->arg_count) {
        char names[512] = "";
        for (size_t i = 0; i < launch->arg_count; i++)
            hone_append_item(names, sizeof names, plan->op->args[launch->args[i]].name);
        return hone_fail(err, HONE_INVALID,
                         "it takes %u arguments, but the launch passes %zu (%s); list the ones it takes in the "
                         "launch's \"args\"",
                         count, launch->arg_count, names);
    }
    for (cl_uint i = 0; i < count; i++) {
        size_t position = launch->args[i];
        HONE_TRY(set_argument(kernel, i, &plan->op->args[position], &plan->args[position], buffers[position], err));
        if (plan->op->args[position].arg_class == HONE_ARG_LOCAL)
            local_bytes += (double)plan->args[position].bytes;
    }

    /* PoCL finds out only during the run, and aborts. */
    clGetKernelWorkGroupInfo(kernel, opencl->id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof reported, &reported, NULL);
    local_bytes = MAX(local_bytes, (double)reported);
    if (local_bytes > (double)opencl->base.info.local_mem_size)
        return hone_fail(err, HONE_UNSUPPORTED, "it needs %.0f bytes of local memory, and the device has %lld",
                         local_bytes, (long long)opencl->base.info.local_mem_size);
    return HONE_OK;
}

static bool report_missing(cl_program program, const char *kernel, cl_int code, struct hone_outcome *outcome)
{
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
    char *names = calloc(size + 1, 1);
    if (names)
        clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL);
    hone_outcome_fail(outcome, HONE_TRIAL_COMPILE, "cannot get the kernel '%s' (%s); the source defines: %s", kernel,
                      hone_opencl_error(code).text, names && names[0] ? names : "no kernel");
    free(names);
    return false;
}

static bool make_kernel(const struct opencl_device *opencl, const struct cached_build *built,
                        struct hone_program *program, size_t index, struct hone_memory *const *buffers,
                        struct hone_outcome *outcome)
{
    const struct hone_launch *launch = program->plan->launches[index].launch;
    struct hone_error err;
    cl_int code;
    program->kernels[index] = hone_opencl_kernel(built, launch->kernel, &code);
    if (code != CL_SUCCESS)
        return report_missing(built->program, launch->kernel, code, outcome);
    if (set_arguments(opencl, program->kernels[index], program->plan, launch, buffers, &err) != HONE_OK)
        return hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "kernel '%s': %s", launch->kernel, err.message);
    return true;
}

struct hone_program *hone_opencl_build(struct hone_device *device, const struct hone_binding *config,
                                       const char *source, const struct hone_plan *plan,
                                       struct hone_memory *const *buffers, struct hone_outcome *outcome)
{
    struct hone_error err;
    char *text = hone_plan_source(config, source, &err);
    struct hone_program *program = calloc(1, sizeof *program);
    bool ready = false;
    if (!text || !program) {
        hone_outcome_fail(outcome, HONE_TRIAL_COMPILE, "%s", text ? "out of memory" : err.message);
        goto out;
    }
    hone_worker_enter(device->worker, HONE_PHASE_BUILD);
    const struct cached_build *built = hone_opencl_program(opencl_of(device), text, config->op->options, outcome);
    program->plan = plan;
    ready = built != NULL;
    for (size_t i = 0; ready && i < plan->launch_count; i++)
        ready = make_kernel(opencl_of(device), built, program, i, buffers, outcome);
out:
    free(text);
    if (!ready)
        hone_opencl_discard(program);
    return ready ? program : NULL;
}

void hone_opencl_discard(struct hone_program *program)
{
    for (size_t i = 0; program && i < HONE_MAX_LAUNCHES; i++)
        if (program->kernels[i])
            clReleaseKernel(program->kernels[i]);
    free(program);
}
