/* Files a night's problems by device, and keeps what is known of them up to date. */
#include "core/region.h"
#include "tools/nightly/lane.h"
#include "tools/nightly/survey.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SOUNDED_AT_ONCE 16

double night_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static struct night_lane *find_lane(struct night_lane **lanes, const cJSON *survey)
{
    const char *device = hone_json_text(survey, "device", "");
    while (*lanes && strcmp((*lanes)->device, device) != 0)
        lanes = &(*lanes)->next;
    if (!*lanes && (*lanes = calloc(1, sizeof **lanes))) {
        snprintf((*lanes)->device, sizeof(*lanes)->device, "%s", device);
        (*lanes)->simulated = hone_json_flag(survey, "simulated");
        (*lanes)->outcome = cli_outcome_new();
    }
    if (*lanes)
        (*lanes)->twins = fmax((*lanes)->twins, hone_json_number(survey, "twins", 1));
    return *lanes;
}

static struct night_group *find_group(struct night_lane *lane, const cJSON *entry, const cJSON *survey, const char *op)
{
    const char *suite = hone_json_text(entry, "name", "");
    struct night_group **group = &lane->groups;
    while (*group && (strcmp((*group)->suite, suite) != 0 || strcmp((*group)->op, op) != 0))
        group = &(*group)->next;
    if (!*group && (*group = calloc(1, sizeof **group))) {
        (*group)->suite = suite;
        snprintf((*group)->op, sizeof(*group)->op, "%s", op);
        (*group)->request = cli_survey_narrow(hone_json_get(entry, "request"), survey, op);
    }
    return *group;
}

/* The survey has a row for each subkind of each problem from `problem` on. */
static enum hone_status add_items(struct night_lane **lanes, const cJSON *entry, const cJSON *problem, cJSON *survey,
                                  struct hone_error *err)
{
    struct night_lane *lane = find_lane(lanes, survey);
    cJSON *rows = hone_json_get(survey, "problems");
    int subkinds = cJSON_GetArraySize(hone_json_get(survey, "subkinds"));
    for (int taken = 1; problem && rows->child; taken++) {
        struct night_group *group =
            lane ? find_group(lane, entry, survey, hone_json_text(rows->child, "op", "")) : NULL;
        if (!group || !hone_grow(&lane->items, lane->count, sizeof *lane->items))
            return hone_no_memory(err);
        lane->items[lane->count++] = (struct night_item){ .group = group,
                                                          .row = cJSON_DetachItemViaPointer(rows, rows->child),
                                                          .weight = hone_json_number(problem, "weight", 1),
                                                          .missed_ns = hone_json_number(problem, "missed_ns", 0),
                                                          .is_miss = hone_json_get(problem, "missed_ns") != NULL };
        problem = taken % subkinds ? problem : problem->next;
    }
    return HONE_OK;
}

static enum hone_status add_entry(struct cli *cli, const cJSON *entry, struct night_lane **lanes,
                                  struct hone_error *err)
{
    enum hone_status status = HONE_OK;
    for (const cJSON *next = cJSON_GetArrayItem(hone_json_get(entry, "problems"), 0); next && status == HONE_OK;) {
        const cJSON *first = next;
        cJSON *survey = cli_survey_some(cli, hone_json_get(entry, "request"), &next, err);
        status = survey ? add_items(lanes, entry, first, survey, err) : hone_failure(err);
        cJSON_Delete(survey);
    }
    return status;
}

static int compare_problems(const struct night_item *a, const struct night_item *b)
{
    int order = strcmp(a->group->op, b->group->op);
    return order ? order : strcmp(hone_json_text(a->row, "problem", ""), hone_json_text(b->row, "problem", ""));
}

static int by_problem_then_order(const void *left, const void *right)
{
    const struct night_item *a = *(struct night_item *const *)left, *b = *(struct night_item *const *)right;
    int order = compare_problems(a, b);
    return order ? order : (a > b) - (a < b);
}

/* A problem is checked once. Each suite that has it tunes it once, since their spaces may differ. Misses come last in
 * the work, and one that a suite has is left to that. */
static enum hone_status settle_repeats(struct night_lane *lane, struct hone_error *err)
{
    size_t kept = 0;
    if (!(lane->chosen = calloc(lane->count + 1, sizeof(struct night_item *))))
        return hone_no_memory(err);
    for (size_t i = 0; i < lane->count; i++)
        lane->chosen[i] = &lane->items[i];
    qsort(lane->chosen, lane->count, sizeof(struct night_item *), by_problem_then_order);
    for (size_t i = 1, last = 0; i < lane->count; i++) {
        struct night_item *item = lane->chosen[i], *earlier = lane->chosen[last];
        item->check_is_settled = compare_problems(item, earlier) == 0;
        if (item->check_is_settled && (item->is_miss || item->group == earlier->group)) {
            earlier->weight += item->is_miss ? 0 : item->weight;
            item->group = NULL;
        } else {
            last = i;
        }
    }
    for (size_t i = 0; i < lane->count; i++) {
        const struct night_item *item = &lane->items[i];
        if (item->group && !(item->is_miss && hone_json_get(item->row, "message")))
            lane->items[kept++] = *item;
        else
            cJSON_Delete(item->row);
    }
    lane->count = kept;
    return HONE_OK;
}

