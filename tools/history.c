/* hone history. */
#include "tools/output.h"
#include "tools/request.h"

#include <string.h>

/* The config is given where it changes, and a log by its first line. */
static void add_row(struct cli_table *table, const cJSON *row, const cJSON *before)
{
    const char *at = hone_json_text(row, "at", ""), *cause = hone_json_text(row, "cause", "");
    const char *message = hone_json_text(row, "message", "");
    double change = hone_json_number(row, "change", 0), low = hone_json_number(row, "low_ns", 0);
    double time_ns = hone_json_number(row, "time_ns", 0), high = hone_json_number(row, "high_ns", 0);
    bool has_new_config = !hone_json_same_candidate(row, before);
    cli_cell(table, "%.10s %.5s", at, strlen(at) > 10 ? at + 11 : "");
    cli_cell(table, "%s", hone_json_text(row, "verdict", hone_json_text(row, "event", "")));
    cli_cell(table, "%s", cli_format_time(time_ns).text);
    if (low > 0)
        cli_cell(table, "%.1f%%", 50 * (high - low) / time_ns);
    else
        cli_cell(table, "%s", "");
    cli_cell(table, "%s",
             hone_json_get(row, "canary_ns") ? hone_format_ns(hone_json_number(row, "canary_ns", 0)).text : "");
    if (change > 0)
        cli_cell(table, "%+.1f%%", 100 * (change - 1));
    else
        cli_cell(table, "%s", "");
    cli_cell(table, "%s", strcmp(cause, "unknown") == 0 ? "nothing known" : cause);
    cli_cell(table, "%s%s%.*s", has_new_config ? cli_format_candidate(row).text : "",
             has_new_config && message[0] ? ", " : "", (int)strcspn(message, "\n"), message);
}

static void show_history(const cJSON *result)
{
    struct cli_table table = { .headings = { "when (UTC)", "event", ">time", ">+/-", ">canary", ">change", "cause",
                                             "notes" } };
    const cJSON *row, *before = NULL;
    cli_print(stdout, "%s on %s%s\n", cli_format_problem(result).text, hone_json_text(result, "device", ""),
              hone_json_flag(result, "simulated") ? " (simulated)" : "");
    cJSON_ArrayForEach (row, hone_json_get(result, "history")) {
        add_row(&table, row, before);
        before = row;
    }
    cli_table_flush(&table);
    if (!before)
        cli_note("this problem has no history on this device; 'hone tune' starts one");
}

enum hone_status cli_history(struct cli *cli, struct hone_error *err)
{
    cJSON *params = cli_problem_request(cli, err);
    return params ? cli_query(cli, "history", params, show_history, err) : hone_failure(err);
}
