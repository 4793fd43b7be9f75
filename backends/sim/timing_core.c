/* One core's pipes. Each runs its steps in order, and a step starts once its inputs are written and the last reader
 * of its output has finished. */
#include "backends/sim/timing_model.h"

/* L1 and L0 take in four tiles before a wait for L0C shows on MTE2, and that must not count as the pace. */
#define TILES_TO_SETTLE 6
#define TILES_MEASURED 2
#define PIECES_STEPPED 32

static const char *step_name(const struct hone_step *step)
{
    static const char *const actions[] = { "copy", "multiply", "multiply", "dequantize", "GELU", "program" };
    static const char *const copies[HONE_SIM_MEMORY_COUNT] = {
        [HONE_IN_C] = "store C",
        [HONE_IN_WORKSPACE] = "store to workspace",
        [HONE_IN_L1] = "A to L1",
        [HONE_IN_L0A] = "A to L0A",
        [HONE_IN_L0B] = "B to L0B",
        [HONE_IN_UB] = "load to UB",
        [HONE_IN_PRODUCT_TILES] = "store to workspace",
    };
    if (step->action != HONE_STEP_COPY)
        return actions[step->action];
    if (!copies[step->out.memory])
        return "store from UB";
    return step->out.memory == HONE_IN_L1 && step->out.stage >= HONE_STAGE_L1B ? "B to L1" : copies[step->out.memory];
}

void hone_core_report(const struct hone_core_run *run, struct hone_span span)
{
    span.core = run->index;
    run->sink->take(run->sink->context, &span);
}

void hone_core_take_step(void *context, const struct hone_step *step)
{
    struct hone_core_run *run = context;
    struct hone_core *core = run->core;
    double ns = hone_step_ns(run->kernel, step, run->contention);
    double ready = core->written[step->in[0].stage], least_end = 0;
    /* Unless the product goes to one of the core's own two tiles, FixPipe drains L0C behind the last cube step. */
    if (step->pipe == HONE_PIPE_FIXPIPE && run->kernel->epilogue != HONE_EPILOGUE_DEQUANTIZE && !run->kernel->program) {
        least_end = ready;
        ready = run->last_product_ns;
    }
    ready = MAX(ready, MAX(core->written[step->in[1].stage], core->written[step->in[2].stage]));
    double start = MAX(ready, MAX(core->free[step->unit][step->pipe], core->read[step->out.stage]));
    double end = MAX(start + ns, least_end);

    core->free[step->unit][step->pipe] = core->written[step->out.stage] = end;
    if (step->pipe == HONE_PIPE_MTE2 && run->contention)
        core->written[step->out.stage] += run->contention->arrival_ns;
    core->busy[step->unit][step->pipe] += ns;
    for (size_t i = 0; i < HONE_COUNT(step->in) && step->in[i].stage; i++)
        core->read[step->in[i].stage] = MAX(core->read[step->in[i].stage], end);
    core->written[0] = 0;
    if (step->pipe == HONE_PIPE_CUBE)
        run->last_product_ns = start;
    if (run->sink)
        hone_core_report(run, (struct hone_span){ step_name(step), 0, step->unit, step->pipe, end - ns, ns, step });
}

/* Shifts the first `pipes` pipes of one unit. */
static void repeat_pipes(struct hone_core *core, const struct hone_core *before, unsigned unit, unsigned pipes,
                         double period, double times)
{
    for (unsigned pipe = 0; pipe < pipes; pipe++) {
        core->free[unit][pipe] += period * times;
        core->busy[unit][pipe] += (core->busy[unit][pipe] - before->busy[unit][pipe]) * times;
    }
}

static void shift_stages(struct hone_core *core, unsigned end, double ns)
{
    for (unsigned stage = 1; stage < end; stage++) {
        core->written[stage] += ns;
        core->read[stage] += ns;
    }
}

void hone_core_repeat(struct hone_core *core, const struct hone_core *before, double period, double times)
{
    for (unsigned unit = 0; unit < HONE_UNIT_COUNT; unit++)
        repeat_pipes(core, before, unit, HONE_PIPE_COUNT, period, times);
    shift_stages(core, HONE_STAGE_COUNT, period * times);
}

/* The slowest pipe sets the pace, even while the others still live off what was buffered. The output of the block
 * before is left where it is, since it drains meanwhile. */
