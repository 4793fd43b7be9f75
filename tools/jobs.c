/* The commands that list and cancel jobs, and list their trials. */
#include "tools/cli.h"
#include "tools/output.h"

#include <stdlib.h>
#include <string.h>

#define MAX_NAMED_CONFIGS 3

static void show_jobs(const cJSON *result)
{
    struct cli_table table = { .headings = { ">job", "state", "op", "device", ">priority", ">problems", ">trials",
                                             ">time", "submitted", "message" } };
    const cJSON *job;
    cJSON_ArrayForEach (job, hone_json_get(result, "jobs")) {
        cli_cell(&table, "%.0f", hone_json_number(job, "job", 0));
        cli_cell(&table, "%s", hone_json_text(job, "state", ""));
        cli_cell(&table, "%s", hone_json_text(job, "op", ""));
        cli_cell(&table, "%s", hone_json_text(job, "device", ""));
        cli_cell(&table, "%.0f", hone_json_number(job, "priority", 0));
        cli_cell(&table, "%.0f/%.0f", hone_json_number(job, "problems_done", 0), hone_json_number(job, "problems", 0));
        cli_cell(&table, "%.0f", hone_json_number(job, "trials", 0));
        cli_cell(&table, "%s", cli_format_seconds(hone_json_number(job, "seconds", 0)).text);
        cli_cell(&table, "%s", hone_json_text(job, "submitted", ""));
        cli_cell(&table, "%s", hone_json_text(job, "message", ""));
    }
    if (table.count == 0)
        cli_note("there are no jobs; 'hone tune' or 'hone submit' starts one");
    cli_table_flush(&table);
}

enum hone_status cli_jobs(struct cli *cli, struct hone_error *err)
{
    return cli_query(cli, "jobs", NULL, show_jobs, err);
}

static void show_cancelled(const cJSON *result)
{
    const char *state = hone_json_text(result, "state", "");
    double job = hone_json_number(result, "job", 0);
    if (strcmp(state, "cancelled") == 0)
        printf("job %.0f is cancelled; its trials are kept\n", job);
    else
        cli_print(stdout, "job %.0f had already ended: %s\n", job, state);
}

enum hone_status cli_cancel(struct cli *cli, struct hone_error *err)
{
    long long job;
    HONE_TRY(cli_job_argument(cli, &job, err));
    return cli_query(cli, "cancel", cli_job_params(job), show_cancelled, err);
}

struct listing {
    struct cli_table table;
    struct hone_pairs shown; /* the table's problem */
    cJSON *failed;           /* trials, kept for the end */
    size_t count;
};

/* A table for each run of trials of one problem. */
static void list_trial(struct listing *listing, const cJSON *trial)
{
    struct cli_table *table = &listing->table;
    struct hone_pairs problem = cli_format_problem(trial);
    if (strcmp(problem.text, listing->shown.text) != 0) {
        cli_table_flush(table);
        cli_print(stdout, "%s%s%s\n", listing->shown.text[0] ? "\n" : "", problem.text,
                  hone_json_flag(trial, "imported")    ? " (imported)"
                  : hone_json_flag(trial, "simulated") ? " (simulated)"
                  : hone_json_flag(trial, "replayed")  ? " (replayed)"
                                                       : "");
        listing->shown = problem;
    }
    cli_cell(table, "%s", hone_json_text(trial, "status", ""));
    cli_cell(table, "%s", cli_format_time(hone_json_number(trial, "time_ns", 0)).text);
    cli_cell(table, "%s", cli_bottleneck(trial));
    cli_cell(table, "%s", hone_json_text(trial, "verified", ""));
    cli_cell(table, "%s", hone_json_flag(trial, "reused") ? "reused" : "");
    cli_cell(table, "%s", hone_json_text(trial, "operation", ""));
    cli_cell(table, "%s", hone_json_pairs(hone_json_get(trial, "config")).text);
    if (strcmp(hone_json_text(trial, "status", ""), "ok") != 0)
        cJSON_AddItemToArray(listing->failed, cJSON_Duplicate(trial, true));
}

