/* backends/command/scratch.h: the folders that commands run in, under CACHE/command. */
#ifndef HONE_BACKENDS_COMMAND_SCRATCH_H
#define HONE_BACKENDS_COMMAND_SCRATCH_H

#include "core/command.h"

#include <limits.h>

/* A worker's own folder, which holds one for each config. */
struct hone_scratch {
    char path[PATH_MAX];
    int lock; /* The folder is abandoned once every copy of this descriptor is closed. */
};

/* Also removes the abandoned ones. */
enum hone_status hone_scratch_create(struct hone_scratch *scratch, const char *cache_dir, struct hone_error *err);

/* Creates `folder` with copies of the files, so that no command can damage a blob. */
enum hone_status hone_scratch_unpack(const char *folder, const struct hone_command *command, const char *blob_dir,
                                     struct hone_error *err);

#endif
