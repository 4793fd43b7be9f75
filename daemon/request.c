#include "daemon/request.h"

#include "proto/rpc.h"

#include <math.h>
#include <string.h>

/* The default budget where a trial costs a millisecond: enough for any of the simulator's default spaces. */
#define SIMULATED_TRIALS 4096

static const struct hone_field problem_fields[] = {
    { "shape", cJSON_Object, false },      { "tensors", cJSON_Object, false }, { "tensors_by_op", cJSON_Object, false },
    { "attributes", cJSON_Object, false }, { "weight", cJSON_Number, false },
};

static enum hone_status read_duration(const cJSON *json, const char *key, double *seconds, struct hone_error *err)
{
    const cJSON *item = hone_json_get(json, key);
    *seconds = hone_json_number(json, key, 0);
    if (!item ||
        (cJSON_IsString(item) ? hone_parse_duration(item->valuestring, seconds) : *seconds > 0 && isfinite(*seconds)))
        return HONE_OK;
    return hone_fail(err, HONE_INVALID, "'%s' must be a positive duration, such as 90s, 10m or 2h", key);
}

static enum hone_status read_integer(const cJSON *json, const char *key, double least, double *value,
                                     struct hone_error *err)
{
    const cJSON *item = hone_json_get(json, key);
    *value = hone_json_number(json, key, 0);
    if (item && (!hone_json_is_integer(item) || *value < least))
        return hone_fail(err, HONE_INVALID, "'%s' must be a whole number%s", key, least > 0 ? ", 1 or more" : "");
    return HONE_OK;
}

enum hone_status hone_request_read(struct hone_request *request, const struct hone_daemon *daemon, const cJSON *json,
                                   struct hone_error *err)
{
    double seed, priority;
    *request = (struct hone_request){ .problems = hone_json_get(json, "problems"),
                                      .space.params = hone_json_get(json, "params"),
                                      .space.name = hone_json_text(json, "space", NULL),
                                      .kernels = hone_json_text(json, "kernels", NULL),
                                      .remeasure = hone_json_flag(json, "remeasure"),
                                      .retry = hone_json_flag(json, "retry"),
                                      .check = hone_json_flag(json, "check"),
                                      .canary = hone_json_flag(json, "canary"),
                                      .until = hone_json_number(json, "until", 0) };
    request->problem_count = (size_t)cJSON_GetArraySize(request->problems);
    if (request->problem_count < 1 || request->problem_count > HONE_MAX_PROBLEMS)
        return hone_fail(err, HONE_INVALID, "a job takes 1 to %d problems, not %zu", HONE_MAX_PROBLEMS,
                         request->problem_count);
    HONE_TRY(read_integer(json, "trials", 1, &request->search.trials, err));
    HONE_TRY(read_integer(json, "seed", -INFINITY, &seed, err));
    HONE_TRY(read_integer(json, "priority", -INFINITY, &priority, err));
    HONE_TRY(read_duration(json, "time", &request->seconds, err));
    HONE_TRY(read_duration(json, "timeout", &request->timeout, err));
    HONE_TRY(read_duration(json, "build_timeout", &request->build_timeout, err));
    HONE_TRY(hone_traits_parse(json, &request->space.traits, err));
    request->priority = (int64_t)priority;
    request->search.seed = (uint64_t)(int64_t)seed;
    request->transfer = !cJSON_IsFalse(hone_json_get(json, "transfer"));
    request->share =
        hone_json_get(json, "share") ? hone_json_flag(json, "share") : !strchr(hone_json_text(json, "device", ""), ':');
    request->search.timed = request->seconds > 0;
    request->search.open_ended = request->search.trials == 0 && request->seconds == 0;
    request->search.strategy = hone_strategy_find(hone_json_text(json, "strategy", "auto"), err);
    if (!request->search.strategy)
        return hone_failure(err);
    const char *verify = hone_json_text(json, "verify", "finalists");
    if (strcmp(verify, "all") != 0 && strcmp(verify, "finalists") != 0)
        return hone_fail(err, HONE_INVALID, "'verify' must be all or finalists, not '%s'", verify);
    HONE_TRY(hone_pool_open(&request->pool, &daemon->catalog, json, err));
    request->verify_all = !request->pool.device.simulated || strcmp(verify, "all") == 0;
    if (!request->verify_all && request->search.open_ended && !hone_json_get(json, "strategy")) {
        request->search.trials = SIMULATED_TRIALS;
        request->search.open_ended = false;
    }
    return HONE_OK;
}

void hone_request_clear(struct hone_request *request)
{
    hone_pool_clear(&request->pool);
}

size_t hone_request_position(const struct hone_request *request, size_t problem, const struct hone_op_config *entry)
{
    return problem * request->pool.count + entry->position;
}

