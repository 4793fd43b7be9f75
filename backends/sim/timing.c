/* A whole launch, as waves of one block per core. Cores do not wait for one another between waves. */
#include "backends/sim/timing_model.h"

#include "core/random.h"

#include <math.h>

/* A launch is timed from a sample of its waves if they are more than this, or could take more steps. */
#define MOST_WAVES 512
#define MOST_STEPS 600000
#define FEWEST_WAVES 4

const char *const hone_pipe_names[HONE_PIPE_COUNT] = { "mte2", "mte1", "cube", "fixpipe", "vector", "mte3" };

struct launch {
    const struct hone_sim_kernel *kernel;
    const struct hone_span_sink *sink;
    struct hone_block_cursor cursor;
    struct hone_core cores[HONE_MAX_CORES];
    size_t twin[HONE_MAX_CORES]; /* the first core whose blocks have all had the same shapes */
};

/* Twins are in the same state, so only the first of them is stepped through. */
static void run_wave(struct launch *launch, size_t wave)
{
    const struct hone_sim_kernel *kernel = launch->kernel;
    struct hone_block blocks[HONE_MAX_CORES];
    size_t first = wave * kernel->chip->cores, count = MIN(kernel->chip->cores, kernel->block_count - first);
    size_t twin[HONE_MAX_CORES];
    blocks[0] = hone_schedule_block(kernel, &launch->cursor, first);
    for (size_t i = 1; i < count; i++)
        blocks[i] = hone_schedule_block(kernel, &launch->cursor, first + i);
    struct hone_contention contention = hone_wave_contention(kernel, blocks, count);
    for (size_t i = 0; i < count; i++) {
        size_t like = launch->sink ? i : launch->twin[i];
        while (like < i && (launch->twin[like] != launch->twin[i] || !hone_same_shape(&blocks[like], &blocks[i])))
            like++;
        twin[i] = like;
        if (like < i)
            launch->cores[i] = launch->cores[like];
        else
            hone_core_run_block(&launch->cores[i], kernel, &blocks[i], &contention, launch->sink);
    }
    for (size_t i = 0; i < count; i++)
        launch->twin[i] = twin[i];
}

/* Runs one full wave in the place of `weight` waves. */
static void run_sample(struct launch *launch, size_t wave, size_t weight)
{
    struct hone_core before[HONE_MAX_CORES];
    double periods[HONE_MAX_CORES], mean = 0, times = (double)(weight - 1);
    size_t cores = launch->kernel->chip->cores;
    for (size_t i = 0; i < cores; i++)
        before[i] = launch->cores[i];
    run_wave(launch, wave);
    for (size_t i = 0; i < cores; i++) {
        periods[i] = launch->cores[i].free[0][HONE_PIPE_CUBE] - before[i].free[0][HONE_PIPE_CUBE];
        mean += periods[i] / (double)cores;
    }
    for (size_t i = 0; i < cores; i++) {
        /* A core may meet the same edge of one grid in every wave, but its luck with groups evens out. */
        double period = launch->kernel->gemm.group_count > 1 ? mean : periods[i];
        struct hone_span span = { "more blocks",  i,   0, HONE_PIPE_CUBE, launch->cores[i].free[0][HONE_PIPE_CUBE],
                                  period * times, NULL };
        if (launch->sink)
            launch->sink->take(launch->sink->context, &span);
        hone_core_repeat(&launch->cores[i], &before[i], period, times);
    }
}

static size_t affordable_waves(const struct hone_sim_kernel *kernel)
{
    const struct hone_tiling *tiling = &kernel->tiling;
    size_t depths = howmany(kernel->gemm.k, kernel->gemm.subkind == HONE_GEMM_GROUPED ? kernel->gemm.group_count : 1);
    size_t tiles = MIN(howmany(depths, tiling->l1_k), HONE_TILES_STEPPED) + 2; /* Two are for the contention. */
    size_t steps = tiles * (2 + 3 * howmany(MIN(depths, tiling->l1_k), tiling->l0_k));
    if (kernel->epilogue != HONE_EPILOGUE_NONE)
        steps += (kernel->program ? kernel->program->graph->memory_count + 1 : 5) *
                 howmany(tiling->l1_m, kernel->vector_rows);
    return MAX(FEWEST_WAVES, MIN(MOST_WAVES, MOST_STEPS / (steps * kernel->chip->cores)));
}

