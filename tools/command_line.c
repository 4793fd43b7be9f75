#include "tools/command_line.h"

#include "tools/mstuner.h"
#include "tools/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAMES 64

/* Reads the option at `**words`, and steps over its value if that is the next word. The last use of one counts. */
static enum hone_status parse_option(struct cli *cli, char ***words, struct hone_error *err)
{
    const struct cli_option *option;
    const char *word = strcmp(**words, "-h") == 0 ? "--help" : **words, *text = strchr(word, '=');
    HONE_TRY(cli_option_find(cli->command, word, &option, err));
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
    for (size_t i = 0; i < cli_option_count; i++)
        if (hone_json_get(cli->options, cli_options[i].name) && !cli_command_takes(command, &cli_options[i]))
            return hone_fail(err, HONE_INVALID, "'%s' does not take %s; see 'hone %s --help'", command->name,
                             cli_options[i].name, command->name);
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
