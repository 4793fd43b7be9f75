#include "backends/sim/machine.h"

#include <stdlib.h>
#include <string.h>

#define STALE 0xff /* a NaN in every float dtype */

enum { L1, L0A, L0B, L0C, UB, BUFFER_COUNT = UB + HONE_VECTORS_PER_CORE };

/* Each block runs to its end before the next starts, so one core's buffers serve them all. */
struct hone_machine {
    struct hone_sim_buffer buffers[BUFFER_COUNT];
    struct hone_sim_scratch *scratch;
};

struct launch {
    struct hone_machine *machine;
    struct hone_sim_buffer memories[HONE_SIM_MEMORY_COUNT];
    struct hone_visitor cores[HONE_MAX_CORES];
    enum hone_status status;
    struct hone_error *err;
};

struct hone_machine *hone_machine_new(const struct hone_chip *chip, struct hone_error *err)
{
    const size_t sizes[UB] = { chip->l1_bytes, chip->l0a_bytes, chip->l0b_bytes, chip->l0c_bytes };
    struct hone_machine *machine = calloc(1, sizeof *machine);
    bool made = machine && (machine->scratch = hone_sim_scratch_new());
    for (size_t i = 0; made && i < BUFFER_COUNT; i++) {
        size_t bytes = i < UB ? sizes[i] : chip->ub_bytes;
        machine->buffers[i] = (struct hone_sim_buffer){ malloc(bytes), bytes };
        made = machine->buffers[i].data;
    }
    if (made)
        return machine;
    hone_machine_free(machine);
    (void)hone_no_memory(err);
    return NULL;
}

void hone_machine_free(struct hone_machine *machine)
{
    if (!machine)
        return;
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        free(machine->buffers[i].data);
    free(machine->scratch);
    free(machine);
}

static void carry_out(void *context, const struct hone_step *step)
{
    struct launch *launch = context;
    struct hone_machine *machine = launch->machine;
    launch->memories[HONE_IN_UB] =
        step->unit > 0 ? machine->buffers[UB + step->unit - 1] : (struct hone_sim_buffer){ 0 };
    if (launch->status == HONE_OK)
        launch->status = hone_sim_carry_out(step, launch->memories, machine->scratch, launch->err);
}

/* A piece of A serves its rows of C, and a piece of B its columns. */
static struct hone_window served_by(const struct hone_gemm *gemm, struct hone_piece piece)
{
    return piece.operand == HONE_GEMM_A ? (struct hone_window){ 0, piece.row, 0, piece.rows, gemm->n }
                                        : (struct hone_window){ 0, 0, piece.col, gemm->m, piece.cols };
}

static void run_padding(struct launch *launch, const struct hone_sim_kernel *kernel, const struct hone_sample *sample)
{
    for (unsigned operand = HONE_GEMM_A; operand <= HONE_GEMM_B; operand++) {
        for (size_t i = 0; i < kernel->piece_count[operand] && launch->status == HONE_OK; i++) {
            struct hone_piece piece = hone_schedule_piece(kernel, operand, i);
            if (hone_sample_touches(sample, served_by(&kernel->gemm, piece)))
                hone_visit_piece(kernel, piece, &launch->cores[i % kernel->chip->cores]);
        }
    }
}

static void run_blocks(struct launch *launch, const struct hone_sim_kernel *kernel, const struct hone_sample *sample)
{
    struct hone_block_cursor cursor = { 0 };
    for (size_t task = 0; task < kernel->block_count && launch->status == HONE_OK; task++) {
        struct hone_block block = hone_schedule_block(kernel, &cursor, task);
        if (hone_sample_touches(sample,
                                (struct hone_window){ block.group, block.row, block.col, block.rows, block.cols }))
            hone_visit_block(kernel, &block, &launch->cores[block.core]);
    }
}

/* A vector core runs all its tasks before the next starts, which inherits nothing in UB. */
static void run_sweep(struct launch *launch, const struct hone_sim_kernel *kernel)
{
    const struct hone_sweep *sweep = &kernel->sweep;
    for (size_t i = 0; i < sweep->vector_cores; i++) {
        unsigned unit = 1 + i % HONE_VECTORS_PER_CORE;
        struct hone_sim_buffer ub = launch->machine->buffers[UB + unit - 1];
        memset(ub.data, STALE, ub.bytes);
        for (size_t task = hone_sweep_first_task(sweep, i);
             task < hone_sweep_first_task(sweep, i + 1) && launch->status == HONE_OK; task++)
            hone_visit_task(kernel, task, unit, &launch->cores[i / HONE_VECTORS_PER_CORE]);
    }
}

enum hone_status hone_machine_run(struct hone_machine *machine, const struct hone_sim_kernel *kernel,
                                  const struct hone_sim_buffer args[HONE_SIM_ARG_COUNT],
                                  const struct hone_sample *sample, struct hone_error *err)
{
    struct launch launch = { .machine = machine, .err = err };
    memcpy(launch.memories, args, HONE_SIM_ARG_COUNT * sizeof *args);
    memcpy(launch.memories + HONE_IN_L1, machine->buffers, UB * sizeof *machine->buffers);
    for (size_t core = 0; core < kernel->chip->cores; core++)
        launch.cores[core] = (struct hone_visitor){ .visit = carry_out, .context = &launch };
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        memset(machine->buffers[i].data, STALE, machine->buffers[i].bytes);
    run_padding(&launch, kernel, sample);
    run_blocks(&launch, kernel, sample);
    run_sweep(&launch, kernel);
    return launch.status;
}
