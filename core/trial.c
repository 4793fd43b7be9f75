#include "core/trial.h"

#include <stdarg.h>
#include <stdio.h>

const char *const hone_trial_status_names[HONE_TRIAL_STATUS_COUNT] = { "ok",     "wrong", "compile",
                                                                       "launch", "crash", "timeout" };
const char *const hone_verified_names[HONE_VERIFIED_COUNT] = { "none", "sampled", "full" };

bool hone_outcome_fail(struct hone_outcome *outcome, enum hone_trial_status status, const char *fmt, ...)
{
    va_list args;
    va_start(args, fmt);
    outcome->status = status;
    outcome->verified = HONE_VERIFIED_NONE;
    outcome->samples.count = 0;
    vsnprintf(outcome->message, sizeof outcome->message, fmt, args);
    va_end(args);
    return false;
}

bool hone_outcome_add_sample(struct hone_outcome *outcome, double ns)
{
    if (!(ns > 0 && ns < HONE_LONGEST_NS))
        return hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "the reported time of %g ns is not plausible", ns);
    if (outcome->samples.count < HONE_MAX_SAMPLES)
        outcome->samples.ns[outcome->samples.count++] = ns;
    return true;
}

cJSON *hone_outcome_to_json(const struct hone_outcome *outcome)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "status", hone_trial_status_names[outcome->status]);
    cJSON_AddStringToObject(json, "verified", hone_verified_names[outcome->verified]);
    hone_json_put(json, "samples", cJSON_CreateDoubleArray(outcome->samples.ns, (int)outcome->samples.count));
    cJSON_AddStringToObject(json, "message", outcome->message);
    if (outcome->detail[0])
        cJSON_AddStringToObject(json, "detail", outcome->detail);
    return json;
}

void hone_outcome_from_json(const cJSON *json, struct hone_outcome *outcome)
{
    const cJSON *sample;
    int status = hone_name_index(hone_json_text(json, "status", ""), hone_trial_status_names, HONE_TRIAL_STATUS_COUNT);
    int verified = hone_name_index(hone_json_text(json, "verified", ""), hone_verified_names, HONE_VERIFIED_COUNT);
    *outcome = (struct hone_outcome){ 0 };
    if (status < 0 || verified < 0) {
        hone_outcome_fail(outcome, HONE_TRIAL_CRASH, "the worker's reply was malformed");
        return;
    }
    outcome->status = (enum hone_trial_status)status;
    snprintf(outcome->message, sizeof outcome->message, "%s", hone_json_text(json, "message", ""));
    snprintf(outcome->detail, sizeof outcome->detail, "%s", hone_json_text(json, "detail", ""));
    if (outcome->status != HONE_TRIAL_OK) /* A kernel can corrupt its worker, and a failure must not gain a time. */
        return;
    outcome->verified = (enum hone_verified)verified;
    cJSON_ArrayForEach (sample, hone_json_get(json, "samples"))
        if (!hone_outcome_add_sample(outcome, cJSON_GetNumberValue(sample)))
            return;
}
