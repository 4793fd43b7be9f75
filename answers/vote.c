#include "answers/vote.h"

#include "answers/waves.h"

#include <math.h>
#include <string.h>

/* A failure, or a config unlike any that was tried, counts as e times slower than the winner. So does anything slower:
 * one neighbour's cliff should not outvote all the others. */
#define MOST_REGRET 1.0
/* What a config is assumed to lose against a known one, for each doubling or change of a parameter. */
#define REGRET_PER_STEP 0.1
/* Keeps a weight finite at distance 0. */
#define NEAR_ENOUGH 0.1
/* What a neighbour counts for beside a fresh one, once its driver or operation has changed. */
#define STALE_SHARE 0.25
#define TRIALS_CONSULTED 64

bool hone_voter_counts(const struct hone_voter *voter, const struct hone_operation *op, const char *identity)
{
    return strcmp(identity, op->identity.text) == 0 ||
           strcmp(identity, hone_json_text(voter->answer, "identity", "")) == 0;
}

struct reading {
    struct hone_pool *pool;
    const struct hone_voter *voter;
    hone_trial_visit_fn *visit;
    void *context;
    struct hone_error *err;
    const struct hone_operation *op; /* of the row before */
    enum hone_status status;
};

static bool read_trial(void *context, const struct hone_history_row *row)
{
    struct reading *reading = context;
    struct hone_pool *pool = reading->pool;
    bool done = false;
    if (!reading->op || strcmp(reading->op->name, row->operation) != 0)
        reading->status = hone_pool_find(pool, reading->voter->entry, row->operation, &reading->op, reading->err);
    bool counts = reading->op && hone_voter_counts(reading->voter, reading->op, row->identity);
    if (reading->status == HONE_OK)
        reading->status = reading->visit(reading->context, counts ? reading->op : NULL, row, &done, reading->err);
    return reading->status == HONE_OK && !done;
}

enum hone_status hone_voter_read(struct hone_pool *pool, const struct hone_voter *voter, int64_t most,
                                 hone_trial_visit_fn *visit, void *context, struct hone_error *err)
{
    struct reading reading = { pool, voter, visit, context, err, NULL, HONE_OK };
    HONE_TRY(hone_store_history(pool->store, voter->neighbour->site, most - 1, read_trial, &reading, err));
    return reading.status;
}

/* A winner has beaten the finalists, so a shorter time from the search was luck. */
static double regret_of(double time_ns, double winner_ns)
{
    return time_ns > 0 ? fmin(MOST_REGRET, fmax(0, log(time_ns / winner_ns))) : MOST_REGRET;
}

struct scouting {
    const struct hone_device_info *device;
    const struct hone_problem *problem;
    const struct hone_neighbour *neighbour;
    struct hone_binding binding; /* of the winner's operation */
    double winner_ns, least;
    cJSON *favourite;
};

static enum hone_status scout(void *context, const struct hone_operation *op, const struct hone_history_row *row,
                              bool *done, struct hone_error *err)
{
    struct scouting *scouting = context;
    if (scouting->winner_ns == 0) {
        scouting->winner_ns = row->time_ns;
        *done =
            !op || !op->tiles || hone_bind(&scouting->binding, op, scouting->problem, scouting->device, err) != HONE_OK;
    }
    if (*done || op != scouting->binding.op)
        return HONE_OK;
    cJSON *config = cJSON_Parse(row->config);
    double prospect =
        hone_bind_config(&scouting->binding, config, err) != HONE_OK
            ? NAN
            : fmax(0, log(row->time_ns / scouting->winner_ns)) +
                  hone_wave_growth(&scouting->binding, scouting->neighbour->shape, scouting->device->compute_units);
    bool better = prospect < scouting->least;
    cJSON_Delete(better ? scouting->favourite : config);
    scouting->favourite = better ? config : scouting->favourite;
    scouting->least = better ? prospect : scouting->least;
    return HONE_OK;
}

enum hone_status hone_voter_favourite(struct hone_pool *pool, const struct hone_voter *voter,
                                      const struct hone_problem *problem, const struct hone_operation **op,
                                      cJSON **config, struct hone_error *err)
{
    struct scouting scouting = { &pool->device, problem, voter->neighbour, .least = INFINITY };
    enum hone_status status = hone_voter_read(pool, voter, TRIALS_CONSULTED, scout, &scouting, err);
    if (status != HONE_OK)
        cJSON_Delete(scouting.favourite);
    *op = scouting.binding.op;
    *config = status == HONE_OK ? scouting.favourite : NULL;
    return status;
}

