/* msTuner's numbers for its cases; see tools/cases.h. */
#include "core/space.h"
#include "tools/bound.h"
#include "tools/cases.h"
#include "tools/mstuner.h"

#include <stdlib.h>

/* One subkind's default space, in order. */
struct catalog {
    const cJSON *first; /* trial */
    struct hone_problem problem;
    struct hone_binding binding;
    struct hone_space *space;
    uint64_t *ranks; /* ascending */
    size_t count;
};

/* A config's position among all points of the space, valid or not. */
static uint64_t rank_of(const struct hone_space *space, const struct hone_config *config)
{
    uint64_t rank = 0;
    for (size_t p = 0; p < hone_space_operation(space)->param_count; p++)
        rank = rank * hone_space_values(space, p).count + config->at[p];
    return rank;
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static bool open_catalog(struct catalog *catalog, const cJSON *trial, const struct hone_device_info *device)
{
    struct hone_error ignored;
    struct hone_config config;
    const struct hone_operation *op = cli_builtin_of(trial);
    catalog->first = trial;
    if (!op || !op->native || hone_problem_parse(op, trial, &catalog->problem, &ignored) != HONE_OK ||
        hone_bind(&catalog->binding, op, &catalog->problem, device, &ignored) != HONE_OK)
        return false;
    catalog->space = hone_space_new(&catalog->binding, HONE_WHOLE_SPACE, &ignored);
    if (!catalog->space)
        return false;
    for (bool more = hone_space_first(catalog->space, &config); more; more = hone_space_next(catalog->space, &config)) {
        if (!hone_grow(&catalog->ranks, catalog->count, sizeof *catalog->ranks))
            return false;
        catalog->ranks[catalog->count++] = rank_of(catalog->space, &config);
    }
    return catalog->count > 0;
}

/* From 1, or 0 if the trial is not of this catalog. */
static size_t place_in(struct catalog *catalog, const cJSON *trial)
{
    static const char *const shared[] = { "operation", "shape", "tensors", "attributes" };
    struct hone_error ignored;
    struct hone_config config;
    for (size_t i = 0; i < HONE_COUNT(shared); i++)
        if (!hone_json_same(trial, catalog->first, shared[i]))
            return 0;
    if (hone_bind_config(&catalog->binding, hone_json_get(trial, "config"), &ignored) != HONE_OK ||
        !hone_space_locate(catalog->space, &catalog->binding, &config))
        return 0;
    uint64_t rank = rank_of(catalog->space, &config);
    const uint64_t *found = bsearch(&rank, catalog->ranks, catalog->count, sizeof rank, ascending);
    return found ? (size_t)(found - catalog->ranks) + 1 : 0;
}

/* Numbers the subkind's trials from `*before` + 1, and moves that past its space. Returns how many got a number. */
static size_t number_subkind(const char *subkind, const cJSON *trials, const struct hone_device_info *device,
                             size_t *before, size_t *ids)
{
    struct catalog catalog = { 0 };
    size_t numbered = 0;
    for (const cJSON *trial = trials->child; trial; trial = trial->next, ids++) {
        if (!hone_json_is(trial, "op", subkind))
            continue;
        size_t place = catalog.first || open_catalog(&catalog, trial, device) ? place_in(&catalog, trial) : 0;
        if (place == 0)
            break;
        *ids = *before + place;
        numbered++;
    }
    *before += catalog.count;
    hone_space_free(catalog.space);
    free(catalog.ranks);
    return numbered;
}

void cli_cases_number(const cJSON *trials, const struct hone_device_info *device, size_t *ids)
{
    size_t count = (size_t)cJSON_GetArraySize(trials), numbered = 0, before = 0;
    for (size_t i = 0; i < CLI_MSTUNER_SUBKINDS && count > 0; i++)
        numbered += number_subkind(cli_mstuner_subkinds[i], trials, device, &before, ids);
    for (size_t i = 0; i < count && numbered < count; i++)
        ids[i] = i + 1;
}
