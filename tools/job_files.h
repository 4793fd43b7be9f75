/* tools/job_files.h: the files that `tune` and `watch` write when a job ends: --output and --trace. */
#ifndef HONE_TOOLS_JOB_FILES_H
#define HONE_TOOLS_JOB_FILES_H

#include "tools/cli.h"

/* Refuses what could not be written, before any time is spent. `params` are those of `submit`, or NULL. */
enum hone_status cli_job_files_check(struct cli *cli, const cJSON *params, struct hone_error *err);

/* `result` is that of `watch`. */
enum hone_status cli_job_files_write(struct cli *cli, const cJSON *result, struct hone_error *err);

#endif
