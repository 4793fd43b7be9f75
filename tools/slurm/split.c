#include "tools/slurm/split.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* An item with its cost, or an owner with its total. */
struct load {
    double cost;
    size_t index;
};

static bool is_lighter(struct load a, struct load b)
{
    return a.cost != b.cost ? a.cost < b.cost : a.index < b.index;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct load *a = left, *b = right;
    return is_lighter(*a, *b) - is_lighter(*b, *a);
}

/* Restores a heap whose top has grown. */
static void sink(struct load *heap, size_t count)
{
    struct load top = heap[0];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_lighter(heap[child + 1], heap[child]);
        if (is_lighter(top, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = top;
}

/* The dearest item that is left goes to the owner that has least. */
bool slurm_balance(const double *costs, size_t count, size_t shards, size_t *owners)
{
    struct load *items = calloc(count + shards + 1, sizeof *items);
    if (!items)
        return false;
    struct load *heap = items + count;
    for (size_t i = 0; i < count; i++)
        items[i] = (struct load){ costs[i], i };
    for (size_t i = 0; i < shards; i++)
        heap[i].index = i;
    qsort(items, count, sizeof *items, heaviest_first);
    for (size_t i = 0; i < count; i++) {
        owners[items[i].index] = heap[0].index;
        heap[0].cost += items[i].cost;
        sink(heap, shards);
    }
    free(items);
    return true;
}

/* An object that borrows the members of `object`, with an empty list in place of the one called `list`. */
static cJSON *hollow_copy(const cJSON *object, const char *list)
{
    cJSON *copy = cJSON_CreateObject(), *member;
    bool made = cJSON_AddArrayToObject(copy, list);
    cJSON_ArrayForEach (member, object)
        made =
            made && (strcmp(member->string, list) == 0 || cJSON_AddItemReferenceToObject(copy, member->string, member));
    if (made)
        return copy;
    cJSON_Delete(copy);
    return NULL;
}

/* `lists` has room for each part's list of this suite's problems. */
static bool deal_suite(const cJSON *suite, const size_t *owners, cJSON **lists, struct slurm_split *split)
{
    cJSON *problem;
    memset(lists, 0, split->count * sizeof(cJSON *));
    cJSON_ArrayForEach (problem, hone_json_get(suite, "problems")) {
        size_t owner = *owners++;
        if (!lists[owner]) {
            cJSON *copy = hollow_copy(suite, "problems");
            cJSON_AddItemToArray(hone_json_get(split->parts[owner].work, "suites"), copy);
            lists[owner] = hone_json_get(copy, "problems");
        }
        if (!cJSON_AddItemReferenceToArray(lists[owner], problem))
            return false;
    }
    return true;
}

static size_t count_problems(const cJSON *suite)
{
    return (size_t)cJSON_GetArraySize(hone_json_get(suite, "problems"));
}

static bool deal(const cJSON *work, const size_t *owners, struct slurm_split *split)
{
    const cJSON *suite;
    cJSON **lists = calloc(split->count + 1, sizeof(cJSON *));
    bool made = lists;
    for (size_t i = 0; made && i < split->count; i++)
        made = (split->parts[i].work = hollow_copy(work, "suites")) != NULL;
    cJSON_ArrayForEach (suite, hone_json_get(work, "suites")) {
        made = made && deal_suite(suite, owners, lists, split);
        owners += count_problems(suite);
    }
    free(lists);
    return made;
}

static void weigh_parts(const double *costs, const size_t *owners, size_t count, struct slurm_split *split)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += costs[i];
    for (size_t i = 0; i < count; i++) {
        split->parts[owners[i]].problems++;
        split->parts[owners[i]].share += costs[i] / total;
    }
}

enum hone_status slurm_split(const cJSON *work, const cJSON *known, size_t shards, struct slurm_split *split,
                             struct hone_error *err)
{
    const cJSON *suite;
    size_t count = 0, filled = 0;
    cJSON_ArrayForEach (suite, hone_json_get(work, "suites"))
        count += count_problems(suite);
    double *costs = calloc(count + 1, sizeof *costs);
    size_t *owners = calloc(count + 1, sizeof *owners);
    *split = (struct slurm_split){ .parts = calloc(shards, sizeof *split->parts) };
    bool made = costs && owners && split->parts;
    if (made) {
        split->count = MIN(shards, count);
        cJSON_ArrayForEach (suite, hone_json_get(work, "suites"))
            filled += slurm_suite_costs(suite, known, costs + filled);
        made = slurm_balance(costs, count, split->count, owners) && deal(work, owners, split);
    }
    if (made)
        weigh_parts(costs, owners, count, split);
    free(costs);
    free(owners);
    return made ? HONE_OK : hone_no_memory(err);
}

void slurm_split_clear(struct slurm_split *split)
{
    for (size_t i = 0; i < split->count; i++)
        cJSON_Delete(split->parts[i].work);
    free(split->parts);
    *split = (struct slurm_split){ 0 };
}