static enum hone_status check_param(const struct hone_pool *pool, const cJSON *replacement, struct hone_error *err)
{
    const char *known[256];
    size_t count = 0, p;
    bool found = false;
    for (size_t e = 0; e < pool->count + pool->variant_count; e++) {
        const struct hone_op_config *entry = e < pool->count ? &pool->entries[e] : pool->variants[e - pool->count];
        for (size_t i = 0; i < entry->operations.count; i++) {
            const struct hone_operation *op = entry->operations.items[i];
            for (p = 0; p < op->param_count && count < HONE_COUNT(known); p++)
                if (hone_name_index(op->params[p].name, known, count) < 0)
                    known[count++] = op->params[p].name;
            if (hone_operation_param(op, replacement->string, &p, err) != HONE_OK)
                continue;
            struct hone_region region = { 0 };
            struct hone_values values;
            enum hone_status status = hone_param_values(&region, &op->params[p], replacement, &values, err);
            hone_region_clear(&region);
            HONE_TRY_IN(status, err, "parameter %s", replacement->string);
            found = true;
        }
    }
    return found ? HONE_OK
                 : hone_fail(err, HONE_INVALID, "unknown parameter '%s'; %s", replacement->string,
                             hone_suggest(replacement->string, known, count).text);
}

/* Explains an empty space by what is wrong with its first point. */
static enum hone_status check_some_config(const struct hone_request *request, const struct hone_problem *problem,
                                          const struct hone_lineup *lineup, struct hone_error *err)
{
    for (size_t i = 0; i < lineup->accepted.count; i++) {
        struct hone_binding binding;
        struct hone_config config = { 0 };
        HONE_TRY(hone_bind(&binding, lineup->accepted.items[i], problem, &request->pool.device, err));
        struct hone_space *space = hone_space_new(&binding, request->space, err);
        if (!space)
            return hone_failure(err);
        bool found = hone_space_default(space, &config);
        if (!found && hone_config_check(hone_space_bind(space, &(struct hone_config){ 0 }), request->space.traits,
                                        err) == HONE_OK)
            hone_error_set(err, HONE_INVALID, "a tied parameter lacks its tensor's value");
        hone_space_free(space);
        if (found)
            return HONE_OK;
        hone_error_prefix(err, "no config is valid for this problem; the first of %s", binding.op->name);
    }
    return hone_failure(err);
}

static enum hone_status check_problem(struct hone_request *request, const cJSON *json, struct hone_error *err)
{
    struct hone_pool *pool = &request->pool;
    double weight = hone_json_number(json, "weight", 1);
    HONE_TRY(hone_json_check(json, problem_fields, HONE_COUNT(problem_fields), err));
    if (!(weight >= 0 && isfinite(weight)))
        return hone_fail(err, HONE_INVALID, "'weight' cannot be negative or infinite");
    HONE_TRY(hone_pool_check_names(pool, json, err));
    for (const struct hone_op_config *entry = pool->entries; entry < pool->entries + pool->count; entry++) {
        struct hone_problem problem;
        struct hone_lineup lineup;
        HONE_TRY(hone_pool_read(pool, entry, json, &problem, err));
        HONE_TRY(hone_op_config_filter(hone_pool_entry(pool, &problem), &problem, &pool->device, request->kernels,
                                       &lineup, err));
        /* Among many problems, one that the constraints rule out fails alone, when its turn comes. */
        if (request->problem_count * pool->count == 1 && !request->check)
            HONE_TRY(check_some_config(request, &problem, &lineup, err));
    }
    return HONE_OK;
}

enum hone_status hone_request_check(struct hone_request *request, struct hone_error *err)
{
    const cJSON *item;
    size_t number = 0;
    enum hone_status named = HONE_INVALID;
    for (size_t e = 0; e < request->pool.count && named != HONE_OK; e++)
        named = hone_space_check_name(request->pool.entries[e].operations.items,
                                      request->pool.entries[e].operations.count, request->space.name, err);
    HONE_TRY(named);
    /* An expression may have parameters of its own. What is wrong with it is found again below. */
    const cJSON *problems = request->space.params ? request->problems : NULL;
    cJSON_ArrayForEach (item, problems)
        (void)hone_pool_check_names(&request->pool, item, err);
    cJSON_ArrayForEach (item, request->space.params)
        HONE_TRY(check_param(&request->pool, item, err));
    if (request->problem_count == 1)
        return check_problem(request, request->problems->child, err);
    cJSON_ArrayForEach (item, request->problems) {
        number++;
        HONE_TRY_IN(check_problem(request, item, err), err, "problem %zu (%s)", number,
                    hone_json_pairs(hone_json_get(item, "shape")).text);
    }
    return HONE_OK;
}
