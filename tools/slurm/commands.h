/* tools/slurm/commands.h: sbatch, squeue and scancel, found on PATH. No shell is involved. Each call blocks, and
 * Ctrl-C does not reach the command. An error quotes what the command said. */
#ifndef HONE_TOOLS_SLURM_COMMANDS_H
#define HONE_TOOLS_SLURM_COMMANDS_H

#include "tools/slurm/settings.h"

#include <stdio.h>

struct slurm_submission {
    const struct slurm_settings *settings;
    const char *folder; /* the night's */
    const char *shards; /* "1-4,7" */
    double seconds;     /* the time limit of each task */
};

/* HONE_INVALID if sbatch refuses it, and HONE_NOT_FOUND if there is no sbatch. */
enum hone_status slurm_submit(const struct slurm_submission *submission, long long *job, struct hone_error *err);

/* Prints the command as a shell would take it. */
enum hone_status slurm_print_submission(FILE *out, const struct slurm_submission *submission, struct hone_error *err);

struct slurm_task {
    long long job; /* of the array */
    size_t shard;
    char state[32], reason[64];
};

/* Calls `see` for each of this user's array tasks that the controller remembers, with one request. */
enum hone_status slurm_list_tasks(void (*see)(const struct slurm_task *task, void *context), void *context,
                                  struct hone_error *err);
bool slurm_task_has_ended(const struct slurm_task *task);
bool slurm_task_is_waiting(const struct slurm_task *task); /* in the queue */

enum hone_status slurm_cancel(long long job, struct hone_error *err);

/* Until a running task's time limit; infinite if it has none. */
enum hone_status slurm_seconds_left(long long job, size_t shard, double *seconds, struct hone_error *err);

/* Reads squeue's "[[DAYS-]HOURS:]MINUTES:SECONDS". Infinite for anything else, such as UNLIMITED. */
double slurm_parse_time(const char *text);

#endif
