/* What each step costs on a pipe that has nothing else to do. */
#include "backends/sim/timing_model.h"

/* Instructions over the whole window. GELU: two multiplies, an axpy, a scale, exp, an add, a divide and a cast. */
#define DEQUANTIZE_PASSES 4
#define GELU_PASSES 8
#define FRACTAL_SIZE ((size_t)HONE_FRACTAL_SIDE * HONE_FRACTAL_BYTES)
#define FRACTAL_MACS 4096

/* A window of global memory as stretches of consecutive bytes. */
struct runs {
    size_t count, bytes;
    size_t alignment; /* a power of two that divides every start */
    bool strided;     /* they are rows or columns, as opposed to fractals */
    bool lone;        /* they are too far apart for one instruction */
};

static size_t lowest_bit(size_t value)
{
    return value & -value;
}

/* `tile` is the buffer at the other end of the copy: windows start at multiples of its size. */
static struct runs runs_of(const struct hone_chip *chip, struct hone_matrix matrix, struct hone_matrix tile,
                           const struct hone_step *step)
{
    enum hone_layout layout = matrix.tensor.layout;
    bool by_row = hone_runs_along_rows(layout);
    size_t size = hone_element_size(matrix);
    size_t lines = by_row ? step->rows : step->cols, bytes = (by_row ? step->cols : step->rows) * size;
    size_t pitch = (by_row ? matrix.cols : matrix.rows) * size, stride = (by_row ? tile.cols : tile.rows) * size;
    size_t wide = howmany(bytes, HONE_FRACTAL_BYTES), high = howmany(lines, HONE_FRACTAL_SIDE);
    if (layout == HONE_ZN || layout == HONE_NZ)
        return (struct runs){ wide, high * FRACTAL_SIZE, FRACTAL_SIZE, false, false };
    if (layout == HONE_ZZ || layout == HONE_NN)
        return (struct runs){ high, wide * FRACTAL_SIZE, FRACTAL_SIZE, false, false };

    /* A tile whose side is a power of two never straddles a line that it could have fitted in. */
    size_t starts = stride < pitch && stride != lowest_bit(stride) ? lowest_bit(stride) : chip->line_bytes;
    if (layout == HONE_PADDED_ROW || layout == HONE_PADDED_COLUMN) {
        size_t block = (by_row ? HONE_PADDED_COLS : HONE_PADDED_ROWS) * size;
        return (struct runs){ lines * howmany(bytes, block), MIN(bytes, block), starts, false, false };
    }
    if (lines == 1 || (bytes == pitch && bytes % HONE_FRACTAL_BYTES == 0 && bytes <= chip->request_bytes))
        return (struct runs){ 1, lines * bytes, starts, false, false };
    return (struct runs){ lines, bytes, MIN(lowest_bit(pitch), starts), true, pitch >= chip->pitch_limit * size };
}

/* The ratios that CATLASS's kernel selector uses for pitches that are multiples of 512, 256, 128 and 32 bytes. */
static double misalignment(const struct hone_chip *chip, struct runs runs)
{
    static const struct {
        size_t parts; /* of a line */
        double slowdown;
    } steps[] = { { 1, 1 }, { 2, 1.25 }, { 4, 2 }, { 16, 2.5 } };
    for (size_t i = 0; i < HONE_COUNT(steps); i++)
        if (runs.alignment >= chip->line_bytes / steps[i].parts)
            return steps[i].slowdown;
    return 10.0 / 3;
}

static double transfer_ns(const struct hone_chip *chip, struct runs runs, double rate, double slowdown)
{
    double run = (chip->run_cycles + (double)roundup(runs.bytes, chip->request_bytes) / rate) * slowdown;
    return (chip->copy_cycles + (double)runs.count * (run + (runs.lone ? chip->lone_run_cycles : 0))) * 1e3 / chip->mhz;
}

/* Runs along k go on where the last copy ended, in lines that it fetched and pages that it opened. Runs across k are
 * each in a new page. */