static void skip_tiles(struct hone_core_run *run, const struct hone_core *before, size_t tiles)
{
    struct hone_core *core = run->core;
    double period = 0, times = (double)tiles / TILES_MEASURED;
    for (unsigned pipe = 0; pipe <= HONE_PIPE_CUBE; pipe++)
        period = MAX(period, core->free[0][pipe] - before->free[0][pipe]);
    for (unsigned pipe = 0; run->sink && pipe <= HONE_PIPE_CUBE; pipe++)
        hone_core_report(
            run, (struct hone_span){ "more of the k loop", 0, 0, pipe, core->free[0][pipe], period * times, NULL });
    repeat_pipes(core, before, 0, HONE_PIPE_CUBE + 1, period, times);
    shift_stages(core, HONE_STAGE_L0C, period * times);
}

void hone_core_run_block(struct hone_core *core, const struct hone_sim_kernel *kernel, const struct hone_block *block,
                         const struct hone_contention *contention, const struct hone_span_sink *sink)
{
    struct hone_core_run run = { core, kernel, contention, sink, block->core, 0 };
    struct hone_visitor visitor = { hone_core_take_step, &run, core->turns };
    struct hone_block plain = *block;
    size_t next = 0;
    /* Where a core starts in k matters to L2 alone, and `contention` has allowed for that. */
    plain.first_tile = 0;
    if (!kernel->native->policy.preload)
        core->free[0][HONE_PIPE_MTE2] = MAX(core->free[0][HONE_PIPE_MTE2], core->free[0][HONE_PIPE_MTE1]);
    if (block->tiles > HONE_TILES_STEPPED) {
        hone_visit_tiles(kernel, &plain, 0, TILES_TO_SETTLE, &visitor);
        struct hone_core before = *core;
        hone_visit_tiles(kernel, &plain, TILES_TO_SETTLE, TILES_TO_SETTLE + TILES_MEASURED, &visitor);
        skip_tiles(&run, &before, block->tiles - HONE_TILES_STEPPED);
        next = block->tiles - HONE_TILES_STEPPED + TILES_TO_SETTLE + TILES_MEASURED;
    }
    hone_visit_tiles(kernel, &plain, next, block->tiles, &visitor);
    hone_visit_output(kernel, &plain, &visitor);
    core->turns = visitor.turns;
}

void hone_core_run_padding(struct hone_core *core, const struct hone_sim_kernel *kernel,
                           const struct hone_span_sink *sink)
{
    struct hone_core_run run = { .core = core, .kernel = kernel, .sink = sink };
    struct hone_visitor visitor = { hone_core_take_step, &run, core->turns };
    size_t vectors = kernel->chip->cores * HONE_VECTORS_PER_CORE;
    for (unsigned operand = 0; operand < 2; operand++) {
        size_t share = howmany(kernel->piece_count[operand], vectors), stepped = MIN(share, PIECES_STEPPED);
        struct hone_core before = *core;
        for (size_t i = 0; i < stepped; i++)
            hone_visit_piece(kernel, hone_schedule_piece(kernel, operand, i * vectors), &visitor);
        if (share == stepped)
            continue;
        double period = core->busy[1][HONE_PIPE_MTE3] - before.busy[1][HONE_PIPE_MTE3];
        double times = (double)(share - stepped) / (double)stepped, start = core->free[1][HONE_PIPE_MTE3];
        if (sink)
            hone_core_report(&run,
                             (struct hone_span){ "more pieces", 0, 1, HONE_PIPE_MTE3, start, period * times, NULL });
        hone_core_repeat(core, &before, period, times);
    }
}

void hone_core_wait(struct hone_core *core, double ns)
{
    for (unsigned unit = 0; unit < HONE_UNIT_COUNT; unit++)
        for (unsigned pipe = 0; pipe < HONE_PIPE_COUNT; pipe++)
            core->free[unit][pipe] = MAX(core->free[unit][pipe], ns);
}

double hone_core_end(const struct hone_core *core)
{
    double end = 0;
    for (unsigned unit = 0; unit < HONE_UNIT_COUNT; unit++)
        for (unsigned pipe = 0; pipe < HONE_PIPE_COUNT; pipe++)
            end = MAX(end, core->free[unit][pipe]);
    return end;
}

void hone_timing_include(struct hone_timing *timing, const struct hone_core *core)
{
    timing->ns = MAX(timing->ns, hone_core_end(core));
    for (unsigned unit = 0; unit < HONE_UNIT_COUNT; unit++)
        for (unsigned pipe = 0; pipe < HONE_PIPE_COUNT; pipe++)
            timing->busy_ns[pipe] = MAX(timing->busy_ns[pipe], core->busy[unit][pipe]);
}
