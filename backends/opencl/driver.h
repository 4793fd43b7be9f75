/* backends/opencl/driver.h: private to backends/opencl/. */
#ifndef HONE_BACKENDS_OPENCL_DRIVER_H
#define HONE_BACKENDS_OPENCL_DRIVER_H

#include "backends/opencl/opencl.h"

#include <CL/cl.h>

#define CACHED_BUILDS 512

struct cached_build {
    struct hone_hash key;
    cl_program program;
    bool batched; /* the program holds several configs, and this one is number `variant` */
    size_t variant;
    uint64_t last_use;
};

struct opencl_device {
    struct hone_device base;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    size_t alignment; /* of a view, in bytes */
    struct cached_build builds[CACHED_BUILDS];
    uint64_t uses;
    cl_mem flush_buffer;
    size_t flush_items;
    cl_kernel canary;
    cl_mem canary_buffer;
    unsigned failed_batches; /* in a row */
};

struct hone_program {
    const struct hone_plan *plan;
    cl_kernel kernels[HONE_MAX_LAUNCHES];
    bool launched;
};

static inline struct opencl_device *opencl_of(struct hone_device *device)
{
    return (struct opencl_device *)device;
}

/* "CL_OUT_OF_RESOURCES", or the number of an unknown code. */
struct hone_label hone_opencl_error(cl_int code);

/* Finds a device by its id, and describes it. */
enum hone_status hone_opencl_find(const char *id, cl_device_id *device, struct hone_device_info *info,
                                  struct hone_error *err);

/* Fails for a device that is listed, but on which nothing of ours could run. */
enum hone_status hone_opencl_check_usable(cl_device_id device, const struct hone_device_info *info,
                                          struct hone_error *err);

cl_platform_id hone_opencl_platform(cl_device_id device);

/* The program of a whole source, compiled now if it is not at hand. It is valid until the next call. On failure,
 * returns NULL and fails `outcome`. */
const struct cached_build *hone_opencl_program(struct opencl_device *opencl, const char *text, const char *options,
                                               struct hone_outcome *outcome);
cl_kernel hone_opencl_kernel(const struct cached_build *build, const char *name, cl_int *code);

/* Adds the time from the start of `first` to the end of `last`. On failure, returns false and fails `outcome`. */
bool hone_opencl_add_elapsed(cl_event first, cl_event last, double *ns, struct hone_outcome *outcome);

/* The event's execution status, or an error code. */
cl_int hone_opencl_status(cl_event event);

/* Opens `gate`, which holds `event` back, and enters HONE_PHASE_LAUNCH once that has started to run. */
void hone_opencl_await_start(struct opencl_device *opencl, cl_event gate, cl_event event);

/* Slots of struct hone_device_calls. */
void hone_opencl_prebuild(struct hone_device *device, const struct hone_binding *configs, size_t count);
struct hone_program *hone_opencl_build(struct hone_device *device, const struct hone_binding *config,
                                       const char *source, const struct hone_plan *plan,
                                       struct hone_memory *const *buffers, struct hone_outcome *outcome);
bool hone_opencl_launch(struct hone_device *device, struct hone_program *program, double *ns,
                        struct hone_outcome *outcome);
bool hone_opencl_flush(struct hone_device *device, size_t bytes, struct hone_outcome *outcome);
bool hone_opencl_canary(struct hone_device *device, size_t size, double *ns, struct hone_outcome *outcome);
void hone_opencl_discard(struct hone_program *program);

#endif
