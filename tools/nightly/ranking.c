/* What each item is due for, and in which order. docs/nightly.md gives the rules. */
#include "tools/nightly/lane.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* What a long search that has found nothing lately is still expected to gain. */
#define LEAST_GAIN 0.02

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

bool night_has_one_turn(const struct night_item *item)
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
    return may_gain && !(item->tuned && night_has_one_turn(item)) ? NIGHT_DEEPEN : NIGHT_NOTHING;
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

/* The square root keeps one heavy problem from starving the rest. */
double night_claim(const struct night_item *item, enum night_phase phase)
{
    return sqrt(phase == NIGHT_MISS || phase == NIGHT_DEEPEN ? item->rank : item->weight) + 1e-9;
}

static bool goes_first(const struct night_item *a, double a_rank, const struct night_item *b, double b_rank)
{
    if (a->deeper_turns != b->deeper_turns)
        return a->deeper_turns < b->deeper_turns;
    return a_rank != b_rank ? a_rank > b_rank : a < b;
}

static bool is_tuned_first(const struct night_item *a, const struct night_item *b)
{
    return goes_first(a, a->rank, b, b->rank);
}

static bool is_checked_first(const struct night_item *a, const struct night_item *b)
{
    int order = strcmp(a->last_check, b->last_check);
    return order ? order < 0 : goes_first(a, a->check_rank, b, b->check_rank);
}

static void set_waiting(struct night_lane *lane, size_t queue, struct night_item *item, bool waits)
{
    night_queue_put(&lane->queues[queue], (size_t)(item - lane->items), waits ? item : NULL,
                    waits ? night_claim(item, (enum night_phase)queue) : 0);
}

static void rank_item(struct night_lane *lane, struct night_item *item)
{
    enum night_phase phase = night_tuning_phase(item);
    bool unsounded = phase == NIGHT_DEEPEN && !hone_json_get(item->row, "tried");
    item->rank = rank_of(item, phase);
    item->check_rank = rank_of(item, NIGHT_CHECK);
    snprintf(item->last_check, sizeof item->last_check, "%s", hone_json_text(item->row, "checked", ""));
    set_waiting(lane, NIGHT_CHECK, item, night_wants_check(item));
    for (enum night_phase queue = NIGHT_STALE; queue < NIGHT_NOTHING; queue++)
        set_waiting(lane, queue, item, queue == phase && !unsounded);
    set_waiting(lane, NIGHT_UNSOUNDED, item, unsounded);
}

enum hone_status night_rank_all(struct night_lane *lane, struct hone_error *err)
{
    for (size_t queue = 0; queue < NIGHT_QUEUES; queue++)
        if (!night_queue_open(&lane->queues[queue], lane->count,
                              queue == NIGHT_CHECK ? is_checked_first : is_tuned_first))
            return hone_no_memory(err);
    for (size_t i = 0; i < lane->count; i++)
        rank_item(lane, &lane->items[i]);
    return HONE_OK;
}

void night_rank_again(struct night_lane *lane, const struct night_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        rank_item(lane, lane->chosen[i]);
    for (size_t i = 0; batch->group->failed && i < lane->count; i++)
        if (lane->items[i].group == batch->group)
            rank_item(lane, &lane->items[i]);
}

struct night_waiting night_peek(const struct night_lane *lane, size_t queue)
{
    return night_queue_peek(&lane->queues[queue]);
}

struct night_item *night_take(struct night_lane *lane, size_t queue)
{
    struct night_item *item = night_peek(lane, queue).first;
    if (item)
        set_waiting(lane, queue, item, false);
    return item;
}

void night_put_back(struct night_lane *lane, size_t queue, size_t count)
{
    for (size_t i = 0; i < count; i++)
        set_waiting(lane, queue, lane->chosen[i], true);
}
