/* backends/sim/schedule.h: what a native kernel does, as steps that a visitor consumes. The arithmetic carries the
 * steps out and the clock prices them. Nothing here allocates, and a kernel may be shared by threads.
 *
 * A launch is the padding stage, if any, and then every block. Pieces of the padding stage are independent of one
 * another. So are blocks, provided that each runs to its end before the next starts: to compute part of C, run the
 * pieces that hold its rows of A and columns of B, then the blocks that touch it.
 *
 * The element-wise kernel has neither: it is a sweep of the vector cores over a matrix, in independent tasks. */
#ifndef HONE_BACKENDS_SIM_SCHEDULE_H
#define HONE_BACKENDS_SIM_SCHEDULE_H

#include "backends/sim/chip.h"
#include "backends/sim/program.h"
#include "core/binding.h"
#include "ops/gemm_family.h"

struct hone_tiling {
    size_t l1_m, l1_n, l1_k, l0_k, swizzle_offset, swizzle_dir;
};

enum hone_sim_epilogue { HONE_EPILOGUE_NONE, HONE_EPILOGUE_DEQUANTIZE, HONE_EPILOGUE_GELU, HONE_EPILOGUE_PROGRAM };

#define HONE_EPILOGUE_BUFFERS 2

/* The element-wise kernel's name, and the argument through which products reach an epilogue's program. */
#define HONE_FUSED_NATIVE "fused"
#define HONE_PRODUCT_TILES "product_tiles"

/* A dispatch policy. L1 and L0B have two stages in all of them, and L0C one. */
struct hone_policy {
    unsigned l0a_stages;
    bool preload; /* fetches the next block early, and starts each core at another k tile */
};

struct hone_native {
    const char *name;
    enum hone_gemm_subkind subkind;
    struct hone_policy policy;
    bool repack[2]; /* A, B */
    enum hone_sim_epilogue epilogue;
};

/* The first five are the arguments at the same positions. UB is that of the step's vector core. */
enum hone_sim_memory {
    HONE_IN_A = HONE_GEMM_A,
    HONE_IN_B = HONE_GEMM_B,
    HONE_IN_C = HONE_GEMM_C,
    HONE_IN_SCALE = HONE_GEMM_SCALE,
    HONE_IN_TOKEN_SCALE = HONE_GEMM_TOKEN_SCALE,
    HONE_IN_WORKSPACE,
    HONE_IN_PRODUCT_TILES,
    HONE_IN_TENSOR, /* the first of a program's, in the order of its graph's `memory` */
    HONE_IN_L1 = HONE_IN_TENSOR + HONE_MAX_TENSORS,
    HONE_IN_L0A,
    HONE_IN_L0B,
    HONE_IN_L0C,
    HONE_IN_UB,
    HONE_SIM_MEMORY_COUNT
};

/* Stages are the parts of one core's memories that steps hand to one another. Stage 0 is anything else. */
#define HONE_STAGE_COUNT 30

/* A window that starts at (row, col) of a matrix that starts `offset` bytes into a memory. */
struct hone_sim_place {
    enum hone_sim_memory memory;
    unsigned stage;
    size_t offset;
    struct hone_matrix matrix;
    size_t row, col;
};

/* The matrix to give to hone_row_offset() and hone_col_offset(). It is the place's own, except that the fractals of
 * L0C are 16 x 16 although its elements have four bytes. */
static inline struct hone_matrix hone_place_layout(const struct hone_sim_place *place)
{
    struct hone_matrix matrix = place->matrix;
    if (place->memory == HONE_IN_L0C)
        matrix.tensor.dtype = HONE_FP16;
    return matrix;
}

struct hone_sweep_config {
    size_t ub_tile, buffers, unroll, core_tiles;
};

/* Tiles are numbered row by row, and a task is one tile. But if a reduction's row is longer than a tile, the sweep
 * streams: a task is then a row, whose tiles go through UB once for each pass. */
struct hone_sweep {
    struct hone_sweep_config config;
    size_t rows, cols; /* as it is swept, which may be as one row */
    size_t across;     /* tiles in a row */
    bool streams;
    size_t task_count, vector_cores;
};

/* Borrows the chip and, unless it was resolved from a binding, the GEMM's group list. */
struct hone_sim_kernel {
    const struct hone_chip *chip;
    const struct hone_native *native;
    struct hone_sim_program *program; /* of a sweep or an epilogue; or NULL */
    struct hone_sweep sweep;          /* zeroed in a GEMM, as all that follows is in a sweep */

    struct hone_gemm gemm;
    struct hone_tiling tiling;
    enum hone_sim_epilogue epilogue;
    enum hone_dtype accumulator;       /* fp32 or int32 */
    struct hone_sim_place operands[2]; /* A and B as the cube cores read them: in the workspace, if they are repacked */
    struct hone_sim_place l1[2], l0[2], l0c; /* the first stage of each; the others follow at `*_stride` bytes */
    size_t l1_stride[2], l0_stride[2];
    size_t vector_rows; /* of a block, that a vector core takes at a time */
    size_t workspace_bytes, product_tile_bytes;
    size_t block_count, piece_count[2];
};

/* HONE_UNSUPPORTED, with the reason, for an unknown kernel, dtypes that it cannot multiply, a misaligned tile or one
 * that does not fit a buffer. */
enum hone_status hone_sim_resolve(const struct hone_chip *chip, const char *native, const struct hone_gemm *gemm,
                                  struct hone_tiling tiling, struct hone_sim_kernel *kernel, struct hone_error *err);

