/* tools/request.h: turns `OP [NAME=VALUE…] [options]` into a request's params, reading the files that it names. */
#ifndef HONE_TOOLS_REQUEST_H
#define HONE_TOOLS_REQUEST_H

#include "tools/cli.h"

/* The params of `submit`, and those of a method about one problem, such as `best`. With --shapes, those too have
 * "problems". The caller deletes them. Both may ask the daemon for an operation's names, and the first sends it any
 * data files. On failure, they return NULL. */
cJSON *cli_job_request(struct cli *cli, struct hone_error *err);
cJSON *cli_problem_request(struct cli *cli, struct hone_error *err);

/* The same for a command whose problems come from elsewhere, and whose OP may be left out: the options, and "op" and
 * "operations" as far as OP gives them. */
cJSON *cli_operations_request(struct cli *cli, bool is_job, struct hone_error *err);

/* The params of `submit`, without a device, for one of the suites of a plan. An error names the suite's field. */
cJSON *cli_suite_request(struct cli *cli, const cJSON *suite, bool send_data, struct hone_error *err);

/* Takes the next name or file of an OP argument. False after the last. */
bool cli_next_operation(const char **rest, char part[PATH_MAX]);
bool cli_is_operation_file(const char *part);

#endif
