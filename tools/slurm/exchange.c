/* What the submitter sends to the tasks, and takes from them. */
#include "client/launch.h"
#include "core/clock.h"
#include "store/upkeep.h"
#include "tools/merge.h"
#include "tools/output.h"
#include "tools/slurm/array.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct slurm_path slurm_log_path(const struct slurm_array *array, const struct slurm_shard *shard)
{
    return slurm_path(array->folder.text, "%lld-%zu.log", shard->job, shard->number);
}

static enum hone_status send_seed(const struct slurm_array *array, const struct slurm_shard *shard,
                                  struct hone_error *err)
{
    struct slurm_path seed = slurm_path(array->scratch.text, "seed.db");
    cJSON *problems = cJSON_CreateArray(), *suite, *problem;
    bool listed = problems;
    cJSON_ArrayForEach (suite, hone_json_get(shard->part->work, "suites"))
        cJSON_ArrayForEach (problem, hone_json_get(suite, "problems"))
            listed = listed && cJSON_AddItemReferenceToArray(problems, problem);
    enum hone_status status =
        listed ? hone_store_write_seed(array->paths.store, problems, seed.text, err) : hone_no_memory(err);
    cJSON_Delete(problems);
    HONE_TRY(status);
    return slurm_copy_file(seed.text, slurm_path(array->folder.text, "in/%zu.db", shard->number).text, err);
}

/* The deadline is a date, since nobody knows how long a task will wait. Slurm needs its nodes' clocks to agree too. */
enum hone_status slurm_send(const struct slurm_array *array, const struct slurm_shard *shard, struct hone_error *err)
{
    cJSON *work = shard->part->work;
    hone_json_put(work, "deadline", cJSON_CreateNumber((double)time(NULL) + array->tasks_end - hone_now()));
    HONE_TRY(slurm_write_json(slurm_path(array->folder.text, "in/%zu.json", shard->number).text, work, err));
    HONE_TRY(slurm_copy_blobs(work, array->paths.blobs, slurm_path(array->folder.text, "in").text, err));
    return send_seed(array, shard, err);
}

static bool has_finding(const cJSON *findings, const cJSON *wanted)
{
    static const char *const keys[] = { "kind", "op", "problem", "device" };
    const cJSON *finding;
    cJSON_ArrayForEach (finding, findings) {
        bool same = true;
        for (size_t i = 0; i < HONE_COUNT(keys); i++)
            same = same && hone_json_is(finding, keys[i], hone_json_text(wanted, keys[i], ""));
        if (same)
            return true;
    }
    return false;
}

/* A retry starts from what the attempt before it stored, so it will not find the same regression again. Takes
 * `outcome`. */
static void keep_outcome(struct slurm_shard *shard, cJSON *outcome, bool supersedes)
{
    cJSON *kept = supersedes || !shard->outcome ? outcome : shard->outcome;
    cJSON *other = kept == outcome ? shard->outcome : outcome, *findings = hone_json_get(kept, "findings"), *finding;
    cJSON_ArrayForEach (finding, hone_json_get(other, "findings"))
        if (!has_finding(findings, finding))
            cJSON_AddItemToArray(findings, cJSON_Duplicate(finding, true));
    cJSON_Delete(other);
    shard->outcome = kept;
}

/* If every suite has failed, the node may be at fault. A task that the window's end cut short has done what it could.
 */
static void judge(const struct slurm_array *array, struct slurm_shard *shard, const cJSON *outcome)
{
    const cJSON *failed = hone_json_get(outcome, "failed_suites");
    bool ran_out = hone_now() >= array->tasks_end && !array->interrupted;
    if (cJSON_GetArraySize(failed) >= cJSON_GetArraySize(hone_json_get(shard->part->work, "suites")) &&
        cJSON_GetArraySize(hone_json_get(outcome, "passed")) + cJSON_GetArraySize(hone_json_get(outcome, "findings")) ==
            0)
        snprintf(shard->message, sizeof shard->message, "%s", hone_json_text(failed->child, "message", ""));
    else if (hone_json_is(outcome, "state", "done") || ran_out)
        shard->state = SLURM_DONE;
}

/* With a connection of its own, since the daemon may be restarted in the course of a night. */
static enum hone_status merge(const struct slurm_array *array, const char *path, cJSON **outcome, double *trials,
                              struct hone_error *err)
{
    struct slurm_path copy = slurm_path(array->scratch.text, "result.db");
    struct hone_remote remote = { 0 };
    cJSON *tally = NULL;
    HONE_TRY(slurm_copy_file(path, copy.text, err));
    if (!(*outcome = slurm_parcel_outcome(copy.text, err)))
        return hone_failure(err);
    enum hone_status status = hone_remote_open_or_launch_at(&remote, &array->paths, err);
    if (status == HONE_OK)
        status = cli_merge_file(&remote, copy.text, &tally, err);
    *trials = hone_json_number(tally, "trials", 0);
    cJSON_Delete(tally);
    hone_remote_close(&remote);
    return status;
}

static enum hone_status take(struct slurm_array *array, struct slurm_shard *shard, long long job,
                             struct hone_error *err)
{
    struct slurm_path path = slurm_path(array->folder.text, "out/%lld-%zu.db", job, shard->number);
    cJSON *outcome = NULL;
    double trials = 0;
    bool was_done = shard->state == SLURM_DONE;
    enum hone_status status = merge(array, path.text, &outcome, &trials, err);
    shard->handed_back |= job == shard->job;
    if (status == HONE_INVALID)
        snprintf(shard->message, sizeof shard->message, "its file was refused: %.900s", err->message);
    if ((status == HONE_OK || status == HONE_INVALID) && unlink(path.text) != 0)
        status = hone_fail(err, HONE_IO, "cannot remove %s: %m", path.text);
    if (status != HONE_OK) {
        cJSON_Delete(outcome);
        array->keep_results |= status != HONE_INVALID;
        return status == HONE_INVALID ? HONE_OK : status;
    }
    if (!was_done)
        judge(array, shard, outcome);
    keep_outcome(shard, outcome, !was_done);
    cli_note("shard %zu %s: merged %s", shard->number, shard->state == SLURM_DONE ? "is done" : "did not finish",
             cli_format_count(trials, "new trial").text);
    return HONE_OK;
}

enum hone_status slurm_collect(struct slurm_array *array, struct hone_error *err)
{
    struct slurm_path out = slurm_path(array->folder.text, "out");
    struct dirent **entries;
    enum hone_status status = HONE_OK;
    int count = scandir(out.text, &entries, NULL, versionsort);
    if (count < 0)
        return hone_fail(err, HONE_IO, "cannot read %s: %m", out.text);
    for (int i = 0; i < count; i++) {
        char *rest;
        long long job = strtoll(entries[i]->d_name, &rest, 10);
        size_t number = *rest == '-' ? strtoull(rest + 1, &rest, 10) : 0;
        if (status == HONE_OK && number >= 1 && number <= array->count && strcmp(rest, ".db") == 0)
            status = take(array, &array->shards[number - 1], job, err);
        free(entries[i]);
    }
    free(entries);
    return status;
}
