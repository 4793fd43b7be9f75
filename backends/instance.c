/* The part of backends/stage.h that takes a config to a program that can be launched. */
#include "backends/stage.h"

#include "core/alignment.h"

#include <stdlib.h>
#include <sys/param.h>

static void list_shared_needs(const struct hone_dataset *data, size_t needs[HONE_ARENA_SLOTS])
{
    for (size_t storage = 0; storage < data->plan.op->storage_count; storage++)
        if (data->initial[storage])
            needs[storage] = data->plan.storages[storage].bytes;
}

/* A storage that need not be aligned is moved by one element, or vector, of its widest view: the least that its types
 * allow. That includes one which is not specialised, since its answer is given for any address. */
static enum hone_status place_shared(struct hone_stage *stage, const struct hone_binding *lead, struct hone_error *err)
{
    const struct hone_device *device = stage->device;
    size_t shifts[HONE_FIRST_WORKSPACE_SLOT] = { 0 };
    if (lead->problem->unaligned && !device->can_misalign)
        return hone_fail(err, HONE_UNSUPPORTED,
                         "%s aligns every buffer itself, so it cannot measure " HONE_UNALIGNED
                         "=%.200s; leave that out",
                         device->info.id, hone_alignment_text(lead->problem).text);
    for (size_t i = 0; device->can_misalign && i < lead->op->arg_count; i++) {
        const struct hone_arg *arg = &lead->op->args[i];
        if (hone_arg_is_shared(arg) && !hone_is_aligned(lead, i))
            shifts[arg->storage] = MAX(shifts[arg->storage], hone_arg_unit(arg, stage->data.plan.args[i].dtype));
    }
    for (size_t slot = 0; slot < HONE_COUNT(shifts); slot++)
        hone_arena_shift(&stage->arena, slot, shifts[slot]);
    return HONE_OK;
}

enum hone_status hone_stage_load(struct hone_stage *stage, const struct hone_binding *lead, struct hone_error *err)
{
    size_t needs[HONE_ARENA_SLOTS] = { 0 };
    stage->holds_timed_inputs = false;
    HONE_TRY(hone_dataset_plan(&stage->data, lead, &stage->device->info, err));
    HONE_TRY(place_shared(stage, lead, err));
    list_shared_needs(&stage->data, needs);
    if (hone_arena_reserve(&stage->arena, needs, err) == HONE_OK)
        return HONE_OK;
    /* Larger buffers of earlier problems may be in the way, and nothing in them is wanted. */
    hone_arena_clear(&stage->arena);
    return hone_arena_reserve(&stage->arena, needs, err);
}

static enum hone_status pair(const struct hone_plan *lead, struct hone_instance *instance, struct hone_error *err)
{
    const struct hone_operation *op = instance->config->op;
    HONE_TRY(hone_args_pair(op, lead->op, instance->partners, err));
    for (size_t i = 0; i < op->arg_count; i++) {
        int partner = instance->partners[i];
        if (partner < 0)
            continue;
        const struct hone_plan_arg *ours = &instance->plan.args[i], *theirs = &lead->args[partner];
        if (ours->dtype != theirs->dtype || ours->count != theirs->count)
            return hone_fail(
                err, HONE_INVALID,
                "argument '%s' has %zu elements of %s, but '%s' of %s, whose data it shares, has %zu of %s",
                op->args[i].name, ours->count, hone_dtypes[ours->dtype].name, lead->op->args[partner].name,
                lead->op->name, theirs->count, hone_dtypes[theirs->dtype].name);
    }
    return HONE_OK;
}

/* Resolves the config and adds its workspaces to `needs`. */
static enum hone_status resolve(const struct hone_stage *stage, struct hone_instance *instance,
                                size_t needs[HONE_ARENA_SLOTS], struct hone_error *err)
{
    const struct hone_operation *op = instance->config->op;
    size_t slot = HONE_FIRST_WORKSPACE_SLOT;
    double bytes;
    HONE_TRY(hone_plan_make(instance->config, instance->is_reference ? &op->reference : &op->launches, &instance->plan,
                            err));
    HONE_TRY(pair(&stage->data.plan, instance, err));
    HONE_TRY(hone_plan_fits(&instance->plan, &stage->device->info, &bytes, err));
    for (size_t i = 0; i < op->storage_count; i++) {
        const struct hone_plan_storage *storage = &instance->plan.storages[i];
        if (!storage->workspace)
            continue;
        needs[slot] = MAX(needs[slot], storage->bytes);
        instance->slots[i] = slot++;
    }
    return HONE_OK;
}