static double operand_load_ns(const struct hone_chip *chip, const struct hone_step *step,
                              const struct hone_contention *contention)
{
    unsigned operand = step->out.stage >= HONE_STAGE_L1B;
    struct runs runs = runs_of(chip, step->in[0].matrix, step->out.matrix, step);
    bool across = runs.strided && hone_runs_along_rows(step->in[0].matrix.tensor.layout) == operand;
    double new_lines = across ? 1 : MIN(1, (double)runs.bytes / (double)chip->line_bytes);
    double ns = transfer_ns(chip, runs, chip->mte2_rate, misalignment(chip, runs)) +
                contention->waiting[operand] * new_lines * chip->miss_ns;
    if (across)
        ns += contention->fetching[operand] * (double)runs.count * chip->page_ns;
    return ns * contention->stretch;
}

/* The published rate of a vector core that repacks is for the whole job, whatever the pitch. */
static double repack_ns(const struct hone_chip *chip, const struct hone_step *step)
{
    struct hone_matrix whole = step->pipe == HONE_PIPE_MTE2 ? step->in[0].matrix : step->out.matrix;
    size_t size = hone_element_size(whole);
    double rate = whole.rows * whole.cols * size > chip->l2_bytes ? chip->repack_beyond_l2_gb_s : chip->repack_gb_s;
    rate = MIN(rate, chip->hbm_gb_s / (double)(chip->cores * HONE_VECTORS_PER_CORE));
    return MAX(chip->miss_ns, (double)(step->rows * step->cols * size) / rate);
}

static double store_ns(const struct hone_chip *chip, const struct hone_step *step, double rate)
{
    struct runs runs = runs_of(chip, step->out.matrix, step->in[0].matrix, step);
    return transfer_ns(chip, runs, rate, misalignment(chip, runs));
}

static double fractals(size_t side, size_t depths, struct hone_matrix operand)
{
    size_t count = howmany(side, HONE_FRACTAL_SIDE) * howmany(depths * hone_element_size(operand), HONE_FRACTAL_BYTES);
    return (double)count;
}

static double feed_cycles(const struct hone_chip *chip, const struct hone_step *step)
{
    if (step->out.memory == HONE_IN_L0A)
        return chip->mte1_cycles + fractals(step->rows, step->cols, step->out.matrix) * FRACTAL_SIZE / chip->l0a_rate;
    return chip->mte1_cycles + fractals(step->cols, step->rows, step->out.matrix) * FRACTAL_SIZE / chip->l0b_rate;
}

/* The cube multiplies one pair of fractals a cycle, or one in two cycles if their elements have four bytes. */
static double cube_cycles(const struct hone_chip *chip, const struct hone_step *step)
{
    size_t columns = howmany(step->cols, HONE_FRACTAL_SIDE) * (hone_element_size(step->in[0].matrix) == 4 ? 2 : 1);
    return chip->cube_cycles +
           fractals(step->rows, step->depths, step->in[0].matrix) * (double)columns * FRACTAL_MACS / chip->cube_macs;
}

static double window_bytes(const struct hone_step *step)
{
    return (double)(step->rows * step->cols * hone_element_size(step->in[0].matrix));
}

static double vector_cycles(const struct hone_chip *chip, const struct hone_step *step)
{
    if (step->action == HONE_STEP_PROGRAM)
        return hone_program_cycles(chip, step);
    return (step->action == HONE_STEP_GELU ? GELU_PASSES : DEQUANTIZE_PASSES) *
           (chip->vector_cycles + window_bytes(step) / chip->vector_rate);
}

double hone_step_ns(const struct hone_sim_kernel *kernel, const struct hone_step *step,
                    const struct hone_contention *contention)
{
    const struct hone_chip *chip = kernel->chip;
    if (step->repacks)
        return repack_ns(chip, step);
    switch (step->pipe) {
    case HONE_PIPE_MTE2:
        if (step->unit)
            return MAX(transfer_ns(chip, runs_of(chip, step->in[0].matrix, step->out.matrix, step), chip->mte2_rate, 1),
                       window_bytes(step) * contention->load_ns_per_byte);
        return operand_load_ns(chip, step, contention);
    case HONE_PIPE_MTE1:
        return feed_cycles(chip, step) * 1e3 / chip->mhz;
    case HONE_PIPE_CUBE:
        return cube_cycles(chip, step) * 1e3 / chip->mhz;
    case HONE_PIPE_FIXPIPE:
        return store_ns(chip, step, chip->fixpipe_rate);
    case HONE_PIPE_VECTOR:
        return vector_cycles(chip, step) * 1e3 / chip->mhz;
    default:
        return MAX(store_ns(chip, step, chip->mte3_rate), window_bytes(step) * contention->store_ns_per_byte);
    }
}
