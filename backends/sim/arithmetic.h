/* backends/sim/arithmetic.h: what each step of a schedule does to memory. */
#ifndef HONE_BACKENDS_SIM_ARITHMETIC_H
#define HONE_BACKENDS_SIM_ARITHMETIC_H

#include "backends/sim/schedule.h"

struct hone_sim_buffer {
    void *data;
    size_t bytes;
};

/* Room for the operands of one step, and the vector registers. Release it with free(). NULL without memory. */
struct hone_sim_scratch *hone_sim_scratch_new(void);

/* A step that would leave its matrix or its memory is not carried out: HONE_DEVICE, with the memory's name. */
enum hone_status hone_sim_carry_out(const struct hone_step *step,
                                    const struct hone_sim_buffer memories[HONE_SIM_MEMORY_COUNT],
                                    struct hone_sim_scratch *scratch, struct hone_error *err);

#endif
