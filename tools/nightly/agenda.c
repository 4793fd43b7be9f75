/* Where the rest of the window gains most. docs/nightly.md gives the rules. */
#include "tools/nightly/lane.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Between jobs the night looks again at the clock and the store. */
#define JOB_SECONDS 300
/* Every job costs a ranking of all items, so a long list of checks goes in shares. */
#define CHECKS_IN_A_JOB 64
#define CHECK_SHARES 8
/* What a long search that has found nothing lately is still expected to gain. */
#define LEAST_GAIN 0.02

/* A problem with less than `least` would get little more than its default measured. */
static const struct turn {
    double least, most;
} real_turn = { 3, 120 }, simulated_turn = { 0.25, 10 };

const struct night_phase_name night_phases[NIGHT_NOTHING] = {
    [NIGHT_CHECK] = { "check", "re-measuring answers" },
    [NIGHT_STALE] = { "stale", "re-tuning stale or regressed answers" },
    [NIGHT_NEW] = { "new", "tuning new shapes" },
    [NIGHT_MISS] = { "miss", "tuning misses" },
    [NIGHT_DEEPEN] = { "deepen", "searching deeper" },
};

static bool is_workable(const struct night_item *item)
{
    return !item->group->failed && !hone_json_get(item->row, "message");
}

bool night_wants_check(const struct night_item *item)
{
    return is_workable(item) && !item->check_is_settled && !item->tuned &&
           (hone_json_get(item->row, "answer") || hone_json_flag(item->row, "pinned"));
}

/* Of its space; all of it, until it has been sounded. */
static double unexplored(const struct night_item *item)
{
    return 1 - hone_json_number(item->row, "tried", 0) / fmax(1, hone_json_number(item->row, "valid", 1));
}

static bool has_one_turn(const struct night_item *item)
{
    return hone_json_get(item->group->request, "trials") != NULL;
}

enum night_phase night_tuning_phase(const struct night_item *item)
{
    const cJSON *row = item->row;
    bool answered = hone_json_get(row, "answer") != NULL;
    if (!is_workable(item) || item->spent || (hone_json_flag(row, "pinned") && !item->pin_is_void))
        return NIGHT_NOTHING;
    if (!item->tuned && (item->slower || hone_json_get(row, "stale") || hone_json_flag(row, "withdrawn")))
        return NIGHT_STALE;
    if (!item->tuned && !answered)
        return item->is_miss ? NIGHT_MISS : NIGHT_NEW;
    bool may_gain = answered && item->weight > 0 && unexplored(item) > 0;
    return may_gain && !(item->tuned && has_one_turn(item)) ? NIGHT_DEEPEN : NIGHT_NOTHING;
}

bool night_is_due(const struct night_item *item, enum night_phase phase)
{
    return phase == NIGHT_CHECK ? night_wants_check(item) : night_tuning_phase(item) == phase;
}

bool night_remeasures(const struct night_item *item, enum night_phase phase)
{
    return phase == NIGHT_STALE && item->slower && !hone_json_get(item->row, "stale");
}

static double rank_of(const struct night_item *item, enum night_phase phase)
{
    const cJSON *row = item->row;
    double cost = item->weight * hone_json_number(hone_json_get(row, "answer"), "time_ns", 1);
    double tried = hone_json_number(row, "tried", 0);
    switch (phase) {
    case NIGHT_NEW:
        return item->weight * fmax(1, hone_json_number(row, "flops", 1));
    case NIGHT_MISS:
        return item->missed_ns;
    case NIGHT_STALE:
        return hone_json_flag(row, "withdrawn") ? INFINITY : cost;
    case NIGHT_DEEPEN: /* Each further trial is less likely to be the best, however large the space. */
        return cost * unexplored(item) * (LEAST_GAIN + 1 / (1 + tried) + hone_json_number(row, "recent_gain", 0)) /
               sqrt(1 + tried);
    default:
        return cost;
    }
}

static int by_rank(const void *left, const void *right)
{
    const struct night_item *a = *(struct night_item *const *)left, *b = *(struct night_item *const *)right;
    if (a->deeper_turns != b->deeper_turns)
        return a->deeper_turns < b->deeper_turns ? -1 : 1;
    return a->rank != b->rank ? (a->rank < b->rank) - (a->rank > b->rank) : (a > b) - (a < b);
}

static int by_last_check(const void *left, const void *right)
{
    const struct night_item *a = *(struct night_item *const *)left, *b = *(struct night_item *const *)right;
    int order = strcmp(hone_json_text(a->row, "checked", ""), hone_json_text(b->row, "checked", ""));
    return order ? order : by_rank(left, right);
}

size_t night_rank(struct night_lane *lane, enum night_phase phase)
{
    size_t count = 0;
    for (struct night_item *item = lane->items; item && item < lane->items + lane->count; item++) {
        if (night_is_due(item, phase)) {
            item->rank = rank_of(item, phase);
            lane->chosen[count++] = item;
        }
    }
    qsort(lane->chosen, count, sizeof(struct night_item *), phase == NIGHT_CHECK ? by_last_check : by_rank);
    return count;
}

