#include "tools/report/importance.h"

#include "core/region.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* Neighbouring values are pooled beyond these, since a group for each trial would explain anything. */
#define MOST_GROUPS 16
#define TRIALS_PER_GROUP 3
/* The F ratio below which a parameter's effect is taken for chance. */
#define LEAST_F 3

struct setting {
    double value; /* a text stands as its hash */
    size_t trial;
};

struct factor {
    const char *name;
    struct setting *settings; /* one for each trial, sorted by value */
    unsigned char *group_of;  /* by trial */
    size_t distinct, groups;
    double share;
};

struct study {
    const struct cli_timed_config *trials;
    size_t count;
    struct factor *factors;
    size_t factor_count;
    double *residuals;
    struct hone_region region;
};

static double as_number(const cJSON *value)
{
    if (cJSON_IsString(value))
        return (double)(XXH3_64bits(value->valuestring, strlen(value->valuestring)) >> 11);
    return cJSON_IsNumber(value) ? value->valuedouble : cJSON_IsTrue(value);
}

static int by_value(const void *left, const void *right)
{
    const struct setting *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static bool starts_value(const struct factor *factor, size_t at)
{
    return at == 0 || factor->settings[at].value != factor->settings[at - 1].value;
}

static void form_groups(struct factor *factor, size_t count)
{
    qsort(factor->settings, count, sizeof *factor->settings, by_value);
    for (size_t i = 0; i < count; i++)
        factor->distinct += starts_value(factor, i);
    factor->groups =
        (size_t)fmin((double)factor->distinct, fmin(MOST_GROUPS, fmax(2, (double)count / TRIALS_PER_GROUP)));
    for (size_t i = 0, seen = 0; i < count; i++) {
        seen += starts_value(factor, i);
        factor->group_of[factor->settings[i].trial] = (unsigned char)((seen - 1) * factor->groups / factor->distinct);
    }
}

/* The factors borrow their names from `first`. */
static bool read_factors(struct study *study, const cJSON *first)
{
    const cJSON *param, *params = cJSON_IsObject(first) ? first : NULL;
    study->factors = hone_region_alloc(&study->region, (size_t)cJSON_GetArraySize(first) + 1, sizeof *study->factors);
    study->residuals = hone_region_alloc(&study->region, study->count, sizeof *study->residuals);
    if (!study->factors || !study->residuals)
        return false;
    cJSON_ArrayForEach (param, params) {
        struct factor *factor = &study->factors[study->factor_count++];
        factor->name = param->string;
        factor->settings = hone_region_alloc(&study->region, study->count, sizeof *factor->settings);
        factor->group_of = hone_region_alloc(&study->region, study->count, 1);
        if (!factor->settings || !factor->group_of)
            return false;
    }
    for (size_t i = 0; i < study->count; i++) {
        cJSON *config = cJSON_Parse(study->trials[i].config);
        for (struct factor *factor = study->factors; factor < study->factors + study->factor_count; factor++)
            factor->settings[i] = (struct setting){ as_number(hone_json_get(config, factor->name)), i };
        cJSON_Delete(config);
    }
    for (size_t f = 0; f < study->factor_count; f++)
        form_groups(&study->factors[f], study->count);
    return true;
}

struct fit {
    double means[MOST_GROUPS];
    double explained; /* a sum of squares, less what chance would give */
};

/* A one-way analysis of variance of the residuals, whose mean is 0. */
static struct fit fit_factor(const struct study *study, const struct factor *factor)
{
    struct fit fit = { 0 };
    double sizes[MOST_GROUPS] = { 0 }, between = 0, total = 0;
    if (factor->groups < 2 || study->count <= factor->groups)
        return fit;
    for (size_t i = 0; i < study->count; i++) {
        fit.means[factor->group_of[i]] += study->residuals[i];
        sizes[factor->group_of[i]]++;
        total += study->residuals[i] * study->residuals[i];
    }
    for (size_t g = 0; g < factor->groups; g++) {
        fit.means[g] /= sizes[g];
        between += sizes[g] * fit.means[g] * fit.means[g];
    }
    double chance = (double)(factor->groups - 1) * fmax(0, total - between) / (double)(study->count - factor->groups);
    fit.explained = between > LEAST_F * chance ? between - chance : 0;
    return fit;
}

/* Returns the total sum of squares. */
static double centre_log_times(struct study *study)
{
    double mean = 0, total = 0;
    for (size_t i = 0; i < study->count; i++)
        mean += study->residuals[i] = log(study->trials[i].ns / study->trials[0].ns);
    for (size_t i = 0; i < study->count; i++) {
        study->residuals[i] -= mean / (double)study->count;
        total += study->residuals[i] * study->residuals[i];
    }
    return total;
}

static int by_share(const void *left, const void *right)
{
    const struct factor *a = left, *b = right;
    return a->share != b->share ? (a->share < b->share) - (a->share > b->share) : strcmp(a->name, b->name);
}

static void share_out(struct study *study)
{
    double total = centre_log_times(study);
    for (size_t step = 0; step < CLI_IMPORTANCE_PARAMS; step++) {
        struct factor *chosen = NULL;
        struct fit best = { .explained = total * 1e-6 };
        for (struct factor *factor = study->factors; factor < study->factors + study->factor_count; factor++) {
            struct fit fit = fit_factor(study, factor);
            if (factor->share == 0 && fit.explained > best.explained) {
                chosen = factor;
                best = fit;
            }
        }
        if (!chosen)
            break;
        chosen->share = best.explained / total;
        for (size_t i = 0; i < study->count; i++)
            study->residuals[i] -= best.means[chosen->group_of[i]];
    }
    qsort(study->factors, study->factor_count, sizeof *study->factors, by_share);
}

struct level {
    struct cli_timed_config fastest;
    size_t trials;
};

/* Keeps `levels`, which has a spare place, in order of speed. */
static void rank_level(struct level *levels, size_t *count, struct level level)
{
    size_t at = *count;
    for (; at > 0 && levels[at - 1].fastest.ns > level.fastest.ns; at--)
        levels[at] = levels[at - 1];
    levels[at] = level;
    *count += *count < CLI_IMPORTANCE_VALUES;
}

static void describe(const struct study *study, const struct factor *factor, cJSON *json)
{
    struct level levels[CLI_IMPORTANCE_VALUES + 1], level = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < study->count; i++) {
        const struct cli_timed_config *trial = &study->trials[factor->settings[i].trial];
        if (level.trials++ == 0 || trial->ns < level.fastest.ns)
            level.fastest = *trial;
        if (i + 1 == study->count || starts_value(factor, i + 1)) {
            rank_level(levels, &count, level);
            level = (struct level){ 0 };
        }
    }
    cJSON_AddStringToObject(json, "name", factor->name);
    cJSON_AddNumberToObject(json, "share", floor(factor->share * 1000 + 1e-6) / 1000);
    cJSON_AddNumberToObject(json, "distinct", (double)factor->distinct);
    cJSON *values = cJSON_AddArrayToObject(json, "values");
    for (size_t i = 0; i < count; i++) {
        cJSON *value = hone_json_push_object(values), *config = cJSON_Parse(levels[i].fastest.config);
        hone_json_put_copy(value, "value", hone_json_get(config, factor->name));
        cJSON_AddNumberToObject(value, "trials", (double)levels[i].trials);
        cJSON_AddNumberToObject(value, "best_ns", levels[i].fastest.ns);
        cJSON_Delete(config);
    }
}

cJSON *cli_importance(const struct cli_timed_config *trials, size_t count)
{
    if (count == 0)
        return cJSON_CreateArray();
    struct study study = { .trials = trials, .count = count };
    cJSON *first = cJSON_Parse(trials[0].config);
    cJSON *list = read_factors(&study, first) ? cJSON_CreateArray() : NULL;
    if (list)
        share_out(&study);
    for (size_t f = 0; list && f < study.factor_count && cJSON_GetArraySize(list) < CLI_IMPORTANCE_PARAMS; f++)
        if (study.factors[f].distinct > 1)
            describe(&study, &study.factors[f], hone_json_push_object(list));
    cJSON_Delete(first);
    hone_region_clear(&study.region);
    return list;
}
