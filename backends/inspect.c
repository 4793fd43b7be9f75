#include "backends/inspect.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

/* Compares `bytes` of a slot with `want`, or with the range from there to any `upper`. False only if they cannot be
 * read. */
static bool scan(struct hone_stage *stage, struct hone_instance *instance, size_t slot, size_t offset,
                 const unsigned char *want, const unsigned char *upper, size_t bytes,
                 struct hone_comparison *comparison)
{
    for (size_t done = 0; done < bytes; done += HONE_CHUNK_BYTES) {
        size_t step = MIN(bytes - done, HONE_CHUNK_BYTES);
        if (!hone_stage_read(stage, instance, slot, offset + done, stage->chunk, step))
            return false;
        size_t count = step / hone_dtypes[comparison->dtype].size;
        if (upper)
            hone_compare_between(comparison, stage->chunk, want + done, upper + done, count);
        else
            hone_compare(comparison, stage->chunk, want + done, count);
    }
    return true;
}

static struct hone_label format_element(enum hone_dtype dtype, double value)
{
    struct hone_label label;
    int digits = hone_dtypes[dtype].epsilon > 0 && dtype != HONE_FP64 ? 8 : 17;
    snprintf(label.text, sizeof label.text, isnan(value) ? "NaN" : "%.*g", digits, value);
    return label;
}

static bool inspect_guard(struct hone_stage *stage, struct hone_instance *instance, const struct hone_plan *plan,
                          size_t storage, size_t slot, bool after)
{
    uint64_t pattern[HONE_GUARD_BYTES / sizeof(uint64_t)];
    size_t position = hone_storage_edge(plan, storage, after);
    const struct hone_plan_arg *view = &plan->args[position];
    struct hone_comparison comparison = { .dtype = view->dtype };
    hone_fill_pattern(pattern, sizeof pattern,
                      hone_guard_pattern(plan->args[hone_storage_edge(plan, storage, false)].dtype, slot));
    if (!scan(stage, instance, slot, after ? HONE_GUARD_BYTES + plan->storages[storage].bytes : 0,
              (const unsigned char *)pattern, NULL, sizeof pattern, &comparison))
        return false;
    if (comparison.differing == 0)
        return true;

    const char *name = plan->op->args[position].name;
    size_t elements_before = (HONE_GUARD_BYTES + view->offset) / hone_dtypes[view->dtype].size;
    long long index =
        (long long)comparison.first.index + (after ? (long long)view->count : -(long long)elements_before);
    stage->device->worker->spent = true;
    return hone_outcome_fail(
        instance->outcome, HONE_TRIAL_WRONG,
        "wrote %s of '%s', which has %zu elements: %s[%lld] became %s (%zu changed in the guard zone)",
        after ? "past the end" : "before the start", name, view->count, name, index,
        format_element(view->dtype, comparison.first.got).text, comparison.differing);
}

static bool inspect_both_guards(struct hone_stage *stage, struct hone_instance *instance, const struct hone_plan *plan,
                                size_t storage, size_t slot)
{
    return inspect_guard(stage, instance, plan, storage, slot, true) &&
           inspect_guard(stage, instance, plan, storage, slot, false);
}

bool hone_inspect_guards(struct hone_stage *stage, struct hone_instance *instance)
{
    const struct hone_dataset *data = &stage->data;
    for (size_t i = 0; i < data->plan.op->storage_count; i++)
        if (data->initial[i] && !inspect_both_guards(stage, instance, &data->plan, i, i))
            return false;
    for (size_t i = 0; i < instance->plan.op->storage_count; i++)
        if (instance->slots[i] && !inspect_both_guards(stage, instance, &instance->plan, i, instance->slots[i]))
            return false;
    return true;
}

/* Bytes of a storage in which no view starts or ends. */
struct stretch {
    size_t start, end;
    int owner; /* the position of a view that covers it, a writable one if any does; or -1 */
};

