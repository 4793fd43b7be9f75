/* backends/opencl/opencl.h: devices reached through the OpenCL ICD loader, numbered across all platforms. */
#ifndef HONE_BACKENDS_OPENCL_H
#define HONE_BACKENDS_OPENCL_H

#include "backends/backend.h"
#include "backends/device.h"

extern const struct hone_backend hone_opencl_backend;

/* Appends to the array `devices`. With none, the error gives the cause and the remedy. */
enum hone_status hone_opencl_list(cJSON *devices, struct hone_error *err);

/* Opens a device such as "opencl:0", or returns NULL. `worker` may be NULL. */
struct hone_device *hone_opencl_open(const char *id, struct hone_worker *worker, struct hone_error *err);

#endif
