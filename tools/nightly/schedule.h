/* tools/nightly/schedule.h: the commands that give plans to the daemon, to be run every night. */
#ifndef HONE_TOOLS_NIGHTLY_SCHEDULE_H
#define HONE_TOOLS_NIGHTLY_SCHEDULE_H

#include "tools/cli.h"

/* `hone nightly add PLAN`, `list` and `remove NAME`. The caller has checked that `cli` has that many arguments. */
enum hone_status cli_schedule_add(struct cli *cli, struct hone_error *err);
enum hone_status cli_schedule_list(struct cli *cli, struct hone_error *err);
enum hone_status cli_schedule_remove(struct cli *cli, struct hone_error *err);

/* For `hone nightly run PLAN`, before the night begins. The daemon reads no plan, so a run that it started tells it of
 * an edited name or start. Does nothing in other runs; a failure is only noted. */
void cli_schedule_follow_edits(struct cli *cli);

#endif
