/* tools/slurm/slurm.h: a night as a Slurm job array; docs/cluster.md describes it. */
#ifndef HONE_TOOLS_SLURM_SLURM_H
#define HONE_TOOLS_SLURM_SLURM_H

#include "tools/cli.h"

/* Checks a plan's "slurm" object, naming the field: {"shards", "partition", "gres", "sbatch", "retries", "work_dir"}. */
enum hone_status cli_slurm_check(const cJSON *settings, struct hone_error *err);

/* `hone nightly shard FOLDER`: what each task of the array runs on its node. */
enum hone_status cli_slurm_shard(struct cli *cli, struct hone_error *err);

struct cli_slurm_night {
    const cJSON *settings;      /* the plan's "slurm" object, or NULL; the command line overrides it */
    const char *plan_directory; /* that a relative "work_dir" starts from */
    const cJSON *work;          /* self-contained: {…, "suites": [{…, "problems": [{…, "cost"}…]}…]} */
    double window;              /* seconds from now */
};

/* Runs the work on the cluster and merges what comes back into the store. Blocks until the last shard or the window
 * ends, or until Ctrl-C, which sets the exit status. `*shards`, for the caller to delete, is
 * [{"shard", "state", "problems", "attempts", "message", "log"}…], where "state" is done, failed, late or cancelled. */
enum hone_status cli_slurm_run(struct cli *cli, const struct cli_slurm_night *night, cJSON **shards,
                               struct hone_error *err);

/* Prints the shards and the sbatch command, for --dry-run. */
enum hone_status cli_slurm_preview(struct cli *cli, const struct cli_slurm_night *night, struct hone_error *err);

#endif
