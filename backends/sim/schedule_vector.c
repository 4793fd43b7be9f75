/* The parts of the schedule around the k loop: the padding stage before it, and FixPipe and the epilogues after. */
#include "backends/sim/schedule_stages.h"

static void visit_copy(struct hone_visitor *visitor, enum hone_pipe pipe, unsigned unit, size_t rows, size_t cols,
                       struct hone_sim_place from, struct hone_sim_place to)
{
    struct hone_step step = { HONE_STEP_COPY, pipe, unit, rows, cols, .in = { from }, .out = to };
    visitor->visit(visitor->context, &step);
}

static struct hone_sim_place moved(struct hone_sim_place place, size_t rows, size_t cols)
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
    struct hone_sim_place source = { .memory = piece.operand ? HONE_IN_B : HONE_IN_A,
                                     .matrix = piece.operand ? kernel->gemm.b : kernel->gemm.a };
    struct hone_sim_place packed = kernel->operands[piece.operand];
    struct hone_piece full = hone_full_piece(source.matrix);
    unsigned stage = visitor->turns.ub[0]++ % 2;
    struct hone_sim_place ub = { .memory = HONE_IN_UB,
                                 .stage = HONE_STAGE_UB + stage * HONE_UB_PART_COUNT,
                                 .offset = stage * HONE_PIECE_BYTES,
                                 .matrix = { packed.matrix.tensor, full.rows, full.cols } };
    struct hone_step load = { HONE_STEP_COPY, HONE_PIPE_MTE2, 1, piece.rows, piece.cols, .repacks = true };
    struct hone_step store = load;
    load.in[0] = moved(source, piece.row, piece.col);
    load.out = store.in[0] = ub;
    store.pipe = HONE_PIPE_MTE3;
    store.out = moved(packed, piece.row, piece.col);
    visitor->visit(visitor->context, &load);
    visitor->visit(visitor->context, &store);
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
        stage.parts[i] = (struct hone_sim_place){ HONE_IN_UB, HONE_STAGE_UB + i, stage.bytes, parts[i], 0, 0 };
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

struct hone_sim_place hone_tensor_place(const struct hone_sim_program *program, unsigned index, size_t row, size_t col)
{
    const struct hone_sim_tensor *tensor = &program->tensors[index];
    struct hone_sim_place place = { .memory = HONE_IN_TENSOR + index, .matrix = tensor->whole };
    return moved(place, tensor->source->varies & HONE_BY_ROW ? row : 0, tensor->source->varies & HONE_BY_COL ? col : 0);
}

static void visit_transfers(const struct hone_program_tile *tile, enum hone_pipe pipe, unsigned tensors,
                            struct hone_sim_place buffer, struct hone_visitor *visitor)
{
    for (unsigned i = 0; i < tile->run.program->graph->memory_count; i++) {
        const struct hone_sim_tensor *tensor = &tile->run.program->tensors[i];
        struct hone_sim_place ub = { HONE_IN_UB, buffer.stage, buffer.offset + tensor->offset, tensor->tile, 0, 0 };
        if ((tensors & ~tile->stays) >> i & 1)
            visit_copy(visitor, pipe, tile->unit, MIN(tile->rows, ub.matrix.rows), MIN(tile->cols, ub.matrix.cols),
                       pipe == HONE_PIPE_MTE2 ? tile->places[i] : ub, pipe == HONE_PIPE_MTE2 ? ub : tile->places[i]);
    }
}

void hone_visit_program(const struct hone_program_tile *tile, struct hone_visitor *visitor)
{
    struct hone_transfers transfers = hone_run_transfers(&tile->run);
    unsigned buffer = visitor->turns.ub[tile->unit - 1]++ % tile->buffers;
    struct hone_step step = {
        HONE_STEP_PROGRAM, HONE_PIPE_VECTOR, tile->unit, tile->rows, tile->cols, .run = tile->run
    };
    step.in[0] = step.out = (struct hone_sim_place){
        .memory = HONE_IN_UB,
        .stage = HONE_STAGE_UB + ((tile->unit - 1) * 2 + buffer) * HONE_UB_PART_COUNT,
        .offset = buffer * tile->run.program->buffer_bytes,
    };
    step.out.stage += HONE_UB_RESULT;
    visit_transfers(tile, HONE_PIPE_MTE2, transfers.loads, step.in[0], visitor);
    visitor->visit(visitor->context, &step);
    visit_transfers(tile, HONE_PIPE_MTE3, transfers.stores, step.out, visitor);
}

