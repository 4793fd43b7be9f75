/* The clock of the element-wise kernel. Its vector cores meet only in L2 and HBM, whose rates they share evenly. */
#include "backends/sim/timing_model.h"

/* A longer series of tasks, or of tiles along a row, repeats the steady state of the measured ones. */
#define TO_SETTLE 4
#define MEASURED 4
#define TO_END 2

/* CANN's platform files give MTE2 32 bytes a cycle from HBM, beside 110 from L2. */
#define HBM_SHARE_OF_MTE2 (32.0 / 110)

struct traffic {
    double loaded, stored; /* the bytes of all copies */
    double distinct;       /* of all tensors */
    double fetched;        /* from HBM */
};

/* `visits` is how many passes copy the tensor. What stays in UB is left out. */
static void count_tensor(const struct hone_sim_kernel *kernel, const struct hone_sim_tensor *tensor, unsigned visits,
                         struct traffic *traffic)
{
    const struct hone_sweep *sweep = &kernel->sweep;
    double bytes = (double)(tensor->whole.rows * tensor->whole.cols * hone_element_size(tensor->whole));
    double row_bytes = (double)(sweep->across * kernel->program->buffer_bytes);
    traffic->distinct += bytes;
    if (tensor->source->is_output) {
        traffic->stored += bytes;
        return;
    }
    double copies = tensor->source->varies == HONE_BY_COL && sweep->across > 1 ? (double)sweep->rows : 1;
    double lost = hone_evicted(kernel->chip, row_bytes * (double)sweep->vector_cores);
    traffic->loaded += bytes * copies * visits;
    traffic->fetched += bytes * (1 + (copies * visits - 1) * lost);
}

/* On average, since those with a task fewer leave their bandwidth to the rest. */
static double working_cores(const struct hone_sweep *sweep)
{
    size_t most_tasks = howmany(sweep->task_count, sweep->vector_cores);
    return (double)sweep->task_count / (double)most_tasks;
}

/* The pipe that moves more slows down until all traffic fits, as loads do in a GEMM. The other waits for its own. */
static struct hone_contention contention_of(const struct hone_sim_kernel *kernel)
{
    const struct hone_chip *chip = kernel->chip;
    const struct hone_sim_program *program = kernel->program;
    struct traffic traffic = { 0 };
    for (unsigned i = 0; i < program->graph->memory_count; i++) {
        unsigned visits = 0;
        for (unsigned pass = 0; kernel->sweep.streams && pass < program->graph->pass_count; pass++)
            visits += program->passes[pass].loads >> i & 1;
        count_tensor(kernel, &program->tensors[i], MAX(1, visits), &traffic);
    }
    double spilt = traffic.stored * hone_spilling(chip, traffic.distinct), cores = working_cores(&kernel->sweep);
    double fetching = traffic.fetched / (cores * HBM_SHARE_OF_MTE2 * chip->mte2_rate * chip->mhz / 1e3);
    double all = MAX((traffic.fetched + spilt) / chip->hbm_gb_s, (traffic.loaded + traffic.stored) / chip->l2_gb_s);
    double loading = MAX(traffic.fetched / chip->hbm_gb_s, traffic.loaded / chip->l2_gb_s);
    double storing = MAX(spilt / chip->hbm_gb_s, traffic.stored / chip->l2_gb_s);
    bool loads_lead = traffic.loaded >= traffic.stored;
    return (struct hone_contention){
        .load_ns_per_byte = MAX(fetching, loads_lead ? all : loading) * cores / MAX(1, traffic.loaded),
        .store_ns_per_byte = (loads_lead ? storing : all) * cores / traffic.stored,
        .arrival_ns = chip->miss_ns * traffic.fetched / MAX(1, traffic.loaded),
    };
}

struct walk {
    struct hone_core_run run;
    struct hone_visitor visitor;
    unsigned unit, pass;
};

/* A series of tasks or tiles, and how much of the matrix lies before one of them. */
struct series {
    const char *rest; /* what a trace calls those that are skipped */
    void (*take)(struct walk *walk, size_t index);
    double (*position)(const struct hone_sim_kernel *kernel, size_t index);
};

