/* The commands that start or follow a search. */
#include "tools/answers.h"
#include "tools/follow.h"
#include "tools/job_files.h"
#include "tools/misses.h"
#include "tools/output.h"
#include "tools/request.h"

static cJSON *prepare(struct cli *cli, struct hone_error *err)
{
    cJSON *params = cli_job_request(cli, err);
    if (params && cli_job_files_check(cli, params, err) == HONE_OK && cli_warn_of_other_settings(cli, err) == HONE_OK)
        return params;
    cJSON_Delete(params);
    return NULL;
}

static enum hone_status report(struct cli *cli, long long job, const cJSON *owned, struct hone_error *err)
{
    cJSON *result;
    enum hone_status status = cli_follow(cli, job, owned, &result, err);
    if (result) {
        (cli->json ? cli_print_json : cli_show_results)(result);
        cli_explain_results(result);
        status = cli_job_files_write(cli, result, err);
    }
    cJSON_Delete(result);
    return status;
}

enum hone_status cli_tune(struct cli *cli, struct hone_error *err)
{
    if (hone_json_flag(cli->options, "--misses"))
        return cli_tune_misses(cli, err);
    cJSON *params = prepare(cli, err), *jobs = params ? cJSON_CreateArray() : NULL;
    long long job;
    if (!params)
        return hone_failure(err);
    cli_catch_interrupt();
    enum hone_status status = cli_start_job(cli, params, jobs, &job, err);
    cJSON_Delete(params);
    if (status == HONE_OK) {
        fprintf(stderr, "job %lld submitted\n", job);
        status = report(cli, job, jobs, err);
    }
    cJSON_Delete(jobs);
    return status;
}

static void show_job_id(const cJSON *result)
{
    printf("%.0f\n", hone_json_number(result, "job", 0));
}

enum hone_status cli_submit(struct cli *cli, struct hone_error *err)
{
    if (hone_json_flag(cli->options, "--misses"))
        return cli_submit_misses(cli, err);
    cJSON *params = prepare(cli, err);
    return params ? cli_query(cli, "submit", params, show_job_id, err) : hone_failure(err);
}

enum hone_status cli_watch(struct cli *cli, struct hone_error *err)
{
    long long job;
    HONE_TRY(cli_job_argument(cli, &job, err));
    HONE_TRY(cli_job_files_check(cli, NULL, err));
    HONE_TRY(cli_connect(cli, err));
    cli_catch_interrupt();
    return report(cli, job, NULL, err);
}
