/* tools/slurm/settings.h: what the plan and the command line ask of Slurm. */
#ifndef HONE_TOOLS_SLURM_SETTINGS_H
#define HONE_TOOLS_SLURM_SETTINGS_H

#include "tools/slurm/slurm.h"

#define SLURM_MAX_SHARDS 10000
#define SLURM_MAX_OPTIONS 64

/* Borrows from the plan and the command line. */
struct slurm_settings {
    const char *name; /* of the plan */
    size_t shards;
    int retries;
    const char *partition, *gres; /* or NULL */
    const char *options[SLURM_MAX_OPTIONS];
    size_t option_count;
    char work_dir[PATH_MAX];
};

enum hone_status slurm_settings_read(const struct cli *cli, const struct hone_night_plan *plan,
                                     struct slurm_settings *settings, struct hone_error *err);

#endif
