/* An open chip: its memory, which is the host's, and its kernels. */
#include "backends/sim/sim.h"

#include "backends/sim/machine.h"
#include "backends/sim/timing.h"

#include <cblas.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define CANARY_UNIT_CYCLES 18000

struct sim_device {
    struct hone_device base;
    struct hone_chip chip;
    struct hone_chip_state state;
    struct hone_machine *machine; /* or NULL, until something is computed */
    size_t allocated;
};

struct hone_memory {
    unsigned char *data;
    size_t bytes;
    struct sim_device *owner; /* NULL in a view */
};

struct hone_program {
    struct hone_sim_kernel kernel;
    struct hone_sim_buffer args[HONE_SIM_ARG_COUNT];
    struct hone_affliction affliction;
};

static struct sim_device *sim_of(struct hone_device *device)
{
    return (struct sim_device *)device;
}

static struct hone_memory *new_memory(struct hone_memory memory, struct hone_error *err)
{
    struct hone_memory *made = malloc(sizeof *made);
    if (made)
        *made = memory;
    else
        (void)hone_no_memory(err);
    return made;
}

/* The host pays only for the pages that are written, so a sampled check can use a chip larger than the host. */
static struct hone_memory *allocate(struct hone_device *device, size_t bytes, struct hone_error *err)
{
    struct sim_device *sim = sim_of(device);
    size_t left = sim->chip.hbm_bytes - sim->allocated;
    if (bytes > left) {
        hone_error_set(err, HONE_UNSUPPORTED, "%s cannot allocate %s: %s of its %s are free; use a smaller shape",
                       device->info.id, hone_format_bytes((double)bytes).text, hone_format_bytes((double)left).text,
                       hone_format_bytes((double)sim->chip.hbm_bytes).text);
        return NULL;
    }
    void *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) {
        hone_error_set(err, HONE_NOMEM, "the host cannot map %s for %s: %m; use a smaller shape",
                       hone_format_bytes((double)bytes).text, device->info.id);
        return NULL;
    }
    madvise(data, bytes, MADV_NOHUGEPAGE);
    struct hone_memory *memory = new_memory((struct hone_memory){ data, bytes, sim }, err);
    if (memory)
        sim->allocated += bytes;
    else
        munmap(data, bytes);
    return memory;
}

static void release(struct hone_memory *memory)
{
    if (memory && memory->owner) {
        munmap(memory->data, memory->bytes);
        memory->owner->allocated -= memory->bytes;
    }
    free(memory);
}

static enum hone_status check_range(const struct hone_memory *memory, size_t offset, size_t bytes,
                                    struct hone_error *err)
{
    if (offset > memory->bytes || bytes > memory->bytes - offset)
        return hone_fail(err, HONE_DEVICE, "%zu bytes at %zu leave an allocation of %zu", bytes, offset, memory->bytes);
    return HONE_OK;
}

static struct hone_memory *view(struct hone_device *device, struct hone_memory *allocation, size_t offset, size_t bytes,
                                struct hone_error *err)
{
    if (check_range(allocation, offset, bytes, err) != HONE_OK)
        return NULL;
    return new_memory((struct hone_memory){ allocation->data + offset, bytes, NULL }, err);
}

static enum hone_status write_memory(struct hone_device *device, struct hone_memory *allocation, size_t offset,
                                     const void *data, size_t bytes, struct hone_error *err)
{
    HONE_TRY(check_range(allocation, offset, bytes, err));
    memcpy(allocation->data + offset, data, bytes);
    return HONE_OK;
}

static enum hone_status read_memory(struct hone_device *device, struct hone_memory *allocation, size_t offset,
                                    void *data, size_t bytes, struct hone_error *err)
{
    HONE_TRY(check_range(allocation, offset, bytes, err));
    memcpy(data, allocation->data + offset, bytes);
    return HONE_OK;
}

static bool resolve(struct hone_device *device, const struct hone_binding *config, struct hone_sim_kernel *kernel,
                    struct hone_affliction *affliction, struct hone_outcome *outcome)
{
    const struct hone_chip *chip = &sim_of(device)->chip;
    struct hone_error err;
    if (hone_sim_resolve_binding(chip, config, kernel, &err) != HONE_OK)
        return hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "%s", err.message);
    *affliction = hone_weather_afflict(&chip->weather, config);
    if (affliction->result == HONE_CRASHES || affliction->result == HONE_DOES_NOT_COMPILE)
        return hone_outcome_fail(outcome, affliction->result == HONE_CRASHES ? HONE_TRIAL_CRASH : HONE_TRIAL_COMPILE,
                                 "a fault in the conditions of %s stops this config", device->info.id);
    return true;
}

static double read_clock(const struct hone_sim_kernel *kernel, struct hone_outcome *outcome)
{
    struct hone_timing timing = hone_sim_time(kernel);
    cJSON *detail = hone_timing_to_json(&timing);
    if (!cJSON_PrintPreallocated(detail, outcome->detail, sizeof outcome->detail, false))
        outcome->detail[0] = '\0';
    cJSON_Delete(detail);
    return timing.ns;
}

bool hone_sim_predict(struct hone_device *device, const struct hone_binding *config, double tensor_bytes, double *ns,
                      struct hone_outcome *outcome)
{
    struct hone_sim_kernel kernel;
    struct hone_affliction affliction = { 0 };
    double left = (double)device->info.memory_size - tensor_bytes;
    bool fits = resolve(device, config, &kernel, &affliction, outcome);
    double needed = (double)(kernel.workspace_bytes + kernel.product_tile_bytes);
    if (fits && needed > left)
        fits =
            hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "no room for the workspace: it needs %s, and %s has %s left",
                              hone_format_bytes(needed).text, device->info.id, hone_format_bytes(left).text);
    if (fits)
        *ns = read_clock(&kernel, outcome) * affliction.slowdown;
    hone_sim_kernel_clear(&kernel);
    return fits;
}

