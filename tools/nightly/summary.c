#include "tools/nightly/summary.h"

#include "tools/nightly/lane.h"
#include "tools/output.h"

#include <string.h>

#define FINDINGS_OF_A_KIND 20
#define MESSAGE_WIDTH 400

static bool is_kind(const cJSON *finding, const char *kind)
{
    return hone_json_is(finding, "kind", kind);
}

bool night_finding_fails(const cJSON *finding)
{
    return hone_json_flag(finding, "regression") || is_kind(finding, "failed");
}

bool night_has_failed(const cJSON *summary)
{
    const cJSON *finding;
    cJSON_ArrayForEach (finding, hone_json_get(summary, "findings"))
        if (night_finding_fails(finding))
            return true;
    return cJSON_GetArraySize(hone_json_get(summary, "failed_suites")) > 0;
}

const char *night_cause(const cJSON *finding)
{
    static const char *const causes[][2] = { { "driver", "the driver changed" },
                                             { "source", "the source changed" },
                                             { "driver and source", "the driver and the source changed" },
                                             { "unknown", "nothing known changed" },
                                             { "search", "a deeper search found it" } };
    for (size_t i = 0; i < HONE_COUNT(causes); i++)
        if (hone_json_is(finding, "cause", causes[i][0]))
            return causes[i][1];
    return "";
}

struct hone_label night_format_seconds(const cJSON *object)
{
    struct hone_label label;
    double seconds = hone_json_number(object, "seconds", 0);
    snprintf(label.text, sizeof label.text, "%.1fs", seconds);
    return seconds < 10 ? label : cli_format_seconds(seconds);
}

/* A log's first line is enough here; the JSON, the JUnit file and the report have the rest. */
static void show_message(const cJSON *object, const char *cause)
{
    const char *message = hone_json_text(object, "message", "");
    struct hone_pairs line;
    size_t length = strcspn(message, "\n");
    snprintf(line.text, sizeof line.text, "%.*s", length < MESSAGE_WIDTH ? (int)length : MESSAGE_WIDTH, message);
    cli_print(stdout, "           %s%s%s\n", line.text, cause[0] ? "; " : "", cause);
}

static void show_findings(const cJSON *summary, bool failing)
{
    const cJSON *finding;
    int of_kind = 0;
    cJSON_ArrayForEach (finding, hone_json_get(summary, "findings")) {
        const char *kind = hone_json_text(finding, "kind", "");
        if (night_finding_fails(finding) != failing)
            continue;
        if (++of_kind <= FINDINGS_OF_A_KIND) {
            cli_print(stdout, "  %-8s %s on %s (%s)\n", kind, cli_format_problem(finding).text,
                      hone_json_text(finding, "device", ""), hone_json_text(finding, "suite", ""));
            show_message(finding, night_cause(finding));
        }
        if (is_kind(finding->next, kind))
            continue;
        if (of_kind > FINDINGS_OF_A_KIND)
            cli_print(stdout, "  %-8s and %d more; --json lists them all\n", kind, of_kind - FINDINGS_OF_A_KIND);
        of_kind = 0;
    }
}

void night_show_attention(const cJSON *summary)
{
    const cJSON *item;
    bool has_news = false;
    if (night_has_failed(summary))
        puts("\nNeeds attention:");
    show_findings(summary, true);
    cJSON_ArrayForEach (item, hone_json_get(summary, "failed_suites")) {
        cli_print(stdout, "  %-8s suite %s%s%s\n", "failed", hone_json_text(item, "suite", ""),
                  hone_json_get(item, "device") ? " on " : "", hone_json_text(item, "device", ""));
        show_message(item, "");
    }
    cJSON_ArrayForEach (item, hone_json_get(summary, "findings"))
        has_news |= !night_finding_fails(item);
    if (has_news)
        puts("\nChanges:");
    show_findings(summary, false);
}

static void show_phases(const cJSON *summary)
{
    struct cli_table table = { .headings = { "work", ">problems", ">trials", ">time", ">left" } };
    for (size_t p = 0; p < HONE_COUNT(night_phases); p++) {
        const cJSON *totals = hone_json_get(hone_json_get(summary, "phases"), night_phases[p].key);
        if (hone_json_number(totals, "problems", 0) + hone_json_number(totals, "left", 0) == 0)
            continue;
        cli_cell(&table, "%s", night_phases[p].phrase);
        cli_cell(&table, "%.0f", hone_json_number(totals, "problems", 0));
        cli_cell(&table, "%.0f", hone_json_number(totals, "trials", 0));
        cli_cell(&table, "%s", night_format_seconds(totals).text);
        cli_cell(&table, "%.0f", hone_json_number(totals, "left", 0));
    }
    if (table.count)
        putchar('\n');
    cli_table_flush(&table);
}

static void show_suites(const cJSON *summary)
{
    static const char *const counts[] = { "problems", "checked", "tuned", "trials" };
    struct cli_table table = { .headings = { "suite", "device", ">problems", ">checked", ">tuned", ">trials",
                                             ">time" } };
    const cJSON *suite;
    cJSON_ArrayForEach (suite, hone_json_get(summary, "suites")) {
        cli_cell(&table, "%s", hone_json_text(suite, "suite", ""));
        cli_cell(&table, "%s", hone_json_text(suite, "device", ""));
        for (size_t i = 0; i < HONE_COUNT(counts); i++)
            cli_cell(&table, "%.0f", hone_json_number(suite, counts[i], 0));
        cli_cell(&table, "%s", night_format_seconds(suite).text);
    }
    if (table.count)
        putchar('\n');
    cli_table_flush(&table);
}

struct hone_pairs night_headline(const cJSON *summary)
{
    const cJSON *finding;
    struct hone_pairs line = { "a night" };
    double regressions = hone_json_number(summary, "regressions", 0), problems = 0;
    int suites = cJSON_GetArraySize(hone_json_get(summary, "failed_suites"));
    bool done = hone_json_is(summary, "state", "done");
    cJSON_ArrayForEach (finding, hone_json_get(summary, "findings"))
        problems += is_kind(finding, "failed");
    if (hone_json_get(summary, "night"))
        snprintf(line.text, sizeof line.text, "night %.0f", hone_json_number(summary, "night", 0));
    hone_append(line.text, sizeof line.text, " of %s %s after %s of %s: %s", hone_json_text(summary, "name", ""),
                done ? "ended" : "was interrupted", cli_format_seconds(hone_json_number(summary, "seconds", 0)).text,
                cli_format_seconds(hone_json_number(summary, "window", 0)).text,
                regressions > 0 ? cli_format_count(regressions, "regression").text : "no regressions");
    if (problems > 0)
        hone_append_item(line.text, sizeof line.text, cli_format_count(problems, "failed problem").text);
    if (suites > 0)
        hone_append_item(line.text, sizeof line.text, cli_format_count(suites, "failed suite").text);
    if (hone_json_get(summary, "message"))
        hone_append(line.text, sizeof line.text, "; %s", hone_json_text(summary, "message", ""));
    return line;
}

void night_show_summary(const cJSON *summary)
{
    cli_print(stdout, "%s\n", night_headline(summary).text);
    night_show_attention(summary);
    show_phases(summary);
    show_suites(summary);
}
