/* backends/sim/registers.h: a vector core's registers, and the running of its program through them. */
#ifndef HONE_BACKENDS_SIM_REGISTERS_H
#define HONE_BACKENDS_SIM_REGISTERS_H

#include "backends/sim/program.h"

/* A vector register's lanes hold fp32 values and a mask register's 0 or 1, as the doubles that the calls take. */
struct hone_registers {
    double vectors[HONE_FUSED_MAX_CALLS][HONE_REGISTER_BYTES], masks[HONE_FUSED_MAX_CALLS][HONE_REGISTER_BYTES];
};

/* Runs on rows x cols of the tile in `buffer`, a buffer of UB. Nothing here checks bounds. */
void hone_registers_run(struct hone_registers *registers, const struct hone_program_run *run, void *buffer, size_t rows,
                        size_t cols);

#endif
