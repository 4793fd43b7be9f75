/* backends/sim/program.h: a fused graph as a vector core's program, which works on one tile in UB at a time.
 *
 * For each row of the tile and each pass, the program runs what is the same for the whole row, then a loop along the
 * row, a register at a time, under a mask of the lanes that remain; then it folds the lanes of its reductions. */
#ifndef HONE_BACKENDS_SIM_PROGRAM_H
#define HONE_BACKENDS_SIM_PROGRAM_H

#include "ops/fused/graph.h"

#define HONE_REGISTER_BYTES 256

/* Rows in UB, and the room of each tensor, are multiples of this many elements: whole blocks in every dtype. */
#define HONE_UB_UNIT 32

/* `index` is a position in the graph's `memory`, or the number of a vector or mask register. */
struct hone_sim_operand {
    enum hone_place place;
    unsigned index;
};

struct hone_instruction {
    const struct hone_fused_call *call;
    struct hone_sim_operand in[HONE_CALL_MAX_INPUTS], out;
};

/* Instructions that run together, and what they ask of the vector pipe each time. */
struct hone_section {
    const struct hone_instruction *first, *end;
    unsigned calls[HONE_COST_COUNT];
    unsigned depth; /* the longest chain of them that depend on one another */
    unsigned live;  /* the most vector registers that hold results of theirs at once */
};

struct hone_pass {
    struct hone_section row, loop;
    unsigned loads, stores; /* masks of positions in `memory` */
};

/* A tensor in memory, and its room in one of UB's buffers. */
struct hone_sim_tensor {
    const struct hone_fused_tensor *source;
    struct hone_matrix whole, tile; /* a vector is a matrix of one row or column here, and a scalar of one element */
    size_t offset;                  /* of the tile, in bytes */
};

struct hone_sim_program {
    struct hone_fused_graph *graph;
    size_t lanes, unroll;
    struct hone_section setup; /* what is the same for all rows; it runs once for each tile */
    struct hone_pass passes[HONE_FUSED_MAX_CALLS];
    unsigned register_counts[HONE_IN_MASK + 1];

    /* Set by hone_program_place(). */
    struct hone_sim_tensor tensors[HONE_MAX_TENSORS];
    size_t height, width; /* of a tile that no edge cuts */
    size_t buffer_bytes;

    struct hone_instruction instructions[];
};

/* Takes over the bound `graph`, even on failure, when it returns NULL. It also returns NULL for a NULL graph. */
struct hone_sim_program *hone_program_compile(struct hone_fused_graph *graph, size_t unroll, struct hone_error *err);
void hone_program_free(struct hone_sim_program *program); /* Accepts NULL. */

struct hone_tile_shape {
    size_t height, width; /* the width is a multiple of HONE_UB_UNIT */
    size_t elements;      /* the room of a tensor that is not broadcast: at least their product */
};

/* Gives each tensor of a problem of rows x cols its room in UB. */
void hone_program_place(struct hone_sim_program *program, size_t rows, size_t cols, struct hone_tile_shape shape);

/* One run of the program: some of its passes, on a tile. Between the tiles of one row, the reductions stay in their
 * registers. */
struct hone_program_run {
    const struct hone_sim_program *program;
    unsigned first_pass, end_pass;
    bool starts_row, ends_row;
};

/* What a run needs in UB and what it leaves there, as masks of positions in `memory`. */
struct hone_transfers {
    unsigned loads, stores;
};
struct hone_transfers hone_run_transfers(const struct hone_program_run *run);

static inline bool hone_section_is_empty(const struct hone_section *section)
{
    return section->first == section->end;
}

#endif
