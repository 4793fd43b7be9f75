/* tools/help.h: --help, from the tables of commands and options. */
#ifndef HONE_TOOLS_HELP_H
#define HONE_TOOLS_HELP_H

#include "tools/cli.h"

#include <stdio.h>

/* Describes one command, or all of them if `command` is NULL. */
void cli_help(FILE *out, const struct cli_command *command);

#endif
