/* The part of backends/stage.h that moves data and runs. */
#include "backends/stage.h"

#include "backends/inspect.h"

#include <sys/param.h>

/* A smaller copy is not worth waking the daemon for, in the middle of a timing. */
#define NOTICEABLE_BYTES ((size_t)16 << 20)

static bool copied(struct hone_stage *stage, struct hone_instance *instance, enum hone_status status,
                   const struct hone_error *err)
{
    if (status == HONE_OK)
        return true;
    stage->device->worker->spent = true;
    return hone_outcome_fail(instance->outcome, HONE_TRIAL_LAUNCH, "%s", err->message);
}

bool hone_stage_read(struct hone_stage *stage, struct hone_instance *instance, size_t slot, size_t offset, void *data,
                     size_t bytes)
{
    struct hone_device *device = stage->device;
    struct hone_error err;
    hone_worker_enter(device->worker, HONE_PHASE_HOST);
    return copied(stage, instance, device->calls->read(device, stage->arena.slots[slot], offset, data, bytes, &err),
                  &err);
}

static bool write_slot(struct hone_stage *stage, struct hone_instance *instance, size_t slot, size_t offset,
                       const void *data, size_t bytes)
{
    struct hone_device *device = stage->device;
    struct hone_error err;
    if (bytes >= NOTICEABLE_BYTES)
        hone_worker_enter(device->worker, HONE_PHASE_HOST);
    return copied(stage, instance, device->calls->write(device, stage->arena.slots[slot], offset, data, bytes, &err),
                  &err);
}

static bool write_pattern(struct hone_stage *stage, struct hone_instance *instance, size_t slot, size_t offset,
                          size_t bytes, uint64_t pattern)
{
    size_t step = MIN(bytes, HONE_CHUNK_BYTES);
    hone_fill_pattern(stage->chunk, step, pattern);
    for (size_t done = 0; done < bytes; done += step)
        if (!write_slot(stage, instance, slot, offset + done, stage->chunk, MIN(step, bytes - done)))
            return false;
    return true;
}

struct upload {
    struct hone_stage *stage;
    struct hone_instance *instance;
    const unsigned char *image; /* from its first guard */
    size_t storage;
    const struct hone_plan_arg *view;
};

static bool upload_bytes(const struct upload *upload, size_t offset, size_t bytes)
{
    return write_slot(upload->stage, upload->instance, upload->storage, offset, upload->image + offset, bytes);
}

static bool upload_run(void *context, struct hone_run run)
{
    const struct upload *upload = context;
    size_t size = hone_dtypes[upload->view->dtype].size;
    return upload_bytes(upload, HONE_GUARD_BYTES + upload->view->offset + run.first * size, run.count * size);
}

static bool upload_storage(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set,
                           size_t storage)
{
    const struct hone_dataset *data = &stage->data;
    size_t bytes = data->plan.storages[storage].bytes, position = hone_storage_edge(&data->plan, storage, false);
    struct upload upload = { stage, instance, hone_dataset_initial(data, set, storage) - HONE_GUARD_BYTES, storage,
                             &data->plan.args[position] };
    if (!hone_dataset_is_sampled(data))
        return upload_bytes(&upload, 0, bytes + 2 * HONE_GUARD_BYTES);
    return upload_bytes(&upload, 0, HONE_GUARD_BYTES) && hone_dataset_walk(data, position, upload_run, &upload) &&
           upload_bytes(&upload, HONE_GUARD_BYTES + bytes, HONE_GUARD_BYTES);
}

bool hone_stage_upload_shared(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set)
{
    const struct hone_dataset *data = &stage->data;
    hone_worker_enter(stage->device->worker, HONE_PHASE_HOST);
    stage->holds_timed_inputs = false;
    for (size_t storage = 0; storage < data->plan.op->storage_count; storage++)
        if (data->initial[storage] && !upload_storage(stage, instance, set, storage))
            return false;
    return true;
}

static bool restore_workspace(struct hone_stage *stage, struct hone_instance *instance)
{
    const struct hone_plan *plan = &instance->plan;
    for (size_t i = 0; i < plan->op->arg_count; i++)
        if (instance->fills[i] &&
            !write_slot(stage, instance, instance->slots[plan->op->args[i].storage],
                        HONE_GUARD_BYTES + plan->args[i].offset, instance->fills[i], plan->args[i].bytes))
            return false;
    return true;
}

bool hone_stage_upload_workspace(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set)
{
    const struct hone_plan *plan = &instance->plan;
    hone_worker_enter(stage->device->worker, HONE_PHASE_HOST);
    for (size_t storage = 0; storage < plan->op->storage_count; storage++) {
        size_t slot = instance->slots[storage], bytes = plan->storages[storage].bytes;
        if (!slot)
            continue;
        enum hone_dtype dtype = plan->args[hone_storage_edge(plan, storage, false)].dtype;
        uint64_t guard = hone_guard_pattern(dtype, slot);
        size_t poisoned = hone_dataset_is_sampled(&stage->data) ? MIN(bytes, NOTICEABLE_BYTES) : bytes;
        if (!write_pattern(stage, instance, slot, 0, HONE_GUARD_BYTES, guard) ||
            !write_pattern(stage, instance, slot, HONE_GUARD_BYTES, poisoned, hone_poison(dtype, set)) ||
            !write_pattern(stage, instance, slot, HONE_GUARD_BYTES + bytes, HONE_GUARD_BYTES, guard))
            return false;
    }
    return restore_workspace(stage, instance);
}

bool hone_stage_run_guarded(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set,
                            double *ns)
{
    return hone_stage_upload_shared(stage, instance, set) && hone_stage_upload_workspace(stage, instance, set) &&
           stage->device->calls->launch(stage->device, instance->program, ns, instance->outcome) &&
           hone_inspect_guards(stage, instance) && hone_inspect_inputs(stage, instance, set);
}

/* Whether the view at `position` has a fill, or overlaps a view that has one. */
static bool covers_fill(const struct hone_plan *plan, size_t position)
{
    const struct hone_plan_arg *view = &plan->args[position];
    for (size_t i = 0; i < plan->op->arg_count; i++) {
        const struct hone_arg *arg = &plan->op->args[i];
        const struct hone_plan_arg *other = &plan->args[i];
        if (hone_plan_is_input(plan, i) && arg->storage == plan->op->args[position].storage &&
            other->offset < view->offset + view->bytes && view->offset < other->offset + other->bytes)
            return true;
    }
    return false;
}

bool hone_stage_run_again(struct hone_stage *stage, struct hone_instance *instance, double *ns)
{
    const struct hone_plan *shared = &stage->data.plan;
    for (size_t i = 0; i < shared->op->arg_count; i++) {
        const struct hone_arg *arg = &shared->op->args[i];
        const struct hone_plan_arg *view = &shared->args[i];
        if (hone_arg_is_output(arg) && covers_fill(shared, i) &&
            !write_slot(stage, instance, arg->storage, HONE_GUARD_BYTES + view->offset,
                        hone_dataset_initial(&stage->data, HONE_SET_RANDOM, arg->storage) + view->offset, view->bytes))
            return false;
    }
    const struct hone_device_calls *calls = stage->device->calls;
    return restore_workspace(stage, instance) &&
           (!stage->cache.cold || !calls->flush ||
            calls->flush(stage->device, stage->cache.flush_bytes, instance->outcome)) &&
           calls->launch(stage->device, instance->program, ns, instance->outcome);
}
