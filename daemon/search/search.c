#include "daemon/search/strategy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* Without a budget, a space this small is searched whole, and a larger one for at most this many trials. */
#define OPEN_ENDED_TRIALS 200
#define NOISE 1.01
/* Fewer trials than this say too little of an operation to be worth a model. */
#define LEAST_PRIOR 8

static const struct hone_strategy strategies[] = {
    { "auto", hone_propose_modelled, 40 },  { "exhaustive", hone_propose_in_order, 0 },
    { "random", hone_propose_random, 100 }, { "local", hone_propose_local, 40 },
    { "genetic", hone_propose_bred, 80 },   { "annealing", hone_propose_annealed, 80 },
};

const struct hone_strategy *hone_strategy_find(const char *name, struct hone_error *err)
{
    const char *names[HONE_COUNT(strategies)];
    for (size_t i = 0; i < HONE_COUNT(strategies); i++) {
        names[i] = strategies[i].name;
        if (strcasecmp(names[i], name) == 0)
            return &strategies[i];
    }
    hone_error_set(err, HONE_INVALID, "unknown strategy '%s'; %s", name,
                   hone_suggest(name, names, HONE_COUNT(names)).text);
    return NULL;
}

struct hone_search *hone_search_new(const struct hone_arm *arms, size_t count, struct hone_search_options options)
{
    struct hone_search *search = calloc(1, sizeof *search);
    if (!search || !(search->arms = calloc(count, sizeof *search->arms))) {
        free(search);
        return NULL;
    }
    search->options = options;
    search->random = options.seed;
    for (; search->arm_count < count; search->arm_count++) {
        const struct hone_arm *arm = &arms[search->arm_count];
        search->arms[search->arm_count] = (struct arm){ .space = arm->space, .suited = arm->suited };
        search->valid += hone_space_size(arm->space).valid;
    }
    return search;
}

void hone_search_free(struct hone_search *search)
{
    if (!search)
        return;
    free(search->seen);
    for (struct arm *arm = search->arms; arm < search->arms + search->arm_count; arm++) {
        hone_surrogate_free(arm->surrogate);
        hone_history_clear(&arm->history);
        for (size_t p = 0; p < arm->prior_count; p++)
            hone_history_clear(&arm->priors[p]);
    }
    free(search->arms);
    free(search);
}

uint64_t hone_search_hash(const struct hone_search *search, const struct hone_candidate *candidate)
{
    size_t params = hone_space_operation(search->arms[candidate->arm].space)->param_count;
    return XXH3_64bits_withSeed(candidate->config.at, params * sizeof candidate->config.at[0], candidate->arm) | 1;
}

/* Where `hash` is, or where it would go. */
static uint64_t *seen_slot(uint64_t *seen, size_t capacity, uint64_t hash)
{
    size_t at = (hash >> 1) & (capacity - 1);
    while (seen[at] && seen[at] != hash)
        at = (at + 1) & (capacity - 1);
    return &seen[at];
}

bool hone_search_is_new(const struct hone_search *search, const struct hone_candidate *candidate)
{
    return !search->seen || !*seen_slot(search->seen, search->seen_capacity, hone_search_hash(search, candidate));
}

static void mark_seen(struct hone_search *search, const struct hone_candidate *candidate)
{
    if (2 * search->seen_count >= search->seen_capacity) {
        size_t capacity = search->seen_capacity ? 2 * search->seen_capacity : 256;
        uint64_t *seen = calloc(capacity, sizeof *seen);
        search->out_of_memory |= !seen;
        if (!seen)
            return;
        for (size_t i = 0; i < search->seen_capacity; i++)
            if (search->seen[i])
                *seen_slot(seen, capacity, search->seen[i]) = search->seen[i];
        free(search->seen);
        search->seen = seen;
        search->seen_capacity = capacity;
    }
    uint64_t hash = hone_search_hash(search, candidate), *slot = seen_slot(search->seen, search->seen_capacity, hash);
    search->seen_count += !*slot;
    *slot = hash;
}

void hone_search_hint(struct hone_search *search, const struct hone_candidate *candidate)
{
    if (search->hint_count < MAX_HINTS)
        search->hints[search->hint_count++] = *candidate;
}

static void add_prior(struct hone_search *search, size_t index, const struct hone_prior_trial *trials, size_t count)
{
    struct arm *arm = &search->arms[index];
    struct hone_history prior = { 0 };
    for (size_t i = 0; i < count; i++)
        if (trials[i].candidate.arm == index)
            search->out_of_memory |= !hone_history_add(&prior, &trials[i].candidate.config, trials[i].time_ns);
    if (prior.correct >= LEAST_PRIOR && arm->prior_count < HONE_MAX_PRIORS)
        arm->priors[arm->prior_count++] = prior;
    else
        hone_history_clear(&prior);
}

void hone_search_prior(struct hone_search *search, const struct hone_prior_trial *trials, size_t count)
{
    const struct hone_prior_trial *best = NULL;
    for (size_t i = 0; i < count; i++)
        if ((!best || trials[i].time_ns < best->time_ns) &&
            hone_space_allows(search->arms[trials[i].candidate.arm].space, &trials[i].candidate.config))
            best = &trials[i];
    if (best)
        hone_search_hint(search, &best->candidate);
    for (size_t arm = 0; arm < search->arm_count; arm++)
        add_prior(search, arm, trials, count);
}

double hone_search_length(const struct hone_search *search)
{
    size_t patience = search->options.strategy->patience;
    if (search->options.trials > 0)
        return fmin(search->valid, search->options.trials);
    if (!search->options.open_ended || !patience || search->valid <= OPEN_ENDED_TRIALS)
        return search->valid;
    return fmin(OPEN_ENDED_TRIALS, floor(1.5 * (double)search->last_gain) + (double)patience);
}

bool hone_search_is_whole(const struct hone_search *search)
{
    const struct hone_search_options *options = &search->options;
    return !options->timed && (options->trials > 0 || options->open_ended) &&
           hone_search_length(search) >= search->valid;
}

bool hone_search_is_blind(const struct hone_search *search)
{
    const struct hone_strategy *strategy = search->options.strategy;
    return hone_search_is_whole(search) || strategy->propose == hone_propose_in_order ||
           strategy->propose == hone_propose_random;
}

bool hone_search_ask(struct hone_search *search, struct hone_candidate *candidate)
{
    bool patience_over = search->options.open_ended && search->options.strategy->patience &&
                         (double)search->seen_count >= hone_search_length(search);
    if (search->out_of_memory || patience_over || !search->options.strategy->propose(search, candidate))
        return false;
    mark_seen(search, candidate);
    if (search->pending_count < MAX_PENDING)
        search->pending[search->pending_count++] = *candidate;
    return true;
}

void hone_search_tell(struct hone_search *search, const struct hone_candidate *candidate, double time_ns)
{
    uint64_t hash = hone_search_hash(search, candidate);
    for (size_t i = 0; i < search->pending_count; i++)
        if (hone_search_hash(search, &search->pending[i]) == hash)
            search->pending[i] = search->pending[--search->pending_count];
    mark_seen(search, candidate);
    search->out_of_memory |= !hone_history_add(&search->arms[candidate->arm].history, &candidate->config, time_ns);
    search->observation_count++;
    if (time_ns <= 0)
        return;
    if (search->best_ns == 0 || time_ns * NOISE < search->best_ns)
        search->last_gain = search->observation_count;
    search->best_ns = search->best_ns > 0 ? fmin(search->best_ns, time_ns) : time_ns;
}
