/* The commands that start or follow a search. */
#include "client/launch.h"
#include "core/device.h"
#include "tools/answers.h"
#include "tools/job_files.h"
#include "tools/output.h"
#include "tools/progress.h"
#include "tools/request.h"

#include <signal.h>
#include <string.h>

#define TICK_MS 1000

static volatile sig_atomic_t interrupted;

static void on_interrupt(int signal)
{
    interrupted = 1;
}

/* Only the first Ctrl-C is caught, so a second one ends a client whose daemon does not respond. */
static void catch_interrupt(void)
{
    struct sigaction action = { .sa_handler = on_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART };
    sigaction(SIGINT, &action, NULL);
}

static enum hone_status warn_of_other_settings(struct cli *cli, struct hone_error *err)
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

static cJSON *prepare(struct cli *cli, struct hone_error *err)
{
    cJSON *params = cli_job_request(cli, err);
    if (params && cli_job_files_check(cli, params, err) == HONE_OK && warn_of_other_settings(cli, err) == HONE_OK)
        return params;
    cJSON_Delete(params);
    return NULL;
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
        else if (strcmp(hone_json_text(message, "method", ""), "progress") == 0)
            cli_progress_show(&progress, hone_json_get(message, "params"));
        else
            cli_progress_show(&progress, NULL);
        cJSON_Delete(message);
    }
    cli_progress_clear(&progress);
    return status;
}

/* Ctrl-C cancels a job that this command `owns`, and leaves any other alone. */
static enum hone_status await_job(struct cli *cli, long long job, bool owns, cJSON **result, struct hone_error *err)
{
    HONE_TRY(send_about_job(cli, "watch", job, err));
    int64_t id = cli->remote.last_id;
    HONE_TRY(await_result(cli, id, result, err));
    if (*result || !owns)
        return HONE_OK;
    interrupted = 0;
    HONE_TRY(send_about_job(cli, "cancel", job, err));
    return await_result(cli, id, result, err);
}

static enum hone_status follow(struct cli *cli, long long job, bool owns, struct hone_error *err)
{
    cJSON *result = NULL;
    enum hone_status status = await_job(cli, job, owns, &result, err);
    if (status != HONE_OK) {
        if (!cli->remote.open)
            hone_append(err->message, sizeof err->message,
                        "; job %lld resumes at its next start: 'hone watch %lld' starts it", job, job);
    } else if (!result) {
        cli_note("job %lld goes on; 'hone cancel %lld' cancels it", job, job);
        cli->exit = CLI_INTERRUPTED;
    } else {
        (cli->json ? cli_print_json : cli_show_results)(result);
        cli_explain_results(result);
        cli->exit = strcmp(hone_json_text(result, "state", ""), "done") == 0 ? CLI_DONE : CLI_JOB_FAILED;
        status = cli_job_files_write(cli, result, err);
    }
    cJSON_Delete(result);
    return status;
}

enum hone_status cli_tune(struct cli *cli, struct hone_error *err)
{
    cJSON *result, *params = prepare(cli, err);
    if (!params)
        return hone_failure(err);
    catch_interrupt(); /* Before the job exists, so that Ctrl-C never leaves one behind unannounced. */
    enum hone_status status = cli_call(cli, "submit", params, &result, err);
    long long job = (long long)hone_json_number(result, "job", 0);
    cJSON_Delete(params);
    cJSON_Delete(result);
    HONE_TRY(status);
    fprintf(stderr, "job %lld submitted\n", job);
    return follow(cli, job, true, err);
}

static void show_job_id(const cJSON *result)
{
    printf("%.0f\n", hone_json_number(result, "job", 0));
}

enum hone_status cli_submit(struct cli *cli, struct hone_error *err)
{
    cJSON *params = prepare(cli, err);
    return params ? cli_query(cli, "submit", params, show_job_id, err) : hone_failure(err);
}

enum hone_status cli_watch(struct cli *cli, struct hone_error *err)
{
    long long job;
    HONE_TRY(cli_job_argument(cli, &job, err));
    HONE_TRY(cli_job_files_check(cli, NULL, err));
    HONE_TRY(hone_remote_open_or_launch(&cli->remote, err));
    catch_interrupt();
    return follow(cli, job, false, err);
}
