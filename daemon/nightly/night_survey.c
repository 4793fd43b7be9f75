#include "daemon/nightly/night_survey.h"

#include "answers/answer.h"
#include "daemon/request.h"
#include "daemon/twins.h"
#include "store/history.h"
#include "store/nights.h"

#include <math.h>

/* One problem of one subkind. */
struct subject {
    struct hone_request *request;
    const struct hone_op_config *entry;
    struct hone_problem problem;
    struct hone_lineup lineup;
    struct hone_site site;
    cJSON *row;
};

static enum hone_status describe_answer(struct subject *subject, const cJSON *answer, struct hone_error *err)
{
    static const char *const members[] = { "operation", "config", "time_ns" };
    struct hone_pool *pool = &subject->request->pool;
    const struct hone_operation *op;
    HONE_TRY(hone_pool_find(pool, subject->entry, hone_json_text(answer, "operation", ""), &op, err));
    unsigned cause = (hone_has_other_driver(&pool->device, answer) ? HONE_CAUSE_DRIVER : 0) |
                     (op && hone_is_of_operation(op, answer) ? 0 : HONE_CAUSE_SOURCE);
    if (cause)
        cJSON_AddStringToObject(subject->row, "stale", hone_cause_names[cause]);
    cJSON *copy = cJSON_AddObjectToObject(subject->row, "answer");
    hone_json_put_members(copy, answer, members, HONE_COUNT(members));
    return HONE_OK;
}

static enum hone_status add_standing(struct subject *subject, struct hone_error *err)
{
    struct hone_store *store = subject->request->pool.store;
    cJSON *answer = hone_store_answer_at(store, subject->site, err);
    cJSON *pin = answer ? hone_store_pin_at(store, subject->site, err) : NULL;
    cJSON *past = pin ? hone_store_site_past(store, subject->site, err) : NULL;
    enum hone_status status = !past                    ? hone_failure(err)
                              : cJSON_IsObject(answer) ? describe_answer(subject, answer, err)
                                                       : HONE_OK;
    cJSON_AddBoolToObject(subject->row, "pinned", cJSON_IsObject(pin));
    cJSON_AddBoolToObject(subject->row, "withdrawn", !cJSON_IsObject(answer) && hone_json_flag(past, "withdrawn"));
    hone_json_put_copy(subject->row, "checked", hone_json_get(past, "checked"));
    cJSON_Delete(answer);
    cJSON_Delete(pin);
    cJSON_Delete(past);
    return status;
}

/* Adds the size of one operation's space, and how many of the configs tried lie in it. */
static enum hone_status count_space(const struct subject *subject, const struct hone_operation *op,
                                    const cJSON *configs, double *valid, double *tried, struct hone_error *err)
{
    struct hone_binding binding;
    struct hone_config config;
    struct hone_error ignored;
    const cJSON *trial;
    double inside = 0;
    HONE_TRY(hone_bind(&binding, op, &subject->problem, &subject->request->pool.device, err));
    struct hone_space *space = hone_space_new(&binding, subject->request->space, err);
    if (!space)
        return hone_failure(err);
    cJSON_ArrayForEach (trial, configs)
        inside += hone_json_is(trial, "identity", op->identity.text) &&
                  hone_bind_config(&binding, hone_json_get(trial, "config"), &ignored) == HONE_OK &&
                  hone_space_locate(space, &binding, &config);
    struct hone_space_size size = hone_space_size(space);
    *valid += size.exact ? size.valid : fmax(size.valid, inside + 1); /* An estimate proves nothing exhausted. */
    *tried += inside;
    hone_space_free(space);
    return HONE_OK;
}

/* The share of the best time that the later half of the search took off. */
static double recent_gain(const cJSON *configs)
{
    const cJSON *trial;
    double best = INFINITY, early = INFINITY;
    int to_half = (cJSON_GetArraySize(configs) + 1) / 2;
    cJSON_ArrayForEach (trial, configs) {
        best = fmin(best, hone_json_number(trial, "time_ns", INFINITY));
        early = to_half-- > 0 ? best : early;
    }
    return isfinite(best) ? 1 - best / early : 0;
}

static enum hone_status add_depth(struct subject *subject, struct hone_error *err)
{
    const struct hone_pool *pool = &subject->request->pool;
    double valid = 0, tried = 0;
    cJSON *configs = hone_store_site_configs(pool->store, subject->site, pool->device.fingerprint, err);
    enum hone_status status = configs ? HONE_OK : hone_failure(err);
    for (size_t i = 0; status == HONE_OK && i < subject->lineup.accepted.count; i++)
        status = count_space(subject, subject->lineup.accepted.items[i], configs, &valid, &tried, err);
    cJSON_AddNumberToObject(subject->row, "valid", valid);
    cJSON_AddNumberToObject(subject->row, "tried", tried);
    cJSON_AddNumberToObject(subject->row, "recent_gain", recent_gain(configs));
    cJSON_Delete(configs);
    return status;
}

