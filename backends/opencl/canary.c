/* The canary: fixed work that keeps every core's arithmetic units and caches busy, for as long as its size says.
 * Stored checks are compared by its time, so neither its source nor its sizes may ever change. */
#include "backends/opencl/driver.h"

#include <string.h>

#define LINES 8192
#define LINE_BYTES 32

static const char source[] = "kernel void canary(global float8 *lines, uint steps) {\n"
                             "    uint at = get_global_id(0);\n"
                             "    float8 a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;\n"
                             "    for (uint step = 0; step < steps; step++) {\n"
                             "        float8 x = lines[(at + step) % 8192];\n"
                             "        a = a * 0.5f + x; b = b * 0.5f + x; c = c * 0.5f + x; d = d * 0.5f + x;\n"
                             "        e = e * 0.5f + x; f = f * 0.5f + x; g = g * 0.5f + x; h = h * 0.5f + x;\n"
                             "    }\n"
                             "    float8 sum = a + b + c + d + e + f + g + h;\n"
                             "    if (any(sum < 0))\n"
                             "        lines[at % 8192] = sum;\n"
                             "}\n";

static cl_int make_buffer(struct opencl_device *opencl)
{
    static const float one = 1;
    cl_int code;
    opencl->canary_buffer = clCreateBuffer(opencl->context, CL_MEM_READ_WRITE, (size_t)LINES * LINE_BYTES, NULL, &code);
    return code == CL_SUCCESS ? clEnqueueFillBuffer(opencl->queue, opencl->canary_buffer, &one, sizeof one, 0,
                                                    (size_t)LINES * LINE_BYTES, 0, NULL, NULL)
                              : code;
}

static cl_int launch(struct opencl_device *opencl, size_t size, cl_event *event)
{
    const struct hone_device_info *info = &opencl->base.info;
    bool is_cpu = strcmp(info->type, "cpu") == 0;
    size_t items = (size_t)info->compute_units * (is_cpu ? 4 : 1024), one = 1;
    cl_uint steps = (cl_uint)size * (is_cpu ? 2048 : 32);
    cl_int code = opencl->canary_buffer ? CL_SUCCESS : make_buffer(opencl);
    if (code == CL_SUCCESS)
        code = clSetKernelArg(opencl->canary, 0, sizeof(cl_mem), &opencl->canary_buffer);
    if (code == CL_SUCCESS)
        code = clSetKernelArg(opencl->canary, 1, sizeof steps, &steps);
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(opencl->queue, opencl->canary, 1, NULL, &items, is_cpu ? &one : NULL, 0, NULL,
                                      event);
    return code == CL_SUCCESS ? clWaitForEvents(1, event) : code;
}

bool hone_opencl_canary(struct hone_device *device, size_t size, double *ns, struct hone_outcome *outcome)
{
    struct opencl_device *opencl = opencl_of(device);
    cl_event event = NULL;
    cl_int code = CL_SUCCESS;
    hone_worker_enter(device->worker, opencl->canary ? HONE_PHASE_LAUNCH : HONE_PHASE_HOST);
    if (!opencl->canary) {
        const struct cached_build *build = hone_opencl_program(opencl, source, "", outcome);
        if (!build)
            return false;
        opencl->canary = hone_opencl_kernel(build, "canary", &code);
    }
    if (code == CL_SUCCESS)
        code = launch(opencl, size, &event);
    *ns = 0;
    bool ran = code == CL_SUCCESS ? hone_opencl_add_elapsed(event, event, ns, outcome)
                                  : hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "%s", hone_opencl_error(code).text);
    if (event)
        clReleaseEvent(event);
    return ran;
}
