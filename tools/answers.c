#include "tools/answers.h"

#include "tools/output.h"

#include <string.h>

#define MAX_DETAILED_PROBLEMS 2
#define MAX_MESSAGES 20

/* What a reader must know before trusting the answer. */
static struct hone_label marks(const cJSON *answer, bool with_match)
{
    static const char *const flags[] = { "pinned", "imported", "stale", "simulated", "replayed" };
    struct hone_label label = { "" };
    if (with_match && hone_json_get(answer, "operation") && !hone_json_is(answer, "match", "exact"))
        hone_append_item(label.text, sizeof label.text, hone_json_text(answer, "match", "default"));
    for (size_t i = 0; i < HONE_COUNT(flags); i++)
        if (hone_json_flag(answer, flags[i]))
            hone_append_item(label.text, sizeof label.text, flags[i]);
    if (hone_json_is(answer, "verified", "sampled"))
        hone_append_item(label.text, sizeof label.text, "sampled");
    return label;
}

static void show_heading(const cJSON *answer)
{
    struct hone_label marked = marks(answer, true);
    cli_print(stdout, "%s on %s", cli_format_problem(answer).text, hone_json_text(answer, "device", "?"));
    if (marked.text[0])
        cli_print(stdout, " (%s)", marked.text);
    putchar('\n');
}

/* "m=64 n=32, at distance 1.5", or nothing for an answer that is not borrowed. */
static struct hone_pairs origin(const cJSON *answer)
{
    struct hone_pairs text = { "" };
    const cJSON *from = hone_json_get(answer, "from");
    if (from)
        hone_append(text.text, sizeof text.text, "%s, at distance %.3g", cli_format_shape(from).text,
                    hone_json_number(answer, "distance", 0));
    return text;
}

static void show_explanation(const cJSON *answer)
{
    const cJSON *sentence, *sentences = hone_json_get(answer, "explanation");
    cJSON_ArrayForEach (sentence, sentences)
        cli_print(stdout, "%-12s%s\n", sentence == sentences->child ? "why" : "", cJSON_GetStringValue(sentence));
}

void cli_show_answer(const cJSON *answer)
{
    double ns = hone_json_number(answer, "time_ns", 0), flops = hone_json_number(answer, "flops", 0);
    double default_ns = hone_json_number(answer, "default_time_ns", 0);
    const char *key = hone_json_text(answer, "tiling_key", NULL), *message = hone_json_text(answer, "message", NULL);
    show_heading(answer);
    cli_print(stdout, "operation   %s\n", hone_json_text(answer, "operation", "-"));
    cli_print(stdout, "config      %s\n", hone_json_pairs(hone_json_get(answer, "config")).text);
    if (hone_json_get(answer, "from"))
        cli_print(stdout, "from        %s\n", origin(answer).text);
    cli_print(stdout, "time        %s", ns > 0 ? hone_format_ns(ns).text : "not measured");
    if (ns > 0 && hone_json_flag(answer, "simulated"))
        fputs(" (simulated)", stdout);
    if (ns > 0 && flops > 0)
        cli_print(stdout, ", %s GFLOP/s", cli_format_gflops(flops, ns).text);
    if (ns > 0 && default_ns > 0)
        cli_print(stdout, ", %s the default", cli_format_gain(default_ns, ns).text);
    cli_print(stdout, "\nverified    %s%s\n", hone_json_text(answer, "verified", "none"),
              hone_json_is(answer, "verified", "sampled") ? ": only part of the output was computed and checked" : "");
    if (key)
        cli_print(stdout, "tiling key  %s\n", key);
    if (hone_json_get(answer, "explanation"))
        show_explanation(answer);
    else if (message)
        cli_note("%s", message);
    else if (hone_json_get(answer, "from"))
        cli_note("this config is borrowed, and has not been run on this problem; 'hone tune' looks for a better one");
    else if (hone_json_is(answer, "match", "default"))
        cli_note("this problem has not been tuned, so this is the default config; 'hone tune' looks for a better one");
}

/* The cells time, GFLOP/s, gain, bottleneck, operation and config of one of an answer's top trials, if it has any. */
static void add_figures(struct cli_table *table, const cJSON *answer, const cJSON *candidate)
{
    double ns = hone_json_number(candidate, "time_ns", 0), flops = hone_json_number(answer, "flops", 0);
    cli_cell(table, "%s", cli_format_time(ns).text);
    cli_cell(table, "%s", flops > 0 ? cli_format_gflops(flops, ns).text : "");
    cli_cell(table, "%s", cli_format_gain(hone_json_number(answer, "default_time_ns", 0), ns).text);
    cli_cell(table, "%s", cli_bottleneck(candidate));
    cli_cell(table, "%s", hone_json_text(candidate, "operation", "no winner"));
    cli_cell(table, "%s", hone_json_pairs(hone_json_get(candidate, "config")).text);
}

