/* A night on the cluster, from the split to the summary. */
#include "core/clock.h"
#include "tools/output.h"
#include "tools/slurm/array.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const state_names[] = {
    [SLURM_DONE] = "done", [SLURM_FAILED] = "failed", [SLURM_LATE] = "late", [SLURM_CANCELLED] = "cancelled"
};

static cJSON *describe_part(size_t number, const struct slurm_part *part, cJSON *list)
{
    cJSON *json = hone_json_push_object(list), *suite;
    cJSON_AddNumberToObject(json, "shard", (double)number);
    cJSON_AddNumberToObject(json, "problems", (double)part->problems);
    cJSON_AddNumberToObject(json, "share", part->share);
    cJSON *names = cJSON_AddArrayToObject(json, "suites");
    const char *last = "";
    cJSON_ArrayForEach (suite, hone_json_get(part->work, "suites")) {
        const char *name = hone_json_text(suite, "name", "");
        if (strcmp(name, last) != 0)
            cJSON_AddItemToArray(names, cJSON_CreateString(name));
        last = name;
    }
    return json;
}

static void show_preview(const cJSON *preview)
{
    struct cli_table table = { .headings = { ">shard", ">problems", ">cost", "suites" } };
    const cJSON *item, *name;
    cJSON_ArrayForEach (item, hone_json_get(preview, "shards")) {
        char names[200] = "";
        cJSON_ArrayForEach (name, hone_json_get(item, "suites"))
            hone_append_item(names, sizeof names, name->valuestring);
        cli_cell(&table, "%.0f", hone_json_number(item, "shard", 0));
        cli_cell(&table, "%.0f", hone_json_number(item, "problems", 0));
        cli_cell(&table, "%.1f%%", 100 * hone_json_number(item, "share", 0));
        cli_cell(&table, "%s", names);
    }
    cli_table_flush(&table);
    cli_print(stdout, "\n%s\n", hone_json_text(preview, "command", "There is nothing to submit."));
    cJSON_ArrayForEach (item, hone_json_get(preview, "failed_suites"))
        cli_note("suite %s would fail: %s", hone_json_text(item, "suite", ""), hone_json_text(item, "message", ""));
}

static enum hone_status add_command(cJSON *preview, const struct slurm_settings *settings, size_t shards, double window,
                                    struct hone_error *err)
{
    struct slurm_path folder = slurm_path(settings->work_dir, SLURM_FOLDER_PATTERN);
    char all[32], *text = NULL;
    size_t size;
    snprintf(all, sizeof all, "%s%zu", shards > 1 ? "1-" : "", shards);
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return hone_no_memory(err);
    enum hone_status status =
        slurm_print_submission(out, &(struct slurm_submission){ settings, folder.text, all, window }, err);
    fclose(out);
    cJSON_AddStringToObject(preview, "command", text);
    free(text);
    return status;
}

static enum hone_status preview(const struct cli *cli, const struct slurm_settings *settings, const cJSON *work,
                                const struct slurm_split *split, struct hone_error *err)
{
    cJSON *json = cJSON_CreateObject(), *shards = cJSON_AddArrayToObject(json, "shards");
    for (size_t i = 0; i < split->count; i++)
        describe_part(i + 1, &split->parts[i], shards);
    hone_json_put_copy(json, "failed_suites", hone_json_get(work, "failed_suites"));
    enum hone_status status =
        split->count ? add_command(json, settings, split->count, hone_json_number(work, "window", 0), err) : HONE_OK;
    if (status == HONE_OK)
        (cli->json ? cli_print_json : show_preview)(json);
    cJSON_Delete(json);
    return status;
}

static bool has_failed(const struct slurm_shard *shard)
{
    return shard->state == SLURM_FAILED || shard->state == SLURM_LATE;
}

static void report_failure(const struct slurm_array *array, const struct slurm_shard *shard, cJSON *entry, cJSON *total)
{
    struct slurm_path log = slurm_log_path(array, shard);
    char message[sizeof shard->message + sizeof log] = "";
    const cJSON *suite;
    hone_append(message, sizeof message, "shard %zu did not finish in %s; %s", shard->number,
                cli_format_count(shard->attempts, "attempt").text, shard->message);
    cJSON_AddStringToObject(entry, "message", shard->message);
    if (access(log.text, F_OK) == 0) {
        cJSON_AddStringToObject(entry, "log", log.text);
        hone_append(message, sizeof message, "\nIts log is %s", log.text);
    }
    cJSON_ArrayForEach (suite, hone_json_get(shard->part->work, "suites"))
        cli_outcome_fail(total, hone_json_text(suite, "name", ""),
                         hone_json_text(hone_json_get(suite, "request"), "device", NULL), message);
}

