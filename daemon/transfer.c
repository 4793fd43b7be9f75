#include "daemon/transfer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The fastest trials of each operation that are read from a source, with a spread of the others. */
#define LEADERS 128
/* How many of the nearest sources are read in search of ones whose values this space has. */
#define MOST_READ (3 * HONE_MAX_PRIORS)

/* What a difference counts for, in doublings of one size. */
static const struct difference {
    const char *unless;
    double distance;
} differences[] = { { "same_model", 1.5 }, { "same_tensors", 2 }, { "same_attributes", 1 } };

static double distance_of(const cJSON *source, const struct hone_problem *problem)
{
    double distance = 0;
    for (size_t i = 0; i < HONE_COUNT(differences); i++)
        distance += hone_json_flag(source, differences[i].unless) ? 0 : differences[i].distance;
    for (size_t i = 0; i < problem->signature->shape_count; i++) {
        double size = hone_json_number(hone_json_get(source, "shape"), problem->signature->shape[i], 1);
        distance += fabs(log2(fmax(size, 1) / fmax((double)problem->shape[i], 1)));
    }
    return distance;
}

/* NULL when none is left. Among equals the first wins, which is the latest. */
static cJSON *detach_nearest(cJSON *sources, const struct hone_problem *problem)
{
    cJSON *source, *nearest = NULL;
    double least = INFINITY;
    cJSON_ArrayForEach (source, sources) {
        double distance = distance_of(source, problem);
        nearest = distance < least ? source : nearest;
        least = fmin(least, distance);
    }
    return nearest ? cJSON_DetachItemViaPointer(sources, nearest) : NULL;
}

/* Goes by values, since lists differ between spaces. A tied parameter takes this problem's value. */
static bool match_config(const struct hone_space *space, const cJSON *json, struct hone_config *config)
{
    const struct hone_operation *op = hone_space_operation(space);
    *config = (struct hone_config){ 0 };
    for (size_t p = 0; p < op->param_count; p++) {
        const cJSON *item = hone_json_get(json, op->params[p].name);
        struct hone_error ignored;
        struct hone_value value;
        if (op->params[p].tied_to)
            continue;
        if (!item || hone_param_value(&op->params[p], item, &value, &ignored) != HONE_OK)
            return false;
        int64_t at = hone_values_find(hone_space_values(space, p), value);
        if (at < 0)
            return false;
        config->at[p] = (uint32_t)at;
    }
    return true;
}

static bool match(const struct hone_arm *arms, size_t arm_count, const cJSON *record, struct hone_prior_trial *trial)
{
    struct hone_candidate *candidate = &trial->candidate;
    trial->time_ns = hone_json_number(record, "time_ns", 0);
    for (candidate->arm = 0; candidate->arm < arm_count; candidate->arm++) {
        const struct hone_space *space = arms[candidate->arm].space;
        if (strcmp(hone_space_operation(space)->name, hone_json_text(record, "operation", "")) == 0)
            return match_config(space, hone_json_get(record, "config"), &candidate->config);
    }
    return false;
}

/* Counts the source in `*given` if any of its trials fits the arms. */
static enum hone_status give(struct hone_store *store, const cJSON *source, const struct hone_arm *arms,
                             size_t arm_count, struct hone_search *search, size_t *given, struct hone_error *err)
{
    const cJSON *record;
    cJSON *records = hone_store_prior_trials(store, (int64_t)hone_json_number(source, "problem", 0),
                                             (int64_t)hone_json_number(source, "device", 0), LEADERS, err);
    if (!records)
        return hone_failure(err);
    struct hone_prior_trial *trials = calloc((size_t)cJSON_GetArraySize(records) + 1, sizeof *trials);
    enum hone_status status = trials ? HONE_OK : hone_no_memory(err);
    size_t count = 0;
    cJSON_ArrayForEach (record, records)
        count += trials && match(arms, arm_count, record, &trials[count]);
    if (count > 0) {
        hone_search_prior(search, trials, count);
        ++*given;
    }
    free(trials);
    cJSON_Delete(records);
    return status;
}

enum hone_status hone_transfer(struct hone_store *store, const struct hone_trial_place *place,
                               const struct hone_problem *problem, const struct hone_arm *arms, size_t arm_count,
                               struct hone_search *search, struct hone_error *err)
{
    cJSON *names = cJSON_CreateArray(), *source;
    for (size_t i = 0; names && i < arm_count; i++)
        cJSON_AddItemToArray(names, cJSON_CreateString(hone_space_operation(arms[i].space)->name));
    cJSON *sources = hone_store_prior_sources(store, place, names, err);
    enum hone_status status = sources ? HONE_OK : hone_failure(err);
    for (size_t read = 0, given = 0; status == HONE_OK && read < MOST_READ && given < HONE_MAX_PRIORS &&
                                     (source = detach_nearest(sources, problem));
         read++) {
        status = give(store, source, arms, arm_count, search, &given, err);
        cJSON_Delete(source);
    }
    cJSON_Delete(sources);
    cJSON_Delete(names);
    return status;
}
