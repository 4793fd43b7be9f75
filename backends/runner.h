/* backends/runner.h: the slots of a back end whose devices follow backends/device.h. */
#ifndef HONE_BACKENDS_RUNNER_H
#define HONE_BACKENDS_RUNNER_H

#include "backends/backend.h"
#include "backends/device.h"

/* Takes `device`, which must have a worker. A NULL device, with `err` already filled, gives NULL. */
void *hone_runner_open(struct hone_device *device, struct hone_device_info *info, struct hone_error *err);

enum hone_status hone_runner_load(void *state, const struct hone_binding *lead, struct hone_error *err);
enum hone_status hone_runner_reference(void *state, const struct hone_binding *config, struct hone_outcome *outcome,
                                       struct hone_error *err);
void hone_runner_prebuild(void *state, const struct hone_binding *configs, size_t count);
enum hone_status hone_runner_check(void *state, const struct hone_binding *config, struct hone_outcome *outcome,
                                   struct hone_error *err);
enum hone_status hone_runner_time(void *state, const struct hone_binding *configs, size_t count,
                                  const struct hone_round_schedule *schedule, struct hone_outcome *outcomes,
                                  struct hone_error *err);
void hone_runner_close(void *state);

#endif
