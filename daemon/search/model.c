/* Model-based search: tries the config that the surrogate values most, among moves from the best and random draws. */
#include "daemon/search/features.h"
#include "daemon/search/strategy.h"

#define FIRST_DRAWS 4 /* correct trials of an arm without priors before its model has a say */
#define ROUND_DRAWS 8
#define CENTRES 8
#define MOVES 140
#define DRAWS 80
#define CLIMBS 80
#define PRIOR_LEADERS 12
#define STALL 12 /* trials without a gain */
#define FAR_SHARE 0.4
/* A long search takes several candidates from each fit, one more for every so many trials. */
#define TRIALS_PER_PICK 100

struct round {
    struct hone_search *search;
    struct arm *arm;
    uint64_t considered[1024]; /* hashes; a collision costs only a second look */
};

/* Keeps the arm's shortlist in order of worth, the highest first. */
static void consider(struct round *round, const struct hone_candidate *candidate)
{
    struct arm *arm = round->arm;
    uint64_t hash = hone_search_hash(round->search, candidate);
    uint64_t *slot = &round->considered[(hash >> 1) % HONE_COUNT(round->considered)];
    if (*slot == hash || !hone_search_is_new(round->search, candidate))
        return;
    *slot = hash;
    struct prospect prospect = { candidate->config, hone_surrogate_worth(arm->surrogate, &candidate->config) };
    if (arm->shortlisted == SHORTLIST && prospect.worth <= arm->shortlist[SHORTLIST - 1].worth)
        return;
    size_t at = arm->shortlisted < SHORTLIST ? arm->shortlisted++ : SHORTLIST - 1;
    for (; at > 0 && arm->shortlist[at - 1].worth < prospect.worth; at--)
        arm->shortlist[at] = arm->shortlist[at - 1];
    arm->shortlist[at] = prospect;
}

static void consider_move(struct round *round, size_t arm, const struct hone_config *centre)
{
    struct hone_candidate candidate = { arm, *centre };
    if (hone_search_move(round->search, &candidate, hone_random_below(&round->search->random, 2) == 0))
        consider(round, &candidate);
}

/* A model fed on one basin goes on polishing it, so a search that has stalled spends some trials elsewhere. */
static bool should_look_afar(struct hone_search *search)
{
    return search->observation_count >= search->last_gain + STALL && hone_random_unit(&search->random) < FAR_SHARE;
}

static void draw_up_shortlist(struct hone_search *search, size_t index)
{
    struct arm *arm = &search->arms[index];
    struct round round = { .search = search, .arm = arm };
    struct hone_candidate candidate = { .arm = index };
    /* As the best trials' neighbours get used up, the circle widens. */
    size_t centres = CENTRES + arm->history.count / 16;
    arm->shortlisted = arm->taken = 0;
    for (int i = 0; i < DRAWS && hone_space_sample(arm->space, &search->random, &candidate.config); i++)
        consider(&round, &candidate);
    if (should_look_afar(search) && arm->shortlisted > 0)
        return;
    for (int i = 0; i < MOVES; i++)
        consider_move(&round, index, &hone_search_good_trial(search, &arm->history, centres)->config);
    for (size_t p = 0; p < arm->prior_count; p++) {
        for (int i = 0; i < PRIOR_LEADERS; i++) {
            candidate.config = hone_search_good_trial(search, &arm->priors[p], SIZE_MAX)->config;
            if (hone_space_allows(arm->space, &candidate.config))
                consider(&round, &candidate);
        }
    }
    /* Climbing the model reaches configs that differ from every trial in several parameters. */
    for (size_t i = 0; i < CLIMBS && arm->shortlisted > 0; i++)
        consider_move(&round, index, &arm->shortlist[i % 3 % arm->shortlisted].config);
}

static bool consult_model(struct hone_search *search, size_t index)
{
    struct arm *arm = &search->arms[index];
    if (!arm->surrogate && !(arm->surrogate = hone_surrogate_new(arm->space, arm->priors, arm->prior_count)))
        return false;
    if (arm->fitted != arm->history.count) {
        hone_surrogate_fit(arm->surrogate, &arm->history);
        arm->fitted = arm->history.count;
        for (size_t i = 0; i < search->pending_count; i++)
            if (search->pending[i].arm == index)
                hone_surrogate_assume(arm->surrogate, &search->pending[i].config);
    }
    draw_up_shortlist(search, index);
    return true;
}

static bool take_from_shortlist(struct hone_search *search, struct hone_candidate *candidate)
{
    struct arm *arm = &search->arms[candidate->arm];
    while (arm->taken < arm->shortlisted) {
        candidate->config = arm->shortlist[arm->taken++].config;
        if (hone_search_is_new(search, candidate)) {
            hone_surrogate_assume(arm->surrogate, &candidate->config);
            return true;
        }
    }
    return false;
}

static bool propose_by_model(struct hone_search *search, struct hone_candidate *candidate)
{
    const struct arm *arm = &search->arms[candidate->arm];
    /* Where most configs fail, a single correct trial is enough to steer by. */
    bool informed = arm->prior_count > 0 || arm->history.count >= 3 * FIRST_DRAWS;
    if (arm->history.correct < (informed ? 1 : FIRST_DRAWS))
        return false;
    if (arm->taken < search->seen_count / TRIALS_PER_PICK && take_from_shortlist(search, candidate))
        return true;
    return consult_model(search, candidate->arm) && take_from_shortlist(search, candidate);
}

/* With nothing else to go by, powers of two are the better bet on most hardware. */
static bool draw_round(struct hone_search *search, struct hone_candidate *candidate)
{
    struct hone_space *space = search->arms[candidate->arm].space;
    struct hone_candidate drawn = { .arm = candidate->arm };
    bool found = false;
    for (int i = 0; i < ROUND_DRAWS && hone_space_sample(space, &search->random, &drawn.config); i++) {
        if (hone_search_is_new(search, &drawn) &&
            (!found || hone_roundness(space, &drawn.config) > hone_roundness(space, &candidate->config))) {
            *candidate = drawn;
            found = true;
        }
    }
    return found;
}

bool hone_propose_modelled(struct hone_search *search, struct hone_candidate *candidate)
{
    if (hone_propose_start(search, candidate))
        return true;
    if (hone_search_is_whole(search))
        return hone_propose_in_order(search, candidate);
    size_t arm = candidate->arm = hone_search_choose_arm(search);
    return propose_by_model(search, candidate) || draw_round(search, candidate) ||
           hone_propose_in_arm(search, arm, candidate) || hone_propose_random(search, candidate);
}
