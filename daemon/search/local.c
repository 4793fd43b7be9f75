/* Local search: changes one parameter of the best configs so far, with some random draws to find other basins. */
#include "daemon/search/strategy.h"

#include <math.h>

#define CENTRES 6
#define MOVES 48
#define REPAIRS 24
#define EXPLORATION 0.12

/* An arm's claim on the next trial falls steeply with its distance from the best. */
static double promise(const struct hone_search *search, const struct arm *arm)
{
    if (arm->spent)
        return 0;
    double closeness = arm->best_ns > 0 ? search->best_ns / arm->best_ns : 0.5;
    return pow(closeness, 4) * (arm->suited || closeness > 0.8 ? 1 : 0.1) + 1e-9;
}

static size_t choose_arm(struct hone_search *search)
{
    double total = 0;
    size_t chosen = 0;
    for (size_t a = 0; a < search->arm_count; a++) {
        double weight = promise(search, &search->arms[a]);
        total += weight;
        if (hone_random_unit(&search->random) * total < weight)
            chosen = a;
    }
    return chosen;
}

/* The arm's fastest observations, best first. */
static size_t find_centres(const struct hone_search *search, size_t arm, const struct observation *centres[CENTRES])
{
    size_t count = 0;
    for (size_t i = 0; i < search->observation_count; i++) {
        const struct observation *seen = &search->observations[i];
        if (seen->candidate.arm != arm || seen->time_ns <= 0)
            continue;
        size_t at = count < CENTRES ? count++ : CENTRES;
        for (; at > 0 && centres[at - 1]->time_ns > seen->time_ns; at--)
            if (at < CENTRES)
                centres[at] = centres[at - 1];
        if (at < CENTRES)
            centres[at] = seen;
    }
    return count;
}

/* Moves a parameter other than `fixed`: to an adjacent value if `near`, else to any. Returns which, or -1. */
static int move(struct hone_search *search, struct hone_candidate *candidate, bool near, int fixed)
{
    struct hone_space *space = search->arms[candidate->arm].space;
    int p = (int)hone_random_below(&search->random, hone_space_operation(space)->param_count);
    uint32_t count = hone_space_values(space, (size_t)p).count, *at = &candidate->config.at[p];
    if (count < 2 || p == fixed)
        return -1;
    if (!near)
        *at = (*at + 1 + (uint32_t)hone_random_below(&search->random, count - 1)) % count;
    else if (*at == 0 || (*at + 1 < count && (hone_random(&search->random) & 1)))
        ++*at;
    else
        --*at;
    return p;
}

/* Constraints often tie parameters together, so a move that breaks one is paired with a second that mends it. */
static bool neighbour(struct hone_search *search, const struct hone_candidate *centre, bool near,
                      struct hone_candidate *candidate)
{
    struct hone_space *space = search->arms[centre->arm].space;
    struct hone_candidate moved = *centre;
    int p = move(search, &moved, near, -1);
    if (p < 0)
        return false;
    *candidate = moved;
    for (int i = 0; !hone_space_allows(space, &candidate->config); i++) {
        if (i == REPAIRS)
            return false;
        *candidate = moved;
        move(search, candidate, i < REPAIRS / 2, p);
    }
    return hone_search_is_new(search, candidate);
}

bool hone_propose_local(struct hone_search *search, struct hone_candidate *candidate)
{
    const struct observation *centres[CENTRES];
    if (hone_propose_start(search, candidate))
        return true;
    size_t arm = choose_arm(search);
    bool explore = hone_random_unit(&search->random) < EXPLORATION ||
                   hone_space_operation(search->arms[arm].space)->param_count == 0;
    size_t count = explore ? 0 : find_centres(search, arm, centres);
    for (size_t c = 0; c < count; c++)
        for (int i = 0; i < MOVES; i++)
            if (neighbour(search, &centres[c]->candidate, i < MOVES / 3, candidate))
                return true;
    return hone_propose_in_arm(search, arm, candidate) || hone_propose_random(search, candidate);
}
