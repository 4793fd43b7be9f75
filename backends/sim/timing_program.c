/* What a program costs the vector pipe. No cycle counts are published for these, so all are estimates. */
#include "backends/sim/timing_model.h"

#include <math.h>

#define LATENCY_CYCLES 4 /* from an instruction to one that reads its result */
#define TRIP_CYCLES 1    /* to count a loop and make its mask */
#define VECTOR_REGISTERS 32

/* For a register's worth of bytes. */
static const double issue_cycles[HONE_COST_COUNT] = {
    [HONE_COST_MOVE] = 1,   [HONE_COST_SIMPLE] = 1,         [HONE_COST_CAST] = 1,
    [HONE_COST_DIVIDE] = 4, [HONE_COST_TRANSCENDENTAL] = 4, [HONE_COST_REDUCE] = 1,
};

/* `copies` of a section, interleaved. Moves and arithmetic issue side by side, and the copies fill one another's
 * waits. Arithmetic is in fp32, so a narrower dtype's lanes take several registers; one too many is stored and loaded
 * again. */
static double section_cycles(const struct hone_chip *chip, const struct hone_sim_program *program,
                             const struct hone_section *section, size_t copies)
{
    size_t registers = copies * program->lanes * sizeof(float) / HONE_REGISTER_BYTES;
    double spilt = MAX(0, (double)(section->live * registers) - VECTOR_REGISTERS), arithmetic = 0;
    double moves = ((double)(section->calls[HONE_COST_MOVE] * copies) + 2 * spilt) * issue_cycles[HONE_COST_MOVE];
    for (unsigned cost = HONE_COST_MOVE + 1; cost < HONE_COST_COUNT; cost++)
        arithmetic += (double)(section->calls[cost] * registers) * issue_cycles[cost];
    return MAX(MAX(moves, arithmetic) * HONE_REGISTER_BYTES / chip->vector_rate, section->depth * LATENCY_CYCLES);
}

/* The last trip costs as much as any, however few of its lanes the mask leaves. */
static double pass_cycles(const struct hone_chip *chip, const struct hone_step *step, const struct hone_pass *pass)
{
    const struct hone_sim_program *program = step->run.program;
    size_t trips = hone_section_is_empty(&pass->loop) ? 0 : howmany(step->cols, program->lanes * program->unroll);
    double folds = step->run.ends_row ? pass->loop.calls[HONE_COST_REDUCE] : 0;
    return section_cycles(chip, program, &pass->row, 1) +
           (double)trips * (TRIP_CYCLES + section_cycles(chip, program, &pass->loop, program->unroll)) +
           folds * log2((double)(program->lanes * program->unroll)) * LATENCY_CYCLES;
}

double hone_program_cycles(const struct hone_chip *chip, const struct hone_step *step)
{
    const struct hone_sim_program *program = step->run.program;
    double cycles = chip->vector_cycles + section_cycles(chip, program, &program->setup, 1);
    for (unsigned pass = step->run.first_pass; pass < step->run.end_pass; pass++)
        cycles += (double)step->rows * pass_cycles(chip, step, &program->passes[pass]);
    return cycles;
}