static struct stretch stretch_at(const struct hone_plan *plan, size_t storage, size_t start)
{
    struct stretch stretch = { start, plan->storages[storage].bytes, -1 };
    for (size_t i = 0; i < plan->op->arg_count; i++) {
        const struct hone_arg *arg = &plan->op->args[i];
        size_t from = plan->args[i].offset, to = from + plan->args[i].bytes;
        if (!hone_arg_is_shared(arg) || arg->storage != storage || to <= start)
            continue;
        size_t edge = from > start ? from : to;
        stretch.end = MIN(stretch.end, edge);
        if (from <= start && (stretch.owner < 0 || hone_arg_is_output(arg)))
            stretch.owner = (int)i;
    }
    return stretch;
}

static bool inspect_unchanged(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set,
                              size_t storage, struct stretch stretch)
{
    const struct hone_plan *plan = &stage->data.plan;
    size_t position = stretch.owner >= 0 ? (size_t)stretch.owner : hone_storage_edge(plan, storage, false);
    const struct hone_plan_arg *view = &plan->args[position];
    const char *name = plan->op->args[position].name;
    size_t size = hone_dtypes[view->dtype].size;
    bool in_elements = stretch.owner >= 0 && stretch.start % size == 0 && stretch.end % size == 0;
    struct hone_comparison comparison = { .dtype = in_elements ? view->dtype : HONE_U8 };
    if (!scan(stage, instance, storage, HONE_GUARD_BYTES + stretch.start,
              hone_dataset_initial(&stage->data, set, storage) + stretch.start, NULL, stretch.end - stretch.start,
              &comparison))
        return false;
    if (comparison.differing == 0)
        return true;
    if (!in_elements)
        return hone_outcome_fail(
            instance->outcome, HONE_TRIAL_WRONG,
            "wrote outside the writable views of the storage of '%s': %zu bytes changed, from byte %zu", name,
            comparison.differing, stretch.start + comparison.first.index);
    return hone_outcome_fail(instance->outcome, HONE_TRIAL_WRONG,
                             "wrote to the read-only input '%s': %s[%zu] went from %s to %s (%zu of %zu changed); if "
                             "that is meant, declare it read_write",
                             name, name, (stretch.start - view->offset) / size + comparison.first.index,
                             format_element(view->dtype, comparison.first.want).text,
                             format_element(view->dtype, comparison.first.got).text, comparison.differing, view->count);
}

/* One argument, a run of its elements at a time. */
struct inspection {
    struct hone_stage *stage;
    struct hone_instance *instance;
    enum hone_input_set set;
    size_t position;
    struct hone_comparison comparison; /* of an output */
};

static struct stretch stretch_of(const struct inspection *inspection, struct hone_run run)
{
    const struct hone_plan_arg *view = &inspection->stage->data.plan.args[inspection->position];
    size_t size = hone_dtypes[view->dtype].size, start = view->offset + run.first * size;
    return (struct stretch){ start, start + run.count * size, (int)inspection->position };
}

static bool inspect_input_run(void *context, struct hone_run run)
{
    const struct inspection *inspection = context;
    return inspect_unchanged(inspection->stage, inspection->instance, inspection->set,
                             inspection->stage->data.plan.op->args[inspection->position].storage,
                             stretch_of(inspection, run));
}

static bool inspect_sampled_inputs(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set)
{
    struct inspection inspection = { .stage = stage, .instance = instance, .set = set };
    for (const struct hone_operation *op = stage->data.plan.op; inspection.position < op->arg_count;
         inspection.position++)
        if (!hone_arg_is_output(&op->args[inspection.position]) &&
            !hone_dataset_walk(&stage->data, inspection.position, inspect_input_run, &inspection))
            return false;
    return true;
}

