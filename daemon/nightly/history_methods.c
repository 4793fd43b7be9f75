/* The method that reads the history. */
#include "daemon/methods.h"
#include "store/history.h"

static const struct hone_field history_fields[] = {
    { "job", cJSON_Number, false },        { "op", cJSON_String, false },    { "operations", cJSON_Array, false },
    { "device", cJSON_String, false },     { "shape", cJSON_Object, false }, { "tensors", cJSON_Object, false },
    { "attributes", cJSON_Object, false },
};

static cJSON *job_history(const struct hone_daemon *daemon, const cJSON *params, struct hone_error *err)
{
    cJSON *job = hone_store_job(daemon->store, hone_method_job(params), err);
    cJSON *rows = job ? hone_store_job_history(daemon->store, hone_method_job(params), err) : NULL;
    cJSON *result = rows ? cJSON_CreateObject() : NULL;
    hone_json_put_copy(result, "job", hone_json_get(job, "job"));
    hone_json_put(result, "history", rows);
    cJSON_Delete(job);
    return result;
}

static enum hone_status read_problem_history(struct hone_pool *pool, const cJSON *params, cJSON **result,
                                             struct hone_error *err)
{
    struct hone_problem problem;
    struct hone_site site = { 0 };
    if (pool->count > 1)
        return hone_fail(err, HONE_INVALID, "a history is of one subkind; ask for each on its own");
    HONE_TRY(hone_pool_check_names(pool, params, err));
    HONE_TRY(hone_pool_read(pool, pool->entries, params, &problem, err));
    HONE_TRY(hone_store_site(pool->store, &problem, &pool->device, &site, err));
    cJSON *rows = hone_store_site_history(pool->store, site, err);
    if (!rows)
        return hone_failure(err);
    *result = hone_problem_to_json(&problem);
    cJSON_AddStringToObject(*result, "device", pool->device.id);
    cJSON_AddBoolToObject(*result, "simulated", pool->device.simulated);
    hone_json_put(*result, "history", rows);
    return HONE_OK;
}

static cJSON *history(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    struct hone_pool pool;
    cJSON *result = NULL;
    if (hone_json_get(params, "job"))
        return job_history(daemon, params, err);
    if (hone_pool_open(&pool, &daemon->catalog, params, err) == HONE_OK)
        read_problem_history(&pool, params, &result, err);
    hone_pool_clear(&pool);
    return result;
}

const struct hone_method hone_history_methods[] = {
    { "history", HONE_RIGHT_QUERY, HONE_FIELDS(history_fields), .run = history },
    { 0 },
};
