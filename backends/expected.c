/* hone_runner_reference(): makes a problem's inputs, and works out what a correct config makes of them. */
#include "backends/runner.h"

#include "backends/input_ranges.h"
#include "backends/stage.h"
#include "backends/tolerance.h"
#include "ops/reference.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* A few signed sums can land near zero, or on whole numbers, by chance. Further draws of the inputs show that. */
#define FEW_OUTPUTS 8
#define DRAWS_FOR_FEW 4
#define INPUT_SAMPLE 4096

static const struct {
    const char *op;
    hone_host_reference *compute;
} host_references[] = {
    { "gemm/basic", hone_gemm_reference },   { "gemm/optimized", hone_gemm_reference },
    { "gemm/grouped", hone_gemm_reference }, { "gemm/grouped_slice_m", hone_gemm_reference },
    { "gemm/quant", hone_gemm_reference },   { "gemm/gelu", hone_gemm_reference },
    { "gemm/batched", hone_gemm_reference },
};

struct oracle {
    struct hone_stage *stage;
    const struct hone_plan *plan;
    hone_host_reference *host;     /* or NULL */
    struct hone_instance instance; /* has a program only if some output needs a run on the device */
    struct hone_filler filler;
    struct hone_output_facts facts[HONE_MAX_ARGS];
    double finite_share; /* from the reference of a fused problem */
};

static unsigned char *view_of(const struct oracle *oracle, size_t position, bool expected)
{
    const struct hone_dataset *data = &oracle->stage->data;
    size_t storage = oracle->plan->op->args[position].storage;
    return (expected ? hone_dataset_expected : hone_dataset_initial)(data, oracle->filler.set, storage) +
           oracle->plan->args[position].offset;
}

static bool needs_run(const struct hone_arg *arg)
{
    return hone_arg_is_output(arg) && arg->expect.kind == HONE_CONTENT_NONE;
}

static bool is_random(const struct hone_arg *arg)
{
    return hone_arg_is_shared(arg) && arg->fill.kind == HONE_CONTENT_RANDOM;
}

static bool expects_blob(const struct hone_arg *arg)
{
    return arg->expect.kind == HONE_CONTENT_BLOB;
}

static bool any(const struct hone_operation *op, bool (*test)(const struct hone_arg *arg))
{
    for (size_t i = 0; i < op->arg_count; i++)
        if (test(&op->args[i]))
            return true;
    return false;
}

static enum hone_status compute_on_host(struct oracle *oracle, struct hone_error *err)
{
    const struct hone_operation *op = oracle->plan->op;
    const struct hone_dataset *data = &oracle->stage->data;
    struct hone_host_call call = { .problem = oracle->filler.binding.problem,
                                   .plan = oracle->plan,
                                   .sample = &data->sample,
                                   .whole_inputs = oracle->filler.set == HONE_SET_WHOLE };
    for (size_t i = 0; i < op->arg_count; i++) {
        call.inputs[i] = hone_plan_is_input(oracle->plan, i) ? view_of(oracle, i, false) : NULL;
        call.outputs[i] = hone_arg_is_output(&op->args[i]) ? view_of(oracle, i, true) : NULL;
        unsigned char *upper =
            call.outputs[i] ? hone_dataset_upper(data, oracle->filler.set, op->args[i].storage) : NULL;
        call.uppers[i] = upper ? upper + oracle->plan->args[i].offset : NULL;
        if (!call.outputs[i] || hone_dataset_is_sampled(data))
            continue;
        memcpy(call.outputs[i], view_of(oracle, i, false), oracle->plan->args[i].bytes); /* Padding must stay. */
        if (upper)
            memcpy(call.uppers[i], view_of(oracle, i, false), oracle->plan->args[i].bytes);
    }
    HONE_TRY(oracle->host(&call, err));
    oracle->finite_share = call.finite_share;
    for (size_t i = 0; i < op->arg_count; i++) {
        oracle->facts[i].reduction = call.reduction;
        oracle->facts[i].magnitude = call.magnitude;
        oracle->facts[i].rounds_once = true;
        oracle->facts[i].inexact = call.inexact;
    }
    return HONE_OK;
}