/* The same for a sweep, which takes over the bound `graph`; a NULL one is a failure that `err` already holds. Clear
 * the kernel afterwards, even on failure. */
enum hone_status hone_sweep_resolve(const struct hone_chip *chip, struct hone_fused_graph *graph, size_t rows,
                                    size_t cols, struct hone_sweep_config config, struct hone_sim_kernel *kernel,
                                    struct hone_error *err);

/* Either, from a bound config. Clear the kernel afterwards, even on failure. */
enum hone_status hone_sim_resolve_binding(const struct hone_chip *chip, const struct hone_binding *config,
                                          struct hone_sim_kernel *kernel, struct hone_error *err);

void hone_sim_kernel_clear(struct hone_sim_kernel *kernel);

static inline bool hone_is_sweep(const struct hone_sim_kernel *kernel)
{
    return kernel->sweep.task_count > 0;
}

/* A vector core's tasks end where the next one's start. `vector_core` is at most sweep->vector_cores. */
size_t hone_sweep_first_task(const struct hone_sweep *sweep, size_t vector_core);

/* Whether an input is the same for all tiles of a sweep, and so is copied to each buffer only once. */
bool hone_stays_in_ub(const struct hone_sim_kernel *kernel, const struct hone_sim_tensor *tensor);

/* How many of a row's tiles a pass visits in a sweep that streams. */
size_t hone_sweep_pass_tiles(const struct hone_sim_kernel *kernel, unsigned pass);

/* One tile of C over the whole depth of its group. Rows, columns and depths are those of the whole matrices. */
struct hone_block {
    size_t task, core, group;
    size_t row, rows, col, cols, depth, depths;
    size_t b_start, c_start;  /* of the group's own matrices, in elements */
    size_t tiles, first_tile; /* the k loop has `tiles` turns, and starts at this L1 tile */
    size_t band, along, lane; /* its place in the swizzle: a band is walked along, a few lanes abreast */
    size_t lanes;
};

/* Where the last search for a block ended. Zero it first. */
struct hone_block_cursor {
    size_t group, first_task;
};

/* `task` is below kernel->block_count. It is quickest when tasks ascend. */
struct hone_block hone_schedule_block(const struct hone_sim_kernel *kernel, struct hone_block_cursor *cursor,
                                      size_t task);

/* One vector core's share at a time of repacking an operand (0 for A, 1 for B). */
struct hone_piece {
    unsigned operand;
    size_t row, rows, col, cols;
};

/* `index` is below kernel->piece_count[operand], which is 0 for an operand that is not repacked. */
struct hone_piece hone_schedule_piece(const struct hone_sim_kernel *kernel, unsigned operand, size_t index);

enum hone_pipe {
    HONE_PIPE_MTE2,
    HONE_PIPE_MTE1,
    HONE_PIPE_CUBE,
    HONE_PIPE_FIXPIPE,
    HONE_PIPE_VECTOR,
    HONE_PIPE_MTE3,
    HONE_PIPE_COUNT
};

/* Each fills a window of rows x cols at `out`, and touches nothing outside the windows. */
enum hone_action {
    HONE_STEP_COPY,       /* in[0]; FixPipe converts to the dtype of `out`, and the other pipes keep the dtype */
    HONE_STEP_MULTIPLY,   /* in[0] (rows x depths) times in[1] (depths x cols); zeros if depths is 0 */
    HONE_STEP_ACCUMULATE, /* the same, added to `out` */
    HONE_STEP_DEQUANTIZE, /* in[0][i][j] * in[1][0][j] * in[2][i][0], rounded to the dtype of `out` */
    HONE_STEP_GELU,       /* of in[0], rounded to the dtype of `out` */
    HONE_STEP_PROGRAM,    /* `run`, on the buffer of UB that starts at `out`; it fills a window of each output */
};

struct hone_step {
    enum hone_action action;
    enum hone_pipe pipe;
    unsigned unit; /* 0 for the cube core, 1 and 2 for its vector cores */
    size_t rows, cols, depths;
    struct hone_sim_place in[3], out; /* inputs that the action lacks are zeroed */
    bool repacks;                     /* it belongs to the padding stage */
    struct hone_program_run run;
};

/* Follows one core. Zero `turns` at first: they say which stage of each buffer comes next. */
struct hone_visitor {
    void (*visit)(void *context, const struct hone_step *step);
    void *context;
    struct hone_turns {
        unsigned l1, l0, workspace, ub[HONE_VECTORS_PER_CORE];
    } turns;
};

/* Steps come in an order in which they can be carried out one at a time. */
void hone_visit_piece(const struct hone_sim_kernel *kernel, struct hone_piece piece, struct hone_visitor *visitor);
void hone_visit_block(const struct hone_sim_kernel *kernel, const struct hone_block *block,
                      struct hone_visitor *visitor);

/* The two parts of a block: turns [first, end) of its k loop, and then all that takes the product from L0C to C. */
void hone_visit_tiles(const struct hone_sim_kernel *kernel, const struct hone_block *block, size_t first, size_t end,
                      struct hone_visitor *visitor);
void hone_visit_output(const struct hone_sim_kernel *kernel, const struct hone_block *block,
                       struct hone_visitor *visitor);

/* A sweep's task on the vector core `unit`, and one of its tiles. `pass` matters only where the sweep streams. */
void hone_visit_task(const struct hone_sim_kernel *kernel, size_t task, unsigned unit, struct hone_visitor *visitor);
void hone_visit_sweep_tile(const struct hone_sim_kernel *kernel, size_t index, unsigned pass, unsigned unit,
                           struct hone_visitor *visitor);

#endif
