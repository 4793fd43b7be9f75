/* Empties a device's caches by having all its cores rewrite a large buffer. */
#include "backends/opencl/driver.h"

#include <string.h>
#include <sys/param.h>

/* GPU drivers report a first-level cache, or none, while the last level holds up to 256 MiB. */
#define LEAST_CPU_BYTES (64 << 20)
#define LEAST_GPU_BYTES (512 << 20)
#define ITEM_BYTES 64

static const char source[] = "kernel void flush(global uint16 *lines) { lines[get_global_id(0)] += 1; }";

static size_t usual_bytes(const struct opencl_device *opencl)
{
    cl_ulong cache = 0;
    clGetDeviceInfo(opencl->id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof cache, &cache, NULL);
    size_t least = strcmp(opencl->base.info.type, "cpu") == 0 ? LEAST_CPU_BYTES : LEAST_GPU_BYTES;
    return MIN(MAX(2 * cache, least), (size_t)opencl->base.info.max_buffer_size / 2);
}

bool hone_opencl_flush(struct hone_device *device, size_t bytes, struct hone_outcome *outcome)
{
    struct opencl_device *opencl = opencl_of(device);
    size_t items = (bytes ? bytes : usual_bytes(opencl)) / ITEM_BYTES;
    cl_int code = CL_SUCCESS;
    hone_worker_enter(device->worker, HONE_PHASE_HOST);
    const struct cached_build *build = hone_opencl_program(opencl, source, "", outcome);
    if (!build)
        return false;
    if (opencl->flush_items != items) {
        device->calls->release((struct hone_memory *)opencl->flush_buffer);
        opencl->flush_buffer = clCreateBuffer(opencl->context, CL_MEM_READ_WRITE, items * ITEM_BYTES, NULL, &code);
        opencl->flush_items = code == CL_SUCCESS ? items : 0;
    }
    cl_kernel kernel = code == CL_SUCCESS ? hone_opencl_kernel(build, "flush", &code) : NULL;
    if (code == CL_SUCCESS)
        code = clSetKernelArg(kernel, 0, sizeof(cl_mem), &opencl->flush_buffer);
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(opencl->queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        code = clFinish(opencl->queue);
    if (kernel)
        clReleaseKernel(kernel);
    return code == CL_SUCCESS ||
           hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH,
                             "cannot empty the caches with a buffer of %s (%s); lower flush_mib",
                             hone_format_bytes((double)items * ITEM_BYTES).text, hone_opencl_error(code).text);
}
