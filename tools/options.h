/* tools/options.h: the table of options, and how each one's value is read. */
#ifndef HONE_TOOLS_OPTIONS_H
#define HONE_TOOLS_OPTIONS_H

#include "tools/cli.h"

/* Turns an option's text into `*value`, which is what earlier uses of a repeatable option left, or NULL. */
typedef enum hone_status cli_read_fn(const char *text, cJSON **value, struct hone_error *err);

extern const struct cli_option {
    const char *name, *placeholder; /* a flag has no placeholder and no `read`; one that starts --no- gives false */
    unsigned group;
    cli_read_fn *read;
    const char *member; /* of the request; NULL for an option that the client acts on */
    const char *help;
} cli_options[];
extern const size_t cli_option_count;

/* In both, `command` may be NULL. */
bool cli_command_takes(const struct cli_command *command, const struct cli_option *option);

/* The option that "--name" or "--name=value" gives. The error suggests one that the command takes. */
enum hone_status cli_option_find(const struct cli_command *command, const char *word, const struct cli_option **found,
                                 struct hone_error *err);

/* Adds the options that the daemon takes to `params`, under the protocol's names. */
void cli_forward_options(const struct cli *cli, cJSON *params);

/* Decimal, and small enough for JSON to carry. */
bool cli_parse_integer(const char *text, long long *number);

#endif
