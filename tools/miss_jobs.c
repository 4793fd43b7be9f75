/* Shares the misses, and the time allowed, among jobs. */
#include "core/problem.h"
#include "core/region.h"
#include "tools/misses.h"
#include "tools/request.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A problem with less time than this would get little more than its default measured, and yet stop being a miss. */
#define LEAST_SECONDS 1.0
#define LEAST_SIMULATED_SECONDS 0.1

static bool is_named(const cJSON *request, const char *subkind)
{
    char name[PATH_MAX];
    for (const char *rest = hone_json_text(request, "op", NULL); cli_next_operation(&rest, name);) {
        char named[PATH_MAX];
        hone_subkind_named(name, named, sizeof named);
        if (strcmp(named, subkind) == 0)
            return true;
    }
    return false;
}

static bool is_sent(const cJSON *request, const char *subkind)
{
    const cJSON *document;
    cJSON_ArrayForEach (document, hone_json_get(request, "operations"))
        if (strcmp(cli_subkind_of(document).text, subkind) == 0)
            return true;
    return false;
}

cJSON *cli_request_for_subkind(const cJSON *request, const char *subkind)
{
    const cJSON *document;
    cJSON *job = cJSON_Duplicate(request, true), *documents = cJSON_CreateArray();
    cJSON_ArrayForEach (document, hone_json_get(request, "operations"))
        if (strcmp(cli_subkind_of(document).text, subkind) == 0)
            cJSON_AddItemToArray(documents, cJSON_Duplicate(document, true));
    bool by_name = is_named(request, subkind) || !is_sent(request, subkind);
    hone_json_put(job, "op", by_name ? cJSON_CreateString(subkind) : NULL);
    hone_json_put(job, "operations", documents);
    return job;
}

/* The request, narrowed to one subkind and device. */
static cJSON *new_job(const cJSON *request, const cJSON *miss)
{
    cJSON *job = cli_request_for_subkind(request, hone_json_text(miss, "op", ""));
    hone_json_put(job, "problems", cJSON_CreateArray());
    if (!hone_json_get(request, "device"))
        hone_json_put_copy(job, "device", hone_json_get(miss, "device"));
    return job;
}

static void add_problem(cJSON *job, const cJSON *miss)
{
    static const char *const members[] = { "shape", "tensors", "attributes" };
    cJSON *problem = hone_json_push_object(hone_json_get(job, "problems"));
    hone_json_put_members(problem, miss, members, HONE_COUNT(members));
    hone_json_put_copy(problem, "weight", hone_json_get(miss, "count"));
}

/* The misses of one subkind on one device. */
struct group {
    const cJSON *first;
    cJSON *job;
    double least_seconds, claim;
};

struct groups {
    struct group *items;
    size_t count;
};

static struct group device_total(const struct groups *groups, const cJSON *miss)
{
    struct group total = { 0 };
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *group = &groups->items[i];
        if (hone_json_same(group->first, miss, "device")) {
            total.least_seconds += group->least_seconds;
            total.claim += group->claim;
        }
    }
    return total;
}

static struct group *find_group(struct groups *groups, const cJSON *request, const cJSON *miss, cJSON *jobs)
{
    for (size_t i = 0; i < groups->count; i++)
        if (hone_json_same(groups->items[i].first, miss, "op") &&
            hone_json_same(groups->items[i].first, miss, "device"))
            return &groups->items[i];
    if (!hone_grow(&groups->items, groups->count, sizeof *groups->items))
        return NULL;
    struct group *group = &groups->items[groups->count++];
    *group = (struct group){ .first = miss, .job = new_job(request, miss) };
    cJSON_AddItemToArray(jobs, group->job);
    return group;
}

/* Devices work at the same time, so each has the whole time for its jobs. Beyond the least that they need, it goes by
 * the square root of each miss's value, which keeps one heavy miss from starving the rest. */
static void share_time(const struct groups *groups, double seconds)
{
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *group = &groups->items[i];
        struct group total = device_total(groups, group->first);
        double spare = fmax(0, seconds - total.least_seconds);
        double share = fmin(seconds, group->least_seconds + spare * group->claim / total.claim);
        hone_json_put(group->job, "time", cJSON_CreateNumber(share));
    }
}

cJSON *cli_plan_miss_jobs(const cJSON *request, const cJSON *misses)
{
    struct groups groups = { 0 };
    const cJSON *miss;
    double seconds = hone_json_number(request, "time", INFINITY), postponed = 0;
    cJSON *plan = cJSON_CreateObject();
    cJSON *jobs = cJSON_AddArrayToObject(plan, "jobs"), *skipped = cJSON_AddArrayToObject(plan, "skipped");
    bool sound = jobs && skipped;
    cJSON_ArrayForEach (miss, (sound ? misses : NULL)) {
        double least = hone_json_flag(miss, "simulated") ? LEAST_SIMULATED_SECONDS : LEAST_SECONDS;
        double taken = device_total(&groups, miss).least_seconds;
        if (hone_json_get(miss, "message") && !is_sent(request, hone_json_text(miss, "op", ""))) {
            cJSON_AddItemToArray(skipped, cJSON_Duplicate(miss, true));
        } else if (taken > 0 && taken + least > seconds + 1e-9) {
            postponed++;
        } else {
            struct group *group = find_group(&groups, request, miss, jobs);
            if (!(sound = group != NULL))
                break;
            add_problem(group->job, miss);
            group->least_seconds += least;
            group->claim += sqrt(fmax(1, hone_json_number(miss, "value_ns", 0)));
        }
    }
    if (isfinite(seconds))
        share_time(&groups, seconds);
    free(groups.items);
    if (sound && cJSON_AddNumberToObject(plan, "postponed", postponed))
        return plan;
    cJSON_Delete(plan);
    return NULL;
}
