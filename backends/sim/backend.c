/* The back end's slots. A time needs only the clock, so the runner hears of a problem when something is checked. */
#include "backends/sim/sim.h"

#include "backends/runner.h"
#include "backends/sim/schedule.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define PREFIX "sim:"

struct simulator {
    struct hone_device *device; /* the runner's */
    void *runner;
    bool is_noisy;
    const struct hone_binding *lead;
    bool runner_has_lead;
    double tensor_bytes;
};

/* A faulty file hides only its own chip. Its error then explains why that one is unknown. */
static enum hone_status list(cJSON *devices, struct hone_error *err)
{
    enum hone_status status = HONE_OK;
    struct hone_chip_names names;
    hone_chip_list(&names);
    for (size_t i = 0; i < names.count; i++) {
        struct hone_device_info info;
        struct hone_chip chip;
        struct hone_error fault;
        if (hone_chip_load(names.items[i], &chip, &fault) != HONE_OK) {
            *err = fault;
            status = hone_failure(err);
            continue;
        }
        hone_sim_describe(&chip, &info);
        cJSON *device = hone_device_to_json(&info);
        if (!cJSON_AddItemToArray(devices, device))
            return hone_no_memory(err);
        if (i >= names.builtin_count)
            cJSON_AddTrueToObject(device, "editable");
    }
    return status;
}

static void *open_chip(const char *id, struct hone_worker *worker, struct hone_device_info *info,
                       struct hone_error *err)
{
    struct hone_chip chip;
    if (hone_chip_load(id + MIN(strlen(id), strlen(PREFIX)), &chip, err) != HONE_OK) {
        hone_error_prefix(err, "cannot open %s", id);
        return NULL;
    }
    struct simulator *sim = calloc(1, sizeof *sim);
    if (!sim) {
        (void)hone_no_memory(err);
        return NULL;
    }
    sim->is_noisy = chip.noise_sigma > 0;
    sim->device = hone_sim_open(&chip, worker, err);
    sim->runner = hone_runner_open(sim->device, info, err);
    if (sim->runner)
        return sim;
    free(sim);
    return NULL;
}

/* What no config could solve is refused once. */
static enum hone_status check_problem(const struct hone_binding *lead, struct hone_error *err)
{
    if (lead->op->native && strcmp(lead->op->native, HONE_FUSED_NATIVE) == 0) {
        struct hone_fused_graph *graph = hone_fused_of_problem(lead->problem, err);
        enum hone_status status = graph ? HONE_OK : hone_failure(err);
        free(graph);
        return status;
    }
    struct hone_gemm gemm;
    enum hone_status status = hone_gemm_read(lead->problem, &gemm, err);
    hone_gemm_clear(&gemm);
    return status;
}

static enum hone_status load(void *state, const struct hone_binding *lead, struct hone_error *err)
{
    struct simulator *sim = state;
    struct hone_plan plan;
    sim->lead = lead;
    sim->runner_has_lead = false;
    HONE_TRY(check_problem(lead, err));
    HONE_TRY(hone_plan_shared(lead, &plan, err));
    return hone_plan_fits(&plan, &sim->device->info, &sim->tensor_bytes, err);
}

static enum hone_status load_runner(struct simulator *sim, struct hone_error *err)
{
    if (!sim->runner_has_lead)
        HONE_TRY(hone_runner_load(sim->runner, sim->lead, err));
    sim->runner_has_lead = true;
    return HONE_OK;
}

static enum hone_status reference(void *state, const struct hone_binding *config, struct hone_outcome *outcome,
                                  struct hone_error *err)
{
    struct simulator *sim = state;
    HONE_TRY(load_runner(sim, err));
    return hone_runner_reference(sim->runner, config, outcome, err);
}

static enum hone_status check(void *state, const struct hone_binding *config, struct hone_outcome *outcome,
                              struct hone_error *err)
{
    struct simulator *sim = state;
    HONE_TRY(load_runner(sim, err));
    return hone_runner_check(sim->runner, config, outcome, err);
}

struct predictions {
    struct hone_device *device;
    double *ns;
};

static bool run_candidate(void *context, size_t candidate, double *ns, struct hone_outcome *outcome)
{
    const struct predictions *predictions = context;
    *ns = hone_sim_observe(predictions->device, predictions->ns[candidate]);
    return true;
}

static enum hone_status time_configs(void *state, const struct hone_binding *configs, size_t count,
                                     const struct hone_round_schedule *schedule, struct hone_outcome *outcomes,
                                     struct hone_error *err)
{
    struct simulator *sim = state;
    struct predictions predictions = { sim->device, calloc(count + 1, sizeof(double)) };
    struct hone_round_schedule rounds = *schedule;
    if (!predictions.ns)
        return hone_no_memory(err);
    for (size_t i = 0; i < count; i++)
        if (outcomes[i].status == HONE_TRIAL_OK)
            hone_sim_predict(sim->device, &configs[i], sim->tensor_bytes, &predictions.ns[i], &outcomes[i]);
    if (schedule->canary)
        predictions.ns[count++] = hone_sim_canary(sim->device, schedule->canary);

    rounds.simulated = true;
    if (!sim->is_noisy) /* Further samples would only repeat the first. */
        rounds.seconds = 0;
    hone_take_rounds(&(struct hone_contest){ run_candidate, &predictions, outcomes, count, sim->device->worker },
                     &rounds);
    free(predictions.ns);
    return HONE_OK;
}

static void close_chip(void *state)
{
    struct simulator *sim = state;
    if (sim)
        hone_runner_close(sim->runner);
    free(sim);
}

const struct hone_backend hone_sim_backend = {
    .name = "sim",
    .list = list,
    .open = open_chip,
    .load = load,
    .reference = reference,
    .check = check,
    .time = time_configs,
    .close = close_chip,
};
