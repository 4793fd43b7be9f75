/* tools/names.h: what the names on a command line stand for: OP's subkinds, and the NAMEs of a problem. */
#ifndef HONE_TOOLS_NAMES_H
#define HONE_TOOLS_NAMES_H

#include "proto/formats/variables.h"
#include "tools/cli.h"

/* Whether `device`, an id or NULL, is the simulator's. */
bool cli_is_simulated(const cJSON *device);

/* The entries of `ops` that a subkind's name stands for; only the simulator's if `device` is one of its and it has any,
 * and else only users' if they have taken the name. The caller deletes the list. On failure, returns NULL. */
cJSON *cli_named_operations(struct cli *cli, const char *name, const cJSON *device, bool with_documents,
                            struct hone_error *err);

/* Adds the names that such an entry has. */
void cli_add_variables(struct hone_variables *variables, const cJSON *entry);

/* Puts --expr, --epilogue and the NAME=VALUE arguments after OP into `problem`. */
enum hone_status cli_assign_arguments(const struct cli *cli, const struct hone_variables *variables, cJSON *problem,
                                      struct hone_error *err);

#endif