static cJSON *combine(const struct slurm_array *array)
{
    cJSON *total = cli_outcome_new(), *list = cJSON_CreateArray();
    for (size_t i = 0; i < array->count; i++) {
        const struct slurm_shard *shard = &array->shards[i];
        cJSON *entry = describe_part(shard->number, shard->part, list);
        cJSON_AddStringToObject(entry, "state", state_names[shard->state]);
        cJSON_AddNumberToObject(entry, "attempts", shard->attempts);
        hone_json_put(entry, "slurm_job", shard->job ? cJSON_CreateNumber((double)shard->job) : NULL);
        cJSON_DeleteItemFromObject(shard->outcome, "message");
        if (shard->outcome && shard->state != SLURM_DONE)
            hone_json_put(shard->outcome, "failed_suites", cJSON_CreateArray());
        if (shard->outcome)
            cli_outcome_add(total, shard->outcome);
        if (has_failed(shard))
            report_failure(array, shard, entry, total);
    }
    hone_json_put(total, "state", cJSON_CreateString(array->interrupted ? "interrupted" : "done"));
    hone_json_put(total, "shards", list);
    return total;
}

/* Of the night's folder, only the logs stay, and only if a shard has failed. */
static void tidy(struct slurm_array *array)
{
    bool keep_logs = false;
    for (size_t i = 0; i < array->count; i++) {
        struct slurm_shard *shard = &array->shards[i];
        keep_logs |= has_failed(shard) && access(slurm_log_path(array, shard).text, F_OK) == 0;
        cJSON_Delete(shard->outcome);
    }
    free(array->shards);
    hone_remove_tree(array->scratch.text);
    if (!keep_logs && !array->keep_results) {
        hone_remove_tree(array->folder.text);
        return;
    }
    hone_remove_tree(slurm_path(array->folder.text, "in").text);
    unlink(slurm_path(array->folder.text, SLURM_SCRIPT).text);
    if (array->keep_results)
        cli_note("some results were not merged; 'hone merge' takes the files that arrive in %s/out",
                 array->folder.text);
    else
        rmdir(slurm_path(array->folder.text, "out").text);
}

static enum hone_status launch(struct cli *cli, const cJSON *work, struct slurm_array *array,
                               const struct slurm_split *split, struct hone_error *err)
{
    if (!(array->shards = calloc(split->count + 1, sizeof *array->shards)))
        return hone_no_memory(err);
    for (; array->count < split->count; array->count++)
        array->shards[array->count] =
            (struct slurm_shard){ .number = array->count + 1, .part = &split->parts[array->count] };
    if (array->count == 0)
        return HONE_OK;
    HONE_TRY(hone_paths_prepare(&array->paths, err));
    HONE_TRY(slurm_make_scratch(&array->scratch, err));
    HONE_TRY(slurm_make_night_folder(array->settings->work_dir, &array->folder, err));
    struct hone_paths paths = array->paths;
    HONE_TRY(slurm_copy_chips(dirname(paths.settings), slurm_path(array->folder.text, "in").text, err));
    HONE_TRY(slurm_array_submit(array, err));
    /* Only now is there a night. If this fails, its conclusion still records it. */
    if (cli_night_record(cli, work, NULL, NULL, err) != HONE_OK)
        cli_note("%s", err->message);
    hone_remote_close(&cli->remote); /* It would lie idle for hours. */
    return slurm_array_await(array, err);
}

static enum hone_status split_work(struct cli *cli, const cJSON *work, size_t shards, struct slurm_split *split,
                                   struct hone_error *err)
{
    cJSON *params = cJSON_CreateObject(), *known;
    cJSON_AddTrueToObject(params, "documents");
    enum hone_status status = cli_call(cli, "ops", params, &known, err);
    if (status == HONE_OK)
        status = slurm_split(work, hone_json_get(known, "ops"), shards, split, err);
    cJSON_Delete(params);
    cJSON_Delete(known);
    return status;
}

enum hone_status cli_slurm_run(struct cli *cli, const struct hone_night_plan *plan, const cJSON *work,
                               struct hone_error *err)
{
    struct slurm_settings settings;
    struct slurm_split split = { 0 };
    double now = hone_now(), window = hone_json_number(work, "window", 0);
    struct slurm_array array = { &settings, .ends = now + window, .tasks_end = now + slurm_tuning_seconds(window) };
    cJSON *outcome = NULL;
    HONE_TRY(slurm_settings_read(cli, plan, &settings, err));
    enum hone_status status = split_work(cli, work, settings.shards, &split, err);
    if (status == HONE_OK && hone_json_flag(cli->options, "--dry-run"))
        status = preview(cli, &settings, work, &split, err);
    else if (status == HONE_OK && (status = launch(cli, work, &array, &split, err)) == HONE_OK)
        status = (outcome = combine(&array)) ? cli_night_conclude(cli, plan, work, outcome, err) : hone_no_memory(err);
    tidy(&array);
    cJSON_Delete(outcome);
    slurm_split_clear(&split);
    return status;
}