/* The first wave, which is cold, and the last, which is ragged, are always run. Those between are cut into equal
 * parts, each sampled at an arbitrary place so as not to fall in step with the grid. */
static void run_waves(struct launch *launch)
{
    size_t waves = howmany(launch->kernel->block_count, launch->kernel->chip->cores);
    size_t affordable = affordable_waves(launch->kernel);
    uint64_t random = 0;
    if (waves <= affordable + 2) {
        for (size_t wave = 0; wave < waves; wave++)
            run_wave(launch, wave);
        return;
    }
    run_wave(launch, 0);
    for (size_t part = 0; part < affordable; part++) {
        size_t first = 1 + (waves - 2) * part / affordable, end = 1 + (waves - 2) * (part + 1) / affordable;
        if (end - first > 1)
            run_sample(launch, first + hone_random_below(&random, end - first), end - first);
        else
            run_wave(launch, first);
    }
    run_wave(launch, waves - 1);
}

/* Launching and the padding stage, which every core waits for. */
static void start(struct launch *launch)
{
    const struct hone_sim_kernel *kernel = launch->kernel;
    bool mixed = kernel->epilogue != HONE_EPILOGUE_NONE || kernel->piece_count[0] || kernel->piece_count[1];
    struct hone_span span = { .name = "launch" };
    struct hone_core core = { .turns = { 0 } };
    span.ns = kernel->chip->launch_ns + (mixed ? kernel->chip->mixed_launch_ns : 0);
    if (launch->sink)
        launch->sink->take(launch->sink->context, &span);
    hone_core_wait(&core, span.ns);
    hone_core_run_padding(&core, kernel, launch->sink);
    hone_core_wait(&core, hone_core_end(&core));
    for (size_t i = 0; i < kernel->chip->cores; i++) {
        launch->cores[i] = core;
        launch->twin[i] = 0;
    }
}

static void time_gemm(const struct hone_sim_kernel *kernel, const struct hone_span_sink *sink,
                      struct hone_timing *timing)
{
    struct launch launch; /* Not zeroed: most of it is for cores that the chip lacks. */
    launch.kernel = kernel;
    launch.sink = sink;
    launch.cursor = (struct hone_block_cursor){ 0 };
    start(&launch);
    run_waves(&launch);
    for (size_t i = 0; i < kernel->chip->cores; i++)
        hone_timing_include(timing, &launch.cores[i]);
}

struct hone_timing hone_sim_time_spans(const struct hone_sim_kernel *kernel, const struct hone_span_sink *sink)
{
    struct hone_timing timing = { 0 };
    (hone_is_sweep(kernel) ? hone_time_sweep : time_gemm)(kernel, sink, &timing);
    for (unsigned pipe = 0; pipe < HONE_PIPE_COUNT; pipe++) {
        timing.busy_ns[pipe] = MIN(timing.busy_ns[pipe], timing.ns); /* A sample may overstate it. */
        if (timing.busy_ns[pipe] > timing.busy_ns[timing.bottleneck])
            timing.bottleneck = pipe;
    }
    return timing;
}

struct hone_timing hone_sim_time(const struct hone_sim_kernel *kernel)
{
    return hone_sim_time_spans(kernel, NULL);
}

cJSON *hone_timing_to_json(const struct hone_timing *timing)
{
    cJSON *json = cJSON_CreateObject(), *busy = cJSON_AddObjectToObject(json, "busy_ns");
    for (unsigned pipe = 0; pipe < HONE_PIPE_COUNT; pipe++)
        cJSON_AddNumberToObject(busy, hone_pipe_names[pipe], round(timing->busy_ns[pipe]));
    cJSON_AddStringToObject(json, "bottleneck", hone_pipe_names[timing->bottleneck]);
    return json;
}
