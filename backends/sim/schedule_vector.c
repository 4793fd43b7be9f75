/* The parts of the schedule around the k loop: the padding stage before it, and FixPipe and the epilogues after. */
#include "backends/sim/schedule_stages.h"

static void visit_copy(struct hone_visitor *visitor, enum hone_pipe pipe, unsigned unit, size_t rows, size_t cols,
                       struct hone_place from, struct hone_place to)
{
    struct hone_step step = { HONE_STEP_COPY, pipe, unit, rows, cols, .in = { from }, .out = to };
    visitor->visit(visitor->context, &step);
}

static struct hone_place moved(struct hone_place place, size_t rows, size_t cols)
{
    place.row += rows;
    place.col += cols;
    return place;
}

struct hone_piece hone_full_piece(struct hone_matrix matrix)
{
    size_t run = HONE_PIECE_BYTES / HONE_PIECE_RUNS / hone_element_size(matrix);
    if (hone_runs_along_rows(matrix.tensor.layout))
        return (struct hone_piece){ .rows = HONE_PIECE_RUNS, .cols = run };
    return (struct hone_piece){ .rows = run, .cols = HONE_PIECE_RUNS };
}

struct hone_piece hone_schedule_piece(const struct hone_sim_kernel *kernel, unsigned operand, size_t index)
{
    struct hone_matrix matrix = operand ? kernel->gemm.b : kernel->gemm.a;
    struct hone_piece full = hone_full_piece(matrix);
    size_t across = howmany(matrix.cols, full.cols), row = index / across * full.rows, col = index % across * full.cols;
    return (struct hone_piece){ operand, row, MIN(full.rows, matrix.rows - row), col,
                                MIN(full.cols, matrix.cols - col) };
}

void hone_visit_piece(const struct hone_sim_kernel *kernel, struct hone_piece piece, struct hone_visitor *visitor)
{
    struct hone_place source = { .memory = piece.operand ? HONE_IN_B : HONE_IN_A,
                                 .matrix = piece.operand ? kernel->gemm.b : kernel->gemm.a };
    struct hone_place packed = kernel->operands[piece.operand];
    struct hone_piece full = hone_full_piece(source.matrix);
    unsigned stage = visitor->turns.ub[0]++ % 2;
    struct hone_place ub = { .memory = HONE_IN_UB,
                             .stage = HONE_STAGE_UB + stage * HONE_UB_PART_COUNT,
                             .offset = stage * HONE_PIECE_BYTES,
                             .matrix = { packed.matrix.tensor, full.rows, full.cols } };
    visit_copy(visitor, HONE_PIPE_MTE2, 1, piece.rows, piece.cols, moved(source, piece.row, piece.col), ub);
    visit_copy(visitor, HONE_PIPE_MTE3, 1, piece.rows, piece.cols, ub, moved(packed, piece.row, piece.col));
}

struct hone_ub_stage hone_ub_stage(const struct hone_sim_kernel *kernel)
{
    size_t rows = kernel->vector_rows, cols = kernel->tiling.l1_n;
    const struct hone_matrix parts[HONE_UB_PART_COUNT] = {
        [HONE_UB_PRODUCT] = { { kernel->accumulator, HONE_ROW }, rows, cols },
        [HONE_UB_RESULT] = { { kernel->gemm.c.tensor.dtype, HONE_ROW }, rows, cols },
        [HONE_UB_SCALE] = { { HONE_FP16, HONE_ROW }, 1, cols },
        [HONE_UB_TOKEN_SCALE] = { { HONE_FP16, HONE_COLUMN }, rows, 1 },
    };
    struct hone_ub_stage stage = { .bytes = 0 };
    for (unsigned i = 0; i < HONE_UB_PART_COUNT; i++) {
        stage.parts[i] = (struct hone_place){ HONE_IN_UB, HONE_STAGE_UB + i, stage.bytes, parts[i], 0, 0 };
        stage.bytes += roundup(parts[i].rows * parts[i].cols * hone_element_size(parts[i]), HONE_FRACTAL_BYTES);
    }
    return stage;
}

