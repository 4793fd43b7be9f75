/* hone tune --misses and hone submit --misses */
#include "tools/answers.h"
#include "tools/follow.h"
#include "tools/job_files.h"
#include "tools/misses.h"
#include "tools/mstuner.h"
#include "tools/output.h"
#include "tools/request.h"

static enum hone_status check_usage(const struct cli *cli, struct hone_error *err)
{
    static const char *const other_sources[] = { "--shapes", "--replay" };
    const char *other = cli->arg_count > 1 ? cli->args[1] : NULL;
    for (size_t i = 0; i < HONE_COUNT(other_sources); i++)
        if (hone_json_get(cli->options, other_sources[i]))
            other = other_sources[i];
    if (cli_mstuner_flag(cli))
        other = cli_mstuner_flag(cli);
    if (other)
        return hone_fail(err, HONE_INVALID, "--misses supplies the problems, so it does not go with '%s'", other);
    return HONE_OK;
}

static enum hone_status check_files(struct cli *cli, const cJSON *jobs, struct hone_error *err)
{
    int count = cJSON_GetArraySize(jobs);
    if (count > 1 && (hone_json_get(cli->options, "--output") || hone_json_get(cli->options, "--trace")))
        return hone_fail(err, HONE_INVALID,
                         "--output and --trace describe one job, and these misses need %d; give OP and --device",
                         count);
    return count ? cli_job_files_check(cli, jobs->child, err) : HONE_OK;
}

static void explain_plan(const cJSON *plan)
{
    const cJSON *skipped = hone_json_get(plan, "skipped");
    double postponed = hone_json_number(plan, "postponed", 0);
    cli_explain_untunable(skipped);
    if (cJSON_GetArraySize(hone_json_get(plan, "jobs")) == 0)
        cli_note("there are no %smisses to tune", cJSON_GetArraySize(skipped) ? "other " : "");
    if (postponed > 0)
        cli_note("--time leaves %s for another run", cli_format_count(postponed, "less valuable problem").text);
}

static enum hone_status make_plan(struct cli *cli, cJSON **plan, struct hone_error *err)
{
    HONE_TRY(check_usage(cli, err));
    cJSON *listing = NULL, *request = cli_operations_request(cli, true, err);
    enum hone_status status = request ? cli_fetch_misses(cli, request, &listing, err) : hone_failure(err);
    if (status == HONE_OK && !(*plan = cli_plan_miss_jobs(request, hone_json_get(listing, "misses"))))
        status = hone_no_memory(err);
    cJSON_Delete(listing);
    cJSON_Delete(request);
    HONE_TRY(status);
    HONE_TRY(check_files(cli, hone_json_get(*plan, "jobs"), err));
    explain_plan(*plan);
    return cli_warn_of_other_settings(cli, err);
}

static struct hone_pairs describe(const cJSON *params)
{
    struct hone_pairs text;
    struct cli_subkind sent = cli_subkind_of(cJSON_GetArrayItem(hone_json_get(params, "operations"), 0));
    snprintf(text.text, sizeof text.text, "%s of %s on %s",
             cli_format_count(cJSON_GetArraySize(hone_json_get(params, "problems")), "problem").text,
             hone_json_text(params, "op", sent.text), hone_json_text(params, "device", ""));
    return text;
}

/* An option that suits one subkind or device may be refused for another. That fails the command, once the others have
 * had their turn; it is bad usage only if it suits none. */
static enum hone_status start_jobs(struct cli *cli, const cJSON *plan, cJSON *report, struct hone_error *err)
{
    const cJSON *params;
    cJSON *ids = hone_json_get(report, "jobs");
    cJSON_ArrayForEach (params, hone_json_get(plan, "jobs")) {
        long long job;
        if (cli_start_job(cli, params, ids, &job, err) == HONE_OK) {
            fprintf(stderr, "job %lld submitted: %s\n", job, describe(params).text);
            hone_json_put(report, "job", cJSON_CreateNumber((double)job));
            continue;
        }
        hone_error_prefix(err, "cannot tune %s", describe(params).text);
        if (!cli->remote.open || (!params->next && cJSON_GetArraySize(ids) == 0))
            return hone_failure(err);
        cli_note("%s", err->message);
        hone_json_put(report, "message", cJSON_CreateString(err->message));
        cli->exit = CLI_JOB_FAILED;
    }
    return HONE_OK;
}

/* Leaves {"job", "jobs", "skipped", "postponed", "message"} in `report`. */
static enum hone_status submit_misses(struct cli *cli, bool will_follow, cJSON *report, struct hone_error *err)
{
    cJSON *plan = NULL;
    hone_json_put(report, "job", NULL);
    enum hone_status status = cJSON_AddArrayToObject(report, "jobs") ? make_plan(cli, &plan, err) : hone_no_memory(err);
    hone_json_put_copy(report, "skipped", hone_json_get(plan, "skipped"));
    hone_json_put_copy(report, "postponed", hone_json_get(plan, "postponed"));
    hone_json_put(report, "message", NULL);
    if (will_follow)
        cli_catch_interrupt();
    if (status == HONE_OK)
        status = start_jobs(cli, plan, report, err);
    cJSON_Delete(plan);
    return status;
}

enum hone_status cli_submit_misses(struct cli *cli, struct hone_error *err)
{
    const cJSON *id;
    cJSON *report = cJSON_CreateObject();
    enum hone_status status = submit_misses(cli, false, report, err);
    if (status == HONE_OK && cli->json)
        cli_print_json(report);
    else
        cJSON_ArrayForEach (id, hone_json_get(report, "jobs"))
            printf("%.0f\n", id->valuedouble);
    cJSON_Delete(report);
    return status;
}

/* The report has the state of the last job that was not done, and the first message. */
static void merge(cJSON *report, cJSON *result)
{
    cJSON *answers = hone_json_get(result, "results");
    while (answers && answers->child)
        cJSON_AddItemToArray(hone_json_get(report, "results"), cJSON_DetachItemViaPointer(answers, answers->child));
    if (!hone_json_is(result, "state", "done"))
        hone_json_put_copy(report, "state", hone_json_get(result, "state"));
    if (!hone_json_get(report, "message"))
        hone_json_put_copy(report, "message", hone_json_get(result, "message"));
}

static enum hone_status follow_jobs(struct cli *cli, cJSON *report, struct hone_error *err)
{
    const cJSON *id, *ids = hone_json_get(report, "jobs");
    cJSON_AddStringToObject(report, "state", cli->exit == CLI_DONE ? "done" : "failed");
    if (!cJSON_AddArrayToObject(report, "results"))
        return hone_no_memory(err);
    cJSON_ArrayForEach (id, ids) {
        cJSON *result;
        HONE_TRY(cli_follow(cli, (long long)id->valuedouble, ids, &result, err));
        if (!cli->json && id != ids->child)
            putchar('\n');
        if (!cli->json)
            cli_show_results(result);
        cli_explain_results(result);
        merge(report, result);
        cJSON_Delete(result);
    }
    if (cli->json)
        cli_print_json(report);
    return hone_json_get(report, "job") ? cli_job_files_write(cli, report, err) : HONE_OK;
}

enum hone_status cli_tune_misses(struct cli *cli, struct hone_error *err)
{
    cJSON *report = cJSON_CreateObject();
    enum hone_status status = submit_misses(cli, true, report, err);
    if (status == HONE_OK)
        status = follow_jobs(cli, report, err);
    cJSON_Delete(report);
    return status;
}