double hone_sim_canary(struct hone_device *device, size_t size)
{
    const struct hone_chip *chip = &sim_of(device)->chip;
    return chip->launch_ns + (double)size * CANARY_UNIT_CYCLES * 1e3 / chip->mhz;
}

double hone_sim_observe(struct hone_device *device, double ns)
{
    return hone_chip_observe(&sim_of(device)->chip, &sim_of(device)->state, ns);
}

static void discard(struct hone_program *program)
{
    if (program)
        hone_sim_kernel_clear(&program->kernel);
    free(program);
}

/* The memory that the argument at `position` is to the kernel, or HONE_SIM_ARG_COUNT if none. */
static size_t memory_of(const struct hone_sim_kernel *kernel, const struct hone_operation *op, size_t position)
{
    const struct hone_arg *arg = &op->args[position];
    if (arg->access == HONE_WORKSPACE)
        return kernel->program && strcmp(arg->name, HONE_PRODUCT_TILES) == 0 ? HONE_IN_PRODUCT_TILES
                                                                             : HONE_IN_WORKSPACE;
    if (!hone_is_sweep(kernel) && position <= (kernel->program ? HONE_IN_C : HONE_IN_TOKEN_SCALE))
        return position;
    for (size_t i = 0; kernel->program && i < kernel->program->graph->memory_count; i++)
        if (strcmp(arg->name, kernel->program->tensors[i].source->name) == 0)
            return HONE_IN_TENSOR + i;
    return HONE_SIM_ARG_COUNT;
}

static struct hone_program *build(struct hone_device *device, const struct hone_binding *config, const char *source,
                                  const struct hone_plan *plan, struct hone_memory *const *buffers,
                                  struct hone_outcome *outcome)
{
    struct hone_program *program = calloc(1, sizeof *program);
    if (!program)
        hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "out of memory");
    if (!program || !resolve(device, config, &program->kernel, &program->affliction, outcome)) {
        discard(program);
        return NULL;
    }
    for (size_t i = 0; i < plan->op->arg_count; i++) {
        size_t memory = memory_of(&program->kernel, plan->op, i);
        if (buffers[i] && memory < HONE_SIM_ARG_COUNT)
            program->args[memory] = (struct hone_sim_buffer){ buffers[i]->data, buffers[i]->bytes };
    }
    return program;
}

/* How long the host takes says nothing of the config, so no launch deadline applies. */
static bool launch(struct hone_device *device, struct hone_program *program, double *ns, struct hone_outcome *outcome)
{
    static const struct hone_sample everything;
    struct sim_device *sim = sim_of(device);
    struct hone_error err;
    hone_worker_enter(device->worker, HONE_PHASE_HOST);
    if (!sim->machine)
        sim->machine = hone_machine_new(&sim->chip, &err);
    bool computes = program->affliction.result != HONE_COMPUTES_WRONGLY; /* Or else the outputs stay as they were. */
    if (!sim->machine || (computes && hone_machine_run(sim->machine, &program->kernel, program->args,
                                                       device->sample ? device->sample : &everything, &err) != HONE_OK))
        return hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "%s", err.message);
    *ns = hone_sim_observe(device, read_clock(&program->kernel, outcome) * program->affliction.slowdown);
    return true;
}

static void close_device(struct hone_device *device)
{
    hone_machine_free(sim_of(device)->machine);
    free(device);
}

static const struct hone_device_calls calls = {
    .allocate = allocate,
    .view = view,
    .release = release,
    .write = write_memory,
    .read = read_memory,
    .build = build,
    .launch = launch,
    .discard = discard,
    .close = close_device,
};

void hone_sim_describe(const struct hone_chip *chip, struct hone_device_info *info)
{
    *info = (struct hone_device_info){
        .backend = "sim",
        .vendor = "hone",
        .type = "npu",
        .compute_units = (int64_t)chip->cores,
        .max_work_group_size = 1,
        .vector_width = 1,
        .memory_size = (int64_t)chip->hbm_bytes,
        .max_buffer_size = (int64_t)chip->hbm_bytes,
        .l1_size = (int64_t)chip->l1_bytes,
        .l0a_size = (int64_t)chip->l0a_bytes,
        .l0b_size = (int64_t)chip->l0b_bytes,
        .l0c_size = (int64_t)chip->l0c_bytes,
        .ub_size = (int64_t)chip->ub_bytes,
        .simulated = true,
    };
    snprintf(info->id, sizeof info->id, "sim:%s", chip->name);
    snprintf(info->name, sizeof info->name, "Ascend %s", chip->name);
    snprintf(info->fingerprint, sizeof info->fingerprint, "%s", chip->fingerprint);
    for (char *at = info->name + strlen("Ascend "); isdigit((unsigned char)chip->name[0]) && *at; at++)
        *at = (char)toupper((unsigned char)*at);
}

struct hone_device *hone_sim_open(const struct hone_chip *chip, struct hone_worker *worker, struct hone_error *err)
{
    struct sim_device *sim = calloc(1, sizeof *sim);
    if (!sim) {
        (void)hone_no_memory(err);
        return NULL;
    }
    sim->base = (struct hone_device){ .calls = &calls, .worker = worker };
    sim->chip = *chip;
    hone_sim_describe(chip, &sim->base.info);
    openblas_set_num_threads(1); /* Its threads would spend longer waiting for one another than on a tile. */
    return &sim->base;
}
