/* One task of the array, on its node: it tunes into a private store, and hands back a copy. */
#include "client/launch.h"
#include "core/clock.h"
#include "proto/formats/text_file.h"
#include "store/upkeep.h"
#include "tools/merge.h"
#include "tools/options.h"
#include "tools/output.h"
#include "tools/slurm/array.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_WORK_BYTES ((size_t)1 << 30)
#define STOP_SECONDS 10

struct task {
    const char *folder; /* the night's */
    long long job, shard;
    struct slurm_path home;
    struct hone_paths paths;
    cJSON *work, *outcome;
};

static volatile sig_atomic_t terminated;

static void on_signal(int number)
{
    terminated = 1;
}

static bool read_variable(const char *name, long long *number)
{
    const char *text = getenv(name);
    return text && cli_parse_integer(text, number);
}

static enum hone_status read_work(struct task *task, struct hone_error *err)
{
    char *text = hone_text_file_read(slurm_path(task->folder, "in/%lld.json", task->shard).text, MAX_WORK_BYTES, err);
    task->work = text ? hone_json_parse_own(text, strlen(text), err) : NULL;
    free(text);
    return task->work ? HONE_OK : hone_failure(err);
}

static enum hone_status move_in(struct cli *cli, struct task *task, struct hone_error *err)
{
    cJSON *tally;
    HONE_TRY(slurm_make_scratch(&task->home, err));
    setenv("HONE_HOME", task->home.text, true);
    HONE_TRY(hone_paths_prepare(&task->paths, err));
    struct slurm_path seed = slurm_path(task->home.text, "seed.db");
    HONE_TRY(slurm_copy_file(slurm_path(task->folder, "in/%lld.db", task->shard).text, seed.text, err));
    HONE_TRY(slurm_copy_blobs(task->work, slurm_path(task->folder, "in").text, task->paths.blobs, err));
    HONE_TRY(slurm_copy_chips(slurm_path(task->folder, "in").text, task->home.text, err));
    HONE_TRY(hone_remote_open_or_launch(&cli->remote, err));
    HONE_TRY(cli_merge_file(&cli->remote, seed.text, &tally, err));
    cJSON_Delete(tally);
    unlink(seed.text);
    return HONE_OK;
}

/* Until the night's deadline, or until shortly before the task's own time limit if that comes first. */
static double seconds_to_tune(const struct task *task)
{
    struct hone_error err;
    double limit = INFINITY;
    if (slurm_seconds_left(task->job, (size_t)task->shard, &limit, &err) != HONE_OK)
        cli_note("%s; going by the night's window alone", err.message);
    return fmin(slurm_tuning_seconds(limit), hone_json_number(task->work, "deadline", 0) - (double)time(NULL));
}

static enum hone_status tune(struct cli *cli, struct task *task, struct hone_error *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    double seconds = seconds_to_tune(task);
    if (seconds <= 0 || terminated)
        return hone_fail(err, HONE_IO, "%s before the task could tune", terminated ? "SIGTERM came" : "time ran out");
    gethostname(host, sizeof host - 1);
    cli_note("shard %lld tunes on %s for up to %s, in %s", task->shard, host, cli_format_seconds(seconds).text,
             task->home.text);
    hone_json_put(task->work, "window", cJSON_CreateNumber(seconds));
    cJSON_DeleteItemFromObject(task->work, "deadline");
    task->outcome = cli_night_perform(cli, task->work, err);
    if (!task->outcome)
        return hone_failure(err);
    if (strcmp(hone_json_text(task->outcome, "state", ""), "done") == 0)
        return HONE_OK;
    return hone_fail(err, HONE_IO, "the task was interrupted: %s", hone_json_text(task->outcome, "message", "SIGTERM"));
}

/* Until no descendant is left, since a daemon may be starting or stopping just now. */
static void stop_daemon(const struct task *task)
{
    for (double patience = hone_now() + STOP_SECONDS; waitpid(-1, NULL, WNOHANG) >= 0 && hone_now() < patience;) {
        struct hone_remote remote = { 0 };
        struct hone_error ignored;
        cJSON *result = NULL;
        if (hone_remote_open(&remote, &task->paths, &ignored) == HONE_OK)
            hone_remote_call_within(&remote, "stop", NULL, 1, &result, &ignored);
        cJSON_Delete(result);
        hone_remote_close(&remote);
        hone_sleep(0.02);
    }
}

static enum hone_status hand_back(struct task *task, struct hone_error *err)
{
    struct slurm_path copy = slurm_path(task->home.text, "result.db");
    if (!task->outcome) {
        task->outcome = cli_outcome_new();
        hone_json_put(task->outcome, "state", cJSON_CreateString("interrupted"));
    }
    HONE_TRY(hone_store_snapshot(task->paths.store, copy.text, err));
    HONE_TRY(slurm_parcel_add_outcome(copy.text, task->outcome, err));
    return slurm_copy_file(copy.text, slurm_path(task->folder, "out/%lld-%lld.db", task->job, task->shard).text, err);
}

enum hone_status cli_slurm_shard(struct cli *cli, struct hone_error *err)
{
    struct task task = { .folder = cli->args[1] };
    struct hone_error tuning_err;
    if (!read_variable("SLURM_ARRAY_JOB_ID", &task.job) || !read_variable("SLURM_ARRAY_TASK_ID", &task.shard))
        return hone_fail(err, HONE_INVALID, "Slurm runs this in each task of 'hone nightly run PLAN --slurm'");
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that the daemon's orphans stay ours, and Slurm's, to wait for */
    sigaction(SIGTERM, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART }, NULL);
    enum hone_status status = read_work(&task, err);
    if (status == HONE_OK)
        status = move_in(cli, &task, err);
    if (status == HONE_OK && tune(cli, &task, &tuning_err) != HONE_OK) {
        cli_note("%s", tuning_err.message);
        cli->exit = CLI_TROUBLE;
    }
    stop_daemon(&task);
    if (status == HONE_OK)
        status = hand_back(&task, err);
    hone_remove_tree(task.home.text);
    cJSON_Delete(task.work);
    cJSON_Delete(task.outcome);
    return status;
}
