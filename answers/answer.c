#include "answers/answer.h"

#include "core/replay.h"
#include "core/space.h"
#include "core/tiling_key.h"

#include <string.h>

cJSON *hone_answer_new(const struct hone_problem *problem, const struct hone_device_info *device, double flops,
                       const char *message)
{
    static const char *const unknown[] = { "operation",  "config", "time_ns", "default_time_ns",
                                           "tiling_key", "from",   "distance" };
    cJSON *answer = hone_problem_to_json(problem);
    cJSON_AddStringToObject(answer, "device", device->id);
    cJSON_AddStringToObject(answer, "match", "default");
    cJSON_AddBoolToObject(answer, "stale", false);
    cJSON_AddBoolToObject(answer, "simulated", device->simulated);
    cJSON_AddBoolToObject(answer, "replayed", hone_device_is_replayed(device));
    cJSON_AddBoolToObject(answer, "pinned", false);
    cJSON_AddBoolToObject(answer, "imported", false);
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
    hone_json_put(answer, "distance", cJSON_CreateNumber(0));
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

bool hone_is_of_operation(const struct hone_operation *op, const cJSON *record)
{
    return hone_json_is(record, "identity", op->identity.text);
}

bool hone_has_other_driver(const struct hone_device_info *device, const cJSON *record)
{
    const char *now = device->fingerprint;
    return !hone_json_flag(record, "imported") && strcmp(now, hone_json_text(record, "fingerprint", now)) != 0;
}
