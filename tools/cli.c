#include "tools/cli.h"

#include "client/launch.h"
#include "tools/options.h"
#include "tools/output.h"

const struct cli_command cli_commands[] = {
    { "tune", "OP [NAME=VALUE...]", "search for the fastest configs, and print the winners", 1, CLI_MANY,
      CLI_DEVICE | CLI_SHAPES | CLI_TUNING | CLI_NARROWING | CLI_MSTUNER | CLI_JOB_FILES | CLI_REPLAY, cli_tune },
    { "submit", "OP [NAME=VALUE...]", "queue the same search, and print its job id", 1, CLI_MANY,
      CLI_DEVICE | CLI_SHAPES | CLI_TUNING | CLI_NARROWING | CLI_MSTUNER | CLI_REPLAY, cli_submit },
    { "jobs", "", "list the jobs", 0, 0, 0, cli_jobs },
    { "watch", "JOB", "follow a job, and print its winners", 1, 1, CLI_JOB_FILES, cli_watch },
    { "cancel", "JOB", "stop a job, keeping its trials", 1, 1, 0, cli_cancel },
    { "trials", "JOB", "list the configs that a job tried, and why any failed", 1, 1, 0, cli_trials },
    { "best", "OP [NAME=VALUE...]", "print the answer for a problem, without tuning", 1, CLI_MANY,
      CLI_DEVICE | CLI_REPLAY | CLI_SHAPES | CLI_BEST, cli_best },
    { "pin", "OP [NAME=VALUE...]", "fix the answer for a problem, whatever later tuning finds", 1, CLI_MANY,
      CLI_DEVICE | CLI_CONFIG | CLI_PIN, cli_pin },
    { "unpin", "OP [NAME=VALUE...]", "let tuning decide that answer again", 1, CLI_MANY, CLI_DEVICE, cli_unpin },
    { "misses", "[OP]", "list the problems that were asked for and are not tuned", 0, 1, CLI_DEVICE | CLI_MISSES,
      cli_misses },
    { "emit", "OP [NAME=VALUE...]", "write the answer as source and a launch plan, or as a header", 1, CLI_MANY,
      CLI_DEVICE | CLI_EMIT, cli_emit },
    { "space", "OP [NAME=VALUE...]", "count, list or explain configs and their tiling keys", 1, CLI_MANY,
      CLI_DEVICE | CLI_NARROWING | CLI_SPACE | CLI_CONFIG, cli_space },
    { "export", "[OP [NAME=VALUE...]]", "write answers or trials as CSV, JSON, T4, a Kernel Tuner cache or C", 0,
      CLI_MANY, CLI_DEVICE | CLI_EXPORT, cli_export },
    { "import", "FILE [OP [NAME=VALUE...]]", "take results from T4, a Kernel Tuner cache or msTuner's CSV", 1, CLI_MANY,
      CLI_DEVICE | CLI_IMPORT, cli_import },
    { "nightly", "run|add|list|remove [PLAN]", "run a plan of suites now, or every night", 1, 2, CLI_NIGHTLY,
      cli_nightly },
    { "history", "OP [NAME=VALUE...]", "show a problem's winners and times over time", 1, CLI_MANY, CLI_DEVICE,
      cli_history },
    { "report", "", "write a page on a night, a job or the whole store", 0, 0, CLI_REPORT, cli_report },
    { "merge", "STORE...", "fold other stores into this one", 1, CLI_MANY, 0, cli_merge },
    { "gc", "", "thin old samples, keeping every answer and its history", 0, 0, CLI_GC, cli_gc },
    { "backup", "FILE", "copy the store, even while the daemon runs", 1, 1, 0, cli_backup },
    { "devices", "", "list the devices", 0, 0, 0, cli_devices },
    { "ops", "", "list the operations and their parameters", 0, 0, 0, cli_ops },
    { "status", "", "describe the daemon and its files", 0, 0, CLI_STATUS, cli_status },
    { "doctor", "", "check the platforms, store, socket and timing noise", 0, 0, CLI_DEVICE, cli_doctor },
    { "stop", "", "stop the daemon; unfinished jobs go on at its next start", 0, 0, 0, cli_stop },
};
const size_t cli_command_count = HONE_COUNT(cli_commands);

enum hone_status cli_connect(struct cli *cli, struct hone_error *err)
{
    return cli->remote.open ? HONE_OK : hone_remote_open_or_stand_in(&cli->remote, err);
}

enum hone_status cli_call(struct cli *cli, const char *method, const cJSON *params, cJSON **result,
                          struct hone_error *err)
{
    *result = NULL;
    HONE_TRY(cli_connect(cli, err));
    return hone_remote_call(&cli->remote, method, params, result, err);
}

enum hone_status cli_query(struct cli *cli, const char *method, cJSON *params, void (*show)(const cJSON *result),
                           struct hone_error *err)
{
    cJSON *result;
    enum hone_status status = cli_call(cli, method, params, &result, err);
    if (status == HONE_OK)
        (cli->json ? cli_print_json : show)(result);
    cJSON_Delete(params);
    cJSON_Delete(result);
    return status;
}

enum hone_status cli_job_argument(const struct cli *cli, long long *job, struct hone_error *err)
{
    if (!cli_parse_integer(cli->args[0], job) || *job < 1)
        return hone_fail(err, HONE_INVALID, "'%s' is not a job id; 'hone jobs' lists them", cli->args[0]);
    return HONE_OK;
}

cJSON *cli_job_params(long long job)
{
    cJSON *params = cJSON_CreateObject();
    cJSON_AddNumberToObject(params, "job", (double)job);
    return params;
}
