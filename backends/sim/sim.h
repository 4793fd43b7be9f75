/* backends/sim/sim.h: simulated Ascend chips, as a back end and as a device. */
#ifndef HONE_BACKENDS_SIM_SIM_H
#define HONE_BACKENDS_SIM_SIM_H

#include "backends/backend.h"
#include "backends/device.h"
#include "backends/sim/chip.h"

extern const struct hone_backend hone_sim_backend;

void hone_sim_describe(const struct hone_chip *chip, struct hone_device_info *info);

/* `chip` is copied. The device's `close` releases it. On failure, returns NULL and fills `err`. */
struct hone_device *hone_sim_open(const struct hone_chip *chip, struct hone_worker *worker, struct hone_error *err);

/* What the clock says of a config, without any data: its time, and its pipes in the outcome's detail. `tensor_bytes`
 * of the device's memory count as taken. On failure, returns false and fails `outcome`. */
bool hone_sim_predict(struct hone_device *device, const struct hone_binding *config, double tensor_bytes, double *ns,
                      struct hone_outcome *outcome);

/* What the clock says of the canary, which is a launch and a number of cycles. */
double hone_sim_canary(struct hone_device *device, size_t size);

/* What the device's next launch shows, if the clock says `ns`. */
double hone_sim_observe(struct hone_device *device, double ns);

#endif
