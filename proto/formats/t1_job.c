/* T1's Budget and Search, which belong to the job and not to the operation. */
#include "core/space.h"
#include "proto/formats/t1_reader.h"

#include <math.h>
#include <string.h>

static const struct hone_field budget_fields[] = {
    { "Type", cJSON_String, true },
    { "BudgetValue", cJSON_Number | cJSON_String, true },
};

static const struct hone_field search_fields[] = {
    { "Name", cJSON_String, false },
    { "Attributes", cJSON_Array, false },
};

static const struct hone_field attribute_fields[] = {
    { "Name", cJSON_String, true },
    { "Value", T1_ANY, false },
};

/* KTT's names and Kernel Tuner's. Any other asks for a guided search, which is the default. */
static const struct {
    const char *t1, *ours;
} strategies[] = {
    { "Deterministic", "exhaustive" }, { "brute_force", "exhaustive" },
    { "exhaustive", "exhaustive" },    { "Random", "random" },
    { "random_sample", "random" },
};

static enum hone_status read_number(struct t1_reader *reader, const cJSON *json, const char *key, double *value,
                                    struct hone_error *err)
{
    struct t1_expr expr;
    HONE_TRY_IN(hone_t1_expr(reader, hone_json_get(json, key), T1_FIXED, &expr, err), err, "%s", key);
    *value = expr.value;
    return fabs(*value) <= (double)HONE_JSON_MAX_INT ? HONE_OK
                                                     : hone_fail(err, HONE_INVALID, "%s: must be below 2^53", key);
}

/* The search ends at whichever limit comes first. */
static enum hone_status read_limit(struct t1_reader *reader, const cJSON *json, const char *key, double *limit,
                                   struct hone_error *err)
{
    double value;
    HONE_TRY(read_number(reader, json, key, &value, err));
    if (value <= 0)
        return hone_fail(err, HONE_INVALID, "%s: must be more than 0", key);
    *limit = *limit > 0 ? fmin(*limit, value) : value;
    return HONE_OK;
}

static enum hone_status read_budget(struct t1_reader *reader, cJSON *json, void *state, struct hone_error *err)
{
    static const char *const types[] = { "TuningDuration", "ConfigurationCount", "ConfigurationFraction" };
    struct hone_t1_job *job = state;
    double *limits[HONE_COUNT(types)] = { &job->seconds, &job->trials, &job->fraction };
    int type = 0;
    HONE_TRY(hone_t1_check(json, budget_fields, HONE_COUNT(budget_fields), err));
    HONE_TRY(hone_t1_choice(json, "Type", types, HONE_COUNT(types), &type, err));
    HONE_TRY(read_limit(reader, json, "BudgetValue", limits[type], err));
    return job->fraction <= 1 ? HONE_OK : hone_fail(err, HONE_INVALID, "BudgetValue: a fraction is at most 1");
}

/* Other attributes steer algorithms that hone does not have. */
static enum hone_status read_attribute(struct t1_reader *reader, cJSON *json, void *state, struct hone_error *err)
{
    struct hone_t1_job *job = state;
    HONE_TRY(hone_t1_check(json, attribute_fields, HONE_COUNT(attribute_fields), err));
    const char *name = hone_json_text(json, "Name", "");
    if (strcasecmp(name, "max_fevals") == 0)
        return read_limit(reader, json, "Value", &job->trials, err);
    if (strcasecmp(name, "time_limit") == 0)
        return read_limit(reader, json, "Value", &job->seconds, err);
    return strcasecmp(name, "seed") == 0 ? read_number(reader, json, "Value", &job->seed, err) : HONE_OK;
}

static enum hone_status read_search(struct t1_reader *reader, cJSON *json, void *state, struct hone_error *err)
{
    struct hone_t1_job *job = state;
    HONE_TRY(hone_t1_check(json, search_fields, HONE_COUNT(search_fields), err));
    for (size_t i = 0; i < HONE_COUNT(strategies); i++)
        if (strcasecmp(hone_json_text(json, "Name", ""), strategies[i].t1) == 0)
            job->strategy = strategies[i].ours;
    return hone_t1_each(reader, json, "Attributes", read_attribute, job, err);
}

enum hone_status hone_t1_job(struct t1_reader *reader, const cJSON *root, struct hone_error *err)
{
    HONE_TRY(hone_t1_each(reader, root, "Budget", read_budget, reader->context.job, err));
    return hone_t1_each(reader, root, "Search", read_search, reader->context.job, err);
}

/* A T1 space depends on no problem or device, so it can be counted without the daemon. */
static enum hone_status count_configs(const struct hone_operation *op, const cJSON *lists, double *valid,
                                      struct hone_error *err)
{
    struct hone_problem problem = { .signature = op };
    struct hone_binding binding = { .op = op, .problem = &problem };
    struct hone_space_options options = HONE_WHOLE_SPACE;
    options.params = lists;
    struct hone_space *space = hone_space_new(&binding, options, err);
    if (!space)
        return hone_failure(err);
    *valid = hone_space_size(space).valid;
    hone_space_free(space);
    return HONE_OK;
}

static void offer(cJSON *params, const char *key, double value)
{
    if (value != 0 && !hone_json_get(params, key))
        hone_json_put(params, key, cJSON_CreateNumber(value));
}

enum hone_status hone_t1_job_apply(const struct hone_t1_job *job, const struct hone_operation *op, cJSON *params,
                                   struct hone_error *err)
{
    double trials = job->trials > 0 ? job->trials : (double)HONE_JSON_MAX_INT, valid;
    if (job->fraction > 0 && !hone_json_get(params, "trials")) {
        HONE_TRY(count_configs(op, hone_json_get(params, "params"), &valid, err));
        trials = fmin(trials, fmax(1, job->fraction * valid - 1e-9)); /* 0.07 * 100 is a little over 7. */
    }
    if (job->trials > 0 || job->fraction > 0)
        offer(params, "trials", ceil(trials));
    offer(params, "time", job->seconds);
    offer(params, "seed", trunc(job->seed));
    if (job->strategy && !hone_json_get(params, "strategy"))
        hone_json_put(params, "strategy", cJSON_CreateString(job->strategy));
    return HONE_OK;
}
