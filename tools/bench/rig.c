#include "tools/bench/rig.h"

#include <string.h>

enum hone_status rig_check(cl_int code, const char *what, struct hone_error *err)
{
    return code == CL_SUCCESS ? HONE_OK : hone_fail(err, HONE_DEVICE, "%s: %s", what, hone_opencl_error(code).text);
}

enum hone_status rig_kernel(const struct rig *rig, const char *source, const char *options, const char *name,
                            cl_kernel *kernel, struct hone_error *err)
{
    cl_int code;
    cl_program program = clCreateProgramWithSource(rig->context, 1, &source, NULL, &code);
    HONE_TRY(rig_check(code, name, err));
    code = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    if (code == CL_SUCCESS)
        *kernel = clCreateKernel(program, name, &code);
    clReleaseProgram(program);
    return rig_check(code, name, err);
}

enum hone_status rig_open(struct rig *rig, const char *device, struct hone_error *err)
{
    cl_int code;
    hone_driver_pin_threads();
    HONE_TRY(hone_opencl_find(device, &rig->id, &rig->device, err));
    rig->context = clCreateContext(NULL, 1, &rig->id, NULL, NULL, &code);
    HONE_TRY(rig_check(code, "context", err));
    rig->queue = clCreateCommandQueue(rig->context, rig->id, 0, &code);
    HONE_TRY(rig_check(code, "queue", err));
    return rig_kernel(rig, "kernel void empty(void) {}", "", "empty", &rig->empty, err);
}

bool rig_is_cpu(const struct rig *rig)
{
    return strcmp(rig->device.type, "cpu") == 0;
}
