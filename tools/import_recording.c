/* The rows of a T4 file or a Kernel Tuner cache; see tools/import.h. */
#include "core/replay.h"
#include "tools/import.h"
#include "tools/output.h"
#include "tools/replay.h"

static const char *const subject_members[] = {
    "op", "shape", "tensors", "attributes", "model", "simulated", "operation"
};

/* The recording becomes an operation of its own, which can then be replayed by name. */
static enum hone_status adopt(struct cli_import *import, const struct hone_recording *recording, struct hone_error *err)
{
    if (hone_json_get(import->params, "device"))
        return hone_fail(err, HONE_INVALID, "it does not say which operation it is of; with --device, give OP too");
    cJSON_AddItemToArray(cJSON_AddArrayToObject(import->params, "operations"),
                         cJSON_Duplicate(recording->document, true));
    hone_json_put_copy(import->params, "shape", recording->shape);
    return cli_send_recording(import->cli, import->path, recording, err);
}

/* Whether hone exported this config as its answer, and Kernel Tuner has added no rivals since. It goes by value,
 * because a cache has 1 for true. */
static bool is_best(const struct hone_recording *recording, const struct hone_operation *op, const uint32_t *positions)
{
    const cJSON *best = hone_json_get(recording->subject, "best");
    struct hone_value value;
    for (size_t p = 0; p < op->param_count; p++)
        if (!hone_value_from_json(hone_json_get(best, op->params[p].name), &value) ||
            !hone_value_equal(value, op->params[p].values.items[positions[p]]))
            return false;
    return hone_json_number(recording->subject, "trials", 0) == (double)recording->count;
}

static cJSON *make_row(const struct hone_recording *recording, const struct hone_operation *op, size_t at,
                       bool is_named)
{
    const uint32_t *positions = hone_subset_row(op->subset, at);
    double result = recording->results[at];
    cJSON *row = cJSON_CreateObject(), *config = cJSON_AddObjectToObject(row, "config");
    for (size_t p = 0; p < op->param_count; p++)
        hone_json_put(config, op->params[p].name, hone_value_to_json(op->params[p].values.items[positions[p]]));
    if (result > 0)
        cJSON_AddNumberToObject(row, "time_ns", result);
    else
        cJSON_AddStringToObject(row, "status", hone_trial_status_names[(size_t)-result]);
    if (is_best(recording, op, positions))
        cJSON_AddTrueToObject(row, "answer");
    if (is_named)
        hone_json_put_members(row, recording->subject, subject_members, HONE_COUNT(subject_members));
    return row;
}

static enum hone_status add_rows(struct cli_import *import, const struct hone_recording *recording,
                                 struct hone_error *err)
{
    bool is_named = recording->subject && !hone_json_flag(recording->subject, "replayed");
    if (recording->cut)
        cli_note("%s is cut off; taking the %s before the cut", import->path,
                 cli_format_count((double)recording->count, "config").text);
    if (!is_named && import->cli->arg_count == 1)
        HONE_TRY(adopt(import, recording, err));
    struct hone_operation *op = hone_operation_parse(recording->document, err);
    enum hone_status status = op ? HONE_OK : hone_failure(err);
    for (size_t i = 0; op && i < recording->count && status == HONE_OK; i++)
        status = cli_import_row(import, make_row(recording, op, i, is_named), NULL, 0, err);
    hone_operation_free(op);
    return status;
}

enum hone_status cli_import_recording(struct cli_import *import, char *text, struct hone_error *err)
{
    struct hone_recording recording;
    enum hone_status status = hone_recording_parse(text, import->path, &recording, err);
    if (status == HONE_OK)
        status = add_rows(import, &recording, err);
    hone_recording_clear(&recording);
    return status;
}