/* Sets `changed` if the run wrote anything. */
static bool compute_on_device(struct oracle *oracle, bool *changed)
{
    const struct hone_plan *plan = oracle->plan;
    double ns;
    if (!hone_stage_run_guarded(oracle->stage, &oracle->instance, oracle->filler.set, &ns))
        return false;
    for (size_t i = 0; i < plan->op->arg_count; i++) {
        const struct hone_plan_arg *view = &plan->args[i];
        if (!hone_arg_is_output(&plan->op->args[i]))
            continue;
        if (!hone_stage_read(oracle->stage, &oracle->instance, plan->op->args[i].storage,
                             HONE_GUARD_BYTES + view->offset, view_of(oracle, i, true), view->bytes))
            return false;
        *changed |= memcmp(view_of(oracle, i, true), view_of(oracle, i, false), view->bytes) != 0;
    }
    return true;
}

static enum hone_status compute_declared(const struct oracle *oracle, struct hone_error *err)
{
    const struct hone_plan *plan = oracle->plan;
    struct hone_filler filler = oracle->filler;
    struct hone_array inputs[HONE_MAX_ARGS];
    for (size_t i = 0; i < plan->op->arg_count; i++) {
        inputs[i] = (struct hone_array){ 0 };
        if (hone_plan_is_input(plan, i))
            inputs[i] = (struct hone_array){ plan->args[i].dtype, view_of(oracle, i, false), plan->args[i].count };
        filler.binding.slots[HONE_SLOT_INPUTS + i] = (struct hone_value){ .type = HONE_ARRAY, .array = &inputs[i] };
    }
    for (size_t i = 0; i < plan->op->arg_count; i++)
        if (hone_arg_is_output(&plan->op->args[i]))
            HONE_TRY_IN(hone_fill(&filler, &plan->op->args[i].expect, i, &plan->args[i], view_of(oracle, i, true), err),
                        err, "expected output");
    return HONE_OK;
}

/* An in-place reduction leaves most of its buffer as it was, and those elements say nothing about its rounding. */
static void survey_output(struct oracle *oracle, size_t position)
{
    const struct hone_plan_arg *view = &oracle->plan->args[position];
    const unsigned char *before = view_of(oracle, position, false), *after = view_of(oracle, position, true);
    struct hone_output_facts *facts = &oracle->facts[position];
    uint64_t poison = hone_poison(view->dtype, oracle->filler.set);
    size_t size = hone_dtypes[view->dtype].size, earlier = facts->survey.finite + facts->survey.infinite;
    bool updated = hone_plan_is_input(oracle->plan, position) && memcmp(before, after, view->bytes) != 0;
    for (size_t start = 0, end; start < view->count; start = end + 1) {
        end = updated ? start : view->count;
        while (end < view->count && memcmp(before + end * size, after + end * size, size) != 0)
            end++;
        hone_survey_add(&facts->survey, view->dtype, after + start * size, end - start, poison);
    }
    facts->produced = facts->survey.finite + facts->survey.infinite - earlier;
}

struct surveyed {
    struct hone_survey *survey;
    enum hone_dtype dtype;
    const unsigned char *data;
};

static bool survey_run(void *context, struct hone_run run)
{
    const struct surveyed *output = context;
    hone_survey_add(output->survey, output->dtype, output->data + run.first * hone_dtypes[output->dtype].size,
                    run.count, 0);
    return true;
}

static void survey_sample(struct oracle *oracle, size_t position)
{
    struct surveyed output = { &oracle->facts[position].survey, oracle->plan->args[position].dtype,
                               view_of(oracle, position, true) };
    hone_dataset_walk(&oracle->stage->data, position, survey_run, &output);
}

/* Leaves one draw of the filler's set in the dataset, and adds it to the facts. A failed run fails the outcome. */
static enum hone_status compute(struct oracle *oracle, bool *changed, struct hone_error *err)
{
    const struct hone_plan *plan = oracle->plan;
    hone_worker_enter(oracle->stage->device->worker, HONE_PHASE_HOST);
    HONE_TRY(hone_dataset_fill(&oracle->stage->data, &oracle->filler, err));
    if (oracle->instance.program && !compute_on_device(oracle, changed))
        return HONE_OK;
    HONE_TRY(oracle->host ? compute_on_host(oracle, err) : compute_declared(oracle, err));
    for (size_t i = 0; i < plan->op->arg_count; i++)
        if (hone_arg_is_output(&plan->op->args[i]) && hone_dtypes[plan->args[i].dtype].epsilon > 0)
            (hone_dataset_is_sampled(&oracle->stage->data) ? survey_sample : survey_output)(oracle, i);
    return HONE_OK;
}

static bool is_few_floats(const struct oracle *oracle, size_t position)
{
    size_t produced = oracle->facts[position].produced;
    return !oracle->host && produced > 0 && produced < FEW_OUTPUTS;
}

