/* The proposals that take no notice of results: defaults, every config in order, and random ones. */
#include "daemon/search/strategy.h"

#define RANDOM_DRAWS 64

static bool propose_default(struct hone_search *search, bool suited, struct hone_candidate *candidate)
{
    for (candidate->arm = 0; candidate->arm < search->arm_count; candidate->arm++) {
        struct arm *arm = &search->arms[candidate->arm];
        if (arm->default_offered || arm->suited != suited)
            continue;
        arm->default_offered = true;
        if (hone_space_default(arm->space, &candidate->config) && hone_search_is_new(search, candidate))
            return true;
    }
    return false;
}

bool hone_propose_start(struct hone_search *search, struct hone_candidate *candidate)
{
    if (propose_default(search, true, candidate))
        return true;
    while (search->hints_offered < search->hint_count) {
        *candidate = search->hints[search->hints_offered++];
        if (hone_search_is_new(search, candidate))
            return true;
    }
    return propose_default(search, false, candidate);
}

static bool draw_new(struct hone_search *search, size_t arm, struct hone_candidate *candidate)
{
    candidate->arm = arm;
    for (int i = 0; i < RANDOM_DRAWS && hone_space_sample(search->arms[arm].space, &search->random, &candidate->config);
         i++)
        if (hone_search_is_new(search, candidate))
            return true;
    return false;
}

static bool next_in_arm(struct hone_search *search, size_t index, struct hone_candidate *candidate)
{
    struct arm *arm = &search->arms[index];
    candidate->arm = index;
    while (!arm->spent) {
        arm->spent = !(arm->cursor_started ? hone_space_next : hone_space_first)(arm->space, &candidate->config);
        arm->cursor_started = true;
        if (!arm->spent && hone_search_is_new(search, candidate))
            return true;
        /* Across a long barren stretch, sampling keeps the search going. */
        if (arm->spent && hone_space_gave_up(arm->space)) {
            arm->spent = !hone_space_size(arm->space).exact || hone_space_size(arm->space).valid == 0;
            if (draw_new(search, index, candidate)) {
                arm->spent = false;
                return true;
            }
        }
    }
    return false;
}

bool hone_propose_in_order(struct hone_search *search, struct hone_candidate *candidate)
{
    for (size_t arm = 0; arm < search->arm_count; arm++)
        if (next_in_arm(search, arm, candidate))
            return true;
    return false;
}

/* When draws keep hitting tried configs, few are left, and the cursor finds them. */
bool hone_propose_in_arm(struct hone_search *search, size_t arm, struct hone_candidate *candidate)
{
    return !search->arms[arm].spent && (draw_new(search, arm, candidate) || next_in_arm(search, arm, candidate));
}

/* Operations get equal shares, so that a large space does not drown a small one. */
bool hone_propose_random(struct hone_search *search, struct hone_candidate *candidate)
{
    size_t first = hone_random_below(&search->random, search->arm_count);
    for (size_t i = 0; i < search->arm_count; i++)
        if (hone_propose_in_arm(search, (first + i) % search->arm_count, candidate))
            return true;
    return false;
}
