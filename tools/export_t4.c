/* One operation's trials as T4 results. */
#include "tools/export_trials.h"

static enum hone_status write_result(const cJSON *trial, void *context, struct hone_error *err)
{
    struct cli_list *results = context;
    enum hone_trial_status status = cli_trial_status(trial);
    cJSON *result = cJSON_CreateObject();
    hone_json_put_copy(result, "timestamp", hone_json_get(trial, "measured"));
    hone_json_put_copy(result, "configuration", hone_json_get(trial, "config"));
    cJSON *times = cJSON_AddObjectToObject(result, "times");
    cJSON_AddStringToObject(result, "invalidity", cli_verdicts[status].t4);
    cJSON_AddNumberToObject(result, "correctness", status == HONE_TRIAL_OK);
    cJSON_AddItemToArray(cJSON_AddArrayToObject(result, "objectives"), cJSON_CreateString("time"));
    cJSON *time = hone_json_push_object(cJSON_AddArrayToObject(result, "measurements"));
    cJSON_AddStringToObject(time, "name", "time");
    hone_json_put(time, "value",
                  status == HONE_TRIAL_OK ? cli_add_samples(times, "runtimes", trial)
                                          : cJSON_CreateString(cli_verdicts[status].kernel_tuner));
    cJSON_AddStringToObject(time, "unit", "ms");
    hone_json_put_copy(result, "verified", hone_json_get(trial, "verified"));
    hone_json_put_copy(result, "imported", hone_json_get(trial, "imported"));
    cli_list_next(results);
    return cli_export_json(results->out, result, err);
}

enum hone_status cli_write_t4(FILE *out, const struct cli_export *export, struct hone_error *err)
{
    cJSON *metadata = cJSON_CreateObject();
    cJSON_AddStringToObject(metadata, "timeunit", "milliseconds");
    cli_describe_subject(metadata, export);
    fputs("{\"schema_version\":\"1.0.0\",\n\"metadata\":", out);
    HONE_TRY(cli_export_json(out, metadata, err));
    fputs(",\n\"results\":[", out);
    HONE_TRY(cli_export_each(export, write_result, &(struct cli_list){ .out = out }, err));
    fputs("\n]}\n", out);
    return HONE_OK;
}