static enum hone_status make_buffer(struct hone_stage *stage, struct hone_instance *instance, size_t position,
                                    struct hone_error *err)
{
    struct hone_device *device = stage->device;
    const struct hone_arg *arg = &instance->plan.op->args[position];
    int partner = instance->partners[position];
    const struct hone_plan_arg *view = partner < 0 ? &instance->plan.args[position] : &stage->data.plan.args[partner];
    size_t slot = partner < 0 ? instance->slots[arg->storage] : stage->data.plan.op->args[partner].storage;

    instance->buffers[position] =
        device->calls->view(device, stage->arena.slots[slot], HONE_GUARD_BYTES + view->offset, view->bytes, err);
    if (!instance->buffers[position]) {
        hone_error_prefix(err, "argument '%s', at byte %zu of its storage", arg->name, view->offset);
        return hone_failure(err);
    }
    if (partner >= 0 || arg->fill.kind == HONE_CONTENT_NONE)
        return HONE_OK;

    struct hone_filler filler = { .binding = *instance->config, .blob_dir = device->worker->blob_dir };
    instance->fills[position] = malloc(view->bytes);
    if (!instance->fills[position])
        return hone_no_memory(err);
    return hone_fill(&filler, &arg->fill, position, view, instance->fills[position], err);
}

static void build(struct hone_stage *stage, struct hone_instance *instance)
{
    const struct hone_operation *op = instance->config->op;
    struct hone_error err;
    hone_worker_enter(stage->device->worker, HONE_PHASE_HOST);
    for (size_t i = 0; i < op->arg_count; i++) {
        if (op->args[i].arg_class == HONE_ARG_BUFFER && make_buffer(stage, instance, i, &err) != HONE_OK) {
            hone_outcome_fail(instance->outcome, HONE_TRIAL_LAUNCH, "%s", err.message);
            return;
        }
    }
    instance->program = stage->device->calls->build(stage->device, instance->config,
                                                    instance->is_reference ? op->reference_source : op->source,
                                                    &instance->plan, instance->buffers, instance->outcome);
}

static bool has_workspace(const struct hone_instance *instance)
{
    for (size_t i = 0; i < instance->plan.op->storage_count; i++)
        if (instance->slots[i])
            return true;
    return false;
}

void hone_stage_prepare(struct hone_stage *stage, struct hone_instance *instances, size_t count)
{
    size_t needs[HONE_ARENA_SLOTS] = { 0 };
    struct hone_error err;
    list_shared_needs(&stage->data, needs);
    for (struct hone_instance *each = instances; each < instances + count; each++)
        if (each->outcome->status == HONE_TRIAL_OK && resolve(stage, each, needs, &err) != HONE_OK)
            hone_outcome_fail(each->outcome, HONE_TRIAL_LAUNCH, "%s", err.message);

    bool reserved = hone_arena_reserve(&stage->arena, needs, &err) == HONE_OK;
    for (struct hone_instance *each = instances; each < instances + count; each++) {
        if (each->outcome->status != HONE_TRIAL_OK)
            continue;
        if (reserved || !has_workspace(each))
            build(stage, each);
        else
            hone_outcome_fail(each->outcome, HONE_TRIAL_LAUNCH, "no room for the workspace: %s", err.message);
    }
}

void hone_stage_release(struct hone_stage *stage, struct hone_instance *instance)
{
    stage->device->calls->discard(instance->program);
    for (size_t i = 0; i < HONE_MAX_ARGS; i++) {
        stage->device->calls->release(instance->buffers[i]);
        free(instance->fills[i]);
    }
}
