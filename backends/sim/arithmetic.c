#include "backends/sim/arithmetic.h"

#include "backends/sim/registers.h"
#include "backends/sim/tile.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define AREA (HONE_TILE_SIDE * HONE_TILE_SIDE)
#define LANES 16 /* a constant trip count lets compilers vectorise at -O2 */

_Static_assert(HONE_TILE_SIDE *UINT8_MAX *UINT8_MAX < 1 << 24, "a tile's sums of 8-bit products must be exact in fp32");

struct hone_sim_scratch {
    union {
        float fp32[AREA];
        uint32_t bits32[AREA]; /* int32, which wraps around */
    } packed;                  /* a tile of any dtype, without gaps */
    float operands[2][AREA], product[AREA];
    double values[AREA], scales[2][HONE_TILE_SIDE];
    struct hone_tile in, out;
    struct hone_registers registers;
};

/* A part of a step, small enough for the scratch. */
struct part {
    const struct hone_step *step;
    const struct hone_sim_buffer *memories;
    struct hone_sim_scratch *scratch;
    size_t row, col, rows, cols;
};

static const char *memory_name(enum hone_sim_memory memory)
{
    static const char *const names[HONE_SIM_MEMORY_COUNT] = {
        "A",   "B",   "C",   "scale", "token_scale", "the workspace", HONE_PRODUCT_TILES, [HONE_IN_L1] = "L1",
        "L0A", "L0B", "L0C", "UB",
    };
    return names[memory] ? names[memory] : "a tensor of the expression";
}

struct hone_sim_scratch *hone_sim_scratch_new(void)
{
    return calloc(1, sizeof(struct hone_sim_scratch));
}

static const struct hone_tile *input(const struct part *part, size_t index, size_t row, size_t col, size_t rows,
                                     size_t cols)
{
    const struct hone_sim_place *place = &part->step->in[index];
    hone_tile_at(&part->scratch->in, part->memories[place->memory].data, place, row, col, rows, cols);
    return &part->scratch->in;
}

static float from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Without branches. The exponent of an infinity or NaN becomes all ones, and stays so when it is scaled. */
static float from_fp16(uint32_t bits)
{
    uint32_t special = -(uint32_t)((bits & 0x7c00) == 0x7c00) & 0x7f800000;
    return from_bits((bits & 0x8000) << 16 | (bits & 0x7fff) << 13 | special) * 0x1p112F;
}

/* The local array tells the compiler that nothing overlaps. */
#define WIDEN(type, conversion)                                                                                        \
    for (size_t first = 0; first < count; first += LANES) {                                                            \
        type x[LANES];                                                                                                 \
        memcpy(x, (const type *)from + first, sizeof x);                                                               \
        for (size_t i = 0; i < LANES; i++)                                                                             \
            (to + first)[i] = (float)(conversion);                                                                     \
    }

/* Rounds `count` up to whole lanes. */
static void widen(float *to, const void *from, enum hone_dtype dtype, size_t count)
{
    switch (dtype) {
    case HONE_FP16:
        WIDEN(uint16_t, from_fp16(x[i]))
        break;
    case HONE_BF16:
        WIDEN(uint16_t, from_bits((uint32_t)x[i] << 16))
        break;
    case HONE_INT8:
        WIDEN(int8_t, x[i])
        break;
    case HONE_U8:
        WIDEN(uint8_t, x[i])
        break;
    default:
        memcpy(to, from, count * sizeof *to);
    }
}

struct operand {
    const float *data;
    enum CBLAS_TRANSPOSE order;
    int pitch;
};

static struct operand fetch(const struct part *part, size_t index, const struct hone_tile *tile)
{
    struct hone_sim_scratch *scratch = part->scratch;
    hone_tile_gather(tile, &scratch->packed, tile->by_row);
    widen(scratch->operands[index], &scratch->packed, tile->dtype, tile->lengths[0] * tile->lengths[1]);
    return (struct operand){ scratch->operands[index], tile->by_row ? CblasNoTrans : CblasTrans,
                             (int)tile->lengths[tile->by_row] };
}

static void multiply_depths(const struct part *part, size_t depth, size_t depths, bool adds)
{
    struct hone_sim_scratch *scratch = part->scratch;
    struct operand a = fetch(part, 0, input(part, 0, part->row, depth, part->rows, depths));
    struct operand b = fetch(part, 1, input(part, 1, depth, part->col, depths, part->cols));
    size_t count = part->rows * part->cols;
    bool whole = scratch->out.dtype == HONE_INT32;
    if (adds)
        hone_tile_gather(&scratch->out, &scratch->packed, true);
    else
        memset(&scratch->packed, 0, count * sizeof(float));
    cblas_sgemm(CblasRowMajor, a.order, b.order, (int)part->rows, (int)part->cols, (int)depths, 1, a.data, a.pitch,
                b.data, b.pitch, whole ? 0 : 1, whole ? scratch->product : scratch->packed.fp32, (int)part->cols);
    for (size_t i = 0; whole && i < count; i++)
        scratch->packed.bits32[i] += (uint32_t)(int32_t)scratch->product[i];
    hone_tile_scatter(&scratch->out, &scratch->packed, true);
}

static void multiply(const struct part *part)
{
    const struct hone_step *step = part->step;
    if (step->depths == 0 && step->action == HONE_STEP_MULTIPLY) {
        memset(&part->scratch->packed, 0, part->rows * part->cols * sizeof(float));
        hone_tile_scatter(&part->scratch->out, &part->scratch->packed, true);
    }
    for (size_t depth = 0; depth < step->depths; depth += HONE_TILE_SIDE)
        multiply_depths(part, depth, MIN(HONE_TILE_SIDE, step->depths - depth),
                        depth > 0 || step->action == HONE_STEP_ACCUMULATE);
}

