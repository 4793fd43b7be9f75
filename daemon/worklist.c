#include "daemon/worklist.h"

#include "core/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A trial of a problem with this many operations spends as long running as building, on a small machine. */
#define FLOPS_WORTH_A_BUILD 4e9

struct hone_worklist {
    pthread_mutex_t lock;
    size_t devices, done, failed;
    bool checking;
    struct hone_error first_failure;
    double ends, effort_waiting;
    size_t first_open, first_waiting; /* no task before these is still open, or waiting */
    size_t count;
    struct hone_task tasks[];
};

/* A problem's claim on the job's time grows with its weight and with what a trial of it costs. The square root keeps
 * one heavy problem from starving the rest. */
static void appraise(struct hone_task *task, struct hone_pool *pool)
{
    const struct hone_op_config *entry = &pool->entries[task->entry];
    struct hone_problem problem;
    struct hone_binding binding;
    struct hone_error ignored;
    bool parsed = hone_pool_read(pool, entry, task->problem, &problem, &ignored) == HONE_OK;
    bool bound = parsed && hone_bind_problem(&binding, problem.signature, &problem, &pool->device, &ignored) == HONE_OK;
    double cost = 1 + (bound ? hone_binding_flops(&binding) : 0) / FLOPS_WORTH_A_BUILD;
    task->effort = task->result ? 0 : sqrt(fmax(hone_json_number(task->problem, "weight", 1), 1e-6) * cost);
    task->key = hone_hash_chain(entry->signature->identity, parsed ? hone_problem_key(&problem).text : "");
}

static int by_key_then_order(const void *a, const void *b)
{
    const struct hone_task *left = *(struct hone_task *const *)a, *right = *(struct hone_task *const *)b;
    int order = strcmp(left->key.text, right->key.text);
    return order ? order : (left > right) - (left < right);
}

/* Two devices must not tune one problem at once. */
static bool chain_repeats(struct hone_worklist *list)
{
    struct hone_task **sorted = calloc(list->count + 1, sizeof(struct hone_task *));
    if (!sorted)
        return false;
    for (size_t i = 0; i < list->count; i++)
        sorted[i] = &list->tasks[i];
    qsort(sorted, list->count, sizeof(struct hone_task *), by_key_then_order);
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0 && sorted[i - 1]->entry == sorted[i]->entry &&
            strcmp(sorted[i - 1]->key.text, sorted[i]->key.text) == 0) {
            sorted[i - 1]->repeat = sorted[i];
            sorted[i]->state = HONE_TASK_GONE;
        } else {
            list->effort_waiting += sorted[i]->effort;
        }
    }
    free(sorted);
    return true;
}

struct hone_worklist *hone_worklist_new(struct hone_request *request, cJSON *const *results, double started)
{
    struct hone_pool *pool = &request->pool;
    struct hone_worklist *list = calloc(1, sizeof *list + request->problem_count * pool->count * sizeof *list->tasks);
    if (!list)
        return NULL;
    pthread_mutex_init(&list->lock, NULL);
    list->checking = request->check;
    list->ends = started + request->seconds;
    for (size_t entry = 0; entry < pool->count; entry++) {
        const cJSON *problem;
        size_t index = 0;
        cJSON_ArrayForEach (problem, request->problems) {
            size_t position = hone_request_position(request, index++, &pool->entries[entry]);
            struct hone_task *task = &list->tasks[list->count++];
            *task = (struct hone_task){ entry, position, problem, .result = results[position] };
            appraise(task, pool);
        }
    }
    if (chain_repeats(list))
        return list;
    hone_worklist_free(list);
    return NULL;
}

void hone_worklist_free(struct hone_worklist *list)
{
    if (list)
        pthread_mutex_destroy(&list->lock);
    free(list);
}

void hone_worklist_join(struct hone_worklist *list)
{
    pthread_mutex_lock(&list->lock);
    list->devices++;
    pthread_mutex_unlock(&list->lock);
}

