/* The back end's slots, and the builds that it keeps from one request to the next. */
#include "backends/command/command.h"

#include "backends/command/step.h"
#include "proto/paths.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough for the finalists, with room for noise in the times that rank them. */
#define KEPT_BUILDS 16

/* A config whose folder is ready to run in. */
struct build {
    struct hone_hash name; /* of the folder */
    double fastest_ns;
};

struct host {
    struct hone_worker *worker;
    struct hone_keeper keeper;
    struct hone_hash problem;
    struct build *builds; /* the first is usually the default config's */
    size_t build_count;
};

static enum hone_status list(cJSON *devices, struct hone_error *err)
{
    struct hone_device_info info;
    hone_command_host(&info);
    return cJSON_AddItemToArray(devices, hone_device_to_json(&info)) ? HONE_OK : hone_no_memory(err);
}

static void *open_host(const char *id, struct hone_worker *worker, struct hone_device_info *info,
                       struct hone_error *err)
{
    hone_command_host(info);
    if (strcmp(id, info->id) != 0) {
        hone_error_set(err, HONE_NOT_FOUND, "unknown device '%s'; commands run on %s", id, info->id);
        return NULL;
    }
    struct host *host = calloc(1, sizeof *host);
    if ((host ? hone_keeper_start(&host->keeper, worker, err) : hone_no_memory(err)) != HONE_OK) {
        free(host);
        return NULL;
    }
    host->worker = worker;
    return host;
}

static void close_host(void *state)
{
    struct host *host = state;
    if (!host)
        return;
    hone_keeper_stop(&host->keeper);
    free(host->builds);
    free(host);
}

static struct hone_hash name_of(const struct hone_binding *config)
{
    cJSON *json = hone_binding_config(config);
    struct hone_hash name = hone_hash_chain(config->op->identity, hone_json_hash(json).text);
    cJSON_Delete(json);
    return name;
}

static struct hone_step_site site_of(struct host *host, struct hone_hash name, const struct hone_binding *config)
{
    struct hone_step_site site = { .worker = host->worker, .keeper = &host->keeper, .config = config };
    snprintf(site.folder, sizeof site.folder, "%s/%s", host->keeper.scratch.path, name.text);
    return site;
}

static struct build *find_build(const struct host *host, struct hone_hash name)
{
    for (size_t i = 0; i < host->build_count; i++)
        if (strcmp(host->builds[i].name.text, name.text) == 0)
            return &host->builds[i];
    return NULL;
}

static void discard(struct host *host, struct hone_hash name)
{
    struct build *build = find_build(host, name);
    hone_worker_enter(host->worker, HONE_PHASE_HOST);
    hone_remove_tree(site_of(host, name, NULL).folder);
    if (build)
        *build = host->builds[--host->build_count];
}

/* The slowest configs are the least likely to be asked for again. The default always is. */
static void make_room(struct host *host)
{
    while (host->build_count >= KEPT_BUILDS) {
        const struct build *slowest = &host->builds[1];
        for (size_t i = 2; i < host->build_count; i++)
            if (host->builds[i].fastest_ns > slowest->fastest_ns)
                slowest = &host->builds[i];
        discard(host, slowest->name);
    }
}

/* Builds a config unless that has been done. */
static enum hone_status prepare(struct host *host, const struct hone_binding *config, struct hone_step_site *site,
                                struct hone_outcome *outcome, struct hone_error *err)
{
    struct hone_hash name = name_of(config);
    *site = site_of(host, name, config);
    if (!config->op->command)
        hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "%s has no \"command\"", config->op->name);
    if (outcome->status != HONE_TRIAL_OK || find_build(host, name))
        return HONE_OK;
    if (!hone_grow(&host->builds, host->build_count, sizeof *host->builds))
        return hone_no_memory(err);
    hone_worker_enter(host->worker, HONE_PHASE_HOST);
    enum hone_status status = hone_scratch_unpack(site->folder, config->op->command, host->worker->blob_dir, err);
    if (status == HONE_OK && hone_step_take(site, HONE_STEP_BUILD, NULL, outcome))
        host->builds[host->build_count++] = (struct build){ name, INFINITY };
    else
        discard(host, name);
    return status;
}

static void take_note(struct host *host, const struct hone_binding *config, const struct hone_outcome *outcome)
{
    struct build *build = find_build(host, name_of(config));
    if (!build)
        return;
    for (size_t i = 0; i < outcome->samples.count; i++)
        build->fastest_ns = fmin(build->fastest_ns, outcome->samples.ns[i]);
    if (outcome->status != HONE_TRIAL_OK)
        discard(host, build->name);
}

/* The same problem is loaded again when another operation joins it, and then its builds stay. */
static enum hone_status load(void *state, const struct hone_binding *lead, struct hone_error *err)
{
    struct host *host = state;
    cJSON *json = hone_problem_to_json(lead->problem);
    struct hone_hash problem = hone_json_hash(json);
    cJSON_Delete(json);
    while (host->build_count > 0 && strcmp(problem.text, host->problem.text) != 0)
        discard(host, host->builds[0].name);
    host->problem = problem;
    return HONE_OK;
}

/* A check command brings its own. */
static enum hone_status reference(void *state, const struct hone_binding *config, struct hone_outcome *outcome,
                                  struct hone_error *err)
{
    return HONE_OK;
}

/* The check follows a run, so that it can read what the run wrote. */
static enum hone_status check(void *state, const struct hone_binding *config, struct hone_outcome *outcome,
                              struct hone_error *err)
{
    struct host *host = state;
    struct hone_step_site site;
    double ns = 0;
    if (!find_build(host, name_of(config)))
        make_room(host);
    HONE_TRY(prepare(host, config, &site, outcome, err));
    if (outcome->status == HONE_TRIAL_OK && hone_step_take(&site, HONE_STEP_RUN, &ns, outcome) &&
        hone_outcome_add_sample(outcome, ns) && hone_step_take(&site, HONE_STEP_CHECK, NULL, outcome) &&
        hone_command_has(config->op->command, HONE_STEP_CHECK))
        outcome->verified = HONE_VERIFIED_FULL;
    take_note(host, config, outcome);
    return HONE_OK;
}

static bool run_candidate(void *sites, size_t candidate, double *ns, struct hone_outcome *outcome)
{
    return hone_step_take((const struct hone_step_site *)sites + candidate, HONE_STEP_RUN, ns, outcome);
}

static enum hone_status time_configs(void *state, const struct hone_binding *configs, size_t count,
                                     const struct hone_round_schedule *schedule, struct hone_outcome *outcomes,
                                     struct hone_error *err)
{
    struct host *host = state;
    struct hone_step_site *sites = calloc(count, sizeof *sites);
    enum hone_status status = sites ? HONE_OK : hone_no_memory(err);
    for (size_t i = 0; i < count && status == HONE_OK && !host->worker->spent; i++)
        if (outcomes[i].status == HONE_TRIAL_OK)
            status = prepare(host, &configs[i], &sites[i], &outcomes[i], err);
    if (status == HONE_OK)
        hone_take_rounds(&(struct hone_contest){ run_candidate, sites, outcomes, count, host->worker }, schedule);
    for (size_t i = 0; i < count && status == HONE_OK; i++)
        if (sites[i].config)
            take_note(host, &configs[i], &outcomes[i]);
    free(sites);
    return status;
}

const struct hone_backend hone_command_backend = {
    .name = "command",
    .list = list,
    .open = open_host,
    .load = load,
    .reference = reference,
    .check = check,
    .time = time_configs,
    .close = close_host,
};
