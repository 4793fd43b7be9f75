#include "tools/report/search.h"

#include "core/region.h"
#include "tools/report/failures.h"
#include "tools/report/importance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CURVE_POINTS 40
#define DOTS 100
#define BINS 24
#define OPERATIONS 12

struct correct_trial {
    const char *operation, *config;
    double ns;
    size_t number;
};

struct search {
    struct correct_trial *correct;
    size_t correct_count, trials, imported;
    struct cli_failures failures;
    struct hone_region region;
    bool out_of_memory;
};

static bool add_trial(void *context, const struct hone_review_trial *trial)
{
    struct search *search = context;
    search->trials++;
    search->imported += trial->imported;
    if (trial->time_ns <= 0) {
        cli_failures_add(&search->failures, trial);
        return true;
    }
    struct correct_trial kept = { hone_region_text(&search->region, trial->operation, strlen(trial->operation)),
                                  hone_region_text(&search->region, trial->config, strlen(trial->config)),
                                  trial->time_ns, search->trials };
    search->out_of_memory =
        !kept.operation || !kept.config || !hone_grow(&search->correct, search->correct_count, sizeof kept);
    if (!search->out_of_memory)
        search->correct[search->correct_count++] = kept;
    return !search->out_of_memory;
}

static void add_point(cJSON *list, const struct correct_trial *trial)
{
    cJSON_AddItemToArray(list, cJSON_CreateDoubleArray((double[]){ (double)trial->number, trial->ns }, 2));
}

/* Whether item `at` of `count` is among `most` that are spread evenly, from the first to the last. */
static bool is_sampled(size_t at, size_t count, size_t most)
{
    return at == 0 || at * (most - 1) / (count - 1) != (at - 1) * (most - 1) / (count - 1);
}

static void draw_progress(const struct search *search, cJSON *json)
{
    cJSON *curve = cJSON_AddArrayToObject(json, "curve"), *dots = cJSON_AddArrayToObject(json, "dots");
    size_t records = 0;
    double best = INFINITY;
    for (size_t i = 0; i < search->correct_count; i++) {
        records += search->correct[i].ns < best;
        best = fmin(best, search->correct[i].ns);
    }
    best = INFINITY;
    for (size_t i = 0, record = 0; i < search->correct_count; i++) {
        if (search->correct[i].ns < best && is_sampled(record++, records, CURVE_POINTS))
            add_point(curve, &search->correct[i]);
        if (is_sampled(i, search->correct_count, DOTS))
            add_point(dots, &search->correct[i]);
        best = fmin(best, search->correct[i].ns);
    }
}

static cJSON *draw_histogram(const struct search *search)
{
    double counts[BINS] = { 0 }, low = INFINITY, high = 0;
    if (search->correct_count == 0)
        return NULL;
    for (size_t i = 0; i < search->correct_count; i++) {
        low = fmin(low, search->correct[i].ns);
        high = fmax(high, search->correct[i].ns);
    }
    high = ceil(fmax(high, 1.1 * low));
    for (size_t i = 0; i < search->correct_count; i++)
        counts[(size_t)fmin(BINS - 1, BINS * log(search->correct[i].ns / low) / log(high / low))]++;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "low", low);
    cJSON_AddNumberToObject(json, "high", high);
    hone_json_put(json, "counts", cJSON_CreateDoubleArray(counts, BINS));
    return json;
}

static int by_operation_and_time(const void *left, const void *right)
{
    const struct correct_trial *a = left, *b = right;
    int order = strcmp(a->operation, b->operation);
    return order ? order : (a->ns > b->ns) - (a->ns < b->ns);
}

/* One operation's trials, the fastest first. */
struct entrant {
    const struct correct_trial *trials;
    size_t count;
};

static int by_best_time(const void *left, const void *right)
{
    const struct entrant *a = left, *b = right;
    return (a->trials->ns > b->trials->ns) - (a->trials->ns < b->trials->ns);
}

static bool study(struct search *search, struct entrant entrant, cJSON *json)
{
    struct cli_timed_config *trials = hone_region_alloc(&search->region, entrant.count, sizeof *trials);
    for (size_t i = 0; trials && i < entrant.count; i++)
        trials[i] = (struct cli_timed_config){ entrant.trials[i].config, entrant.trials[i].ns };
    cJSON_AddStringToObject(json, "studied", entrant.trials->operation);
    return trials && cJSON_AddItemToObject(json, "params", cli_importance(trials, entrant.count));
}

/* Reorders the trials. */
static bool compare_operations(struct search *search, const char *winner, cJSON *json)
{
    size_t count = 0, studied = 0;
    cJSON *list = cJSON_AddArrayToObject(json, "operations");
    if (search->correct_count == 0)
        return cJSON_AddArrayToObject(json, "params") != NULL;
    struct entrant *entrants = hone_region_alloc(&search->region, search->correct_count, sizeof *entrants);
    if (!entrants)
        return false;
    qsort(search->correct, search->correct_count, sizeof *search->correct, by_operation_and_time);
    for (size_t i = 0; i < search->correct_count; i++) {
        if (i == 0 || strcmp(search->correct[i].operation, search->correct[i - 1].operation) != 0)
            entrants[count++].trials = &search->correct[i];
        entrants[count - 1].count++;
    }
    qsort(entrants, count, sizeof *entrants, by_best_time);
    for (size_t i = 0; i < count; i++) {
        studied = strcmp(entrants[i].trials->operation, winner) == 0 ? i : studied;
        cJSON *item = i < OPERATIONS ? hone_json_push_object(list) : NULL;
        cJSON_AddStringToObject(item, "operation", entrants[i].trials->operation);
        cJSON_AddNumberToObject(item, "trials", (double)entrants[i].count);
        cJSON_AddNumberToObject(item, "best_ns", entrants[i].trials->ns);
    }
    return study(search, entrants[studied], json);
}

cJSON *cli_describe_search(const struct hone_review *review, struct hone_site site, const char *operation,
                           struct hone_error *err)
{
    struct search search = { 0 };
    enum hone_status status = hone_review_trials(review, site, add_trial, &search, err);
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "trials", (double)search.trials);
    cJSON_AddNumberToObject(json, "failed", (double)(search.trials - search.correct_count));
    cJSON_AddNumberToObject(json, "imported", (double)search.imported);
    hone_json_put(json, "failures", cli_failures_take(&search.failures));
    hone_json_put(json, "histogram", draw_histogram(&search));
    draw_progress(&search, json);
    if (status == HONE_OK && (search.out_of_memory || !compare_operations(&search, operation, json)))
        status = hone_no_memory(err);
    free(search.correct);
    hone_region_clear(&search.region);
    if (status == HONE_OK)
        return json;
    cJSON_Delete(json);
    return NULL;
}
