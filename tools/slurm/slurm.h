/* tools/slurm/slurm.h: a night as a Slurm job array; docs/cluster.md describes it. */
#ifndef HONE_TOOLS_SLURM_SLURM_H
#define HONE_TOOLS_SLURM_SLURM_H

#include "tools/nightly/night.h"

/* Checks the plan's "slurm" object and the options that override it, naming the one at fault. Submits nothing. */
enum hone_status cli_slurm_check(const struct cli *cli, const struct hone_night_plan *plan, struct hone_error *err);

/* Runs the gathered work on the cluster, merges what comes back and concludes the night. Blocks until the last shard
 * or the window ends, or a signal cancels the array. With --dry-run, it prints the shards and the sbatch command. */
enum hone_status cli_slurm_run(struct cli *cli, const struct hone_night_plan *plan, const cJSON *work,
                               struct hone_error *err);

/* `hone nightly shard FOLDER`: what each task of the array runs on its node. */
enum hone_status cli_slurm_shard(struct cli *cli, struct hone_error *err);

#endif
