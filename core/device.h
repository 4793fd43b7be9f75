/* core/device.h: what is known of a device without holding it. */
#ifndef HONE_CORE_DEVICE_H
#define HONE_CORE_DEVICE_H

#include "core/json.h"

struct hone_device_info {
    char id[48];      /* opencl:0 */
    char backend[16]; /* With vendor, name and compute units, the model that answers belong to. */
    char vendor[128], name[192];
    char type[16];         /* cpu, gpu, accelerator or npu */
    char fingerprint[768]; /* what can change under the model: driver, compiler, settings */
    int64_t compute_units, max_work_group_size, local_mem_size, vector_width, memory_size, max_buffer_size;
    int64_t nvidia_capability;                              /* an NVIDIA GPU's compute capability, 90 for 9.0; else 0 */
    int64_t l1_size, l0a_size, l0b_size, l0c_size, ub_size; /* an NPU's buffers per core, in bytes */
    bool simulated;
};

cJSON *hone_device_to_json(const struct hone_device_info *device);
void hone_device_from_json(const cJSON *json, struct hone_device_info *device);

/* The environment variables that change a driver's code or timing, as they end a fingerprint: sorted, and empty
 * when there are none. */
struct hone_driver_settings {
    char text[384];
};
struct hone_driver_settings hone_driver_settings(void);

/* Asks PoCL for one thread on each core, unless the user has chosen or the process is confined to some cores. Left to
 * the scheduler, its threads often share a core for the whole of a short kernel, which then measures twice as slow.
 * Call it before any other thread exists. Being hone's own choice, it is no part of the driver settings. */
void hone_driver_pin_threads(void);

#endif
