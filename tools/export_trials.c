#include "tools/export_trials.h"

#include <math.h>

#define NS_PER_MS 1e6

const struct cli_verdict cli_verdicts[HONE_TRIAL_STATUS_COUNT] = {
    [HONE_TRIAL_OK] = { "correct", NULL },
    [HONE_TRIAL_WRONG] = { "correctness", "RuntimeFailedConfig" },
    [HONE_TRIAL_COMPILE] = { "compile", "CompilationFailedConfig" },
    [HONE_TRIAL_LAUNCH] = { "runtime", "RuntimeFailedConfig" },
    [HONE_TRIAL_CRASH] = { "runtime", "RuntimeFailedConfig" },
    [HONE_TRIAL_TIMEOUT] = { "timeout", "RuntimeFailedConfig" },
};

enum hone_trial_status cli_trial_status(const cJSON *trial)
{
    int at = hone_name_index(hone_json_text(trial, "status", ""), hone_trial_status_names, HONE_TRIAL_STATUS_COUNT);
    return at < 0 ? HONE_TRIAL_CRASH : (enum hone_trial_status)at;
}

/* With a decimal point, since Kernel Tuner passes over a time that Python reads as an integer. */
static cJSON *milliseconds(double ns)
{
    struct hone_label text;
    snprintf(text.text, sizeof text.text, "%.6f", ns / NS_PER_MS);
    return cJSON_CreateRaw(text.text);
}

cJSON *cli_add_samples(cJSON *object, const char *key, const cJSON *trial)
{
    struct hone_samples samples = { 0 };
    const cJSON *sample;
    cJSON *list = cJSON_AddArrayToObject(object, key);
    cJSON_ArrayForEach (sample, hone_json_get(trial, "samples"))
        if (samples.count < HONE_MAX_SAMPLES)
            samples.ns[samples.count++] = sample->valuedouble;
    if (samples.count == 0)
        samples.ns[samples.count++] = hone_json_number(trial, "time_ns", 0);
    for (size_t i = 0; i < samples.count; i++)
        cJSON_AddItemToArray(list, milliseconds(samples.ns[i]));
    return milliseconds(ceil(hone_median(&samples)));
}

void cli_describe_subject(cJSON *header, const struct cli_export *export)
{
    const cJSON *size, *subject = export->subject, *shape = hone_json_get(subject, "shape");
    char device[256] = "";
    hone_append(device, sizeof device, "%s%s", hone_json_text(hone_json_get(subject, "model"), "name", ""),
                hone_json_flag(subject, "simulated") ? " (simulated)" : "");
    cJSON_AddStringToObject(header, "device_name", device);
    hone_json_put_copy(header, "kernel_name", hone_json_get(subject, "kernel"));
    cJSON *sizes = cJSON_GetArraySize(shape) ? cJSON_AddArrayToObject(header, "problem_size") : NULL;
    cJSON_ArrayForEach (size, shape)
        cJSON_AddItemToArray(sizes, cJSON_CreateNumber(size->valuedouble));
    hone_json_put_copy(header, "hone", subject);
    cJSON_AddNumberToObject(hone_json_get(header, "hone"), "trials", (double)export->count);
}
