/* backends/sim/timing_model.h: the parts of the clock. Times are in ns, so a rate in GB/s is one in bytes per ns. */
#ifndef HONE_BACKENDS_SIM_TIMING_MODEL_H
#define HONE_BACKENDS_SIM_TIMING_MODEL_H

#include "backends/sim/schedule_stages.h"
#include "backends/sim/timing.h"

#define HONE_UNIT_COUNT (1 + HONE_VECTORS_PER_CORE)

/* What the cores of one wave do to one another's loads of A and B. */
struct hone_contention {
    double waiting[2];  /* the share of copies that wait for HBM */
    double fetching[2]; /* the share of bytes that a core is the first to ask HBM for */
    double stretch;     /* at least 1: how much longer loads take because bandwidth is shared */

    /* And the vector cores of a sweep to one another's copies. */
    double load_ns_per_byte, store_ns_per_byte; /* at least */
    double arrival_ns;                          /* from the end of a load to its data being there */
};

/* timing_price.c: how long a step holds its pipe. */
double hone_step_ns(const struct hone_sim_kernel *kernel, const struct hone_step *step,
                    const struct hone_contention *contention);

/* timing_program.c: the same for a program, in cycles. */
double hone_program_cycles(const struct hone_chip *chip, const struct hone_step *step);

/* timing_sweep.c: includes every vector core of a sweep in `timing`. `sink` may be NULL. */
void hone_time_sweep(const struct hone_sim_kernel *kernel, const struct hone_span_sink *sink,
                     struct hone_timing *timing);

/* The chance that data is gone when `bytes` of others have passed through L2. A hashed cache has no sharp edge. */
static inline double hone_evicted(const struct hone_chip *chip, double bytes)
{
    return MAX(0, MIN(1, (bytes / (double)chip->l2_bytes - 0.75) * 2));
}

/* The share of results that is pushed out of L2 before the end of a launch that touches `bytes`. */
static inline double hone_spilling(const struct hone_chip *chip, double bytes)
{
    return MAX(0, 1 - (double)chip->l2_bytes / bytes);
}

/* timing_memory.c: `blocks` are consecutive tasks that run side by side. */
struct hone_contention hone_wave_contention(const struct hone_sim_kernel *kernel, const struct hone_block *blocks,
                                            size_t count);

/* timing_core.c: one core's pipes and buffers. Zeroed, it is idle at time 0. */
struct hone_core {
    double free[HONE_UNIT_COUNT][HONE_PIPE_COUNT], busy[HONE_UNIT_COUNT][HONE_PIPE_COUNT];
    double written[HONE_STAGE_COUNT], read[HONE_STAGE_COUNT]; /* when the last step to do either ends */
    struct hone_turns turns;
};

/* A core while it takes steps: hone_core_take_step() is a visitor, with this as its context. */
struct hone_core_run {
    struct hone_core *core;
    const struct hone_sim_kernel *kernel;
    const struct hone_contention *contention;
    const struct hone_span_sink *sink;
    size_t index;
    double last_product_ns; /* when the latest cube step started */
};
void hone_core_take_step(void *context, const struct hone_step *step);
void hone_core_report(const struct hone_core_run *run, struct hone_span span); /* It must have a sink. */

/* At most this many turns of a k loop are stepped through. The rest repeat their steady state. */
#define HONE_TILES_STEPPED 10

/* `sink` may be NULL. */
void hone_core_run_block(struct hone_core *core, const struct hone_sim_kernel *kernel, const struct hone_block *block,
                         const struct hone_contention *contention, const struct hone_span_sink *sink);

/* Runs the first vector core's share of the padding stage. No other has more. */
void hone_core_run_padding(struct hone_core *core, const struct hone_sim_kernel *kernel,
                           const struct hone_span_sink *sink);

/* Moves the core on as if it had done `times` more of what it did since `before`, which took `period` each time. */
void hone_core_repeat(struct hone_core *core, const struct hone_core *before, double period, double times);

/* Leaves every pipe idle until `ns`. */
void hone_core_wait(struct hone_core *core, double ns);
double hone_core_end(const struct hone_core *core);

/* Raises the launch's time, and each pipe's, to those of a core that has finished. */
void hone_timing_include(struct hone_timing *timing, const struct hone_core *core);

static inline bool hone_same_shape(const struct hone_block *a, const struct hone_block *b)
{
    return a->rows == b->rows && a->cols == b->cols && a->depths == b->depths;
}

#endif
