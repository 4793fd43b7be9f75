#include "tools/job_files.h"

#include "backends/sim/trace.h"
#include "tools/bound.h"
#include "tools/cases.h"
#include "tools/files.h"
#include "tools/output.h"

#include <stdlib.h>
#include <string.h>

#define CSV ".csv"

struct path {
    char text[PATH_MAX + sizeof CSV];
};

/* A directory keeps its name, and is refused under it. */
static struct path csv_path(const char *given)
{
    struct path path;
    size_t length = strlen(given);
    bool complete =
        given[length - 1] == '/' || (length >= strlen(CSV) && strcmp(given + length - strlen(CSV), CSV) == 0);
    snprintf(path.text, sizeof path.text, "%s%s", given, complete ? "" : CSV);
    return path;
}

static enum hone_status check_traceable(bool simulated, bool single, struct hone_error *err)
{
    if (!simulated)
        return hone_fail(err, HONE_UNSUPPORTED, "--trace needs a simulated device, such as --device sim:910b2");
    if (!single)
        return hone_fail(err, HONE_UNSUPPORTED,
                         "--trace shows one winner, so it needs one problem of one subkind; narrow OP, --kernels or "
                         "--shapes");
    return HONE_OK;
}

static enum hone_status check_request_traceable(const cJSON *params, struct hone_error *err)
{
    const cJSON *first = cJSON_GetArrayItem(hone_json_get(params, "operations"), 0);
    const char *device = hone_json_text(params, "device", hone_json_get(first, "native") ? "sim" : "");
    return check_traceable(strncasecmp(device, "sim", strlen("sim")) == 0,
                           cJSON_GetArraySize(hone_json_get(params, "problems")) == 1 &&
                               !strchr(hone_json_text(params, "op", ""), ','),
                           err);
}

enum hone_status cli_job_files_check(struct cli *cli, const cJSON *params, struct hone_error *err)
{
    const char *output = hone_json_text(cli->options, "--output", NULL);
    const char *trace = hone_json_text(cli->options, "--trace", NULL);
    if (trace && params)
        HONE_TRY(check_request_traceable(params, err));
    if (trace && output && strcmp(trace, csv_path(output).text) == 0)
        return hone_fail(err, HONE_INVALID, "--output and --trace both name %s", trace);
    if (output)
        HONE_TRY_IN(cli_file_check(csv_path(output).text, err), err, "--output");
    if (trace)
        HONE_TRY_IN(cli_file_check(trace, err), err, "--trace");
    return HONE_OK;
}

/* The N of opencl:N, or the number that stood for the simulator. */
static long long device_number(const struct cli *cli, const char *id)
{
    char *end;
    const char *colon = strchr(id, ':');
    long long number = strtoll(colon ? colon + 1 : id, &end, 10);
    return *end ? cli->device_number : number;
}

static enum hone_status write_rows(struct cli *cli, const char *path, const cJSON *answer, const cJSON *trials,
                                   struct hone_error *err)
{
    struct hone_device_info device = { 0 };
    struct hone_error ignored; /* A chip that has gone since costs the rows only their usual numbers. */
    const char *id = hone_json_text(answer, "device", "");
    bool simulated = hone_json_flag(answer, "simulated");
    if (simulated)
        cli_find_device(cli, id, &device, &ignored);
    FILE *file = cli_file_open(path, err);
    if (!file)
        return hone_failure(err);
    enum hone_status status = cli_cases_write(file, trials, &device, device_number(cli, id), err);
    HONE_TRY(cli_file_close(file, path, err));
    HONE_TRY(status);
    cli_note("wrote %s to %s%s", cli_format_count(cJSON_GetArraySize(trials), "row").text, path,
             simulated ? "; its times are simulated" : "");
    return HONE_OK;
}

static enum hone_status write_output(struct cli *cli, const char *path, const cJSON *result, struct hone_error *err)
{
    cJSON *listing, *params = cli_job_params((long long)hone_json_number(result, "job", 0));
    enum hone_status status = cli_call(cli, "trials", params, &listing, err);
    if (status == HONE_OK)
        status = write_rows(cli, path, cJSON_GetArrayItem(hone_json_get(result, "results"), 0),
                            hone_json_get(listing, "trials"), err);
    cJSON_Delete(listing);
    cJSON_Delete(params);
    return status;
}

/* The clock is deterministic, so the client runs it again rather than have the daemon keep every timeline. */
static enum hone_status write_timeline(const struct cli_bound *winner, const char *path, struct hone_error *err)
{
    struct cli_simulated simulated = { 0 };
    enum hone_status status = cli_simulate(winner, &simulated, err);
    FILE *file = status == HONE_OK ? cli_file_open(path, err) : NULL;
    if (file)
        hone_sim_trace(&simulated.kernel, file);
    hone_sim_kernel_clear(&simulated.kernel);
    HONE_TRY(file ? cli_file_close(file, path, err) : hone_failure(err));
    cli_note("wrote the winner's simulated timeline to %s; open it in Perfetto", path);
    return HONE_OK;
}

static enum hone_status write_trace(struct cli *cli, const char *path, const cJSON *answers, struct hone_error *err)
{
    const cJSON *answer = cJSON_GetArrayItem(answers, 0);
    struct cli_bound winner = { 0 };
    if (answer)
        HONE_TRY(check_traceable(hone_json_flag(answer, "simulated"), !answer->next, err));
    if (!hone_json_get(answer, "config")) {
        cli_note("there is no winner, so %s was not written", path);
        return HONE_OK;
    }
    enum hone_status status = cli_bind_answer(cli, answer, &winner, err);
    if (status == HONE_OK)
        status = write_timeline(&winner, path, err);
    cli_bound_clear(&winner);
    return status;
}

enum hone_status cli_job_files_write(struct cli *cli, const cJSON *result, struct hone_error *err)
{
    const char *output = hone_json_text(cli->options, "--output", NULL);
    const char *trace = hone_json_text(cli->options, "--trace", NULL);
    if (output)
        HONE_TRY(write_output(cli, csv_path(output).text, result, err));
    return trace ? write_trace(cli, trace, hone_json_get(result, "results"), err) : HONE_OK;
}