bool hone_inspect_inputs(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set)
{
    const struct hone_plan *plan = &stage->data.plan;
    if (hone_dataset_is_sampled(&stage->data))
        return inspect_sampled_inputs(stage, instance, set);
    for (size_t storage = 0; storage < plan->op->storage_count; storage++) {
        for (size_t start = 0; stage->data.initial[storage] && start < plan->storages[storage].bytes;) {
            struct stretch stretch = stretch_at(plan, storage, start);
            bool writable = stretch.owner >= 0 && hone_arg_is_output(&plan->op->args[stretch.owner]);
            if (!writable && !inspect_unchanged(stage, instance, set, storage, stretch))
                return false;
            start = stretch.end;
        }
    }
    return true;
}

static bool report_output(const char *name, const struct hone_comparison *comparison, bool whole_inputs,
                          struct hone_outcome *outcome)
{
    const struct hone_difference *first = &comparison->first;
    char text[512] = "";
    if (first->got_poison)
        hone_append(text, sizeof text, "was never written");
    else
        hone_append(text, sizeof text, "is %s", format_element(comparison->dtype, first->got).text);
    if (first->want_poison)
        hone_append(text, sizeof text, ", but the reference leaves it unwritten");
    else if (!comparison->bound && first->want < first->upper)
        hone_append(text, sizeof text, ", want %s to %s", format_element(comparison->dtype, first->want).text,
                    format_element(comparison->dtype, first->upper).text);
    else if (comparison->bound || isnan(first->want) || !isnan(first->upper))
        hone_append(text, sizeof text, ", want %s", format_element(comparison->dtype, first->want).text);
    if (comparison->bound && hone_dtypes[comparison->dtype].epsilon > 0 && isfinite(first->got - first->want))
        hone_append(text, sizeof text, " within %.2g", hone_bound_at(comparison->bound, first->want));
    hone_append(text, sizeof text, "; %zu of %zu elements differ", comparison->differing, comparison->seen);
    if (comparison->unwritten > 0)
        hone_append(text, sizeof text, ", %zu never written", comparison->unwritten);
    return hone_outcome_fail(outcome, HONE_TRIAL_WRONG, "%s[%zu] %s%s", name, first->index, text,
                             whole_inputs ? " (on whole-number inputs)" : "");
}

static bool compare_output_run(void *context, struct hone_run run)
{
    struct inspection *inspection = context;
    const struct hone_dataset *data = &inspection->stage->data;
    struct hone_comparison *comparison = &inspection->comparison;
    struct stretch stretch = stretch_of(inspection, run);
    size_t storage = data->plan.op->args[inspection->position].storage, seen = comparison->seen;
    const unsigned char *upper = hone_dataset_upper(data, inspection->set, storage);
    bool agreed = comparison->differing == 0;
    if (!scan(inspection->stage, inspection->instance, storage, HONE_GUARD_BYTES + stretch.start,
              hone_dataset_expected(data, inspection->set, storage) + stretch.start,
              upper ? upper + stretch.start : NULL, stretch.end - stretch.start, comparison))
        return false;
    if (agreed && comparison->differing > 0)
        comparison->first.index = run.first + (comparison->first.index - seen);
    return true;
}

bool hone_inspect_outputs(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set)
{
    const struct hone_dataset *data = &stage->data;
    for (size_t i = 0; i < data->plan.op->arg_count; i++) {
        const struct hone_arg *arg = &data->plan.op->args[i];
        enum hone_dtype dtype = data->plan.args[i].dtype;
        if (!hone_arg_is_output(arg))
            continue;
        const struct hone_bound *bound =
            hone_dataset_upper(data, set, arg->storage) ? NULL : &data->header->bounds[set][i];
        struct inspection inspection = {
            stage, instance, set, i, { .dtype = dtype, .bound = bound, .poison = hone_poison(dtype, set) },
        };
        if (!hone_dataset_walk(data, i, compare_output_run, &inspection))
            return false;
        if (inspection.comparison.differing > 0)
            return report_output(arg->name, &inspection.comparison, set == HONE_SET_WHOLE, instance->outcome);
    }
    return true;
}
