/* The strategies that step from earlier trials without a model: local search, annealing and a genetic algorithm. */
#include "daemon/search/strategy.h"

#include <math.h>

#define TRIES 48
#define CENTRES 6
#define EXPLORATION 0.12

#define POPULATION 12
#define MUTATION 0.4

/* Temperatures are shares of how far the median trial is behind the best, since kernels differ greatly in that. */
#define HOTTEST 0.3
#define COLDEST 0.02
#define COOLING_TRIALS 100
#define WARM_UP 8 /* random draws that show the spread of times */

/* Finds a new candidate in the arm that `candidate` names, which has a correct trial. */
typedef bool step_function(struct hone_search *search, struct arm *arm, struct hone_candidate *candidate);

static bool propose(struct hone_search *search, step_function *step, struct hone_candidate *candidate)
{
    if (hone_propose_start(search, candidate))
        return true;
    size_t arm = candidate->arm = hone_search_choose_arm(search);
    return (search->arms[arm].history.correct > 0 && step(search, &search->arms[arm], candidate)) ||
           hone_propose_in_arm(search, arm, candidate) || hone_propose_random(search, candidate);
}

static bool new_neighbour(struct hone_search *search, const struct hone_config *centre, bool near_first,
                          struct hone_candidate *candidate)
{
    for (int i = 0; i < TRIES; i++) {
        candidate->config = *centre;
        if (hone_search_move(search, candidate, near_first && i < TRIES / 3) && hone_search_is_new(search, candidate))
            return true;
    }
    return false;
}

/* Some steps are declined, so that random draws can find other basins. */
static bool descend(struct hone_search *search, struct arm *arm, struct hone_candidate *candidate)
{
    if (hone_random_unit(&search->random) < EXPLORATION)
        return false;
    for (size_t rank = 0; rank < CENTRES && rank < arm->history.correct; rank++)
        if (new_neighbour(search, &hone_history_rank(&arm->history, rank)->config, true, candidate))
            return true;
    return false;
}

/* The walk first catches up with the trials told since its last step. Once cold, it is heated again. */
static bool anneal(struct hone_search *search, struct arm *arm, struct hone_candidate *candidate)
{
    if (arm->history.count < WARM_UP)
        return false;
    double spread = log(hone_history_rank(&arm->history, arm->history.correct / 2)->time_ns /
                        hone_history_rank(&arm->history, 0)->time_ns) +
                    1e-3;
    for (; arm->walked < arm->history.count; arm->walked++) {
        const struct hone_observation *trial = &arm->history.items[arm->walked];
        double cooled = (double)(arm->walked % COOLING_TRIALS) / COOLING_TRIALS;
        double temperature = spread * HOTTEST * pow(COLDEST / HOTTEST, cooled);
        if (trial->time_ns > 0 &&
            (arm->walker.time_ns == 0 ||
             hone_random_unit(&search->random) < pow(arm->walker.time_ns / trial->time_ns, 1 / temperature)))
            arm->walker = *trial;
    }
    if (new_neighbour(search, &arm->walker.config, hone_random(&search->random) & 1, candidate))
        return true;
    arm->walker.time_ns = 0; /* Hemmed in, it restarts from whatever is tried next. */
    return false;
}

/* Steady state: the population is the fastest trials so far, and a child takes each value from either parent. */
static bool breed(struct hone_search *search, struct arm *arm, struct hone_candidate *candidate)
{
    for (int i = 0; i < TRIES && arm->history.count >= POPULATION; i++) {
        const struct hone_config *other = &hone_search_good_trial(search, &arm->history, POPULATION)->config;
        uint64_t from_other = hone_random(&search->random);
        candidate->config = hone_search_good_trial(search, &arm->history, POPULATION)->config;
        for (size_t p = 0; p < HONE_MAX_PARAMS; p++)
            if (from_other >> p & 1)
                candidate->config.at[p] = other->at[p];
        bool valid = hone_space_allows(arm->space, &candidate->config);
        if (!valid || hone_random_unit(&search->random) < MUTATION)
            valid = hone_search_move(search, candidate, false);
        if (valid && hone_search_is_new(search, candidate))
            return true;
    }
    return false;
}

bool hone_propose_local(struct hone_search *search, struct hone_candidate *candidate)
{
    return propose(search, descend, candidate);
}

bool hone_propose_annealed(struct hone_search *search, struct hone_candidate *candidate)
{
    return propose(search, anneal, candidate);
}

bool hone_propose_bred(struct hone_search *search, struct hone_candidate *candidate)
{
    return propose(search, breed, candidate);
}
