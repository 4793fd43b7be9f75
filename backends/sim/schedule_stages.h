/* backends/sim/schedule_stages.h: how the schedule divides a core's memories, for the schedule and the clock. */
#ifndef HONE_BACKENDS_SIM_SCHEDULE_STAGES_H
#define HONE_BACKENDS_SIM_SCHEDULE_STAGES_H

#include "backends/sim/schedule.h"

#include <sys/param.h>

/* What one stage of UB holds in an epilogue. The padding stage uses the first alone, and a program the first
 * for all its inputs and the second for all its outputs. */
enum hone_ub_part { HONE_UB_PRODUCT, HONE_UB_RESULT, HONE_UB_SCALE, HONE_UB_TOKEN_SCALE, HONE_UB_PART_COUNT };

/* The first stage of each buffer. */
enum {
    HONE_STAGE_L1A = 1,
    HONE_STAGE_L1B = HONE_STAGE_L1A + 2,
    HONE_STAGE_L0A = HONE_STAGE_L1B + 2,
    HONE_STAGE_L0B = HONE_STAGE_L0A + 4,
    HONE_STAGE_L0C = HONE_STAGE_L0B + 2,
    HONE_STAGE_WORKSPACE,
    HONE_STAGE_UB = HONE_STAGE_WORKSPACE + 2,
};
_Static_assert(HONE_STAGE_UB + HONE_VECTORS_PER_CORE * 2 * HONE_UB_PART_COUNT == HONE_STAGE_COUNT, "stages differ");

#define HONE_PIECE_RUNS 32
#define HONE_PIECE_BYTES ((size_t)32 * 1024)

#define HONE_LARGEST_PARAMETER ((size_t)1 << 20)

/* Far beyond any memory, and low enough that no count of blocks or bytes overflows. */
#define HONE_MOST_ELEMENTS 0x1p50

/* In the order of struct hone_tiling, and of struct hone_sweep_config. */
extern const char *const hone_tiling_names[6], *const hone_sweep_names[4];

static inline size_t hone_element_size(struct hone_matrix matrix)
{
    return hone_dtypes[matrix.tensor.dtype].size;
}

static inline size_t hone_group_blocks(const struct hone_sim_kernel *kernel, size_t rows)
{
    return howmany(rows, kernel->tiling.l1_m) * howmany(kernel->gemm.n, kernel->tiling.l1_n);
}

/* The size of a piece that no edge cuts. */
struct hone_piece hone_full_piece(struct hone_matrix matrix);

struct hone_ub_stage {
    struct hone_sim_place parts[HONE_UB_PART_COUNT];
    size_t bytes;
};
struct hone_ub_stage hone_ub_stage(const struct hone_sim_kernel *kernel);

/* The window of a program's tensor for the tile that starts at (row, col). */
struct hone_sim_place hone_tensor_place(const struct hone_sim_program *program, unsigned index, size_t row, size_t col);

struct hone_program_tile {
    struct hone_program_run run;
    unsigned unit, buffers;
    size_t rows, cols;
    struct hone_sim_place places[HONE_MAX_TENSORS]; /* in global memory */
    unsigned stays;                                 /* a mask of the tensors that need no copy this time */
};

/* Copies the inputs to the vector core's next buffer, runs the program, and copies the outputs back. */
void hone_visit_program(const struct hone_program_tile *tile, struct hone_visitor *visitor);

#endif