/* The first draw shows how many values there are. */
static unsigned count_draws(const struct oracle *oracle)
{
    const struct hone_operation *op = oracle->plan->op;
    for (size_t i = 0; i < op->arg_count; i++)
        if (is_few_floats(oracle, i) && any(op, is_random) && !any(op, expects_blob))
            return DRAWS_FOR_FEW;
    return 1;
}

/* A sum is no more accurate than its terms are large. Where the inputs are fixed, this stands in for further draws. */
static double input_magnitude(const struct oracle *oracle)
{
    struct hone_survey survey = { 0 };
    for (size_t i = 0; i < oracle->plan->op->arg_count; i++) {
        const struct hone_plan_arg *view = &oracle->plan->args[i];
        if (hone_plan_is_input(oracle->plan, i) && hone_dtypes[view->dtype].epsilon > 0)
            hone_survey_add(&survey, view->dtype, view_of(oracle, i, false), MIN(view->count, INPUT_SAMPLE), 0);
    }
    return hone_survey_rms(&survey);
}

static enum hone_status reject_nan(struct oracle *oracle, size_t position, struct hone_error *err)
{
    const struct hone_arg *arg = &oracle->plan->op->args[position];
    size_t index = oracle->facts[position].survey.first_nan;
    if (!oracle->instance.program || !needs_run(arg))
        return hone_fail(err, HONE_INVALID, "the expected value of %s[%zu] is NaN, which no result can match",
                         arg->name, index);
    hone_outcome_fail(oracle->instance.outcome, HONE_TRIAL_WRONG,
                      "%s[%zu] is NaN. %sIf it needs inputs within some range, bound them, as with \"fill\": "
                      "{\"random\": [0, 1]}. A read beyond a buffer, or of an unwritten workspace, also gives NaN",
                      arg->name, index,
                      hone_plan_is_input(oracle->plan, position)
                          ? ""
                          : "If the kernel reads this output, declare it read_write with a fill. ");
    return HONE_OK;
}

/* Ends with draw 0, which stays in the dataset. */
static enum hone_status compute_draws(struct oracle *oracle, unsigned draws, bool *changed, struct hone_error *err)
{
    for (size_t i = 0; i < oracle->plan->op->arg_count; i++)
        oracle->facts[i] = (struct hone_output_facts){ .set = oracle->filler.set };
    while (draws > 0 && oracle->instance.outcome->status == HONE_TRIAL_OK) {
        oracle->filler.draw = --draws;
        HONE_TRY(compute(oracle, changed, err));
    }
    return HONE_OK;
}

/* Sets `usable`. What makes the first set unusable is a fault; the second is merely dropped. */
static enum hone_status make_set(struct oracle *oracle, enum hone_input_set set, bool *usable, struct hone_error *err)
{
    const struct hone_operation *op = oracle->plan->op;
    struct hone_outcome *outcome = oracle->instance.outcome;
    bool required = set == HONE_SET_RANDOM, changed = !oracle->instance.program;
    *usable = false;
    oracle->filler.set = set;

    enum hone_status status = compute_draws(oracle, 1, &changed, err);
    unsigned draws = count_draws(oracle);
    if (status == HONE_OK && draws > 1)
        status = compute_draws(oracle, draws, &changed, err);
    if (status != HONE_OK) /* An expected value may be undefined on whole numbers, as 1 / (x[i] - 1) is. */
        return required || status != HONE_INVALID ? status : HONE_OK;
    if (outcome->status == HONE_TRIAL_OK && required && !changed)
        hone_outcome_fail(outcome, HONE_TRIAL_WRONG,
                          "no output was written, so nothing can be checked; see that the launch sizes, the order of "
                          "the arguments and their access are right");
    if (outcome->status != HONE_TRIAL_OK || !changed)
        return HONE_OK;

    for (size_t i = 0; i < op->arg_count; i++) {
        struct hone_output_facts *facts = &oracle->facts[i];
        if (!hone_arg_is_output(&op->args[i]))
            continue;
        if (facts->survey.nans > 0 || (!required && facts->survey.infinite > 0))
            return required ? reject_nan(oracle, i, err) : HONE_OK;
        facts->operands = oracle->host ? 0 : input_magnitude(oracle);
        if (draws == 1 && is_few_floats(oracle, i))
            facts->magnitude = facts->operands;
        HONE_TRY(hone_tolerance_derive(&oracle->filler.binding, oracle->plan, i, facts,
                                       &oracle->stage->data.header->bounds[set][i], err));
    }
    *usable = true;
    return HONE_OK;
}

