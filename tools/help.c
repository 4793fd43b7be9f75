#include "tools/help.h"

#include "tools/options.h"

#include <ctype.h>
#include <string.h>

static void help_line(FILE *out, const char *name, const char *rest, const char *text)
{
    fprintf(out, "  %s %-*s %s\n", name, 26 - (int)strlen(name), rest ? rest : "", text);
}

static void list_options(FILE *out, const struct cli_command *command, bool mstuners)
{
    for (size_t i = 0; i < cli_option_count; i++)
        if (cli_command_takes(command, &cli_options[i]) && (cli_options[i].group == CLI_MSTUNER) == mstuners)
            help_line(out, cli_options[i].name, cli_options[i].placeholder, cli_options[i].help);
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