void hone_worklist_leave(struct hone_worklist *list)
{
    pthread_mutex_lock(&list->lock);
    list->devices--;
    pthread_mutex_unlock(&list->lock);
}

/* The task's share of the device time that is left and not yet promised. */
static void allot_time(struct hone_worklist *list, struct hone_task *task)
{
    double now = hone_now(), left = fmax(0, list->ends - now), unpromised = left * (double)list->devices;
    for (size_t i = list->first_open; i < list->first_waiting; i++)
        if (list->tasks[i].state == HONE_TASK_TAKEN)
            unpromised -= fmax(0, list->tasks[i].ends - now);
    double share = task->effort > 0 ? task->effort / fmax(task->effort, list->effort_waiting) : 0;
    task->seconds = fmin(left, share * fmax(left, unpromised));
    task->ends = now + task->seconds;
    list->effort_waiting -= task->effort;
}

struct hone_task *hone_worklist_take(struct hone_worklist *list)
{
    pthread_mutex_lock(&list->lock);
    while (list->first_waiting < list->count && list->tasks[list->first_waiting].state != HONE_TASK_WAITING)
        list->first_waiting++;
    struct hone_task *task = list->first_waiting < list->count ? &list->tasks[list->first_waiting] : NULL;
    if (task) {
        allot_time(list, task);
        task->state = HONE_TASK_TAKEN;
    }
    pthread_mutex_unlock(&list->lock);
    return task;
}

void hone_worklist_close(struct hone_worklist *list, struct hone_task *task)
{
    pthread_mutex_lock(&list->lock);
    task->state = HONE_TASK_GONE;
    while (list->first_open < list->count && list->tasks[list->first_open].state == HONE_TASK_GONE)
        list->first_open++;
    pthread_mutex_unlock(&list->lock);
}

void hone_worklist_hand_back(struct hone_worklist *list, struct hone_task *task)
{
    pthread_mutex_lock(&list->lock);
    task->state = HONE_TASK_WAITING;
    list->effort_waiting += task->effort;
    if ((size_t)(task - list->tasks) < list->first_waiting)
        list->first_waiting = (size_t)(task - list->tasks);
    pthread_mutex_unlock(&list->lock);
}

bool hone_worklist_leads(struct hone_worklist *list, const struct hone_task *task)
{
    pthread_mutex_lock(&list->lock);
    const struct hone_task *first = &list->tasks[list->first_open];
    while (first < task && first->state != HONE_TASK_TAKEN)
        first++;
    pthread_mutex_unlock(&list->lock);
    return first == task;
}

void hone_worklist_count(struct hone_worklist *list, const cJSON *result)
{
    const cJSON *shape = hone_json_get(result, "shape");
    const char *check_status = hone_json_text(hone_json_get(result, "check"), "status", "");
    bool failed = list->checking ? strcmp(check_status, "blocked") == 0 : !hone_json_get(result, "config");
    pthread_mutex_lock(&list->lock);
    list->done++;
    if (failed && list->failed++ == 0)
        hone_error_set(&list->first_failure, HONE_UNSUPPORTED, "%s: %s",
                       cJSON_GetArraySize(shape) ? hone_json_pairs(shape).text : hone_json_text(result, "op", ""),
                       hone_json_text(result, "message", "no winner"));
    pthread_mutex_unlock(&list->lock);
}

size_t hone_worklist_done(struct hone_worklist *list)
{
    pthread_mutex_lock(&list->lock);
    size_t done = list->done;
    pthread_mutex_unlock(&list->lock);
    return done;
}

bool hone_worklist_succeeded(struct hone_worklist *list, struct hone_error *why)
{
    pthread_mutex_lock(&list->lock);
    size_t failed = list->failed;
    *why = list->first_failure;
    pthread_mutex_unlock(&list->lock);
    if (failed && list->count > 1)
        hone_error_prefix(why, "%zu of %zu problems %s; the first is", failed, list->count,
                          list->checking ? "could not be checked" : "have no winner");
    return failed == 0;
}
