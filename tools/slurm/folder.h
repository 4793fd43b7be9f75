/* tools/slurm/folder.h: a night's folder on the shared file system, and scratch folders on local disk.
 *
 *   task.sh                    what each task runs
 *   in/SHARD.json, in/SHARD.db its work and its seed
 *   in/HASH                    the data files that the work names
 *   in/chips/                  the user's simulated chips
 *   JOB-SHARD.log              what an attempt printed
 *   out/JOB-SHARD.db           what it handed back
 *
 * Files appear there whole or not at all, and SQLite only ever opens copies of them. */
#ifndef HONE_TOOLS_SLURM_FOLDER_H
#define HONE_TOOLS_SLURM_FOLDER_H

#include "core/json.h"

#include <limits.h>

#define SLURM_FOLDER_PATTERN "hone-night-XXXXXX"
#define SLURM_SCRIPT "task.sh"
#define SLURM_LOG_PATTERN "%A-%a.log"

struct slurm_path {
    char text[PATH_MAX];
};
__attribute__((format(printf, 2, 3))) struct slurm_path slurm_path(const char *folder, const char *fmt, ...);

/* These make a new folder that is private to this user. On failure, they leave its name empty. */
enum hone_status slurm_make_night_folder(const char *parent, struct slurm_path *folder, struct hone_error *err);
enum hone_status slurm_make_scratch(struct slurm_path *folder, struct hone_error *err);

enum hone_status slurm_copy_file(const char *from, const char *to, struct hone_error *err);
enum hone_status slurm_write_json(const char *path, const cJSON *json, struct hone_error *err);

/* Copies the data files that `json` names from one folder to another, unless they are there or `from` lacks them. */
enum hone_status slurm_copy_blobs(const cJSON *json, const char *from, const char *to, struct hone_error *err);

/* Copies the files in the folder "chips", if `from` has one, into such a folder in `to`. */
enum hone_status slurm_copy_chips(const char *from, const char *to, struct hone_error *err);

/* The last lines of an open file. */
struct slurm_tail {
    char text[500];
};
struct slurm_tail slurm_tail(int fd);

/* parcel.c: what a task hands back is a copy of its store, which `hone merge` takes, with its outcome in the table
 * shard_outcome. Both work on a local file. The caller deletes the outcome, which is NULL after a failure. */
enum hone_status slurm_parcel_add_outcome(const char *path, const cJSON *outcome, struct hone_error *err);
cJSON *slurm_parcel_outcome(const char *path, struct hone_error *err);

#endif