static unsigned unit_of(const struct hone_sim_kernel *kernel, size_t row)
{
    return 1 + row / kernel->vector_rows % HONE_VECTORS_PER_CORE;
}

/* The program's first tensor is the product, and its last is C. */
static void visit_program_epilogue(const struct hone_sim_kernel *kernel, const struct hone_block *block,
                                   struct hone_sim_place product, struct hone_sim_place c, struct hone_visitor *visitor)
{
    const struct hone_sim_program *program = kernel->program;
    struct hone_program_tile tile = { { program, 0, 1, true, true }, .buffers = HONE_EPILOGUE_BUFFERS };
    size_t inputs = program->graph->input_count;
    for (size_t row = 0; row < block->rows; row += kernel->vector_rows) {
        tile.unit = unit_of(kernel, row);
        tile.rows = MIN(kernel->vector_rows, block->rows - row);
        tile.cols = block->cols;
        tile.places[0] = moved(product, row, 0);
        for (unsigned i = 1; i < inputs; i++)
            tile.places[i] = hone_tensor_place(program, i, block->row + row, block->col);
        tile.places[inputs] = moved(c, row, 0);
        hone_visit_program(&tile, visitor);
    }
}

/* The two vector cores take turns at the block's rows. */
static void visit_epilogue(const struct hone_sim_kernel *kernel, const struct hone_block *block,
                           struct hone_sim_place product, struct hone_sim_place c, struct hone_visitor *visitor)
{
    const struct hone_sim_place scale = { .memory = HONE_IN_SCALE,
                                          .matrix = { { HONE_FP16, HONE_ROW }, 1, kernel->gemm.n } };
    const struct hone_sim_place token_scale = { .memory = HONE_IN_TOKEN_SCALE,
                                                .matrix = { { HONE_FP16, HONE_COLUMN }, kernel->gemm.m, 1 } };
    const struct hone_ub_stage first = hone_ub_stage(kernel);
    for (size_t row = 0, cols = block->cols; row < block->rows; row += kernel->vector_rows) {
        size_t rows = MIN(kernel->vector_rows, block->rows - row);
        unsigned unit = unit_of(kernel, row);
        struct hone_ub_stage ub = next_ub_stage(first, unit, visitor);
        struct hone_step step = { HONE_STEP_GELU,
                                  HONE_PIPE_VECTOR,
                                  unit,
                                  rows,
                                  cols,
                                  .in = { ub.parts[HONE_UB_PRODUCT] },
                                  .out = ub.parts[HONE_UB_RESULT] };
        visit_copy(visitor, HONE_PIPE_MTE2, unit, rows, cols, moved(product, row, 0), step.in[0]);
        if (kernel->epilogue == HONE_EPILOGUE_DEQUANTIZE) {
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
 * core's own two tiles otherwise. */
static struct hone_sim_place product_place(const struct hone_sim_kernel *kernel, const struct hone_block *block,
                                           struct hone_visitor *visitor)
{
    unsigned stage = visitor->turns.workspace++ % 2;
    struct hone_sim_place place = { .memory = HONE_IN_WORKSPACE,
                                    .stage = HONE_STAGE_WORKSPACE + stage,
                                    .matrix = { { kernel->accumulator, HONE_ROW }, kernel->gemm.m, kernel->gemm.n } };
    if (kernel->epilogue == HONE_EPILOGUE_GELU)
        return moved(place, block->row, block->col);
    if (kernel->program)
        place.memory = HONE_IN_PRODUCT_TILES;
    place.matrix.rows = kernel->tiling.l1_m;
    place.matrix.cols = kernel->tiling.l1_n;
    place.offset = (block->core * 2 + stage) * place.matrix.rows * place.matrix.cols * hone_element_size(place.matrix);
    return place;
}

void hone_visit_output(const struct hone_sim_kernel *kernel, const struct hone_block *block,
                       struct hone_visitor *visitor)
{
    struct hone_matrix matrix = kernel->gemm.c;
    struct hone_sim_place c = {
        HONE_IN_C, 0, block->c_start * hone_element_size(matrix), matrix, block->row, block->col
    };
    bool direct = kernel->epilogue == HONE_EPILOGUE_NONE;
    struct hone_sim_place product = direct ? c : product_place(kernel, block, visitor);
    visit_copy(visitor, HONE_PIPE_FIXPIPE, 0, block->rows, block->cols, kernel->l0c, product);
    if (kernel->program)
        visit_program_epilogue(kernel, block, product, c, visitor);
    else if (!direct)
        visit_epilogue(kernel, block, product, c, visitor);
}
