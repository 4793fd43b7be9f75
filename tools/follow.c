#include "tools/follow.h"

#include "core/device.h"
#include "tools/output.h"
#include "tools/progress.h"

#include <signal.h>
#include <string.h>

#define TICK_MS 1000

static volatile sig_atomic_t interrupted;

static void on_interrupt(int signal)
{
    interrupted = 1;
}

void cli_catch_interrupt(void)
{
    struct sigaction action = { .sa_handler = on_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART };
    sigaction(SIGINT, &action, NULL);
}

enum hone_status cli_start_job(struct cli *cli, const cJSON *params, cJSON *owned, long long *job,
                               struct hone_error *err)
{
    cJSON *result;
    if (!owned)
        return hone_no_memory(err);
    HONE_TRY(cli_call(cli, "submit", params, &result, err));
    *job = (long long)hone_json_number(result, "job", 0);
    cJSON_AddItemToArray(owned, cJSON_CreateNumber((double)*job));
    cJSON_Delete(result);
    return HONE_OK;
}

static enum hone_status send_about_job(struct cli *cli, const char *method, long long job, struct hone_error *err)
{
    cJSON *params = cli_job_params(job);
    enum hone_status status = hone_remote_send(&cli->remote, method, params, err);
    cJSON_Delete(params);
    return status;
}

/* Shows progress until the reply to request `id` has come, or until Ctrl-C, which leaves `*result` NULL. */
static enum hone_status await_result(struct cli *cli, int64_t id, cJSON **result, struct hone_error *err)
{
    struct cli_progress progress = { 0 };
    enum hone_status status = HONE_OK;
    while (status == HONE_OK && !*result && !interrupted) {
        cJSON *message;
        status = hone_remote_receive(&cli->remote, TICK_MS, &message, err);
        if (hone_remote_is_reply(message, id))
            status = hone_remote_take_result(message, result, err);
        else if (hone_json_is(message, "method", "progress"))
            cli_progress_show(&progress, hone_json_get(message, "params"));
        else
            cli_progress_show(&progress, NULL);
        cJSON_Delete(message);
    }
    cli_progress_clear(&progress);
    return status;
}

/* The last is cancelled first, so that none starts only to be cancelled. */
static enum hone_status await_job(struct cli *cli, long long job, const cJSON *owned, cJSON **result,
                                  struct hone_error *err)
{
    HONE_TRY(send_about_job(cli, "watch", job, err));
    int64_t id = cli->remote.last_id;
    HONE_TRY(await_result(cli, id, result, err));
    if (*result || !owned)
        return HONE_OK;
    interrupted = 0;
    for (int i = cJSON_GetArraySize(owned) - 1; i >= 0; i--)
        HONE_TRY(send_about_job(cli, "cancel", (long long)cJSON_GetArrayItem(owned, i)->valuedouble, err));
    return await_result(cli, id, result, err);
}

enum hone_status cli_follow(struct cli *cli, long long job, const cJSON *owned, cJSON **result, struct hone_error *err)
{
    *result = NULL;
    enum hone_status status = await_job(cli, job, owned, result, err);
    if (status != HONE_OK && !cli->remote.open)
        hone_append(err->message, sizeof err->message,
                    "; job %lld resumes at its next start: 'hone watch %lld' starts it", job, job);
    HONE_TRY(status);
    if (!*result) {
        cli_note("job %lld goes on; 'hone cancel %lld' cancels it", job, job);
        cli->exit = CLI_INTERRUPTED;
    } else if (!hone_json_is(*result, "state", "done")) {
        cli->exit = CLI_JOB_FAILED;
    }
    return HONE_OK;
}

enum hone_status cli_warn_of_other_settings(struct cli *cli, struct hone_error *err)
{
    cJSON *status;
    struct hone_driver_settings ours = hone_driver_settings();
    HONE_TRY(cli_call(cli, "status", NULL, &status, err));
    const char *theirs = hone_json_text(status, "driver_settings", "");
    if (strcmp(ours.text, theirs) != 0)
        cli_note("warning: the daemon measures with its own driver settings (%s), not this shell's (%s); "
                 "run 'hone stop' first to use these",
                 theirs[0] ? theirs : "none", ours.text[0] ? ours.text : "none");
    cJSON_Delete(status);
    return HONE_OK;
}
