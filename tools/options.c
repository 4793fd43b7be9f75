#include "tools/options.h"

#include "tools/mstuner.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAMES 64

/* Turns an option's text into `*value`, which is what earlier uses of a repeatable option left, or NULL. */
typedef enum hone_status read_fn(const char *text, cJSON **value, struct hone_error *err);
static read_fn read_text, read_integer, read_count, read_duration, read_param, read_another;

static const struct option {
    const char *name, *placeholder; /* a flag has no placeholder and no `read`; one that starts --no- gives false */
    unsigned group;
    read_fn *read;
    const char *member; /* of the request; NULL for an option that the client acts on */
    const char *help;
} options[] = {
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

static bool takes(const struct cli_command *command, const struct option *option)
{
    if (option->group == CLI_EXPRESSION)
        return command && strstr(command->usage, "NAME=VALUE");
    return option->group == CLI_GENERAL || (command && (command->groups & option->group));
}

static enum hone_status find_option(const struct cli *cli, const char *name, const struct option **found,
                                    struct hone_error *err)
{
    const char *names[HONE_COUNT(options)];
    for (size_t i = 0; i < HONE_COUNT(options); i++) {
        *found = &options[i];
        if (strcmp(name, options[i].name) == 0)
            return HONE_OK;
        names[i] = !cli->command || takes(cli->command, &options[i]) ? options[i].name : NULL;
    }
    return hone_fail(err, HONE_INVALID, "unknown option '%s'; %s", name,
                     hone_suggest(name, names, HONE_COUNT(names)).text);
}

/* Reads the option at `**words`, and steps over its value if that is the next word. The last use of one counts. */
static enum hone_status parse_option(struct cli *cli, char ***words, struct hone_error *err)
{
    const struct option *option;
    const char *word = strcmp(**words, "-h") == 0 ? "--help" : **words, *text = strchr(word, '=');
    HONE_TRY(find_option(cli, word_before(word, "=").text, &option, err));
    if (!option->read) {
        hone_json_put(cli->options, option->name, cJSON_CreateBool(strncmp(option->name, "--no-", 5) != 0));
        return text ? hone_fail(err, HONE_INVALID, "%s takes no value", option->name) : HONE_OK;
    }
    if (text)
        text++;
    else if ((*words)[1] && strncmp((*words)[1], "--", 2) != 0)
        text = *++*words;
    if (!text || !text[0])
        return hone_fail(err, HONE_INVALID, "%s needs a value: %s %s", option->name, option->name, option->placeholder);

    cJSON *earlier = cJSON_DetachItemFromObjectCaseSensitive(cli->options, option->name), *value = earlier;
    enum hone_status status = option->read(text, &value, err);
    if (value != earlier)
        cJSON_Delete(earlier);
    hone_json_put(cli->options, option->name, value);
    if (status != HONE_OK)
        hone_error_prefix(err, "%s", option->name);
    return status;
}

static enum hone_status parse_command(struct cli *cli, const char *name, struct hone_error *err)
{
    const char *names[MAX_NAMES];
    size_t count = 0;
    if (strcmp(name, "help") == 0) {
        hone_json_put(cli->options, "--help", cJSON_CreateTrue());
        return HONE_OK;
    }
    for (; count < cli_command_count && count < MAX_NAMES; count++)
        names[count] = cli_commands[count].name;
    int at = hone_name_index(name, names, count);
    if (at < 0)
        return hone_fail(err, HONE_INVALID, "unknown command '%s'; %s", name, hone_suggest(name, names, count).text);
    cli->command = &cli_commands[at];
    return HONE_OK;
}

static enum hone_status check_usage(const struct cli *cli, struct hone_error *err)
{
    const struct cli_command *command = cli->command;
    if ((command->groups & CLI_MSTUNER) && !(command->groups & CLI_JOB_FILES) &&
        hone_json_get(cli->options, "--output"))
        return hone_fail(err, HONE_INVALID, "'%s' does not wait for results; give --output to 'hone watch JOB'",
                         command->name);
    for (size_t i = 0; i < HONE_COUNT(options); i++)
        if (hone_json_get(cli->options, options[i].name) && !takes(command, &options[i]))
            return hone_fail(err, HONE_INVALID, "'%s' does not take %s; see 'hone %s --help'", command->name,
                             options[i].name, command->name);
    if ((hone_json_get(cli->options, "--expr") || hone_json_get(cli->options, "--epilogue")) &&
        (cli->arg_count <= !!(command->groups & CLI_IMPORT) || hone_json_get(cli->options, "--replay") ||
         hone_json_get(cli->options, "--misses")))
        return hone_fail(err, HONE_INVALID,
                         "--expr and --epilogue are part of a problem, and follow its OP, such as "
                         "elementwise/fused or gemm");
    if (cli->arg_count > command->max_args)
        return hone_fail(err, HONE_INVALID, "unexpected argument '%s'; usage: hone %s %s", cli->args[command->max_args],
                         command->name, command->usage);
    if (cli->arg_count < command->min_args && !hone_json_get(cli->options, "--replay") &&
        !hone_json_get(cli->options, "--misses"))
        return hone_fail(err, HONE_INVALID, "an argument is missing; usage: hone %s %s", command->name, command->usage);
    return HONE_OK;
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

enum hone_status cli_parse(struct cli *cli, int argc, char **argv, struct hone_error *err)
{
    bool options_ended = false;
    cli->args = calloc((size_t)argc + 1, sizeof *cli->args);
    cli->options = cJSON_CreateObject();
    if (!cli->args || !cli->options)
        return hone_no_memory(err);
    for (char **word = argv + 1; word < argv + argc; word++) {
        if (!options_ended && strcmp(*word, "--") == 0)
            options_ended = true;
        else if (!options_ended && is_option(*word))
            HONE_TRY(parse_option(cli, &word, err));
        else if (!cli->command)
            HONE_TRY(parse_command(cli, *word, err));
        else
            cli->args[cli->arg_count++] = *word;
    }
    cli->json = hone_json_flag(cli->options, "--json");
    if (!cli->command || hone_json_flag(cli->options, "--help") || hone_json_flag(cli->options, "--version"))
        return HONE_OK;
    if ((cli->command->groups & CLI_MSTUNER) && !hone_json_get(cli->options, "--replay") &&
        !hone_json_get(cli->options, "--misses"))
        HONE_TRY(cli_mstuner_translate(cli, err));
    return check_usage(cli, err);
}

void cli_forward_options(const struct cli *cli, cJSON *params)
{
    for (size_t i = 0; i < HONE_COUNT(options); i++) {
        const cJSON *value = hone_json_get(cli->options, options[i].name);
        if (value && options[i].member)
            hone_json_put_copy(params, options[i].member, value);
    }
}

static void help_line(FILE *out, const char *name, const char *rest, const char *text)
{
    fprintf(out, "  %s %-*s %s\n", name, 26 - (int)strlen(name), rest ? rest : "", text);
}

static void list_options(FILE *out, const struct cli_command *command, bool mstuners)
{
    for (size_t i = 0; i < HONE_COUNT(options); i++)
        if (takes(command, &options[i]) && (options[i].group == CLI_MSTUNER) == mstuners)
            help_line(out, options[i].name, options[i].placeholder, options[i].help);
}

void cli_help(FILE *out, const struct cli_command *command)
{
    if (command) {
        fprintf(out, "usage: hone %s %s%s[options]\n\n%c%s.\n", command->name, command->usage,
                command->usage[0] ? " " : "", toupper((unsigned char)command->summary[0]), command->summary + 1);
    } else {
        fputs("usage: hone COMMAND [options]\n\n"
              "Find the fastest correct configuration of a kernel, and remember it.\n\nCommands:\n",
              out);
        for (size_t i = 0; i < cli_command_count; i++)
            help_line(out, cli_commands[i].name, cli_commands[i].usage, cli_commands[i].summary);
    }
    if (!command || strncmp(command->usage, "OP", 2) == 0)
        fprintf(out,
                "\nOP is a kind, a kind/subkind or an operation file, or several joined by commas.\n"
                "NAME=VALUE gives a size, a tensor's dtype:layout or an attribute:\n"
                "  hone %s gemm m=256 n=512 k=1024 A=fp32:column\n",
                command ? command->name : "tune");
    fputs("\nOptions:\n", out);
    list_options(out, command, false);
    if (command && (command->groups & CLI_MSTUNER)) {
        fputs("\nmsTuner's flags. With them, a numbered device or none is sim:910b2, where no OP means every GEMM\n"
              "subkind, and the search is exhaustive unless a strategy or budget is given:\n",
              out);
        list_options(out, command, true);
    }
    fputs("\nExit status: 0 done, 1 the job failed or was cancelled, 2 bad input, 3 daemon or device trouble.\n", out);
}