enum hone_status night_lanes_open(struct cli *cli, const cJSON *work, cJSON *outcome, struct night_lane **lanes,
                                  struct hone_error *err)
{
    const cJSON *entry;
    *lanes = NULL;
    cJSON_ArrayForEach (entry, hone_json_get(work, "suites")) {
        const char *name = hone_json_text(entry, "name", "");
        if (add_entry(cli, entry, lanes, err) == HONE_OK)
            continue;
        if (!cli->remote.open)
            return hone_failure(err);
        if (strcmp(name, HONE_MISSES_SUITE) != 0) /* Nobody promised that a miss can be tuned. */
            cli_outcome_fail(outcome, name, hone_json_text(hone_json_get(entry, "request"), "device", NULL),
                             err->message);
    }
    for (struct night_lane *lane = *lanes; lane; lane = lane->next) {
        lane->work = work;
        HONE_TRY(settle_repeats(lane, err));
        for (size_t i = 0; i < lane->count; i++)
            if (hone_json_get(lane->items[i].row, "message"))
                night_fail_item(lane, &lane->items[i], hone_json_text(lane->items[i].row, "message", ""));
        HONE_TRY(night_rank_all(lane, err));
    }
    return HONE_OK;
}

void night_lanes_free(struct night_lane *lanes)
{
    for (struct night_lane *lane; (lane = lanes); free(lane)) {
        lanes = lane->next;
        for (struct night_group *group; (group = lane->groups); free(group)) {
            lane->groups = group->next;
            cJSON_Delete(group->request);
        }
        for (size_t i = 0; i < lane->count; i++) {
            cJSON_Delete(lane->items[i].row);
            cJSON_Delete(lane->items[i].before);
        }
        for (size_t queue = 0; queue < NIGHT_QUEUES; queue++)
            night_queue_close(&lane->queues[queue]);
        free(lane->items);
        free(lane->chosen);
        cJSON_Delete(lane->outcome);
        hone_remote_close(&lane->cli.remote);
    }
}

enum hone_status night_refresh(struct night_lane *lane, const struct night_batch *batch, bool depth,
                               struct hone_error *err)
{
    cJSON *problems = cJSON_CreateArray();
    for (size_t i = 0; i < batch->count; i++)
        cli_push_problem(problems, lane->chosen[i]->row);
    cJSON *survey = cli_survey(&lane->cli, batch->group->request, problems, depth, err);
    if (!survey)
        return hone_failure(err);
    cJSON *rows = hone_json_get(survey, "problems");
    for (size_t i = 0; i < batch->count && rows->child; i++) {
        struct night_item *item = lane->chosen[i];
        cJSON_Delete(item->row);
        item->row = cJSON_DetachItemViaPointer(rows, rows->child);
        if (hone_json_get(item->row, "message") && !item->troubled)
            night_fail_item(lane, item, hone_json_text(item->row, "message", ""));
    }
    cJSON_Delete(survey);
    return HONE_OK;
}

enum hone_status night_close_batch(struct night_lane *lane, const struct night_batch *batch, enum hone_status status,
                                   const struct hone_error *err)
{
    if (status != HONE_OK && lane->cli.remote.open)
        night_fail_group(lane, batch->group, err->message);
    night_rank_again(lane, batch);
    return lane->cli.remote.open ? HONE_OK : status;
}

/* The leading unsounded items, as far as they are of one group. */
static bool take_unsounded(struct night_lane *lane, struct night_batch *batch)
{
    *batch = (struct night_batch){ .phase = NIGHT_DEEPEN };
    for (const struct night_item *item; (item = night_peek(lane, NIGHT_UNSOUNDED).first);) {
        if (batch->count == SOUNDED_AT_ONCE || (batch->group && batch->group != item->group))
            break;
        batch->group = item->group;
        lane->chosen[batch->count++] = night_take(lane, NIGHT_UNSOUNDED);
    }
    return batch->count > 0;
}

enum hone_status night_sound(struct night_lane *lane, double seconds, struct hone_error *err)
{
    struct night_batch batch;
    for (double began = night_clock(); take_unsounded(lane, &batch);) {
        enum hone_status status = night_refresh(lane, &batch, true, err);
        HONE_TRY(night_close_batch(lane, &batch, status, err));
        if (status == HONE_OK && night_clock() - began > seconds && night_next(lane, INFINITY, &batch))
            break;
    }
    return HONE_OK;
}