/* The stage of UB whose turn it is on a vector core. */
static struct hone_ub_stage next_ub_stage(struct hone_ub_stage ub, unsigned unit, struct hone_visitor *visitor)
{
    unsigned stage = visitor->turns.ub[unit - 1]++ % 2;
    for (unsigned i = 0; i < HONE_UB_PART_COUNT; i++) {
        ub.parts[i].stage += ((unit - 1) * 2 + stage) * HONE_UB_PART_COUNT;
        ub.parts[i].offset += stage * ub.bytes;
    }
    return ub;
}

/* The two vector cores take turns at the block's rows. */
static void visit_epilogue(const struct hone_sim_kernel *kernel, const struct hone_block *block,
                           struct hone_place product, struct hone_place c, struct hone_visitor *visitor)
{
    const struct hone_place scale = { .memory = HONE_IN_SCALE,
                                      .matrix = { { HONE_FP16, HONE_ROW }, 1, kernel->gemm.n } };
    const struct hone_place token_scale = { .memory = HONE_IN_TOKEN_SCALE,
                                            .matrix = { { HONE_FP16, HONE_COLUMN }, kernel->gemm.m, 1 } };
    const struct hone_ub_stage first = hone_ub_stage(kernel);
    for (size_t row = 0, cols = block->cols; row < block->rows; row += kernel->vector_rows) {
        size_t rows = MIN(kernel->vector_rows, block->rows - row);
        unsigned unit = 1 + row / kernel->vector_rows % HONE_VECTORS_PER_CORE;
        struct hone_ub_stage ub = next_ub_stage(first, unit, visitor);
        struct hone_step step = { HONE_STEP_GELU,
                                  HONE_PIPE_VECTOR,
                                  unit,
                                  rows,
                                  cols,
                                  .in = { ub.parts[HONE_UB_PRODUCT] },
                                  .out = ub.parts[HONE_UB_RESULT] };
        visit_copy(visitor, HONE_PIPE_MTE2, unit, rows, cols, moved(product, row, 0), step.in[0]);
        if (kernel->native->epilogue == HONE_EPILOGUE_DEQUANTIZE) {
            step.action = HONE_STEP_DEQUANTIZE;
            step.in[1] = ub.parts[HONE_UB_SCALE];
            step.in[2] = ub.parts[HONE_UB_TOKEN_SCALE];
            visit_copy(visitor, HONE_PIPE_MTE2, unit, 1, cols, moved(scale, 0, block->col), step.in[1]);
            visit_copy(visitor, HONE_PIPE_MTE2, unit, rows, 1, moved(token_scale, block->row + row, 0), step.in[2]);
        }
        visitor->visit(visitor->context, &step);
        visit_copy(visitor, HONE_PIPE_MTE3, unit, rows, cols, step.out, moved(c, row, 0));
    }
}

/* A product reaches the vector cores only through global memory: in a copy of all of C for GELU, and in one of the
 * core's own two tiles for dequantising. */
static struct hone_place product_place(const struct hone_sim_kernel *kernel, const struct hone_block *block,
                                       struct hone_visitor *visitor)
{
    unsigned stage = visitor->turns.workspace++ % 2;
    struct hone_place place = { .memory = HONE_IN_WORKSPACE,
                                .stage = HONE_STAGE_WORKSPACE + stage,
                                .matrix = { { kernel->accumulator, HONE_ROW }, kernel->gemm.m, kernel->gemm.n } };
    if (kernel->native->epilogue == HONE_EPILOGUE_GELU)
        return moved(place, block->row, block->col);
    place.matrix.rows = kernel->tiling.l1_m;
    place.matrix.cols = kernel->tiling.l1_n;
    place.offset = (block->core * 2 + stage) * place.matrix.rows * place.matrix.cols * hone_element_size(place.matrix);
    return place;
}

void hone_visit_output(const struct hone_sim_kernel *kernel, const struct hone_block *block,
                       struct hone_visitor *visitor)
{
    struct hone_matrix matrix = kernel->gemm.c;
    struct hone_place c = { HONE_IN_C, 0, block->c_start * hone_element_size(matrix), matrix, block->row, block->col };
    bool direct = kernel->native->epilogue == HONE_EPILOGUE_NONE;
    struct hone_place product = direct ? c : product_place(kernel, block, visitor);
    visit_copy(visitor, HONE_PIPE_FIXPIPE, 0, block->rows, block->cols, kernel->l0c, product);
    if (!direct)
        visit_epilogue(kernel, block, product, c, visitor);
}
