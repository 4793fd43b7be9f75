/* The end of a night: its summary is stored, printed and written out. */
#include "client/launch.h"
#include "tools/files.h"
#include "tools/nightly/night.h"
#include "tools/nightly/summary.h"
#include "tools/output.h"
#include "tools/report/report.h"

#include <string.h>
#include <time.h>

/* Returns how many are regressions. */
static int sort_findings(cJSON *summary)
{
    static const char *const kinds[] = { "wrong", "crash", "slower", "failed", "changed", "faster" };
    cJSON *findings = hone_json_get(summary, "findings"), *sorted = cJSON_CreateArray();
    int regressions = 0;
    for (size_t k = 0; findings && sorted && k < HONE_COUNT(kinds); k++) {
        for (cJSON *finding = findings->child, *next; finding; finding = next) {
            next = finding->next;
            if (!hone_json_is(finding, "kind", kinds[k]))
                continue;
            regressions += hone_json_flag(finding, "regression");
            cJSON_AddItemToArray(sorted, cJSON_DetachItemViaPointer(findings, finding));
        }
    }
    hone_json_put(summary, "findings", sorted);
    return regressions;
}

static void complete(cJSON *summary, const cJSON *work)
{
    static const char *const members[] = { "plan", "name", "window", "started" };
    const cJSON *failure;
    struct tm started = { 0 };
    char ended[32];
    time_t now = time(NULL);
    hone_json_put_members(summary, work, members, HONE_COUNT(members));
    cJSON_ArrayForEach (failure, hone_json_get(work, "failed_suites"))
        cli_outcome_fail(summary, hone_json_text(failure, "suite", ""), hone_json_text(failure, "device", NULL),
                         hone_json_text(failure, "message", ""));
    strftime(ended, sizeof ended, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &(struct tm){ 0 }));
    strptime(hone_json_text(work, "started", ended), "%Y-%m-%dT%H:%M:%S", &started);
    hone_json_put(summary, "ended", cJSON_CreateString(ended));
    hone_json_put(summary, "seconds", cJSON_CreateNumber(difftime(now, timegm(&started))));
    hone_json_put(summary, "regressions", cJSON_CreateNumber(sort_findings(summary)));
}

static enum hone_status store(struct cli *cli, const cJSON *work, cJSON *summary, struct hone_error *err)
{
    cJSON *reply;
    if (!cli->remote.open && !hone_json_get(summary, "message")) /* A daemon that was stopped under us stays so. */
        HONE_TRY_IN(hone_remote_open_or_launch(&cli->remote, err), err, "the night's summary is not stored");
    cJSON *news = cJSON_CreateObject();
    hone_json_put_copy(news, "summary", summary);
    HONE_TRY_IN(cli_night_record(cli, work, news, &reply, err), err, "the night's summary is not stored");
    hone_json_put_copy(summary, "night", hone_json_get(reply, "night"));
    cJSON_Delete(reply);
    return HONE_OK;
}

static enum hone_status thin_store(struct cli *cli, struct hone_error *err)
{
    cJSON *result;
    HONE_TRY_IN(hone_remote_call(&cli->remote, "gc", NULL, &result, err), err, "the store was not thinned");
    cJSON_Delete(result);
    return HONE_OK;
}

/* Whatever fails here, the rest is still done. */
static bool went_well(enum hone_status status, const struct hone_error *err)
{
    if (status != HONE_OK)
        cli_note("%s", err->message);
    return status == HONE_OK;
}

enum hone_status cli_night_conclude(struct cli *cli, const struct hone_night_plan *plan, const cJSON *work,
                                    cJSON *outcome, struct hone_error *err)
{
    const char *junit = hone_json_text(cli->options, "--junit", plan->junit);
    complete(outcome, work);
    bool written = !junit[0] || went_well(cli_file_replace(junit, night_write_junit, outcome, err), err);
    cJSON_DeleteItemFromObjectCaseSensitive(outcome, "passed");
    bool stored = went_well(store(cli, work, outcome, err), err);
    bool done = hone_json_is(outcome, "state", "done");
    (cli->json ? cli_print_json : night_show_summary)(outcome);
    struct cli_report_scope scope = { .night = (int64_t)hone_json_number(outcome, "night", 0) };
    if (stored && plan->report[0])
        written &= went_well(cli_report_write(scope, plan->report, NULL, err), err);
    if (stored && done)
        went_well(thin_store(cli, err), err);
    cli->exit = !stored || hone_json_get(outcome, "message") ? CLI_TROUBLE
                : !done                                      ? CLI_INTERRUPTED
                : night_has_failed(outcome)                  ? CLI_JOB_FAILED
                : written                                    ? CLI_DONE
                                                             : CLI_TROUBLE;
    if (!done || night_has_failed(outcome))
        cli_note("%s", night_headline(outcome).text);
    return HONE_OK;
}
