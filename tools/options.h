/* tools/options.h: the command line and its help, both driven by the tables of commands and options. */
#ifndef HONE_TOOLS_OPTIONS_H
#define HONE_TOOLS_OPTIONS_H

#include "tools/cli.h"

#include <stdio.h>

/* Fills `cli`, whose `args` and `options` the caller frees even after a failure. Unless --help or --version is
 * given, a command that is found has the right number of arguments and only options that it takes. */
enum hone_status cli_parse(struct cli *cli, int argc, char **argv, struct hone_error *err);

/* Adds the options that the daemon takes to `params`, under the protocol's names. */
void cli_forward_options(const struct cli *cli, cJSON *params);

/* Describes one command, or all of them if `command` is NULL. */
void cli_help(FILE *out, const struct cli_command *command);

/* Decimal, and small enough for JSON to carry. */
bool cli_parse_integer(const char *text, long long *number);

#endif
