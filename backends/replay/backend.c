/* A recorded device exists only in its operation, so none is listed, any id opens, and the data comes with a load. */
#include "backends/replay/replay.h"

#include "core/replay.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct player {
    struct hone_worker *worker;
    const struct hone_operation *op;
    double *results; /* by row of the operation's subset */
};

static const char *const failures[HONE_TRIAL_STATUS_COUNT] = {
    [HONE_TRIAL_WRONG] = "its results were wrong", [HONE_TRIAL_COMPILE] = "it did not compile",
    [HONE_TRIAL_LAUNCH] = "it failed to run",      [HONE_TRIAL_CRASH] = "it crashed",
    [HONE_TRIAL_TIMEOUT] = "it timed out",
};

static enum hone_status list(cJSON *devices, struct hone_error *err)
{
    return HONE_OK;
}

static void *open_player(const char *id, struct hone_worker *worker, struct hone_device_info *info,
                         struct hone_error *err)
{
    struct player *player = calloc(1, sizeof *player);
    if (!player) {
        hone_error_set(err, HONE_NOMEM, "out of memory");
        return NULL;
    }
    player->worker = worker;
    *info = (struct hone_device_info){ .backend = HONE_REPLAY_BACKEND };
    snprintf(info->id, sizeof info->id, "%s", id);
    return player;
}

static void close_player(void *state)
{
    struct player *player = state;
    if (player)
        free(player->results);
    free(player);
}

static enum hone_status load(void *state, const struct hone_binding *lead, struct hone_error *err)
{
    struct player *player = state;
    const struct hone_operation *op = player->op = lead->op;
    char path[PATH_MAX];
    if (!op->replay)
        return hone_fail(err, HONE_UNSUPPORTED, "%s has no \"recording\"", op->name);
    free(player->results);
    player->results = calloc(op->subset.count, sizeof *player->results);
    if (!player->results)
        return hone_no_memory(err);
    snprintf(path, sizeof path, "%s/%s", player->worker->blob_dir, op->replay->results);
    FILE *file = fopen(path, "re");
    if (!file)
        return hone_fail(err, HONE_IO, "cannot read the recorded results in %s: %m; submit the recording again", path);
    bool whole = fread(player->results, sizeof *player->results, op->subset.count, file) == op->subset.count &&
                 fgetc(file) == EOF;
    fclose(file);
    return whole ? HONE_OK
                 : hone_fail(err, HONE_INVALID, "%s does not hold a result for each of %zu configs", path,
                             op->subset.count);
}

static void serve(const struct player *player, const struct hone_binding *config, size_t samples,
                  struct hone_outcome *outcome)
{
    const struct hone_operation *op = player->op;
    int64_t row = config->op == op ? hone_subset_locate(op->subset, op->params, config->slots + HONE_SLOT_PARAMS) : -1;
    if (row < 0) {
        hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "the recording does not have this config");
        return;
    }
    for (enum hone_trial_status status = HONE_TRIAL_WRONG; status < HONE_TRIAL_STATUS_COUNT; status++)
        if (player->results[row] == hone_replay_failure(status))
            hone_outcome_fail(outcome, status, "when it was recorded, %s", failures[status]);
    for (size_t i = 0; i < samples && outcome->status == HONE_TRIAL_OK; i++)
        hone_outcome_add_sample(outcome, player->results[row]);
}

static enum hone_status reference(void *state, const struct hone_binding *config, struct hone_outcome *outcome,
                                  struct hone_error *err)
{
    return HONE_OK;
}

/* Nothing is computed, so nothing is verified. */
static enum hone_status check(void *state, const struct hone_binding *config, struct hone_outcome *outcome,
                              struct hone_error *err)
{
    serve(state, config, 1, outcome);
    return HONE_OK;
}

/* Equal samples tell the finals that there is no noise, so that the smallest gain counts. */
static enum hone_status time_configs(void *state, const struct hone_binding *configs, size_t count,
                                     const struct hone_round_schedule *schedule, struct hone_outcome *outcomes,
                                     struct hone_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (outcomes[i].status == HONE_TRIAL_OK)
            serve(state, &configs[i], schedule->min_rounds, &outcomes[i]);
    return HONE_OK;
}

const struct hone_backend hone_replay_backend = {
    .name = HONE_REPLAY_BACKEND,
    .list = list,
    .open = open_player,
    .load = load,
    .reference = reference,
    .check = check,
    .time = time_configs,
    .close = close_player,
};
