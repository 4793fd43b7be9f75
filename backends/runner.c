#include "backends/runner.h"

#include "backends/inspect.h"
#include "backends/pinning.h"

#include <stdlib.h>

void *hone_runner_open(struct hone_device *device, struct hone_device_info *info, struct hone_error *err)
{
    if (!device)
        return NULL;
    struct hone_stage *stage = calloc(1, sizeof *stage);
    if (!stage) {
        device->calls->close(device);
        (void)hone_no_memory(err);
        return NULL;
    }
    stage->device = stage->arena.device = device;
    device->sample = &stage->data.sample;
    *info = device->info;
    return stage;
}

enum hone_status hone_runner_load(void *state, const struct hone_binding *lead, struct hone_error *err)
{
    HONE_TRY(hone_cache_mode_read(lead->problem, &((struct hone_stage *)state)->cache, err));
    return hone_stage_load(state, lead, err);
}

void hone_runner_prebuild(void *state, const struct hone_binding *configs, size_t count)
{
    struct hone_device *device = ((struct hone_stage *)state)->device;
    if (device->calls->prebuild)
        device->calls->prebuild(device, configs, count);
}

static bool check_set(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set)
{
    double ns;
    return hone_stage_run_guarded(stage, instance, set, &ns) && hone_inspect_outputs(stage, instance, set) &&
           hone_outcome_add_sample(instance->outcome, ns);
}

enum hone_status hone_runner_check(void *state, const struct hone_binding *config, struct hone_outcome *outcome,
                                   struct hone_error *err)
{
    struct hone_stage *stage = state;
    struct hone_instance instance = { .config = config, .outcome = outcome };
    HONE_TRY(hone_dataset_attach(&stage->data, stage->device->worker->shared_fd, err));
    hone_threads_unpin();
    hone_stage_prepare(stage, &instance, 1);

    /* The timed set goes last, so that a timing finds it on the device. */
    if (instance.program && (stage->data.header->set_count == 1 || check_set(stage, &instance, HONE_SET_WHOLE)) &&
        check_set(stage, &instance, HONE_SET_RANDOM)) {
        outcome->verified = hone_dataset_is_sampled(&stage->data) ? HONE_VERIFIED_SAMPLED : HONE_VERIFIED_FULL;
        stage->holds_timed_inputs = true;
    }
    hone_stage_release(stage, &instance);
    return HONE_OK;
}

struct timing {
    struct hone_stage *stage;
    struct hone_instance *instances;
    size_t count, canary_size;
};

static bool run_candidate(void *context, size_t candidate, double *ns, struct hone_outcome *outcome)
{
    struct timing *timing = context;
    struct hone_device *device = timing->stage->device;
    if (candidate == timing->count)
        return device->calls->canary(device, timing->canary_size, ns, outcome);
    return hone_stage_run_again(timing->stage, &timing->instances[candidate], ns);
}

/* Writing a workspace also takes its page faults out of the first run. */
static void upload_for_timing(struct hone_stage *stage, struct hone_instance *instance)
{
    if (!stage->holds_timed_inputs)
        stage->holds_timed_inputs = hone_stage_upload_shared(stage, instance, HONE_SET_RANDOM);
    if (stage->holds_timed_inputs)
        hone_stage_upload_workspace(stage, instance, HONE_SET_RANDOM);
}

enum hone_status hone_runner_time(void *state, const struct hone_binding *configs, size_t count,
                                  const struct hone_round_schedule *schedule, struct hone_outcome *outcomes,
                                  struct hone_error *err)
{
    struct hone_stage *stage = state;
    struct hone_worker *worker = stage->device->worker;
    HONE_TRY(hone_dataset_attach(&stage->data, worker->shared_fd, err));
    struct hone_instance *instances = calloc(count, sizeof *instances);
    if (!instances)
        return hone_no_memory(err);

    for (size_t i = 0; i < count; i++) {
        instances[i].config = &configs[i];
        instances[i].outcome = &outcomes[i];
    }
    hone_threads_repin();
    hone_stage_prepare(stage, instances, count);
    for (size_t i = 0; i < count && !worker->spent; i++)
        if (instances[i].program)
            upload_for_timing(stage, &instances[i]);

    struct timing timing = { stage, instances, count, schedule->canary };
    size_t runners = count + (schedule->canary && stage->device->calls->canary);
    hone_take_rounds(&(struct hone_contest){ run_candidate, &timing, outcomes, runners, worker }, schedule);

    for (size_t i = 0; i < count; i++)
        hone_stage_release(stage, &instances[i]);
    free(instances);
    return HONE_OK;
}

void hone_runner_close(void *state)
{
    struct hone_stage *stage = state;
    if (!stage)
        return;
    hone_dataset_detach(&stage->data);
    hone_arena_clear(&stage->arena);
    stage->device->calls->close(stage->device);
    free(stage);
}
