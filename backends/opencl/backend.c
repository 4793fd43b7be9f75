#include "backends/opencl/opencl.h"

#include "backends/opencl/linker.h"
#include "backends/runner.h"

static void *open_device(const char *id, struct hone_worker *worker, struct hone_device_info *info,
                         struct hone_error *err)
{
    hone_opencl_hasten_linker(worker->cache_dir);
    return hone_runner_open(hone_opencl_open(id, worker, err), info, err);
}

const struct hone_backend hone_opencl_backend = {
    .name = "opencl",
    .list = hone_opencl_list,
    .open = open_device,
    .load = hone_runner_load,
    .reference = hone_runner_reference,
    .prebuild = hone_runner_prebuild,
    .check = hone_runner_check,
    .time = hone_runner_time,
    .close = hone_runner_close,
};
