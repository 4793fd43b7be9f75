#include "backends/sim/weather.h"

#include "core/random.h"

#include <math.h>
#include <string.h>

#define LAST_NIGHT 100000

static const char *const results[] = { "ok", "wrong", "crash", "compile" }; /* as in struct hone_affliction */

static const struct hone_field weather_fields[] = {
    { "night", cJSON_Number, false },
    { "drift", cJSON_Number, false },
    { "slowdown", cJSON_Number, false },
    { "faults", cJSON_Array, false },
};

static const struct hone_field fault_fields[] = {
    { "shape", cJSON_Object, false },    { "kernels", cJSON_String, false }, { "config", cJSON_Object, false },
    { "slowdown", cJSON_Number, false }, { "result", cJSON_String, false },
};

static enum hone_status check_range(const cJSON *json, const char *key, double low, double high, struct hone_error *err)
{
    double value = hone_json_number(json, key, low);
    return value >= low && value <= high
               ? HONE_OK
               : hone_fail(err, HONE_INVALID, "'%s' must be a number from %g to %g", key, low, high);
}

static int result_of(const cJSON *fault)
{
    return hone_name_index(hone_json_text(fault, "result", results[HONE_SOUND]), results, HONE_COUNT(results));
}

static enum hone_status check_fault(const cJSON *fault, struct hone_error *err)
{
    HONE_TRY(hone_json_check(fault, fault_fields, HONE_COUNT(fault_fields), err));
    HONE_TRY(check_range(fault, "slowdown", 0.01, 100, err));
    return result_of(fault) < 0 ? hone_fail(err, HONE_INVALID, "'result' must be ok, wrong, crash or compile")
                                : HONE_OK;
}

enum hone_status hone_weather_read(const cJSON *json, uint64_t seed, struct hone_weather *weather,
                                   struct hone_error *err)
{
    cJSON *faults = hone_json_get(json, "faults");
    const cJSON *fault;
    int index = 0;
    HONE_TRY(hone_json_check(json, weather_fields, HONE_COUNT(weather_fields), err));
    HONE_TRY(check_range(json, "night", 0, LAST_NIGHT, err));
    HONE_TRY(check_range(json, "drift", 0, 0.5, err));
    HONE_TRY(check_range(json, "slowdown", 0.01, 100, err));
    cJSON_ArrayForEach (fault, faults) {
        HONE_TRY_IN(check_fault(fault, err), err, "faults[%d]", index);
        index++;
    }
    *weather = (struct hone_weather){ .night = (uint64_t)hone_json_number(json, "night", 0),
                                      .log_slowdown = log(hone_json_number(json, "slowdown", 1)) };
    if (faults && !cJSON_PrintPreallocated(faults, weather->faults, sizeof weather->faults, false))
        return hone_fail(err, HONE_INVALID, "'faults' must take less than %d bytes", HONE_FAULTS_BYTES);

    /* The drift is a random walk, so the device wanders off and does not come back by morning. */
    uint64_t random = ~seed;
    for (uint64_t night = 0; night < weather->night; night++)
        weather->log_slowdown += hone_json_number(json, "drift", 0) * hone_random_normal(&random);
    return HONE_OK;
}

static bool includes(const cJSON *whole, const cJSON *part)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, part)
        if (!cJSON_Compare(item, hone_json_get(whole, item->string), true))
            return false;
    return true;
}

struct hone_affliction hone_weather_afflict(const struct hone_weather *weather, const struct hone_binding *config)
{
    struct hone_affliction affliction = { 1, HONE_SOUND };
    const cJSON *fault;
    if (!weather->faults[0])
        return affliction;
    cJSON *faults = cJSON_Parse(weather->faults);
    cJSON *problem = hone_problem_to_json(config->problem), *settings = hone_binding_config(config);
    cJSON_ArrayForEach (fault, faults) {
        if (!strstr(config->op->name, hone_json_text(fault, "kernels", "")) ||
            !includes(hone_json_get(problem, "shape"), hone_json_get(fault, "shape")) ||
            !includes(settings, hone_json_get(fault, "config")))
            continue;
        affliction.slowdown *= hone_json_number(fault, "slowdown", 1);
        if (result_of(fault) > HONE_SOUND)
            affliction.result = result_of(fault);
    }
    cJSON_Delete(settings);
    cJSON_Delete(problem);
    cJSON_Delete(faults);
    return affliction;
}
