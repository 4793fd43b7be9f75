#include "tools/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cli_read_fn read_text, read_integer, read_count, read_duration, read_param, read_another;

const struct cli_option cli_options[] = {
    { "--shapes", "FILE", CLI_SHAPES, read_text, NULL,
      "many problems: CSV with a column per NAME, JSON lines, or a BLAS log" },
    { "--expr", "TEXT", CLI_EXPRESSION, read_text, NULL, "what elementwise/fused computes: 'y = 2 * x + bias'" },
    { "--epilogue", "TEXT", CLI_EXPRESSION, read_text, NULL, "what a GEMM does with its product: 'gelu(acc + bias)'" },
    { "--misses", NULL, CLI_TUNING, NULL, NULL, "the problems of 'hone misses', most valuable first; OP is optional" },
    { "--device", "D", CLI_DEVICE, read_text, "device",
      "an id from 'hone devices' (default: the first GPU, else any)" },
    { "--replay", "FILE", CLI_REPLAY, read_text, NULL, "in place of OP and device: a Kernel Tuner cache or T4 file" },
    { "--trials", "N", CLI_TUNING, read_count, "trials", "new configs to try per problem" },
    { "--time", "90s", CLI_TUNING, read_duration, "time", "wall time for the whole job" },
    { "--strategy", "S", CLI_TUNING, read_text, "strategy",
      "auto (default), exhaustive, random, local, genetic, annealing" },
    { "--seed", "N", CLI_TUNING, read_integer, "seed", "seed of the search" },
    { "--no-transfer", NULL, CLI_TUNING, NULL, "transfer", "ignore what is known of other shapes and devices" },
    { "--param", "NAME=V[,V...]", CLI_NARROWING | CLI_IMPORT, read_param, "params",
      "replace a parameter's values; may be repeated" },
    { "--kernels", "TEXT", CLI_NARROWING, read_text, "kernels", "only operations whose name contains TEXT" },
    { "--space", "NAME", CLI_NARROWING, read_text, "space", "a named space, such as wide on the simulator" },
    { "--verify", "all", CLI_TUNING, read_text, "verify",
      "on the simulator, check every trial and not only the finalists" },
    { "--kernel-type", "TYPE", CLI_NARROWING, read_text, "kernel_type", "only selections of this kernel type" },
    { "--deterministic", NULL, CLI_NARROWING, NULL, "deterministic", "only selections marked deterministic" },
    { "--list", NULL, CLI_SPACE, NULL, NULL, "print every valid config with its tiling key" },
    { "--config", "NAME=V,...", CLI_CONFIG, read_text, NULL, "a config: to pin, or to give the key or the fault of" },
    { "--operation", "NAME", CLI_PIN | CLI_EXPORT | CLI_IMPORT, read_text, "operation",
      "which of several competing operations is meant" },
    { "--explain", NULL, CLI_BEST, NULL, "explain", "say why an answer is not exact" },
    { "--plan", NULL, CLI_BEST, NULL, "plan", "add the source, build options and launch plan to --json" },
    { "--clear", NULL, CLI_MISSES, NULL, NULL, "forget the misses" },
    { "--format", "F", CLI_EXPORT, read_text, NULL, "csv, json, t4, kernel-tuner or header" },
    { "--key", "0xKEY", CLI_SPACE, read_text, NULL, "give the config that a tiling key stands for" },
    { "--timeout", "2s", CLI_TUNING, read_duration, "timeout",
      "deadline of one run (default: grows with the problem)" },
    { "--build-timeout", "60s", CLI_TUNING, read_duration, "build_timeout", "deadline of one build" },
    { "--remeasure", NULL, CLI_TUNING, NULL, "remeasure", "measure again what the store already holds" },
    { "--priority", "N", CLI_TUNING, read_integer, "priority", "a higher one goes first (default: 0)" },
    { "--output", "FILE", CLI_JOB_FILES, read_text, NULL, "write every trial to a CSV file with msTuner's columns" },
    { "--trace", "FILE", CLI_JOB_FILES, read_text, NULL, "write a simulated winner's timeline, for Perfetto" },
    { "--out", "PATH", CLI_EMIT | CLI_EXPORT | CLI_REPORT, read_text, NULL, "the directory (emit) or file to write" },
    { "--dry-run", NULL, CLI_NIGHTLY | CLI_GC, NULL, NULL, "say what would be done, and do nothing" },
    { "--junit", "FILE", CLI_NIGHTLY, read_text, NULL, "write the night's checks as JUnit XML" },
    { "--window", "2h", CLI_NIGHTLY, read_duration, NULL, "in place of the plan's time window" },
    { "--slurm", NULL, CLI_NIGHTLY, NULL, NULL, "run the night as a Slurm job array" },
    { "--shards", "N", CLI_NIGHTLY, read_count, NULL, "tasks in that array" },
    { "--partition", "NAME", CLI_NIGHTLY, read_text, NULL, "for sbatch" },
    { "--gres", "LIST", CLI_NIGHTLY, read_text, NULL, "for sbatch, such as gpu:1" },
    { "--sbatch", "OPTION", CLI_NIGHTLY, read_another, NULL, "any other, as --sbatch=--qos=low; may be repeated" },
    { "--work-dir", "DIR", CLI_NIGHTLY, read_text, NULL, "a folder that Slurm's nodes share" },
    { "--night", "N", CLI_REPORT, read_text, NULL, "a night's number, or last" },
    { "--job", "JOB", CLI_REPORT, read_count, NULL, "one job" },
    { "--keep", "30d", CLI_GC, read_text, NULL, "how long everything is kept" },
    { "--prometheus", NULL, CLI_STATUS, NULL, NULL, "print metrics for the node exporter's text collector" },
    { "--m", "256", CLI_MSTUNER, read_text, NULL, "rows of A and C" },
    { "--n", "512", CLI_MSTUNER, read_text, NULL, "columns of B and C" },
    { "--k", "1024", CLI_MSTUNER, read_text, NULL, "columns of A and rows of B" },
    { "--A", "DTYPE:LAYOUT", CLI_MSTUNER, read_text, NULL, "only subkinds that take this A" },
    { "--B", "DTYPE:LAYOUT", CLI_MSTUNER, read_text, NULL, "only subkinds that take this B" },
    { "--C", "DTYPE:LAYOUT", CLI_MSTUNER, read_text, NULL,
      "the same for C, or for the intermediate of quant and gelu" },
    { "--group_count", "128", CLI_MSTUNER, read_text, NULL, "groups of the grouped subkinds" },
    { "--accu_dtype", "fp32", CLI_MSTUNER, read_text, NULL, "the accumulator of gelu" },
    { "--json", NULL, CLI_GENERAL, NULL, NULL, "print the result as JSON" },
    { "--help", NULL, CLI_GENERAL, NULL, NULL, "describe a command" },
    { "--version", NULL, CLI_GENERAL, NULL, NULL, "print the version" },
};
const size_t cli_option_count = HONE_COUNT(cli_options);

