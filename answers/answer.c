#include "answers/answer.h"

#include "core/replay.h"
#include "core/space.h"
#include "core/tiling_key.h"

#include <string.h>

cJSON *hone_answer_new(const struct hone_problem *problem, const struct hone_device_info *device, double flops,
                       const char *message)
{
    static const char *const unknown[] = { "operation", "config", "time_ns", "default_time_ns", "tiling_key" };
    cJSON *answer = hone_problem_to_json(problem);
    cJSON_AddStringToObject(answer, "device", device->id);
    cJSON_AddStringToObject(answer, "match", "default");
    cJSON_AddBoolToObject(answer, "stale", false);
    cJSON_AddBoolToObject(answer, "simulated", device->simulated);
    cJSON_AddBoolToObject(answer, "replayed", hone_device_is_replayed(device));
    cJSON_AddStringToObject(answer, "verified", hone_verified_names[HONE_VERIFIED_NONE]);
    for (size_t i = 0; i < HONE_COUNT(unknown); i++)
        cJSON_AddNullToObject(answer, unknown[i]);
    hone_json_put(answer, "flops", flops > 0 ? cJSON_CreateNumber(flops) : NULL);
    hone_json_put(answer, "message", message ? cJSON_CreateString(message) : NULL);
    return answer;
}

void hone_answer_set_config(cJSON *answer, const struct hone_binding *binding)
{
    const struct hone_operation *op = binding->op;
    hone_json_put(answer, "operation", cJSON_CreateString(op->name));
    hone_json_put(answer, "config", hone_binding_config(binding));
    hone_json_put(answer, "tiling_key",
                  hone_key_to_json(op->params, op->param_count, &binding->slots[HONE_SLOT_PARAMS]));
}

void hone_answer_set_measured(cJSON *answer, const char *verified, double time_ns, double default_time_ns)
{
    hone_json_put(answer, "match", cJSON_CreateString("exact"));
    hone_json_put(answer, "verified", cJSON_CreateString(verified));
    hone_json_put(answer, "time_ns", hone_json_ns(time_ns));
    hone_json_put(answer, "default_time_ns", hone_json_ns(default_time_ns));
}

enum hone_status hone_lineup_default(const struct hone_lineup *lineup, const struct hone_problem *problem,
                                     const struct hone_device_info *device, struct hone_binding *binding,
                                     struct hone_error *err)
{
    for (size_t i = 0; i < lineup->accepted.count; i++) {
        HONE_TRY(hone_bind(binding, lineup->accepted.items[i], problem, device, err));
        if (hone_bind_default(binding, err) == HONE_OK)
            return HONE_OK;
        hone_error_prefix(err, "%s", binding->op->name);
    }
    return hone_failure(err);
}

/* Fills `answer` from a stored row, unless the operation is unchanged and its constraints now reject the config. */
static enum hone_status use_stored(struct hone_pool *pool, const struct hone_problem *problem, const cJSON *row,
                                   cJSON *answer, struct hone_error *err)
{
    const struct hone_operation *op;
    struct hone_binding binding;
    struct hone_error reason;
    HONE_TRY(hone_pool_find(pool, pool->entries, hone_json_text(row, "operation", ""), &op, err));
    bool edited = !op || strcmp(op->identity.text, hone_json_text(row, "identity", "")) != 0;
    bool new_driver = strcmp(pool->device.fingerprint, hone_json_text(row, "fingerprint", "")) != 0;
    bool valid = op && hone_bind(&binding, op, problem, &pool->device, &reason) == HONE_OK &&
                 hone_bind_config(&binding, hone_json_get(row, "config"), &reason) == HONE_OK &&
                 hone_config_check(&binding, HONE_WHOLE_SPACE.traits, &reason) == HONE_OK;
    if (!valid && !edited) {
        hone_error_prefix(&reason, "the tuned config no longer applies");
        hone_json_put(answer, "message", cJSON_CreateString(reason.message));
        return HONE_OK;
    }
    if (valid)
        hone_answer_set_config(answer, &binding);
    hone_json_put_copy(answer, "operation", hone_json_get(row, "operation"));
    hone_json_put_copy(answer, "config", hone_json_get(row, "config"));
    hone_answer_set_measured(answer, hone_json_text(row, "verified", ""), hone_json_number(row, "time_ns", 0),
                             hone_json_number(row, "default_time_ns", 0));
    hone_json_put(answer, "stale", cJSON_CreateBool(edited || new_driver));
    if (edited || new_driver)
        hone_json_put(answer, "message",
                      cJSON_CreateString(edited ? "the operation has changed since this was tuned"
                                                : "the driver or its settings have changed since this was tuned"));
    return HONE_OK;
}

static enum hone_status look_up(struct hone_pool *pool, const cJSON *request, cJSON **answer, struct hone_error *err)
{
    struct hone_problem problem;
    struct hone_lineup lineup;
    struct hone_binding binding;
    if (pool->count > 1)
        return hone_fail(err, HONE_INVALID, "an answer is for one subkind; ask for each on its own");
    HONE_TRY(hone_pool_check_names(pool, request, err));
    HONE_TRY(hone_problem_parse(pool->entries[0].signature, request, &problem, err));
    HONE_TRY(hone_op_config_filter(pool->entries, &problem, &pool->device, NULL, &lineup, err));
    *answer = hone_answer_new(&problem, &pool->device, lineup.flops, NULL);
    cJSON *row = hone_store_answer(pool->store, &problem, &pool->device, err);
    enum hone_status status = !row                ? hone_failure(err)
                              : cJSON_IsNull(row) ? HONE_OK
                                                  : use_stored(pool, &problem, row, *answer, err);
    cJSON_Delete(row);
    if (status != HONE_OK || hone_json_get(*answer, "config"))
        return status;
    HONE_TRY(hone_lineup_default(&lineup, &problem, &pool->device, &binding, err));
    hone_answer_set_config(*answer, &binding);
    return HONE_OK;
}

cJSON *hone_answer_look_up(const struct hone_catalog *catalog, const cJSON *request, struct hone_error *err)
{
    struct hone_pool pool;
    cJSON *answer = NULL;
    if (hone_pool_open(&pool, catalog, request, err) != HONE_OK || look_up(&pool, request, &answer, err) != HONE_OK) {
        cJSON_Delete(answer);
        answer = NULL;
    }
    hone_pool_clear(&pool);
    return answer;
}
