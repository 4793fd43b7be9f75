/* What turns hone-worker into the one that tests/support/test_device.h runs under Oclgrind.
 *
 * A worker passes its kernels views into larger allocations, and Oclgrind knows only the bounds of those. Here each
 * view is a buffer of its own, copied in and out around a launch, so that one byte beyond an argument is a fault. Views
 * therefore cannot overlap. */
#include "tests/oclgrind/worker.h"

#include <CL/cl.h>
#include <stdlib.h>

#define MAX_VIEWS 1024

static struct view {
    cl_mem own, allocation; /* NULL in a free entry */
    cl_buffer_region region;
} views[MAX_VIEWS];

/* The linker's --wrap chooses these symbols. */
#define WRAP(name)                                                                                                     \
    extern __typeof__(name) real_##name __asm__("__real_" #name);                                                      \
    __typeof__(name) wrapped_##name __asm__("__wrap_" #name)
WRAP(clCreateSubBuffer);
WRAP(clReleaseMemObject);
WRAP(clEnqueueNDRangeKernel);
WRAP(clGetDeviceInfo);

__attribute__((constructor)) static void choose_oclgrind(void)
{
    setenv("OCL_ICD_VENDORS", OCLGRIND_DRIVER, 1);
    unsetenv("OCL_ICD_FILENAMES");
    setenv("OCLGRIND_DATA_RACES", "1", 1);
    setenv("OCLGRIND_NUM_THREADS", "1", 1);
}

static struct view *find_view(cl_mem own)
{
    for (struct view *view = views; view < views + MAX_VIEWS; view++)
        if (view->own == own)
            return view;
    return NULL;
}

cl_mem wrapped_clCreateSubBuffer(cl_mem allocation, cl_mem_flags flags, cl_buffer_create_type type, const void *region,
                                 cl_int *code)
{
    struct view *view = find_view(NULL);
    cl_context context;
    *code = view ? clGetMemObjectInfo(allocation, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL)
                 : CL_OUT_OF_HOST_MEMORY;
    if (*code != CL_SUCCESS)
        return NULL;
    view->allocation = allocation;
    view->region = *(const cl_buffer_region *)region;
    view->own = clCreateBuffer(context, flags, view->region.size, NULL, code);
    return view->own;
}

cl_int wrapped_clReleaseMemObject(cl_mem memory)
{
    struct view *view = find_view(memory);
    if (view)
        view->own = NULL;
    return real_clReleaseMemObject(memory);
}

static cl_int copy_views(cl_command_queue queue, bool back)
{
    cl_int code = CL_SUCCESS;
    for (const struct view *view = views; view < views + MAX_VIEWS && code == CL_SUCCESS; view++)
        if (view->own)
            code = clEnqueueCopyBuffer(queue, back ? view->own : view->allocation, back ? view->allocation : view->own,
                                       back ? 0 : view->region.origin, back ? view->region.origin : 0,
                                       view->region.size, 0, NULL, NULL);
    return code;
}

cl_int wrapped_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dims, const size_t *offset,
                                      const size_t *global, const size_t *local, cl_uint wait_count,
                                      const cl_event *waits, cl_event *event)
{
    cl_int code = copy_views(queue, false);
    if (code == CL_SUCCESS)
        code = real_clEnqueueNDRangeKernel(queue, kernel, dims, offset, global, local, wait_count, waits, event);
    return code == CL_SUCCESS ? copy_views(queue, true) : code;
}

/* Oclgrind claims every type of device, which hone reads as a GPU. Operations have other configs for a CPU. */
cl_int wrapped_clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void *value, size_t *size)
{
    cl_int code = real_clGetDeviceInfo(device, what, room, value, size);
    bool as_cpu = code == CL_SUCCESS && value && getenv(OCLGRIND_AS_CPU);
    if (as_cpu && what == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_CPU;
    if (as_cpu && what == CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)
        *(cl_uint *)value = 8;
    return code;
}