static void load(const struct part *part, const struct hone_tile *tile, double *values)
{
    hone_tile_gather(tile, &part->scratch->packed, true);
    hone_dtype_load(tile->dtype, &part->scratch->packed, 0, tile->lengths[0] * tile->lengths[1], values);
}

static void dequantize(const struct part *part, double *value)
{
    double *scales = part->scratch->scales[0], *token_scales = part->scratch->scales[1];
    load(part, input(part, 1, 0, part->col, 1, part->cols), scales);
    load(part, input(part, 2, part->row, 0, part->rows, 1), token_scales);
    for (size_t i = 0; i < part->rows; i++)
        for (size_t j = 0; j < part->cols; j++, value++)
            *value = (float)*value * (float)scales[j] * (float)token_scales[i];
}

static float gelu(float x)
{
    return x / (1 + expf(-1.595769F * (x + 0.044715F * x * x * x)));
}

/* A vector core computes in fp32. */
static void transform(const struct part *part)
{
    struct hone_sim_scratch *scratch = part->scratch;
    const struct hone_tile *from = input(part, 0, part->row, part->col, part->rows, part->cols);
    enum hone_action action = part->step->action;
    size_t count = part->rows * part->cols;
    if (action == HONE_STEP_COPY && from->dtype == scratch->out.dtype) {
        hone_tile_copy(&scratch->out, from);
        return;
    }
    load(part, from, scratch->values);
    if (action == HONE_STEP_DEQUANTIZE)
        dequantize(part, scratch->values);
    for (size_t i = 0; action == HONE_STEP_GELU && i < count; i++)
        scratch->values[i] = gelu((float)scratch->values[i]);
    hone_dtype_store(scratch->out.dtype, &scratch->packed, 0, count, scratch->values);
    hone_tile_scatter(&scratch->out, &scratch->packed, true);
}

/* In every layout the last element of a window lies furthest. */
static enum hone_status check_bounds(const struct hone_sim_place *place, size_t rows, size_t cols,
                                     const struct hone_sim_buffer *memories, struct hone_error *err)
{
    struct hone_matrix layout = hone_place_layout(place);
    if (rows == 0 || cols == 0)
        return HONE_OK;
    if (place->row + rows > layout.rows || place->col + cols > layout.cols)
        return hone_fail(err, HONE_DEVICE, "%zux%zu elements at (%zu, %zu) leave a matrix of %zux%zu in %s", rows, cols,
                         place->row, place->col, layout.rows, layout.cols, memory_name(place->memory));
    size_t last = hone_row_offset(layout, place->row + rows - 1) + hone_col_offset(layout, place->col + cols - 1);
    size_t end = place->offset + (last + 1) * hone_dtypes[place->matrix.tensor.dtype].size;
    if (end > memories[place->memory].bytes)
        return hone_fail(err, HONE_DEVICE, "a tile does not fit %s: it ends at byte %zu of %zu",
                         memory_name(place->memory), end, memories[place->memory].bytes);
    return HONE_OK;
}

static enum hone_status run_program(const struct hone_step *step, const struct hone_sim_buffer *memories,
                                    struct hone_sim_scratch *scratch, struct hone_error *err)
{
    const struct hone_sim_program *program = step->run.program;
    struct hone_sim_place buffer = step->out;
    buffer.matrix = (struct hone_matrix){ { HONE_U8, HONE_ROW }, 1, program->buffer_bytes };
    HONE_TRY(check_bounds(&buffer, 1, program->buffer_bytes, memories, err));
    if (step->rows > program->height || step->cols > program->width)
        return hone_fail(err, HONE_DEVICE, "%zux%zu elements leave a tile of %zux%zu in UB", step->rows, step->cols,
                         program->height, program->width);
    hone_registers_run(&scratch->registers, &step->run, (char *)memories[HONE_IN_UB].data + buffer.offset, step->rows,
                       step->cols);
    return HONE_OK;
}

enum hone_status hone_sim_carry_out(const struct hone_step *step,
                                    const struct hone_sim_buffer memories[HONE_SIM_MEMORY_COUNT],
                                    struct hone_sim_scratch *scratch, struct hone_error *err)
{
    if (step->action == HONE_STEP_PROGRAM)
        return run_program(step, memories, scratch, err);
    bool cube = step->action == HONE_STEP_MULTIPLY || step->action == HONE_STEP_ACCUMULATE;
    HONE_TRY(check_bounds(&step->out, step->rows, step->cols, memories, err));
    HONE_TRY(check_bounds(&step->in[0], step->rows, cube ? step->depths : step->cols, memories, err));
    if (cube)
        HONE_TRY(check_bounds(&step->in[1], step->depths, step->cols, memories, err));
    if (step->action == HONE_STEP_DEQUANTIZE) {
        HONE_TRY(check_bounds(&step->in[1], 1, step->cols, memories, err));
        HONE_TRY(check_bounds(&step->in[2], step->rows, 1, memories, err));
    }

    struct part part = { .step = step, .memories = memories, .scratch = scratch };
    for (part.row = 0; part.row < step->rows; part.row += HONE_TILE_SIDE) {
        for (part.col = 0; part.col < step->cols; part.col += HONE_TILE_SIDE) {
            part.rows = MIN(HONE_TILE_SIDE, step->rows - part.row);
            part.cols = MIN(HONE_TILE_SIDE, step->cols - part.col);
            hone_tile_at(&scratch->out, memories[step->out.memory].data, &step->out, part.row, part.col, part.rows,
                         part.cols);
            (cube ? multiply : transform)(&part);
        }
    }
    return HONE_OK;
}
