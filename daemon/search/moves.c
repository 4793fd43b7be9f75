/* The choices that strategies share: which operation, which trial to start from, and which step to take. */
#include "daemon/search/strategy.h"

#include <math.h>

#define REPAIRS 24
/* The trials after which an arm's best time is half believed. */
#define BENEFIT_OF_DOUBT 6.0

/* An arm's claim on the next trial falls with its distance from the best, the more steeply the better it is known. */
static double promise(const struct hone_search *search, const struct arm *arm)
{
    if (arm->spent)
        return 0;
    double trials = (double)arm->history.count;
    double closeness = arm->history.correct ? search->best_ns / hone_history_rank(&arm->history, 0)->time_ns : 0.5;
    return pow(closeness, 6 * trials / (trials + BENEFIT_OF_DOUBT)) * (arm->suited || closeness > 0.8 ? 1 : 0.1) + 1e-9;
}

size_t hone_search_choose_arm(struct hone_search *search)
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

const struct hone_observation *hone_search_good_trial(struct hone_search *search, const struct hone_history *history,
                                                      size_t among)
{
    double unit = hone_random_unit(&search->random);
    return hone_history_rank(history,
                             (size_t)(unit * unit * (double)(among < history->correct ? among : history->correct)));
}

/* Changes a parameter other than `fixed` that has a choice of values. Returns which, or -1. */
static int change(struct hone_search *search, struct hone_candidate *candidate, bool near, int fixed)
{
    struct hone_space *space = search->arms[candidate->arm].space;
    int free_params[HONE_MAX_PARAMS];
    size_t free_count = 0;
    for (int p = 0; p < (int)hone_space_operation(space)->param_count; p++)
        if (p != fixed && hone_space_values(space, (size_t)p).count > 1)
            free_params[free_count++] = p;
    if (free_count == 0)
        return -1;
    int p = free_params[hone_random_below(&search->random, free_count)];
    uint32_t count = hone_space_values(space, (size_t)p).count, *at = &candidate->config.at[p];
    /* In a long list, what is near reaches further than the next value. */
    uint32_t step = (uint32_t)pow(fmax(1, count / 4.0), hone_random_unit(&search->random));
    if (!near)
        *at = (*at + 1 + (uint32_t)hone_random_below(&search->random, count - 1)) % count;
    else if (*at < step || (*at + step < count && (hone_random(&search->random) & 1)))
        *at += step;
    else
        *at -= step;
    return p;
}

/* Constraints often tie parameters together, so a change that breaks one is paired with a second that mends it. */
bool hone_search_move(struct hone_search *search, struct hone_candidate *candidate, bool near)
{
    struct hone_space *space = search->arms[candidate->arm].space;
    struct hone_candidate changed = *candidate;
    int p = change(search, &changed, near, -1);
    for (int i = 0; p >= 0 && i <= REPAIRS; i++) {
        struct hone_candidate mended = changed;
        if (i > 0)
            change(search, &mended, i <= REPAIRS / 2, p);
        if (hone_space_allows(space, &mended.config)) {
            *candidate = mended;
            return true;
        }
    }
    return false;
}