static enum hone_status examine(struct subject *subject, const cJSON *json, bool depth, struct hone_error *err)
{
    struct hone_pool *pool = &subject->request->pool;
    HONE_TRY(hone_pool_check_names(pool, json, err));
    HONE_TRY(hone_pool_read(pool, subject->entry, json, &subject->problem, err));
    subject->entry = hone_pool_entry(pool, &subject->problem);
    if (!(subject->row = hone_problem_to_json(&subject->problem)))
        return hone_no_memory(err);
    cJSON_AddStringToObject(subject->row, "problem", hone_problem_key(&subject->problem).text);
    HONE_TRY(hone_op_config_filter(subject->entry, &subject->problem, &pool->device, subject->request->kernels,
                                   &subject->lineup, err));
    cJSON_AddNumberToObject(subject->row, "flops", subject->lineup.flops);
    HONE_TRY(hone_store_site(pool->store, &subject->problem, &pool->device, &subject->site, err));
    HONE_TRY(add_standing(subject, err));
    return depth ? add_depth(subject, err) : HONE_OK;
}

/* What is wrong with one problem goes in its row, and stops no other. */
static enum hone_status add_row(struct subject *subject, const cJSON *json, bool depth, cJSON *rows,
                                struct hone_error *err)
{
    enum hone_status status = examine(subject, json, depth, err);
    if (!subject->row) {
        subject->row = cJSON_CreateObject();
        cJSON_AddStringToObject(subject->row, "op", subject->entry->signature->op);
        hone_json_put_copy(subject->row, "shape", hone_json_get(json, "shape"));
        cJSON_AddStringToObject(subject->row, "problem", hone_json_pairs(hone_json_get(json, "shape")).text);
    }
    if (status != HONE_OK)
        cJSON_AddStringToObject(subject->row, "message", err->message);
    cJSON_AddItemToArray(rows, subject->row);
    return status < HONE_NOMEM ? HONE_OK : status;
}

/* The request's "params" and "space", as far as a job of this subkind alone would take them. */
static void describe_subkind(const struct hone_request *request, const struct hone_op_config *entry, cJSON *subkinds)
{
    const struct hone_operations *ops = &entry->operations;
    struct hone_error ignored;
    const cJSON *values;
    size_t at;
    cJSON *subkind = cJSON_AddObjectToObject(subkinds, entry->signature->op);
    cJSON *params = cJSON_AddObjectToObject(subkind, "params");
    cJSON_ArrayForEach (values, request->space.params)
        for (size_t i = 0; i < ops->count; i++)
            if (hone_operation_param(ops->items[i], values->string, &at, &ignored) == HONE_OK)
                hone_json_put_copy(params, values->string, values);
    if (request->space.name && hone_space_check_name(ops->items, ops->count, request->space.name, &ignored) == HONE_OK)
        cJSON_AddStringToObject(subkind, "space", request->space.name);
}

static enum hone_status survey(const struct hone_daemon *daemon, struct hone_request *request, bool depth,
                               cJSON *result, struct hone_error *err)
{
    const struct hone_pool *pool = &request->pool;
    struct hone_request options = *request;
    struct hone_twins twins;
    const cJSON *problem;
    options.problems = NULL;
    options.problem_count = 0;
    HONE_TRY(hone_request_check(&options, err));
    hone_twins_find(&twins, daemon, &pool->device, request->share ? HONE_MAX_TWINS : 1);
    cJSON_AddStringToObject(result, "device", pool->device.id);
    cJSON_AddBoolToObject(result, "simulated", pool->device.simulated);
    cJSON_AddNumberToObject(result, "twins", (double)twins.count);
    cJSON *subkinds = cJSON_AddObjectToObject(result, "subkinds"), *rows = cJSON_AddArrayToObject(result, "problems");
    if (!subkinds || !rows)
        return hone_no_memory(err);
    for (size_t e = 0; e < pool->count; e++)
        describe_subkind(request, &pool->entries[e], subkinds);
    cJSON_ArrayForEach (problem, request->problems) {
        for (size_t e = 0; e < pool->count; e++) {
            struct subject subject = { .request = request, .entry = &pool->entries[e] };
            HONE_TRY(add_row(&subject, problem, depth, rows, err));
        }
    }
    return HONE_OK;
}

cJSON *hone_night_survey(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    struct hone_request request;
    cJSON *result = cJSON_CreateObject();
    if (hone_request_read(&request, daemon, params, err) != HONE_OK ||
        survey(daemon, &request, hone_json_flag(params, "depth"), result, err) != HONE_OK) {
        cJSON_Delete(result);
        result = NULL;
    }
    hone_request_clear(&request);
    return result;
}
