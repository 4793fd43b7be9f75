/* backends/device.h: a device with memory and kernels. backends/runner.h makes a back end of one.
 * Every call blocks until the device has finished. One thread per device. */
#ifndef HONE_BACKENDS_DEVICE_H
#define HONE_BACKENDS_DEVICE_H

#include "backends/worker.h"
#include "core/plan.h"
#include "core/trial.h"

struct hone_memory; /* an allocation, or a view of part of one */
struct hone_sample;
struct hone_program; /* a plan's launches, built and tied to their arguments */

/* The first member of an implementation's own state. */
struct hone_device {
    const struct hone_device_calls *calls;
    struct hone_device_info info;
    struct hone_worker *worker;       /* hears of phases and of damage; NULL outside a worker */
    const struct hone_sample *sample; /* all that a launch need compute; set by the runner */
    bool can_misalign;                /* it has allocate_unaligned, and kernels see the addresses that that gives */
};

struct hone_device_calls {
    /* These return NULL on failure. A view is released before its allocation. */
    struct hone_memory *(*allocate)(struct hone_device *device, size_t bytes, struct hone_error *err);
    /* The same, `shift` bytes past an aligned address. Only for a device that can_misalign. */
    struct hone_memory *(*allocate_unaligned)(struct hone_device *device, size_t bytes, size_t shift,
                                              struct hone_error *err);
    struct hone_memory *(*view)(struct hone_device *device, struct hone_memory *allocation, size_t offset, size_t bytes,
                                struct hone_error *err);
    void (*release)(struct hone_memory *memory); /* Accepts NULL. */

    enum hone_status (*write)(struct hone_device *device, struct hone_memory *allocation, size_t offset,
                              const void *data, size_t bytes, struct hone_error *err);
    enum hone_status (*read)(struct hone_device *device, struct hone_memory *allocation, size_t offset, void *data,
                             size_t bytes, struct hone_error *err);

    /* Makes later builds of these configs cheap, as far as it can. NULL for a device whose builds cost nothing. */
    void (*prebuild)(struct hone_device *device, const struct hone_binding *configs, size_t count);

    /* `source` is the operation's or its reference's, without macros. `buffers` has the memory of each buffer
     * argument, by position. It and `plan` must outlive the result. On failure, returns NULL and fails `outcome`. */
    struct hone_program *(*build)(struct hone_device *device, const struct hone_binding *config, const char *source,
                                  const struct hone_plan *plan, struct hone_memory *const *buffers,
                                  struct hone_outcome *outcome);

    /* Runs every launch once. `ns` is from the start of the first to the end of the last, and excludes code
     * generation. On failure, returns false and fails `outcome`. */
    bool (*launch)(struct hone_device *device, struct hone_program *program, double *ns, struct hone_outcome *outcome);
    void (*discard)(struct hone_program *program); /* Accepts NULL. */

    /* Empties the caches by touching `bytes` of memory, or enough for the device if 0. On failure, returns false and
     * fails `outcome`. NULL for a device that has no choice of cache mode. */
    bool (*flush)(struct hone_device *device, size_t bytes, struct hone_outcome *outcome);

    /* Runs the canary of proto/worker.h once, as `launch` does. NULL for a device that has none. */
    bool (*canary)(struct hone_device *device, size_t size, double *ns, struct hone_outcome *outcome);

    void (*close)(struct hone_device *device);
};

#endif
