/* hone nightly */
#include "tools/files.h"
#include "tools/follow.h"
#include "tools/nightly/lane.h"
#include "tools/nightly/schedule.h"
#include "tools/output.h"
#include "tools/slurm/slurm.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* The lock goes with this process, however that ends. */
static enum hone_status lock_plan(const struct hone_night_plan *plan, int *lock, struct hone_error *err)
{
    struct hone_paths paths;
    char path[PATH_MAX + 32];
    HONE_TRY(hone_paths_prepare(&paths, err));
    snprintf(path, sizeof path, "%s-%.16s", paths.lock, hone_hash_bytes(plan->path, strlen(plan->path)).text);
    *lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*lock < 0 && errno == EACCES) /* Another user's daemon has admitted us. */
        *lock = open(plan->path, O_RDONLY | O_CLOEXEC);
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) == 0)
        return HONE_OK;
    if (errno == EWOULDBLOCK)
        return hone_fail(err, HONE_INVALID, "%s is already running; 'hone jobs' shows how far it has got", plan->path);
    return hone_fail(err, HONE_IO, "cannot lock %s: %m", path);
}

static enum hone_status check_usage(const struct cli *cli, const struct hone_night_plan *plan, struct hone_error *err)
{
    static const char *const for_slurm[] = { "--shards", "--partition", "--gres", "--sbatch", "--work-dir" };
    if (cli_night_uses_slurm(cli, plan))
        return cli_slurm_check(cli, plan, err);
    for (size_t i = 0; i < HONE_COUNT(for_slurm); i++)
        if (hone_json_get(cli->options, for_slurm[i]))
            return hone_fail(err, HONE_INVALID, "%s goes with --slurm", for_slurm[i]);
    return HONE_OK;
}

/* A file that the plan names is tried only at the end: a night is worth having without it. */
static enum hone_status prepare(struct cli *cli, const struct hone_night_plan *plan, int *lock, struct hone_error *err)
{
    HONE_TRY(check_usage(cli, plan, err));
    if (hone_json_flag(cli->options, "--dry-run"))
        return HONE_OK;
    if (hone_json_get(cli->options, "--junit"))
        HONE_TRY(cli_file_check(hone_json_text(cli->options, "--junit", ""), err));
    HONE_TRY(lock_plan(plan, lock, err));
    signal(SIGPIPE, SIG_IGN); /* Losing the reader of its messages must not end a night. */
    cli_schedule_follow_edits(cli);
    return cli_warn_of_other_settings(cli, err);
}

static enum hone_status run_work(struct cli *cli, const struct hone_night_plan *plan, const cJSON *work,
                                 struct hone_error *err)
{
    if (cli_night_uses_slurm(cli, plan))
        return cli_slurm_run(cli, plan, work, err);
    if (hone_json_flag(cli->options, "--dry-run"))
        return night_preview(cli, work, err);
    cJSON *outcome = cli_night_perform(cli, work, err);
    enum hone_status status = outcome ? cli_night_conclude(cli, plan, work, outcome, err) : hone_failure(err);
    cJSON_Delete(outcome);
    return status;
}

static enum hone_status run(struct cli *cli, struct hone_error *err)
{
    struct hone_night_plan plan;
    int lock = -1;
    bool ready =
        hone_night_plan_read(cli->args[1], &plan, err) == HONE_OK && prepare(cli, &plan, &lock, err) == HONE_OK;
    cJSON *work = ready ? cli_night_gather(cli, &plan, err) : NULL;
    enum hone_status status = work ? run_work(cli, &plan, work, err) : hone_failure(err);
    cJSON_Delete(work);
    hone_night_plan_clear(&plan);
    if (lock >= 0)
        close(lock);
    return status;
}

static const struct action {
    const char *name, *argument; /* which may be NULL */
    enum hone_status (*run)(struct cli *cli, struct hone_error *err);
} actions[] = {
    { "run", "PLAN", run },
    { "add", "PLAN", cli_schedule_add },
    { "list", NULL, cli_schedule_list },
    { "remove", "NAME", cli_schedule_remove },
    { "shard", "FOLDER", cli_slurm_shard }, /* for Slurm's tasks, so it is never suggested */
};

enum hone_status cli_nightly(struct cli *cli, struct hone_error *err)
{
    const char *names[HONE_COUNT(actions)];
    for (size_t i = 0; i < HONE_COUNT(actions); i++)
        names[i] = actions[i].name;
    int at = hone_name_index(cli->args[0], names, HONE_COUNT(names));
    if (at < 0)
        return hone_fail(err, HONE_INVALID, "unknown action '%s'; %s", cli->args[0],
                         hone_suggest(cli->args[0], names, HONE_COUNT(names) - 1).text);
    const struct action *action = &actions[at];
    if (cli->arg_count != (action->argument ? 2 : 1))
        return hone_fail(err, HONE_INVALID, "usage: hone nightly %s%s%s", action->name, action->argument ? " " : "",
                         action->argument ? action->argument : "");
    return action->run(cli, err);
}
