/* tools/nightly/night.h: the steps of a night. A local run takes them all in turn; on a cluster, the work is split
 * between gathering and performing, and the outcomes are combined. All JSON that comes back is the caller's to delete,
 * and is NULL after a failure.
 *
 * WORK needs no file, apart from the blobs that its operations name, which the gathering daemon has been sent:
 *   {"key", "plan", "name", "started", "window", "suites": [{"name", "request", "problems"}…], "failed_suites"}
 * A suite is listed once for each of its devices. "request" has the params of `submit` but for the problems. These are
 * as `submit` takes them, each with its "weight", and a miss also has "missed_ns". Work stays valid with any of its
 * suites or problems left out, and with another "window" in seconds.
 *
 * An OUTCOME has no local ids. docs/nightly.md describes it as the summary, which is the outcome once concluded:
 *   {"state": "done" | "interrupted", "findings": […], "failed_suites": [{"suite", "device", "message"}…],
 *    "suites": [{"suite", "device", "problems", "checked", "tuned", "trials", "seconds"}…], "passed": […],
 *    "phases": {"check" | "stale" | "new" | "miss" | "deepen": {"problems", "left", "trials", "seconds"}}} */
#ifndef HONE_TOOLS_NIGHTLY_NIGHT_H
#define HONE_TOOLS_NIGHTLY_NIGHT_H

#include "proto/formats/plan.h"
#include "tools/cli.h"

/* Refuses a plan of which any part could not run here: its files, shapes, operations, options and devices. The message
 * names the suite and field. It makes the folders of the report and JUnit files, and changes nothing else. */
enum hone_status cli_night_check(struct cli *cli, const struct hone_night_plan *plan, struct hone_error *err);

bool cli_night_uses_slurm(const struct cli *cli, const struct hone_night_plan *plan);

/* Reads the plan's files and adds the recorded misses, with --window in place of the plan's. A suite that cannot be
 * read goes to "failed_suites". The devices need not be on this machine. */
cJSON *cli_night_gather(struct cli *cli, const struct hone_night_plan *plan, struct hone_error *err);

/* Decides what the window is best spent on, from what this daemon's store knows, and does it. The jobs are filed under
 * the work's "key", so that merging the stores of its parts gives one night. After SIGINT or SIGTERM, it cancels its
 * jobs and returns what it has. The outcome lacks the work's own "failed_suites". */
cJSON *cli_night_perform(struct cli *cli, const cJSON *work, struct hone_error *err);

/* Files the work's night in the store, with the members of `news`, which it takes: NULL, a job with its suite and
 * phase, or the summary. Unless `result` is NULL, it gets the daemon's reply. */
enum hone_status cli_night_record(struct cli *cli, const cJSON *work, cJSON *news, cJSON **result,
                                  struct hone_error *err);

/* An outcome of no work, and adding one to another. */
cJSON *cli_outcome_new(void);
void cli_outcome_add(cJSON *total, const cJSON *part);

/* Notes that some work was not done. `device` may be NULL. */
void cli_outcome_fail(cJSON *outcome, const char *suite, const char *device, const char *message);

/* Makes `outcome` the summary, stores and prints that, writes the JUnit file and the report, and sets cli->exit. */
enum hone_status cli_night_conclude(struct cli *cli, const struct hone_night_plan *plan, const cJSON *work,
                                    cJSON *outcome, struct hone_error *err);

#endif
