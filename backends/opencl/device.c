/* An open device and its memory. A struct hone_memory is a cl_mem. */
#include "backends/opencl/driver.h"

#include <stdlib.h>
#include <string.h>

#define HOST_PAGE_BYTES 4096

static void release(struct hone_memory *memory)
{
    if (memory)
        clReleaseMemObject((cl_mem)memory);
}

static void CL_CALLBACK free_host_memory(cl_mem buffer, void *memory)
{
    free(memory);
}

/* A sub-buffer must start at an aligned offset, so only the host's own memory can give a kernel another address. */
static cl_mem wrap_host_memory(cl_context context, size_t bytes, size_t shift, cl_int *code)
{
    void *memory = NULL;
    *code = CL_OUT_OF_HOST_MEMORY;
    if (posix_memalign(&memory, HOST_PAGE_BYTES, bytes + shift) != 0)
        return NULL;
    cl_mem buffer =
        clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, (char *)memory + shift, code);
    if (*code == CL_SUCCESS)
        *code = clSetMemObjectDestructorCallback(buffer, free_host_memory, memory);
    if (*code == CL_SUCCESS)
        return buffer;
    release((struct hone_memory *)buffer);
    free(memory);
    return NULL;
}

static struct hone_memory *allocate_unaligned(struct hone_device *device, size_t bytes, size_t shift,
                                              struct hone_error *err)
{
    const struct opencl_device *opencl = opencl_of(device);
    cl_int code;
    cl_mem buffer = shift ? wrap_host_memory(opencl->context, bytes, shift, &code)
                          : clCreateBuffer(opencl->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    if (code == CL_SUCCESS) /* Drivers put off the allocation, and so its failure, until the first use. */
        code = clEnqueueWriteBuffer(opencl->queue, buffer, CL_TRUE, 0, 1, "", 0, NULL, NULL);
    if (code == CL_SUCCESS)
        return (struct hone_memory *)buffer;
    release((struct hone_memory *)buffer);
    hone_error_set(err, HONE_UNSUPPORTED,
                   "%s cannot allocate %s (%s): it has %s, at most %s in one buffer; use a smaller shape",
                   device->info.id, hone_format_bytes((double)bytes).text, hone_opencl_error(code).text,
                   hone_format_bytes((double)device->info.memory_size).text,
                   hone_format_bytes((double)device->info.max_buffer_size).text);
    return NULL;
}

static struct hone_memory *allocate(struct hone_device *device, size_t bytes, struct hone_error *err)
{
    return allocate_unaligned(device, bytes, 0, err);
}

static struct hone_memory *view(struct hone_device *device, struct hone_memory *allocation, size_t offset, size_t bytes,
                                struct hone_error *err)
{
    size_t alignment = opencl_of(device)->alignment;
    cl_buffer_region region = { offset, bytes };
    cl_int code;
    if (offset % alignment != 0) {
        hone_error_set(err, HONE_UNSUPPORTED,
                       "%s can start a view only at a multiple of %zu bytes; round the offset up, or pass it to the "
                       "kernel as a scalar",
                       device->info.id, alignment);
        return NULL;
    }
    cl_mem buffer =
        clCreateSubBuffer((cl_mem)allocation, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    if (code != CL_SUCCESS)
        hone_error_set(err, HONE_DEVICE, "cannot make a view: %s", hone_opencl_error(code).text);
    return code == CL_SUCCESS ? (struct hone_memory *)buffer : NULL;
}

static enum hone_status write_memory(struct hone_device *device, struct hone_memory *allocation, size_t offset,
                                     const void *data, size_t bytes, struct hone_error *err)
{
    cl_command_queue queue = opencl_of(device)->queue;
    cl_int code = clEnqueueWriteBuffer(queue, (cl_mem)allocation, CL_TRUE, offset, bytes, data, 0, NULL, NULL);
    if (code != CL_SUCCESS)
        return hone_fail(err, HONE_DEVICE, "cannot write to the device: %s", hone_opencl_error(code).text);
    return HONE_OK;
}

static enum hone_status read_memory(struct hone_device *device, struct hone_memory *allocation, size_t offset,
                                    void *data, size_t bytes, struct hone_error *err)
{
    cl_command_queue queue = opencl_of(device)->queue;
    cl_int code = clEnqueueReadBuffer(queue, (cl_mem)allocation, CL_TRUE, offset, bytes, data, 0, NULL, NULL);
    if (code != CL_SUCCESS)
        return hone_fail(err, HONE_DEVICE, "cannot read from the device: %s", hone_opencl_error(code).text);
    return HONE_OK;
}

static void close_device(struct hone_device *device)
{
    struct opencl_device *opencl = opencl_of(device);
    for (size_t i = 0; i < CACHED_BUILDS; i++)
        if (opencl->builds[i].program)
            clReleaseProgram(opencl->builds[i].program);
    release((struct hone_memory *)opencl->flush_buffer);
    release((struct hone_memory *)opencl->canary_buffer);
    if (opencl->canary)
        clReleaseKernel(opencl->canary);
    if (opencl->queue)
        clReleaseCommandQueue(opencl->queue);
    if (opencl->context)
        clReleaseContext(opencl->context);
    free(opencl);
}

static const struct hone_device_calls calls = {
    .allocate = allocate,
    .allocate_unaligned = allocate_unaligned,
    .view = view,
    .release = release,
    .write = write_memory,
    .read = read_memory,
    .prebuild = hone_opencl_prebuild,
    .build = hone_opencl_build,
    .launch = hone_opencl_launch,
    .flush = hone_opencl_flush,
    .canary = hone_opencl_canary,
    .discard = hone_opencl_discard,
    .close = close_device,
};

static enum hone_status connect_device(struct opencl_device *opencl, const char *id, struct hone_error *err)
{
    cl_uint alignment_bits = 0;
    cl_int code;
    HONE_TRY(hone_opencl_find(id, &opencl->id, &opencl->base.info, err));
    HONE_TRY(hone_opencl_check_usable(opencl->id, &opencl->base.info, err));
    clGetDeviceInfo(opencl->id, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment_bits, &alignment_bits, NULL);
    opencl->alignment = alignment_bits >= 8 ? alignment_bits / 8 : 1;
    opencl->base.can_misalign = strcmp(opencl->base.info.type, "cpu") == 0; /* The others copy the host's memory. */
    /* Without it, the choice of a platform is the implementation's. */
    cl_context_properties own[] = { CL_CONTEXT_PLATFORM, (cl_context_properties)hone_opencl_platform(opencl->id), 0 };
    opencl->context = clCreateContext(own, 1, &opencl->id, NULL, NULL, &code);
    if (code == CL_SUCCESS)
        opencl->queue = clCreateCommandQueue(opencl->context, opencl->id, CL_QUEUE_PROFILING_ENABLE, &code);
    if (code != CL_SUCCESS)
        return hone_fail(err, HONE_DEVICE, "cannot open %s (%s): %s; another program may be holding it", id,
                         opencl->base.info.name, hone_opencl_error(code).text);
    return HONE_OK;
}

struct hone_device *hone_opencl_open(const char *id, struct hone_worker *worker, struct hone_error *err)
{
    struct opencl_device *opencl = calloc(1, sizeof *opencl);
    if (!opencl) {
        (void)hone_no_memory(err);
        return NULL;
    }
    opencl->base = (struct hone_device){ .calls = &calls, .worker = worker };
    if (connect_device(opencl, id, err) == HONE_OK)
        return &opencl->base;
    close_device(&opencl->base);
    return NULL;
}