static void show_intervals(const cJSON *answer)
{
    const cJSON *time = hone_json_get(answer, "time_interval_ns"), *gain = hone_json_get(answer, "gain_interval");
    double low = cJSON_GetNumberValue(cJSON_GetArrayItem(time, 0)),
           high = cJSON_GetNumberValue(cJSON_GetArrayItem(time, 1));
    if (!(low < high))
        return;
    printf("The winner's 95%% interval is %s to %s", hone_format_ns(low).text, hone_format_ns(high).text);
    low = cJSON_GetNumberValue(cJSON_GetArrayItem(gain, 0));
    high = cJSON_GetNumberValue(cJSON_GetArrayItem(gain, 1));
    if (low < high)
        printf(", and its gain's %.2fx to %.2fx", low, high);
    puts(".");
}

static void show_top(const cJSON *answer)
{
    struct cli_table table = { .headings = { ">#", ">time", ">GFLOP/s", ">gain", "bottleneck", "operation",
                                             "config" } };
    double default_ns = hone_json_number(answer, "default_time_ns", 0);
    const cJSON *trial;
    int rank = 0;
    bool undercut = false;
    show_heading(answer);
    cJSON_ArrayForEach (trial, hone_json_get(answer, "top")) {
        cli_cell(&table, "%d", ++rank);
        add_figures(&table, answer, trial);
        undercut |= hone_json_number(trial, "time_ns", 0) < hone_json_number(answer, "time_ns", 0);
    }
    cli_table_flush(&table);
    if (!hone_json_get(answer, "operation"))
        puts("No winner.");
    else if (default_ns > 0)
        printf("Gain is over the default config, which takes %s.\n", hone_format_ns(default_ns).text);
    show_intervals(answer);
    if (hone_json_is(answer, "verified", "sampled"))
        puts("The check was sampled: the problem is too large to compute in full.");
    if (undercut)
        puts("The first wins, since no shorter time below it was clearly faster when measured again.");
}

static bool all_share(const cJSON *answers, const char *key)
{
    const cJSON *answer;
    cJSON_ArrayForEach (answer, answers)
        if (!hone_json_same(answer, answers->child, key))
            return false;
    return true;
}

/* What all problems have in common goes into the heading, to keep the lines short. */
struct shared {
    bool op, shape, tensors;
};

static struct shared show_shared(const cJSON *answers)
{
    const cJSON *first = answers->child, *tensors = hone_json_get(first, "tensors");
    struct shared same = { .op = all_share(answers, "op"), .tensors = all_share(answers, "tensors") };
    same.shape = !same.op && all_share(answers, "shape");
    cli_print(stdout, "%d %s%sproblem%s", cJSON_GetArraySize(answers), same.op ? hone_json_text(first, "op", "") : "",
              same.op ? " " : "", first->next ? "s" : "");
    if (same.shape)
        cli_print(stdout, " of %s", hone_json_pairs(hone_json_get(first, "shape")).text);
    if (same.tensors && tensors && tensors->child)
        cli_print(stdout, " with %s", hone_json_pairs(tensors).text);
    cli_print(stdout, " on %s%s\n", hone_json_text(first, "device", "?"),
              hone_json_flag(first, "simulated") ? " (simulated)" : "");
    return same;
}

#define PROBLEM_HEADINGS "op", "shape", "attributes", "tensors"

static void add_problem(struct cli_table *table, const cJSON *answer, struct shared same)
{
    cli_cell(table, "%s", same.op ? "" : hone_json_text(answer, "op", ""));
    cli_cell(table, "%s", same.shape ? "" : hone_json_pairs(hone_json_get(answer, "shape")).text);
    cli_cell(table, "%s", cli_format_attributes(answer).text);
    cli_cell(table, "%s", same.tensors ? "" : hone_json_pairs(hone_json_get(answer, "tensors")).text);
}

