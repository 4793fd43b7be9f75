/* tools/command_line.h: reads the command line by the tables of commands and options. */
#ifndef HONE_TOOLS_COMMAND_LINE_H
#define HONE_TOOLS_COMMAND_LINE_H

#include "tools/cli.h"

/* Fills `cli`, whose `args` and `options` the caller frees even after a failure. Unless --help or --version is
 * given, a command that is found has the right number of arguments and only options that it takes. */
enum hone_status cli_parse(struct cli *cli, int argc, char **argv, struct hone_error *err);

#endif