static double log_scale(struct hone_value value)
{
    return copysign(log2(1 + fabs(hone_value_real(value))), hone_value_real(value));
}

static double steps_between(const struct hone_binding *binding, const cJSON *config)
{
    double steps = 0;
    for (size_t p = 0; p < binding->op->param_count; p++) {
        struct hone_value ours = binding->slots[HONE_SLOT_PARAMS + p], theirs;
        const cJSON *given = hone_json_get(config, binding->op->params[p].name);
        if (!given || !hone_value_from_json(given, &theirs))
            steps += 1;
        else if (!hone_value_equal(ours, theirs))
            steps += hone_value_is_number(ours) && hone_value_is_number(theirs)
                         ? fabs(log_scale(ours) - log_scale(theirs))
                         : 1;
    }
    return steps;
}

/* One voter's view of each nominee. */
struct tally {
    const struct hone_vote *vote;
    size_t voter;
    double winner_ns, bounds[HONE_MAX_NEIGHBOURS];
};

/* Trials come in order of regret, so once none of the bounds is above this one's, the rest cannot lower any. */
static enum hone_status tighten(void *context, const struct hone_operation *op, const struct hone_history_row *row,
                                bool *done, struct hone_error *err)
{
    struct tally *tally = context;
    tally->winner_ns = tally->winner_ns > 0 ? tally->winner_ns : row->time_ns;
    double regret = regret_of(row->time_ns, tally->winner_ns);
    cJSON *config = NULL;
    *done = true;
    for (size_t i = 0; i < tally->vote->nominee_count; i++) {
        const struct hone_nominee *nominee = &tally->vote->nominees[i];
        if (!isnan(nominee->time_ns[tally->voter]) || tally->bounds[i] <= regret)
            continue;
        *done = false;
        if (nominee->binding.op != op)
            continue;
        config = config ? config : cJSON_Parse(row->config);
        tally->bounds[i] = fmin(tally->bounds[i], regret + REGRET_PER_STEP * steps_between(&nominee->binding, config));
    }
    cJSON_Delete(config);
    return HONE_OK;
}

static enum hone_status cast(const struct hone_vote *vote, size_t v, double *scores, struct hone_error *err)
{
    const struct hone_voter *voter = &vote->voters[v];
    struct tally tally = { .vote = vote, .voter = v };
    double weight = (voter->stale ? STALE_SHARE : 1) / pow(voter->neighbour->distance + NEAR_ENOUGH, 2);
    double growths[HONE_MAX_NEIGHBOURS] = { 0 };
    bool all_grow = true; /* Growths compare only with each other. */
    for (size_t i = 0; i < vote->nominee_count; i++) {
        tally.bounds[i] = MOST_REGRET;
        growths[i] =
            hone_wave_growth(&vote->nominees[i].binding, voter->neighbour->shape, vote->pool->device.compute_units);
        all_grow &= !isnan(growths[i]);
    }
    HONE_TRY(hone_voter_read(vote->pool, voter, TRIALS_CONSULTED, tighten, &tally, err));
    for (size_t i = 0; i < vote->nominee_count; i++) {
        double time_ns = vote->nominees[i].time_ns[v];
        double regret = isnan(time_ns) ? tally.bounds[i] : regret_of(time_ns, tally.winner_ns);
        scores[i] += weight * (regret + (all_grow ? growths[i] : 0));
    }
    return HONE_OK;
}

enum hone_status hone_vote_elect(const struct hone_vote *vote, const struct hone_nominee **elected,
                                 struct hone_error *err)
{
    double scores[HONE_MAX_NEIGHBOURS] = { 0 };
    size_t best = 0;
    for (size_t v = 0; v < vote->voter_count && vote->nominee_count > 1; v++)
        HONE_TRY(cast(vote, v, scores, err));
    for (size_t i = 1; i < vote->nominee_count; i++)
        best = scores[i] < scores[best] ? i : best;
    *elected = &vote->nominees[best];
    return HONE_OK;
}
