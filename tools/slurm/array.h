/* tools/slurm/array.h: the submitter's view of a night's shards. */
#ifndef HONE_TOOLS_SLURM_ARRAY_H
#define HONE_TOOLS_SLURM_ARRAY_H

#include "tools/slurm/commands.h"
#include "tools/slurm/folder.h"
#include "tools/slurm/split.h"

enum slurm_state { SLURM_DUE, SLURM_SUBMITTED, SLURM_DONE, SLURM_FAILED, SLURM_LATE, SLURM_CANCELLED };

struct slurm_shard {
    size_t number; /* from 1: its index in each array */
    const struct slurm_part *part;
    enum slurm_state state;
    int attempts;

    /* Of the latest attempt. */
    long long job;
    struct slurm_task seen;   /* in the last listing; its state is empty if it was not there */
    struct slurm_task listed; /* in the listing that is being read */
    bool handed_back, cancelled;
    double missed_since; /* when it was found to have ended well without its file being visible, or 0 */
    char message[1024];  /* what went wrong */

    cJSON *outcome; /* the latest, with the findings of the earlier ones; or NULL */
};

struct slurm_array {
    const struct slurm_settings *settings;
    struct hone_paths paths;
    struct slurm_path folder, scratch;
    struct slurm_shard *shards;
    size_t count;
    double ends, tasks_end; /* by hone_now(): the window, and the tuning within it */
    bool interrupted, controller_away;
    char explained[64]; /* the reason for waiting that the user was last told */
    bool keep_results;  /* some that were not merged lie in the folder, or may still come */
};

/* array.c: submits the shards, and from then on catches the signals that end a night. */
enum hone_status slurm_array_submit(struct slurm_array *array, struct hone_error *err);

/* Follows them until none is due or submitted. Whatever happens, it then cancels the tasks that are left. It fails only
 * if this machine's store cannot be used. */
enum hone_status slurm_array_await(struct slurm_array *array, struct hone_error *err);

/* The part of a time limit in which a task may tune. The rest is for handing back and merging. */
double slurm_tuning_seconds(double limit);

/* queue.c: updates what has been `seen` of each shard. False, with that left as it was, if Slurm does not answer. */
bool slurm_look(struct slurm_array *array);
bool slurm_has_tasks(const struct slurm_array *array); /* that have not ended */
void slurm_explain_wait(struct slurm_array *array);
void slurm_cancel_the_rest(struct slurm_array *array);

/* Gives the shard a message, from its task's state and log, unless it has one. */
void slurm_describe_failure(const struct slurm_array *array, struct slurm_shard *shard);

/* exchange.c: puts the shard's work, and a seed of what the store now knows, into the night's folder. */
enum hone_status slurm_send(const struct slurm_array *array, const struct slurm_shard *shard, struct hone_error *err);

/* Merges and removes the files that have been handed back, and marks the shards that they complete as done. */
enum hone_status slurm_collect(struct slurm_array *array, struct hone_error *err);

struct slurm_path slurm_log_path(const struct slurm_array *array, const struct slurm_shard *shard);

#endif
