/* tools/follow.h: starting jobs and waiting for them, with progress and Ctrl-C. */
#ifndef HONE_TOOLS_FOLLOW_H
#define HONE_TOOLS_FOLLOW_H

#include "tools/cli.h"

enum hone_status cli_warn_of_other_settings(struct cli *cli, struct hone_error *err);

/* Call it before a job exists, so that Ctrl-C never leaves one behind unannounced. Only the first is caught: a second
 * one ends a client whose daemon does not respond. */
void cli_catch_interrupt(void);

/* Submits a job, and adds its id to the list `owned`. */
enum hone_status cli_start_job(struct cli *cli, const cJSON *params, cJSON *owned, long long *job,
                               struct hone_error *err);

/* Gives the job's report once it has ended, and sets the exit status if it is not done. Ctrl-C cancels all the jobs
 * in `owned`; if that is NULL, it ends the wait and leaves `*result` NULL. */
enum hone_status cli_follow(struct cli *cli, long long job, const cJSON *owned, cJSON **result, struct hone_error *err);

#endif
