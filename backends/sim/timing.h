/* backends/sim/timing.h: the simulator's clock. docs/simulator-model.md says what it models. */
#ifndef HONE_BACKENDS_SIM_TIMING_H
#define HONE_BACKENDS_SIM_TIMING_H

#include "backends/sim/schedule.h"

extern const char *const hone_pipe_names[HONE_PIPE_COUNT];

struct hone_timing {
    double ns;
    double busy_ns[HONE_PIPE_COUNT]; /* on the core where each pipe is busiest */
    enum hone_pipe bottleneck;       /* the busiest of those */
};

/* Times one launch from a cold cache. It is deterministic, and takes tens of ms at most whatever the problem. */
struct hone_timing hone_sim_time(const struct hone_sim_kernel *kernel);

/* {"busy_ns": {pipe: ns}, "bottleneck": pipe} */
cJSON *hone_timing_to_json(const struct hone_timing *timing);

/* A stretch of one pipe's time. `step` is NULL where the clock extrapolated or the launch is being set up. */
struct hone_span {
    const char *name;
    size_t core;
    unsigned unit;
    enum hone_pipe pipe;
    double start_ns, ns;
    const struct hone_step *step;
};

struct hone_span_sink {
    void (*take)(void *context, const struct hone_span *span);
    void *context;
};

/* The same timing, telling `sink` of each span: wave after wave, and within a wave core after core. */
struct hone_timing hone_sim_time_spans(const struct hone_sim_kernel *kernel, const struct hone_span_sink *sink);

#endif