static void skip(struct walk *walk, const struct hone_core *before, const char *name, double times)
{
    static const enum hone_pipe pipes[] = { HONE_PIPE_MTE2, HONE_PIPE_VECTOR, HONE_PIPE_MTE3 };
    const double *now = walk->run.core->free[walk->unit];
    double period = now[HONE_PIPE_VECTOR] - before->free[walk->unit][HONE_PIPE_VECTOR];
    for (size_t i = 0; walk->run.sink && i < HONE_COUNT(pipes); i++)
        hone_core_report(&walk->run,
                         (struct hone_span){ name, 0, walk->unit, pipes[i], now[pipes[i]], period * times, NULL });
    hone_core_repeat(walk->run.core, before, period, times);
}

static void run_series(struct walk *walk, const struct series *series, size_t first, size_t end)
{
    const struct hone_sim_kernel *kernel = walk->run.kernel;
    struct hone_core before = *walk->run.core;
    for (size_t i = first; i < end; i++) {
        if (i == first + TO_SETTLE)
            before = *walk->run.core;
        if (i == first + TO_SETTLE + MEASURED && end - i > TO_END) {
            double here = series->position(kernel, i), measured = here - series->position(kernel, i - MEASURED);
            i = end - TO_END;
            skip(walk, &before, series->rest, (series->position(kernel, i) - here) / measured);
        }
        series->take(walk, i);
    }
}

static void take_tile(struct walk *walk, size_t index)
{
    hone_visit_sweep_tile(walk->run.kernel, index, walk->pass, walk->unit, &walk->visitor);
}

/* By elements, since the last tile of each row may be narrow. */
static double tile_position(const struct hone_sim_kernel *kernel, size_t index)
{
    size_t row = index / kernel->sweep.across * kernel->program->height;
    return (double)(row * kernel->sweep.cols + index % kernel->sweep.across * kernel->program->width);
}

static void take_row(struct walk *walk, size_t row)
{
    static const struct series along = { "more of the row", take_tile, tile_position };
    const struct hone_sim_kernel *kernel = walk->run.kernel;
    size_t first = row * kernel->sweep.across;
    for (walk->pass = 0; walk->pass < kernel->program->graph->pass_count; walk->pass++)
        run_series(walk, &along, first, first + hone_sweep_pass_tiles(kernel, walk->pass));
}

static double row_position(const struct hone_sim_kernel *kernel, size_t row)
{
    return (double)row;
}

/* CATLASS allows 1 + 7 (active / all cores) us for starting a stage of vector cores; the proportions are kept. */
static double launch_ns(const struct hone_sim_kernel *kernel)
{
    double active = (double)kernel->sweep.vector_cores / (double)(kernel->chip->cores * HONE_VECTORS_PER_CORE);
    return kernel->chip->launch_ns * (1 + 7 * active) / 8;
}

void hone_time_sweep(const struct hone_sim_kernel *kernel, const struct hone_span_sink *sink,
                     struct hone_timing *timing)
{
    static const struct series tiles = { "more tiles", take_tile, tile_position };
    static const struct series rows = { "more rows", take_row, row_position };
    const struct hone_sweep *sweep = &kernel->sweep;
    const struct hone_contention contention = contention_of(kernel);
    if (sink)
        sink->take(sink->context, &(struct hone_span){ .name = "launch", .ns = launch_ns(kernel) });
    for (size_t i = 0; i < sweep->vector_cores; i++) {
        struct hone_core core = { .turns = { 0 } };
        struct walk walk = { .run = { &core, kernel, &contention, sink, i / HONE_VECTORS_PER_CORE, 0 },
                             .visitor = { .visit = hone_core_take_step, .context = &walk.run },
                             .unit = 1 + i % HONE_VECTORS_PER_CORE };
        hone_core_wait(&core, launch_ns(kernel));
        run_series(&walk, sweep->streams ? &rows : &tiles, hone_sweep_first_task(sweep, i),
                   hone_sweep_first_task(sweep, i + 1));
        hone_timing_include(timing, &core);
    }
}