/* Of the leading items, keeps those that can go in one job with the first. */
static bool choose(struct night_lane *lane, size_t leading, struct night_batch *batch)
{
    batch->group = leading ? lane->chosen[0]->group : NULL;
    for (size_t i = 0; i < leading; i++)
        if (lane->chosen[i]->group == batch->group && lane->chosen[i]->deeper_turns == lane->chosen[0]->deeper_turns &&
            night_remeasures(lane->chosen[i], batch->phase) == night_remeasures(lane->chosen[0], batch->phase))
            lane->chosen[batch->count++] = lane->chosen[i];
    return leading > 0;
}

static bool next_checks(struct night_lane *lane, double seconds, struct night_batch *batch)
{
    size_t count = night_rank(lane, NIGHT_CHECK);
    *batch = (struct night_batch){ .phase = NIGHT_CHECK, .seconds = fmin(seconds, JOB_SECONDS) };
    return choose(lane, MIN(count, MAX(CHECKS_IN_A_JOB, count / CHECK_SHARES)), batch);
}

/* The square root keeps one heavy problem from starving the rest. */
static double claim_of(const struct night_item *item, enum night_phase phase)
{
    return sqrt(phase == NIGHT_MISS || phase == NIGHT_DEEPEN ? item->rank : item->weight) + 1e-9;
}

static size_t count_first_turns(const struct night_lane *lane)
{
    size_t count = 0;
    for (size_t i = 0; i < lane->count; i++)
        count += night_tuning_phase(&lane->items[i]) < NIGHT_DEEPEN;
    return count;
}

static size_t keep_sounded(struct night_lane *lane, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (hone_json_get(lane->chosen[i]->row, "tried"))
            lane->chosen[kept++] = lane->chosen[i];
    return kept;
}

/* Tuning may replace an answer, and with it the evidence that it had turned slow or wrong. So if the batch's leader is
 * unchecked, the batch becomes a check; otherwise its unchecked items wait. */
static void check_first(struct night_lane *lane, struct night_batch *batch)
{
    bool checking = night_wants_check(lane->chosen[0]);
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (night_wants_check(lane->chosen[i]) == checking)
            lane->chosen[kept++] = lane->chosen[i];
    batch->count = kept;
    batch->phase = checking ? NIGHT_CHECK : batch->phase;
}

/* All that await a first turn share what is left. A round of deeper searches shares half. */
static bool next_tuning(struct night_lane *lane, enum night_phase phase, double left, struct night_batch *batch)
{
    const struct turn *turn = lane->simulated ? &simulated_turn : &real_turn;
    size_t count = night_rank(lane, phase), leading = 0;
    count = phase == NIGHT_DEEPEN ? keep_sounded(lane, count) : count;
    double share = phase == NIGHT_DEEPEN ? 0.5 : (double)count / fmax(1, (double)count_first_turns(lane));
    double claims = 0, taken = 0, longest = 0;
    for (size_t i = 0; i < count; i++)
        claims += claim_of(lane->chosen[i], phase);
    for (; leading < count; leading++) {
        struct night_item *item = lane->chosen[leading];
        double most = phase == NIGHT_DEEPEN || has_one_turn(item) ? left : turn->most;
        double fair = left * lane->twins * share * claim_of(item, phase) / claims;
        item->seconds = fmin(left, fmax(turn->least, fmin(most, fair)));
        taken += item->seconds;
        if ((double)leading >= lane->twins && taken > fmin(left, JOB_SECONDS) * lane->twins * (1 + 1e-9))
            break;
    }
    *batch = (struct night_batch){ .phase = phase };
    if (!choose(lane, leading, batch))
        return false;
    check_first(lane, batch);
    for (size_t i = 0; i < batch->count; i++) {
        batch->seconds += lane->chosen[i]->seconds / lane->twins;
        longest = fmax(longest, lane->chosen[i]->seconds);
    }
    batch->seconds = fmin(left, fmax(longest, batch->seconds));
    if (batch->phase == NIGHT_CHECK)
        batch->seconds = fmin(left / 3, JOB_SECONDS);
    return true;
}

/* Checks get half of the time that the device is ours, and more only if nothing else wants it. A window that is too
 * short for one turn still gets one. */
bool night_next(struct night_lane *lane, double left, struct night_batch *batch)
{
    double least = (lane->simulated ? simulated_turn : real_turn).least, tuning = 0;
    for (enum night_phase phase = NIGHT_STALE; phase < NIGHT_NOTHING; phase++)
        tuning += lane->seconds[phase];
    double for_checks = (left - lane->seconds[NIGHT_CHECK]) / 2;
    if (left <= 0)
        return false;
    if (tuning == 0 && for_checks > left / 20 && next_checks(lane, for_checks, batch))
        return true;
    bool due[NIGHT_NOTHING + 1] = { false }; /* One pass spares each empty phase two. */
    for (size_t i = 0; i < lane->count; i++)
        due[night_tuning_phase(&lane->items[i])] = true;
    for (enum night_phase phase = NIGHT_STALE; phase < NIGHT_NOTHING && (left >= least || tuning == 0); phase++)
        if (due[phase] && next_tuning(lane, phase, left, batch))
            return true;
    return next_checks(lane, left, batch);
}