struct failure {
    const cJSON *trial;
    const char *status, *log;
    size_t order;
};

static int compare_causes(const struct failure *a, const struct failure *b)
{
    int by_status = strcmp(a->status, b->status);
    return by_status ? by_status : strcmp(a->log, b->log);
}

static int compare_failures(const void *left, const void *right)
{
    const struct failure *a = left, *b = right;
    int by_cause = compare_causes(a, b);
    return by_cause ? by_cause : (a->order > b->order) - (a->order < b->order);
}

static void show_cause(const struct failure *failures, size_t count)
{
    cli_print(stdout, "\n%s: %s\n", failures->status, cli_format_count((double)count, "trial").text);
    for (size_t i = 0; i < count && i < MAX_NAMED_CONFIGS; i++)
        cli_print(stdout, "  %s at %s\n", cli_format_candidate(failures[i].trial).text,
                  cli_format_shape(failures[i].trial).text);
    if (count > MAX_NAMED_CONFIGS)
        printf("  and %zu more\n", count - MAX_NAMED_CONFIGS);
    for (const char *line = failures->log; *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        cli_print(stdout, "  | %.*s\n", (int)length, line);
        line += length;
    }
}

/* Each distinct log once, under the configs that it befell. */
static enum hone_status list_failures(const cJSON *trials, struct hone_error *err)
{
    struct failure *failures = calloc((size_t)cJSON_GetArraySize(trials) + 1, sizeof *failures);
    const cJSON *trial;
    size_t count = 0;
    if (!failures)
        return hone_no_memory(err);
    cJSON_ArrayForEach (trial, trials) {
        failures[count] =
            (struct failure){ trial, hone_json_text(trial, "status", ""), hone_json_text(trial, "message", ""), count };
        count++;
    }
    qsort(failures, count, sizeof *failures, compare_failures);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_causes(&failures[first], &failures[end]) == 0)
            end++;
        show_cause(&failures[first], end - first);
    }
    free(failures);
    return HONE_OK;
}

/* Moves the cursor in `params` on. A daemon of an earlier version knows no cursor, and gives all in one page. */
static enum hone_status list_page(struct cli *cli, cJSON *params, struct listing *listing, struct hone_error *err)
{
    cJSON *page;
    const cJSON *trial;
    enum hone_status status = cli_call(cli, "trials", params, &page, err);
    if (status == HONE_INVALID && listing->count == 0) {
        cJSON_DeleteItemFromObjectCaseSensitive(params, "cursor");
        status = cli_call(cli, "trials", params, &page, err);
    }
    cJSON_ArrayForEach (trial, hone_json_get(page, "trials")) {
        if (cli->json)
            cli_print_json(trial);
        else
            list_trial(listing, trial);
        listing->count++;
    }
    hone_json_put_copy(params, "cursor", hone_json_get(page, "next"));
    cJSON_Delete(page);
    return status;
}

enum hone_status cli_trials(struct cli *cli, struct hone_error *err)
{
    long long job;
    HONE_TRY(cli_job_argument(cli, &job, err));
    struct listing listing = {
        .table.headings = { "status", ">time", "bottleneck", "verified", "reused", "operation", "config" },
        .failed = cJSON_CreateArray(),
    };
    cJSON *params = cli_job_params(job);
    enum hone_status status =
        listing.failed && cJSON_AddObjectToObject(params, "cursor") ? HONE_OK : hone_no_memory(err);
    while (status == HONE_OK && hone_json_get(params, "cursor"))
        status = list_page(cli, params, &listing, err);
    cli_table_flush(&listing.table);
    if (status == HONE_OK)
        status = list_failures(listing.failed, err);
    if (status == HONE_OK && !cli->json && listing.count == 0)
        cli_note("job %lld has no trials", job);
    cJSON_Delete(params);
    cJSON_Delete(listing.failed);
    return status;
}
