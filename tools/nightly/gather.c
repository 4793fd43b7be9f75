/* From a plan and its files to work that needs neither. */
#include "tools/files.h"
#include "tools/nightly/survey.h"
#include "tools/output.h"
#include "tools/request.h"
#include "tools/slurm/slurm.h"

#include <sys/random.h>
#include <time.h>

static void add_entry(cJSON *work, const cJSON *suite, const cJSON *request, const cJSON *problems, const cJSON *device)
{
    cJSON *entry = hone_json_push_object(hone_json_get(work, "suites"));
    hone_json_put_copy(entry, "name", hone_json_get(suite, "name"));
    hone_json_put_copy(entry, "request", request);
    if (device)
        hone_json_put_copy(hone_json_get(entry, "request"), "device", device);
    hone_json_put_copy(entry, "problems", problems);
}

static enum hone_status add_suite(struct cli *cli, const cJSON *suite, bool send_data, cJSON *work,
                                  struct hone_error *err)
{
    const cJSON *device, *devices = hone_json_get(suite, "devices");
    cJSON *problem;
    if (hone_json_get(suite, "fault"))
        return hone_fail(err, HONE_INVALID, "%s", hone_json_text(suite, "fault", ""));
    cJSON *request = cli_suite_request(cli, suite, send_data, err);
    if (!request)
        return hone_failure(err);
    cJSON *problems = cJSON_DetachItemFromObjectCaseSensitive(request, "problems");
    cJSON_ArrayForEach (problem, problems)
        hone_json_put(
            problem, "weight",
            cJSON_CreateNumber(hone_json_number(problem, "weight", 1) * hone_json_number(suite, "weight", 1)));
    if (cJSON_GetArraySize(devices) == 0)
        add_entry(work, suite, request, problems, NULL);
    cJSON_ArrayForEach (device, devices)
        add_entry(work, suite, request, problems, device);
    cJSON_Delete(problems);
    cJSON_Delete(request);
    return HONE_OK;
}

static enum hone_status add_suites(struct cli *cli, const struct hone_night_plan *plan, bool send_data, cJSON *work,
                                   struct hone_error *err)
{
    const cJSON *suite;
    if (!cJSON_AddArrayToObject(work, "suites") || !cJSON_AddArrayToObject(work, "failed_suites"))
        return hone_no_memory(err);
    HONE_TRY(cli_connect(cli, err));
    cJSON_ArrayForEach (suite, plan->suites) {
        if (add_suite(cli, suite, send_data, work, err) == HONE_OK)
            continue;
        if (!cli->remote.open)
            return hone_failure(err);
        cli_outcome_fail(work, hone_json_text(suite, "name", ""), NULL, err->message);
    }
    return HONE_OK;
}

static enum hone_status add_heading(const struct cli *cli, const struct hone_night_plan *plan, cJSON *work,
                                    struct hone_error *err)
{
    unsigned char bytes[16];
    char started[32];
    time_t now = time(NULL);
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return hone_fail(err, HONE_IO, "cannot make a key for the night: %m");
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &(struct tm){ 0 }));
    cJSON_AddStringToObject(work, "key", hone_hash_bytes(bytes, sizeof bytes).text);
    cJSON_AddStringToObject(work, "plan", plan->path);
    cJSON_AddStringToObject(work, "name", plan->name);
    cJSON_AddStringToObject(work, "started", started);
    cJSON_AddNumberToObject(work, "window", hone_json_number(cli->options, "--window", plan->window));
    return HONE_OK;
}

cJSON *cli_night_gather(struct cli *cli, const struct hone_night_plan *plan, struct hone_error *err)
{
    cJSON *work = cJSON_CreateObject();
    if (add_heading(cli, plan, work, err) == HONE_OK &&
        add_suites(cli, plan, !hone_json_flag(cli->options, "--dry-run"), work, err) == HONE_OK &&
        (!plan->misses || cli_night_add_misses(cli, work, err) == HONE_OK))
        return work;
    cJSON_Delete(work);
    return NULL;
}

static enum hone_status check_rows(const cJSON *survey, struct hone_error *err)
{
    const cJSON *row;
    cJSON_ArrayForEach (row, hone_json_get(survey, "problems"))
        if (hone_json_get(row, "message"))
            return hone_fail(err, HONE_INVALID, "shapes: %s: %s", cli_format_problem(row).text,
                             hone_json_text(row, "message", ""));
    return HONE_OK;
}

static enum hone_status check_entry(struct cli *cli, const cJSON *entry, struct hone_error *err)
{
    const cJSON *request = hone_json_get(entry, "request");
    enum hone_status status = HONE_OK;
    if (hone_json_get(request, "device")) {
        cJSON *params = cJSON_CreateObject(), *listing;
        hone_json_put_copy(params, "device", hone_json_get(request, "device"));
        status = cli_call(cli, "devices", params, &listing, err);
        cJSON_Delete(params);
        cJSON_Delete(listing);
        HONE_TRY_IN(status, err, "devices");
    }
    for (const cJSON *next = hone_json_get(entry, "problems")->child; next && status == HONE_OK;) {
        cJSON *survey = cli_survey_some(cli, request, &next, err);
        status = survey ? check_rows(survey, err) : hone_failure(err);
        cJSON_Delete(survey);
    }
    return status;
}

static enum hone_status check_work(struct cli *cli, const struct hone_night_plan *plan, cJSON *work,
                                   struct hone_error *err)
{
    const cJSON *entry;
    HONE_TRY(add_suites(cli, plan, false, work, err));
    const cJSON *failed = hone_json_get(work, "failed_suites")->child;
    if (failed)
        return hone_fail(err, HONE_INVALID, "suite '%s': %s", hone_json_text(failed, "suite", ""),
                         hone_json_text(failed, "message", ""));
    if (cli_night_uses_slurm(cli, plan))
        return cli_slurm_check(cli, plan, err); /* The devices are on the nodes. */
    cJSON_ArrayForEach (entry, hone_json_get(work, "suites"))
        HONE_TRY_IN(check_entry(cli, entry, err), err, "suite '%s'", hone_json_text(entry, "name", ""));
    return HONE_OK;
}

bool cli_night_uses_slurm(const struct cli *cli, const struct hone_night_plan *plan)
{
    return plan->slurm || hone_json_flag(cli->options, "--slurm");
}

enum hone_status cli_night_check(struct cli *cli, const struct hone_night_plan *plan, struct hone_error *err)
{
    cJSON *work = cJSON_CreateObject();
    enum hone_status status = check_work(cli, plan, work, err);
    cJSON_Delete(work);
    HONE_TRY_IN(status, err, "%s", plan->path);
    if (plan->report[0])
        HONE_TRY_IN(cli_file_check(plan->report, err), err, "%s: report", plan->path);
    if (plan->junit[0])
        HONE_TRY_IN(cli_file_check(plan->junit, err), err, "%s: junit", plan->path);
    return HONE_OK;
}