static void show_summary(const cJSON *answers)
{
    struct cli_table table = { .headings = { PROBLEM_HEADINGS, ">time", ">GFLOP/s", ">gain", "bottleneck", "operation",
                                             "config", "note" } };
    struct shared same = show_shared(answers);
    const cJSON *answer;
    cJSON_ArrayForEach (answer, answers) {
        add_problem(&table, answer, same);
        add_figures(&table, answer, cJSON_GetArrayItem(hone_json_get(answer, "top"), 0));
        cli_cell(&table, "%s", marks(answer, true).text);
    }
    cli_table_flush(&table);
}

void cli_show_results(const cJSON *result)
{
    const cJSON *answer, *answers = hone_json_get(result, "results");
    if (cJSON_GetArraySize(answers) > MAX_DETAILED_PROBLEMS) {
        show_summary(answers);
        return;
    }
    cJSON_ArrayForEach (answer, answers) {
        show_top(answer);
        if (answer->next)
            putchar('\n');
    }
}

static void explain_answers(const cJSON *answers, const char *job_message)
{
    const cJSON *answer;
    int count = 0;
    bool same_op = !answers || !answers->child || all_share(answers, "op");
    cJSON_ArrayForEach (answer, answers) {
        const char *message = hone_json_text(answer, "message", NULL);
        if (!message || strstr(job_message, message) || ++count > MAX_MESSAGES)
            continue;
        if (answers->child->next)
            cli_note("%s: %s", (same_op ? cli_format_shape : cli_format_problem)(answer).text, message);
        else
            cli_note("%s", message);
    }
    if (count > MAX_MESSAGES)
        cli_note("%d more problems have a message; --json shows them all", count - MAX_MESSAGES);
}

void cli_show_answers(const cJSON *result)
{
    struct cli_table table = { .headings = { PROBLEM_HEADINGS, "match", "from", ">time", "operation", "config",
                                             "note" } };
    const cJSON *answer, *answers = hone_json_get(result, "results");
    if (!answers->child || hone_json_get(answers->child, "explanation")) {
        cJSON_ArrayForEach (answer, answers) {
            cli_show_answer(answer);
            if (answer->next)
                putchar('\n');
        }
        return;
    }
    struct shared same = show_shared(answers);
    cJSON_ArrayForEach (answer, answers) {
        add_problem(&table, answer, same);
        cli_cell(&table, "%s", hone_json_text(answer, "match", ""));
        cli_cell(&table, "%s", origin(answer).text);
        cli_cell(&table, "%s", cli_format_time(hone_json_number(answer, "time_ns", 0)).text);
        cli_cell(&table, "%s", hone_json_text(answer, "operation", ""));
        cli_cell(&table, "%s", hone_json_pairs(hone_json_get(answer, "config")).text);
        cli_cell(&table, "%s", marks(answer, false).text);
    }
    cli_table_flush(&table);
    explain_answers(answers, "");
}

static void explain_failures(const cJSON *answers, double job)
{
    cJSON *totals = cJSON_CreateObject();
    const cJSON *answer, *count;
    double trials = 0, failures = 0;
    char kinds[256] = "";
    cJSON_ArrayForEach (answer, answers) {
        cJSON_ArrayForEach (count, hone_json_get(answer, "counts")) {
            double sum = hone_json_number(totals, count->string, 0) + count->valuedouble;
            hone_json_put(totals, count->string, cJSON_CreateNumber(sum));
        }
    }
    cJSON_ArrayForEach (count, totals) {
        trials += count->valuedouble;
        if (count->valuedouble == 0 || strcmp(count->string, "ok") == 0)
            continue;
        failures += count->valuedouble;
        hone_append(kinds, sizeof kinds, "%s%.0f %s", kinds[0] ? ", " : "", count->valuedouble, count->string);
    }
    if (failures > 0)
        cli_note("%.0f of %s failed (%s); 'hone trials %.0f' shows why", failures,
                 cli_format_count(trials, "trial").text, kinds, job);
    cJSON_Delete(totals);
}

void cli_explain_results(const cJSON *result)
{
    const cJSON *answers = hone_json_get(result, "results");
    const char *message = hone_json_text(result, "message", "");
    double job = hone_json_number(result, "job", 0);
    bool cancelled = hone_json_is(result, "state", "cancelled");
    if (!cancelled) /* There, every problem that was not reached would say so. */
        explain_answers(answers, message);
    explain_failures(answers, job);
    if (cancelled)
        cli_note("job %.0f was cancelled; its trials are kept, and tuning again reuses them", job);
    else if (hone_json_is(result, "state", "failed"))
        cli_note("job %.0f failed%s%s", job, message[0] ? ": " : "", message);
    else if (message[0])
        cli_note("%s", message);
}
