/* tools/bench/rig.h: the OpenCL device of a benchmark, and the folder where peers keep what they have learnt. */
#ifndef HONE_TOOLS_BENCH_RIG_H
#define HONE_TOOLS_BENCH_RIG_H

#include "backends/opencl/driver.h"

struct rig {
    const char *clblast_results; /* a folder, or NULL */
    struct hone_device_info device;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    cl_kernel empty;
};

enum hone_status rig_open(struct rig *rig, const char *device, struct hone_error *err);
bool rig_is_cpu(const struct rig *rig);

enum hone_status rig_check(cl_int code, const char *what, struct hone_error *err);
enum hone_status rig_kernel(const struct rig *rig, const char *source, const char *options, const char *name,
                            cl_kernel *kernel, struct hone_error *err);

#endif
