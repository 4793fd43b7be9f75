/* What Slurm says of the array's tasks. */
#include "tools/output.h"
#include "tools/slurm/array.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void note_task(const struct slurm_task *task, void *context)
{
    struct slurm_array *array = context;
    if (task->shard >= 1 && task->shard <= array->count && array->shards[task->shard - 1].job == task->job)
        array->shards[task->shard - 1].listed = *task;
}

bool slurm_look(struct slurm_array *array)
{
    struct hone_error err;
    for (size_t i = 0; i < array->count; i++)
        array->shards[i].listed = (struct slurm_task){ 0 };
    bool answered = slurm_list_tasks(note_task, array, &err) == HONE_OK;
    if (!answered && !array->controller_away)
        cli_note("%s; trying again", err.message);
    array->controller_away = !answered;
    for (size_t i = 0; answered && i < array->count; i++)
        array->shards[i].seen = array->shards[i].listed;
    return answered;
}

/* A wait for free nodes is to be expected. One for a limit of the partition's may never end. */
void slurm_explain_wait(struct slurm_array *array)
{
    static const char *const usual[] = { "", "None", "Priority", "Resources", "BeginTime" };
    for (size_t i = 0; i < array->count; i++) {
        const struct slurm_task *task = &array->shards[i].seen;
        if (!slurm_task_is_waiting(task) || hone_name_index(task->reason, usual, HONE_COUNT(usual)) >= 0)
            continue;
        if (strcmp(task->reason, array->explained) != 0)
            cli_note("shard %zu waits in the queue: %s", array->shards[i].number, task->reason);
        snprintf(array->explained, sizeof array->explained, "%s", task->reason);
        return;
    }
}

void slurm_describe_failure(const struct slurm_array *array, struct slurm_shard *shard)
{
    int log = open(slurm_log_path(array, shard).text, O_RDONLY | O_CLOEXEC);
    if (shard->message[0] == '\0') {
        snprintf(shard->message, sizeof shard->message, "its task ended as %s",
                 shard->seen.state[0] ? shard->seen.state : "one that Slurm has forgotten");
        if (log >= 0)
            hone_append(shard->message, sizeof shard->message, ":\n%s", slurm_tail(log).text);
        else if (strcmp(shard->seen.state, "CANCELLED") != 0)
            hone_append(shard->message, sizeof shard->message, " and left no log; do the nodes share %s?",
                        array->settings->work_dir);
    }
    if (log >= 0)
        close(log);
}

/* A task that has handed back its file is about to end by itself. */
void slurm_cancel_the_rest(struct slurm_array *array)
{
    struct hone_error err;
    for (size_t i = 0; i < array->count; i++) {
        const struct slurm_shard *shard = &array->shards[i];
        if (shard->handed_back || shard->cancelled || slurm_task_has_ended(&shard->seen))
            continue;
        if (slurm_cancel(shard->job, &err) != HONE_OK)
            cli_note("%s; Slurm job %lld will end with the window", err.message, shard->job);
        for (size_t other = i; other < array->count; other++)
            array->shards[other].cancelled |= array->shards[other].job == shard->job;
    }
}

bool slurm_has_tasks(const struct slurm_array *array)
{
    for (size_t i = 0; i < array->count; i++)
        if (!slurm_task_has_ended(&array->shards[i].seen))
            return true;
    return false;
}