static enum hone_status compute_fused(void *context, double *finite_share, struct hone_error *err)
{
    struct oracle *oracle = context;
    hone_worker_enter(oracle->stage->device->worker, HONE_PHASE_HOST);
    HONE_TRY(hone_dataset_fill(&oracle->stage->data, &oracle->filler, err));
    HONE_TRY(compute_on_host(oracle, err));
    *finite_share = oracle->finite_share;
    return HONE_OK;
}

/* The outputs are ranges, which need no tolerance and may hold NaN. The whole set keeps both signs in any case. */
static enum hone_status make_fused_set(struct oracle *oracle, enum hone_input_set set, bool *usable,
                                       struct hone_error *err)
{
    double finite_share;
    *usable = true;
    oracle->filler.set = set;
    if (set == HONE_SET_WHOLE)
        return compute_fused(oracle, &finite_share, err);
    return hone_choose_inputs(&oracle->filler, oracle->stage->data.set_bytes, compute_fused, oracle, err);
}

static enum hone_status make_sets(struct oracle *oracle, struct hone_error *err)
{
    struct hone_dataset *data = &oracle->stage->data;
    unsigned count = 0;
    HONE_TRY(hone_dataset_create(data, oracle->stage->device->worker->shared_fd, err));
    for (bool usable = true; usable && count < data->planned_sets; count += usable)
        HONE_TRY((oracle->host == hone_fused_reference ? make_fused_set : make_set)(oracle, (enum hone_input_set)count,
                                                                                    &usable, err));
    if (oracle->instance.outcome->status == HONE_TRIAL_OK)
        hone_dataset_publish(data, count);
    return HONE_OK;
}

static bool has_tuned_groups(const struct hone_launches *launches)
{
    for (size_t i = 0; i < launches->count; i++)
        for (unsigned d = 0; d < launches->items[i].dims; d++)
            if (hone_expr_params(launches->items[i].local[d]))
                return true;
    return false;
}

/* A reference kernel takes its macros and sizes from a config, and another may suit it better. That is likely if the
 * config's own kernels cannot be made ready either, in which case `outcome` becomes their failure. */
static bool is_config_at_fault(struct hone_stage *stage, const struct hone_binding *config,
                               struct hone_outcome *outcome)
{
    struct hone_outcome own = { 0 };
    struct hone_instance instance = { .config = config, .outcome = &own };
    if (outcome->status != HONE_TRIAL_COMPILE && outcome->status != HONE_TRIAL_LAUNCH)
        return false;
    hone_stage_prepare(stage, &instance, 1);
    hone_stage_release(stage, &instance);
    if (own.status == HONE_TRIAL_OK)
        return outcome->status == HONE_TRIAL_LAUNCH && has_tuned_groups(&config->op->reference);
    *outcome = own;
    return true;
}

enum hone_status hone_runner_reference(void *state, const struct hone_binding *config, struct hone_outcome *outcome,
                                       struct hone_error *err)
{
    struct hone_stage *stage = state;
    const struct hone_operation *op = config->op;
    struct oracle oracle = {
        .stage = stage,
        .plan = &stage->data.plan,
        .instance = { .config = config, .is_reference = op->reference.count > 0, .outcome = outcome },
        .filler = { .binding = *config, .blob_dir = stage->device->worker->blob_dir },
    };
    for (size_t i = 0; i < HONE_COUNT(host_references); i++)
        if (!op->apart && strcmp(op->op, host_references[i].op) == 0)
            oracle.host = host_references[i].compute;
    if (hone_problem_is_fused(config->problem))
        oracle.host = hone_fused_reference;

    if (!oracle.host && any(op, needs_run))
        hone_stage_prepare(stage, &oracle.instance, 1);
    enum hone_status status = outcome->status == HONE_TRIAL_OK ? make_sets(&oracle, err) : HONE_OK;
    hone_stage_release(stage, &oracle.instance);
    if (status != HONE_OK || outcome->status != HONE_TRIAL_OK)
        hone_dataset_detach(&stage->data); /* It is still writable. */

    if (status == HONE_OK && oracle.instance.is_reference && outcome->status != HONE_TRIAL_OK &&
        !is_config_at_fault(stage, config, outcome))
        return hone_fail(err, HONE_INVALID, "the reference kernel failed: %s", outcome->message);
    return status;
}
