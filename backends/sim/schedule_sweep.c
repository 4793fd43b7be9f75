/* The element-wise kernel: the matrix in tiles, and each vector core's share of them. */
#include "backends/sim/schedule_stages.h"

#include <assert.h>

static const struct hone_native fused = { .name = HONE_FUSED_NATIVE };

const char *const hone_sweep_names[4] = { "ub_tile", "buffers", "unroll", "core_tiles" };

static bool reduces(const struct hone_fused_graph *graph)
{
    return graph->pass_count > 1;
}

/* Where nothing depends on the ends of rows, the matrix is one long row, and copies and registers are all full. */
static bool is_flat(const struct hone_fused_graph *graph)
{
    unsigned layouts = 0;
    for (size_t i = 0; i < graph->memory_count; i++)
        layouts |= 1U << graph->tensors[graph->memory[i]].config.layout;
    layouts &= ~(1U << HONE_SCALAR);
    return !reduces(graph) && (layouts == 1U << HONE_ROW || layouts == 1U << HONE_COLUMN);
}

static enum hone_status check_sweep(size_t rows, size_t cols, struct hone_sweep_config config, struct hone_error *err)
{
    const size_t values[] = { config.ub_tile, config.buffers, config.unroll, config.core_tiles };
    if (!rows || !cols || (double)rows * (double)cols > HONE_MOST_ELEMENTS)
        return hone_fail(err, HONE_UNSUPPORTED, "%zux%zu is empty or too large to simulate", rows, cols);
    for (size_t i = 0; i < HONE_COUNT(values); i++)
        if (values[i] == 0 || values[i] > HONE_LARGEST_PARAMETER)
            return hone_fail(err, HONE_UNSUPPORTED, "%s=%zu must be from 1 to %zu", hone_sweep_names[i], values[i],
                             HONE_LARGEST_PARAMETER);
    if (config.ub_tile % HONE_UB_UNIT != 0)
        return hone_fail(err, HONE_UNSUPPORTED, "ub_tile=%zu must be a multiple of %d", config.ub_tile, HONE_UB_UNIT);
    if (config.buffers > 2)
        return hone_fail(err, HONE_UNSUPPORTED, "buffers=%zu must be 1 or 2", config.buffers);
    return HONE_OK;
}

enum hone_status hone_sweep_resolve(const struct hone_chip *chip, struct hone_fused_graph *graph, size_t rows,
                                    size_t cols, struct hone_sweep_config config, struct hone_sim_kernel *kernel,
                                    struct hone_error *err)
{
    struct hone_sweep *sweep = &kernel->sweep;
    *kernel = (struct hone_sim_kernel){ chip, &fused, .program = hone_program_compile(graph, config.unroll, err) };
    if (!kernel->program)
        return hone_failure(err);
    HONE_TRY(check_sweep(rows, cols, config, err));
    *sweep = (struct hone_sweep){ config, .rows = is_flat(graph) ? 1 : rows };
    sweep->cols = rows * cols / sweep->rows;

    size_t width = MIN(config.ub_tile, roundup(sweep->cols, HONE_UB_UNIT)), height = config.ub_tile / width;
    hone_program_place(kernel->program, sweep->rows, sweep->cols,
                       (struct hone_tile_shape){ height, width, config.ub_tile });
    if (config.buffers * kernel->program->buffer_bytes > chip->ub_bytes)
        return hone_fail(
            err, HONE_UNSUPPORTED, "ub_tile=%zu with buffers=%zu does not fit UB: it needs %zu bytes, and %s has %zu",
            config.ub_tile, config.buffers, config.buffers * kernel->program->buffer_bytes, chip->name, chip->ub_bytes);

    sweep->across = howmany(sweep->cols, width);
    sweep->streams = reduces(graph) && sweep->across > 1;
    sweep->task_count = howmany(sweep->rows, height) * (sweep->streams ? 1 : sweep->across);
    size_t least_tasks = sweep->streams ? howmany(config.core_tiles, sweep->across) : config.core_tiles;
    sweep->vector_cores = MIN(chip->cores * HONE_VECTORS_PER_CORE, howmany(sweep->task_count, least_tasks));
    return HONE_OK;
}

size_t hone_sweep_first_task(const struct hone_sweep *sweep, size_t vector_core)
{
    return vector_core * (sweep->task_count / sweep->vector_cores) +
           MIN(vector_core, sweep->task_count % sweep->vector_cores);
}

size_t hone_sweep_pass_tiles(const struct hone_sim_kernel *kernel, unsigned pass)
{
    return hone_section_is_empty(&kernel->program->passes[pass].loop) ? 1 : kernel->sweep.across;
}

bool hone_stays_in_ub(const struct hone_sim_kernel *kernel, const struct hone_sim_tensor *tensor)
{
    unsigned moves_with = kernel->sweep.across == 1 ? HONE_BY_ROW : HONE_BY_ROW | HONE_BY_COL;
    return hone_is_sweep(kernel) && !kernel->sweep.streams && !(tensor->source->varies & moves_with);
}

void hone_visit_sweep_tile(const struct hone_sim_kernel *kernel, size_t index, unsigned pass, unsigned unit,
                           struct hone_visitor *visitor)
{
    const struct hone_sweep *sweep = &kernel->sweep;
    const struct hone_sim_program *program = kernel->program;
    assert(sweep->across > 0);
    size_t row = index / sweep->across * program->height, col = index % sweep->across * program->width;
    struct hone_program_tile tile = {
        .run = { program, 0, program->graph->pass_count, true, true },
        .unit = unit,
        .buffers = (unsigned)sweep->config.buffers,
        .rows = MIN(program->height, sweep->rows - row),
        .cols = MIN(program->width, sweep->cols - col),
    };
    bool is_warm = visitor->turns.ub[unit - 1] >= tile.buffers;
    if (sweep->streams)
        tile.run = (struct hone_program_run){ program, pass, pass + 1, col == 0, col + tile.cols == sweep->cols };
    for (unsigned i = 0; i < program->graph->memory_count; i++) {
        const struct hone_sim_tensor *tensor = &program->tensors[i];
        unsigned repeats = ((row ? HONE_BY_ROW : 0) | (col ? HONE_BY_COL : 0)) & ~tensor->source->varies;
        tile.places[i] = hone_tensor_place(program, i, row, col);
        if (tensor->source->is_output ? repeats : is_warm && hone_stays_in_ub(kernel, tensor))
            tile.stays |= 1U << i;
    }
    hone_visit_program(&tile, visitor);
}

void hone_visit_task(const struct hone_sim_kernel *kernel, size_t task, unsigned unit, struct hone_visitor *visitor)
{
    if (!kernel->sweep.streams) {
        hone_visit_sweep_tile(kernel, task, 0, unit, visitor);
        return;
    }
    for (unsigned pass = 0; pass < kernel->program->graph->pass_count; pass++)
        for (size_t i = 0; i < hone_sweep_pass_tiles(kernel, pass); i++)
            hone_visit_sweep_tile(kernel, task * kernel->sweep.across + i, pass, unit, visitor);
}