bool cli_parse_integer(const char *text, long long *number)
{
    char *end;
    *number = strtoll(text, &end, 10);
    return end != text && !*end && *number >= -HONE_JSON_MAX_INT && *number <= HONE_JSON_MAX_INT;
}

static enum hone_status read_text(const char *text, cJSON **value, struct hone_error *err)
{
    *value = cJSON_CreateString(text);
    return HONE_OK;
}

static enum hone_status read_integer(const char *text, cJSON **value, struct hone_error *err)
{
    long long number;
    if (!cli_parse_integer(text, &number))
        return hone_fail(err, HONE_INVALID, "'%s' is not a whole number below 2^53", text);
    *value = cJSON_CreateNumber((double)number);
    return HONE_OK;
}

static enum hone_status read_count(const char *text, cJSON **value, struct hone_error *err)
{
    long long number;
    if (cli_parse_integer(text, &number) && number < 1)
        return hone_fail(err, HONE_INVALID, "must be 1 or more, not %s", text);
    return read_integer(text, value, err);
}

static enum hone_status read_duration(const char *text, cJSON **value, struct hone_error *err)
{
    double seconds;
    if (!hone_parse_duration(text, &seconds))
        return hone_fail(err, HONE_INVALID, "'%s' is not a positive duration, such as 500ms, 90s, 10m or 1h30m", text);
    *value = cJSON_CreateNumber(seconds);
    return HONE_OK;
}

/* The text before any of `stops`, without the spaces around it. */
static struct hone_pairs word_before(const char *text, const char *stops)
{
    struct hone_pairs word;
    text += strspn(text, " ");
    size_t length = strcspn(text, stops);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    snprintf(word.text, sizeof word.text, "%.*s", (int)length, text);
    return word;
}

/* Values go as text, since only the daemon knows the parameter's type. */
static enum hone_status read_param(const char *text, cJSON **value, struct hone_error *err)
{
    struct hone_pairs name = word_before(text, "=");
    const char *at = strchr(text, '=');
    if (!at || !name.text[0])
        return hone_fail(err, HONE_INVALID, "'%s' is not NAME=V[,V...], such as MR=4,6", text);
    if (hone_json_get(*value, name.text))
        return hone_fail(err, HONE_INVALID, "'%s' is given twice; join its values with commas", name.text);
    if (!*value)
        *value = cJSON_CreateObject();
    cJSON *values = cJSON_AddArrayToObject(*value, name.text);
    for (; at; at = strchr(at + 1, ',')) {
        struct hone_pairs item = word_before(at + 1, ",");
        if (!item.text[0])
            return hone_fail(err, HONE_INVALID, "'%s' has an empty value", text);
        cJSON_AddItemToArray(values, cJSON_CreateString(item.text));
    }
    return HONE_OK;
}

static enum hone_status read_another(const char *text, cJSON **value, struct hone_error *err)
{
    if (!*value)
        *value = cJSON_CreateArray();
    cJSON_AddItemToArray(*value, cJSON_CreateString(text));
    return HONE_OK;
}

bool cli_command_takes(const struct cli_command *command, const struct cli_option *option)
{
    if (option->group == CLI_EXPRESSION)
        return command && strstr(command->usage, "NAME=VALUE");
    return option->group == CLI_GENERAL || (command && (command->groups & option->group));
}

enum hone_status cli_option_find(const struct cli_command *command, const char *word, const struct cli_option **found,
                                 struct hone_error *err)
{
    struct hone_pairs name = word_before(word, "=");
    const char *names[HONE_COUNT(cli_options)];
    for (size_t i = 0; i < HONE_COUNT(cli_options); i++) {
        *found = &cli_options[i];
        if (strcmp(name.text, cli_options[i].name) == 0)
            return HONE_OK;
        names[i] = !command || cli_command_takes(command, &cli_options[i]) ? cli_options[i].name : NULL;
    }
    return hone_fail(err, HONE_INVALID, "unknown option '%s'; %s", name.text,
                     hone_suggest(name.text, names, HONE_COUNT(names)).text);
}

void cli_forward_options(const struct cli *cli, cJSON *params)
{
    for (size_t i = 0; i < cli_option_count; i++) {
        const cJSON *value = hone_json_get(cli->options, cli_options[i].name);
        if (value && cli_options[i].member)
            hone_json_put_copy(params, cli_options[i].member, value);
    }
}
