/* backends/sim/machine.h: a chip's own buffers, and kernels that run through them. One thread per machine. */
#ifndef HONE_BACKENDS_SIM_MACHINE_H
#define HONE_BACKENDS_SIM_MACHINE_H

#include "backends/sim/arithmetic.h"
#include "ops/gemm/sample.h"

/* The memories before HONE_IN_L1, which are a launch's arguments. */
#define HONE_SIM_ARG_COUNT HONE_IN_L1

/* `chip` is not retained. On failure, returns NULL and fills `err`. */
struct hone_machine *hone_machine_new(const struct hone_chip *chip, struct hone_error *err);
void hone_machine_free(struct hone_machine *machine); /* Accepts NULL. */

/* Carries out the pieces and blocks that `sample` needs, in the schedule's order, or all of a sweep. Stops at a
 * step that is out of bounds, with HONE_DEVICE. */
enum hone_status hone_machine_run(struct hone_machine *machine, const struct hone_sim_kernel *kernel,
                                  const struct hone_sim_buffer args[HONE_SIM_ARG_COUNT],
                                  const struct hone_sample *sample, struct hone_error *err);

#endif
