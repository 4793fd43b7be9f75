/* The row that times a fused chain of five calls beside the memory's bandwidth and the same calls, one to a kernel. */
#include "tools/bench/loops.h"
#include "tools/bench/rows.h"

#include <math.h>
#include <stdio.h>

#define SIDE 8192 /* 64 Mi elements */
#define STEPS 5

static const char fused_expression[] = "y = max(x * scale + bias, 0) * gate + residual";
static const char *const steps[STEPS] = {
    "y = x * scale", "t = y + bias", "y = max(t, 0)", "t = y * gate", "y = t + residual",
};

static const struct {
    const char *name, *config;
} tensors[] = {
    { "x", "fp32:row" },        { "scale", "fp32:scalar" }, { "bias", "fp32:row_vector" }, { "gate", "fp32:row" },
    { "residual", "fp32:row" }, { "t", "fp32:row" },        { "y", "fp32:row" },
};

/* Found once, so that no timed call looks for them. */
static struct tensor *x, *gate, *residual;

/* Each of the six kernels gets the same time. */
static enum hone_status tune_expression(struct bench *bench, const char *expression, cJSON *answers,
                                        struct hone_error *err)
{
    struct job job = { "elementwise/fused", cJSON_CreateArray(), .seconds = bench->seconds / (1.0 + STEPS) };
    cJSON *problem = hone_json_push_object(job.problems), *shape = cJSON_AddObjectToObject(problem, "shape");
    cJSON *configs = cJSON_AddObjectToObject(problem, "tensors");
    cJSON_AddNumberToObject(shape, "rows", SIDE);
    cJSON_AddNumberToObject(shape, "cols", SIDE);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(problem, "attributes"), "expr", expression);
    for (size_t t = 0; t < HONE_COUNT(tensors); t++)
        if (hone_mentions(expression, tensors[t].name))
            cJSON_AddStringToObject(configs, tensors[t].name, tensors[t].config);
    return tune(bench, job, answers, err);
}

static enum hone_status launch_steps(const struct ring *ring, struct hone_error *err)
{
    for (size_t step = 1; step < ring->winner_count; step++)
        HONE_TRY(ring_launch(ring, step, err));
    return HONE_OK;
}

static enum hone_status copy_on_device(const struct ring *ring, struct hone_error *err)
{
    return rig_check(clEnqueueCopyBuffer(ring->rig->queue, x->memory, ring->output->memory, 0, 0,
                                         x->count * sizeof(float), 0, NULL, NULL),
                     "copy", err);
}

static enum hone_status copy_on_host(const struct ring *ring, struct hone_error *err)
{
    loops_copy(ring->output->host, x->host, x->count);
    return HONE_OK;
}

static enum hone_status add_cached(const struct ring *ring, struct hone_error *err)
{
    loops_add_three(ring->output->host, x->host, gate->host, residual->host, x->count, false);
    return HONE_OK;
}

static enum hone_status add_streaming(const struct ring *ring, struct hone_error *err)
{
    loops_add_three(ring->output->host, x->host, gate->host, residual->host, x->count, true);
    return HONE_OK;
}

static enum hone_status read_only(const struct ring *ring, struct hone_error *err)
{
    loops_read_three(x->host, gate->host, residual->host, x->count);
    return HONE_OK;
}

enum { FUSED, UNFUSED, FIRST_GAUGE };

/* `arrays` counts each matrix that is read or written once, whatever more the caches move. */
static const struct {
    int arrays;
    struct contestant contestant;
} field[] = {
    [FUSED] = { 4, { "hone, fused", .call = launch_winner, .wait = race_wait_for_queue, .fetch = ring_fetch_output } },
    [UNFUSED] = { 12,
                  { "hone, unfused", .call = launch_steps, .wait = race_wait_for_queue, .fetch = ring_fetch_output } },
    { 2, { "clEnqueueCopyBuffer", .gauge = true, .call = copy_on_device, .wait = race_wait_for_queue } },
    { 2, { "memcpy", .on_host = true, .gauge = true, .enter = enter_on_cpu, .call = copy_on_host } },
    { 4, { "a + b + c in C", .on_host = true, .gauge = true, .enter = enter_on_cpu, .call = add_cached } },
    { 4,
      { "The same with streaming stores", .on_host = true, .gauge = true, .enter = enter_on_cpu,
        .call = add_streaming } },
    { 3, { "The same with no stores", .on_host = true, .gauge = true, .enter = enter_on_cpu, .call = read_only } },
};

static enum hone_status load(struct ring *ring, const cJSON *answers, struct hone_error *err)
{
    const cJSON *answer;
    cJSON_ArrayForEach (answer, answers)
        HONE_TRY(ring_add(ring, answer, err));
    for (size_t t = 0; t < HONE_COUNT(tensors); t++)
        if (!ring_tensor(ring, tensors[t].name))
            return hone_fail(err, HONE_INVALID, "the answers have no tensor %s", tensors[t].name);
    HONE_TRY(ring_choose_output(ring, "y", 1e-6, err));
    x = ring_tensor(ring, "x");
    gate = ring_tensor(ring, "gate");
    residual = ring_tensor(ring, "residual");
    const float scale = ring_tensor(ring, "scale")->host[0], *bias = ring_tensor(ring, "bias")->host;
    for (size_t i = 0; i < x->count; i++)
        ring->expected[i] = fmaxf(x->host[i] * scale + bias[i % SIDE], 0) * gate->host[i] + residual->host[i];
    return HONE_OK;
}

/* The bandwidth is that of the fastest gauge. */
static enum hone_status compare(struct bench *bench, const struct ring *ring, struct hone_error *err)
{
    struct entrant entrants[HONE_COUNT(field)];
    double share = INFINITY;
    for (size_t i = 0; i < HONE_COUNT(field); i++)
        entrants[i] = (struct entrant){ .who = &field[i].contestant, .ring = ring };
    HONE_TRY(race(entrants, HONE_COUNT(field), ROUNDS, err));
    printf("\n| `%s` | Matrices moved | Time | GB/s |\n|---|---|---|---|\n", fused_expression);
    for (size_t i = 0; i < HONE_COUNT(field); i++) {
        double ns = race_time(&entrants[i]), bytes = (double)(x->count * sizeof(float)) * field[i].arrays;
        if (!entrants[i].who)
            continue;
        printf("| %s | %d | %s | %.1f |\n", entrants[i].who->name, field[i].arrays, race_time_text(&entrants[i]).text,
               bytes / ns);
        if (i >= FIRST_GAUGE)
            share =
                fmin(share, race_lead(&entrants[FUSED], &entrants[i]).median * field[FUSED].arrays / field[i].arrays);
    }
    judge(bench, share, 0.9, "The fused chain, over the memory's bandwidth");
    judge(bench, race_lead(&entrants[FUSED], &entrants[UNFUSED]).median, 2.5,
          "The fused chain, over its calls unfused");
    return HONE_OK;
}

enum hone_status row_chain(struct bench *bench, cJSON *answers, struct hone_error *err)
{
    struct ring ring = { .rig = &bench->rig };
    HONE_TRY(tune_expression(bench, fused_expression, answers, err));
    for (size_t i = 0; i < STEPS; i++)
        HONE_TRY(tune_expression(bench, steps[i], answers, err));
    enum hone_status status = load(&ring, answers, err);
    if (status == HONE_OK)
        status = compare(bench, &ring, err);
    ring_empty(&ring);
    return status;
}
