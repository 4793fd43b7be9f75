/* Runs a program's launches, timed by the device's own clock. */
#include "backends/opencl/driver.h"

#include <string.h>

static struct hone_label format_sizes(const size_t *sizes, unsigned dims)
{
    struct hone_label label = { "" };
    for (unsigned i = 0; i < dims; i++)
        hone_append(label.text, sizeof label.text, "%s%zu", i ? "x" : "", sizes[i]);
    return label;
}

/* Limits are consulted only after a refusal, because some drivers launch more than they report. */
static bool report_refusal(const struct opencl_device *opencl, cl_kernel kernel, const struct hone_plan_launch *sizes,
                           cl_int code, struct hone_outcome *outcome)
{
    size_t limit = 0, required[3] = { 0 }, dimension_limits[16] = { 0 };
    unsigned dims = sizes->launch->dims;
    double items = 1;
    bool too_long = false, mismatched = false;
    char cause[256] = "";
    clGetKernelWorkGroupInfo(kernel, opencl->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL);
    clGetKernelWorkGroupInfo(kernel, opencl->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL);
    clGetDeviceInfo(opencl->id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof dimension_limits, dimension_limits, NULL);
    for (unsigned i = 0; i < 3; i++) {
        size_t local = i < dims ? sizes->local[i] : 1;
        items *= (double)local;
        too_long |= local > dimension_limits[i];
        mismatched |= required[0] && local != required[i];
    }

    if (items > (double)limit || too_long)
        hone_append(cause, sizeof cause, "; the work group is too large: at most %zu work-items, within %s", limit,
                    format_sizes(dimension_limits, dims).text);
    else if (mismatched)
        hone_append(cause, sizeof cause, "; the kernel requires a work group of %s", format_sizes(required, 3).text);
    else if (code == CL_OUT_OF_RESOURCES)
        hone_append(cause, sizeof cause, "; the work group probably needs too many registers or too much local memory");
    return hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "kernel '%s' with global size %s and local size %s: %s%s",
                             sizes->launch->kernel, format_sizes(sizes->global, dims).text,
                             sizes->local[0] ? format_sizes(sizes->local, dims).text : "left to the driver",
                             hone_opencl_error(code).text, cause);
}

/* An accepted launch can still fail, and the context may be unusable afterwards. */
static bool await_end(struct hone_device *device, const struct hone_plan_launch *launches, const cl_event *events,
                      size_t count, struct hone_outcome *outcome)
{
    cl_int waited = clWaitForEvents(1, &events[count - 1]);
    for (size_t i = 0; i < count; i++) {
        cl_int code = hone_opencl_status(events[i]);
        if (code >= CL_COMPLETE && (waited == CL_SUCCESS || i + 1 < count))
            continue;
        if (device->worker)
            device->worker->spent = true;
        return hone_outcome_fail(outcome, HONE_TRIAL_CRASH,
                                 "kernel '%s' failed while running: %s; the usual cause is an access out of bounds",
                                 launches[i].launch->kernel, hone_opencl_error(code < 0 ? code : waited).text);
    }
    return true;
}

bool hone_opencl_add_elapsed(cl_event first, cl_event last, double *ns, struct hone_outcome *outcome)
{
    cl_ulong start = 0, end = 0;
    cl_int code = clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    if (code == CL_SUCCESS)
        code = clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    if (code != CL_SUCCESS)
        return hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "the driver gave no time: %s",
                                 hone_opencl_error(code).text);
    if ((int64_t)(end - start) < 0) /* It would win every race. */
        return hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "the driver's clock says that it ended before it began");
    *ns += (double)(end - start);
    return true;
}

/* PoCL's single-threaded driver runs a command inside the call that releases it, and deadlocks if that opens a gate. */
static bool runs_inline(const struct opencl_device *opencl)
{
    const char *name = opencl->base.info.name;
    return strstr(name, "basic-") == name || strstr(name, "cpu-minimal-") == name;
}

/* Runs `count` launches back to back and adds their time to `ns`. While `generating`, the wait for the first to start
 * counts as building. */
static bool run(struct opencl_device *opencl, const struct hone_program *program, size_t first, size_t count,
                bool generating, double *ns, struct hone_outcome *outcome)
{
    const struct hone_plan_launch *launches = &program->plan->launches[first];
    const cl_kernel *kernels = &program->kernels[first];
    cl_event events[HONE_MAX_LAUNCHES] = { NULL };
    cl_event gate = generating && !runs_inline(opencl) ? clCreateUserEvent(opencl->context, NULL) : NULL;
    size_t queued = 0;
    cl_int code = CL_SUCCESS;

    hone_worker_enter(opencl->base.worker, generating ? HONE_PHASE_BUILD : HONE_PHASE_LAUNCH);
    while (queued < count && code == CL_SUCCESS) {
        const struct hone_plan_launch *sizes = &launches[queued];
        code = clEnqueueNDRangeKernel(opencl->queue, kernels[queued], sizes->launch->dims, NULL, sizes->global,
                                      sizes->local[0] ? sizes->local : NULL, gate != NULL, gate ? &gate : NULL,
                                      &events[queued]);
        queued += code == CL_SUCCESS;
    }
    if (gate && queued > 0)
        hone_opencl_await_start(opencl, gate, events[0]);

    bool ran = queued == 0 || await_end(&opencl->base, launches, events, queued, outcome);
    if (ran && code != CL_SUCCESS)
        ran = report_refusal(opencl, kernels[queued], &launches[queued], code, outcome);
    else if (ran)
        ran = hone_opencl_add_elapsed(events[0], events[count - 1], ns, outcome);
    while (queued > 0)
        clReleaseEvent(events[--queued]);
    if (gate)
        clReleaseEvent(gate);
    return ran;
}

bool hone_opencl_launch(struct hone_device *device, struct hone_program *program, double *ns,
                        struct hone_outcome *outcome)
{
    size_t count = program->plan->launch_count;
    *ns = 0;
    if (program->launched || strcmp(device->info.type, "cpu") != 0)
        return run(opencl_of(device), program, 0, count, false, ns, outcome);

    /* PoCL generates a kernel's code at its first launch, before the event starts to run. Taking the launches one at a
     * time keeps that work out of the time, and under the build's deadline. */
    for (size_t i = 0; i < count; i++)
        if (!run(opencl_of(device), program, i, 1, true, ns, outcome))
            return false;
    program->launched = true;
    return true;
}
