#include "tools/replay.h"

#include "client/blobs.h"
#include "tools/mstuner.h"
#include "tools/output.h"

static enum hone_status check_usage(const struct cli *cli, struct hone_error *err)
{
    static const char *const fixed[] = { "--device", "--shapes" };
    const char *extra = cli->arg_count > 0 ? cli->args[0] : NULL;
    for (size_t i = 0; i < HONE_COUNT(fixed); i++)
        extra = hone_json_get(cli->options, fixed[i]) ? fixed[i] : extra;
    extra = cli_mstuner_flag(cli) ? cli_mstuner_flag(cli) : extra;
    if (extra)
        return hone_fail(err, HONE_INVALID, "a recording gives the operation, problem and device; leave out '%s'",
                         extra);
    return HONE_OK;
}

enum hone_status cli_send_recording(struct cli *cli, char *path, const struct hone_recording *recording,
                                    struct hone_error *err)
{
    struct hone_data_file file = { .data = (const unsigned char *)recording->results,
                                   .size = recording->count * sizeof *recording->results };
    file.path = path;
    file.hash = hone_hash_bytes(file.data, file.size);
    HONE_TRY(cli_connect(cli, err));
    return hone_blobs_send(&cli->remote, &(struct hone_data_files){ &file, 1 }, err);
}

enum hone_status cli_replay_request(struct cli *cli, bool is_job, cJSON *params, cJSON *problem, struct hone_error *err)
{
    char *path = cJSON_GetStringValue(hone_json_get(cli->options, "--replay"));
    struct hone_recording recording;
    HONE_TRY(check_usage(cli, err));
    enum hone_status status = hone_recording_read(path, HONE_MAX_RECORDING_BYTES, &recording, err);
    if (status == HONE_OK && recording.cut)
        cli_note("%s is cut off; replaying the %s before the cut", path,
                 cli_format_count((double)recording.count, "config").text);
    if (status == HONE_OK && is_job)
        status = cli_send_recording(cli, path, &recording, err);
    if (status == HONE_OK) {
        cJSON_AddItemToArray(cJSON_AddArrayToObject(params, "operations"), cJSON_Duplicate(recording.document, true));
        hone_json_put_copy(problem, "shape", recording.shape);
    }
    hone_recording_clear(&recording);
    return status;
}
