#include "tools/slurm/array.h"

#include "core/clock.h"
#include "tools/output.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The pause between questions to the controller is a tenth of the time waited so far, within these bounds. */
#define LEAST_PAUSE 1
#define MOST_PAUSE 30
/* How long NFS may hide a new file from another client. */
#define VISIBLE_WITHIN 65
/* For cancelled tasks to hand back what they have: Slurm's usual KillWait, and less than whoever sends SIGTERM allows.
 */
#define LAST_WAIT 30
#define LAST_WAIT_IF_TERMINATED 6

static volatile sig_atomic_t caught;

static void on_signal(int number)
{
    caught = number;
}

static void catch_signals(void)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
    for (size_t i = 0; i < HONE_COUNT(numbers); i++) {
        struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART }, before;
        if (sigaction(numbers[i], NULL, &before) == 0 && (numbers[i] != SIGHUP || before.sa_handler != SIG_IGN))
            sigaction(numbers[i], &action, NULL);
    }
    signal(SIGCHLD, SIG_DFL);
}

double slurm_tuning_seconds(double limit)
{
    return limit - fmin(300, fmax(limit / 10, fmin(10, limit / 3)));
}

static size_t count_in(const struct slurm_array *array, enum slurm_state state)
{
    size_t count = 0;
    for (size_t i = 0; i < array->count; i++)
        count += array->shards[i].state == state;
    return count;
}

/* "1-4,7", for the caller to free. */
static char *list_due(const struct slurm_array *array)
{
    char *text = calloc(array->count + 1, sizeof "10000,"), *end = text;
    for (size_t first = 0, last; text && first < array->count; first = last + 1) {
        last = first;
        if (array->shards[first].state != SLURM_DUE)
            continue;
        while (last + 1 < array->count && array->shards[last + 1].state == SLURM_DUE)
            last++;
        end += sprintf(end, "%s%zu", end > text ? "," : "", first + 1);
        if (last > first)
            end += sprintf(end, "-%zu", last + 1);
    }
    return text;
}

static enum hone_status submit_due(struct slurm_array *array, struct hone_error *err)
{
    long long job = 0;
    for (size_t i = 0; i < array->count && !caught; i++)
        if (array->shards[i].state == SLURM_DUE)
            HONE_TRY(slurm_send(array, &array->shards[i], err));
    if (caught)
        return HONE_OK;
    char *due = list_due(array);
    struct slurm_submission submission = { array->settings, array->folder.text, due, array->ends - hone_now() };
    enum hone_status status = due ? slurm_submit(&submission, &job, err) : hone_no_memory(err);
    if (status == HONE_OK)
        cli_note("Slurm job %lld runs shard%s %.200s", job, count_in(array, SLURM_DUE) > 1 ? "s" : "", due);
    free(due);
    HONE_TRY(status);
    for (size_t i = 0; i < array->count; i++) {
        struct slurm_shard *shard = &array->shards[i];
        if (shard->state == SLURM_DUE)
            *shard = (struct slurm_shard){ .number = shard->number,
                                           .part = shard->part,
                                           .state = SLURM_SUBMITTED,
                                           .attempts = shard->attempts + 1,
                                           .job = job,
                                           .seen.state = "PENDING",
                                           .outcome = shard->outcome };
    }
    return HONE_OK;
}

/* The controller has just answered, so a failure here is not one that waiting would mend. */
static void retry_due(struct slurm_array *array)
{
    struct hone_error err;
    if (count_in(array, SLURM_DUE) == 0 || submit_due(array, &err) == HONE_OK)
        return;
    for (size_t i = 0; i < array->count; i++) {
        struct slurm_shard *shard = &array->shards[i];
        if (shard->state == SLURM_DUE) {
            hone_append(shard->message, sizeof shard->message, "\nIt could not be submitted again: %s", err.message);
            shard->state = SLURM_FAILED;
        }
    }
}

/* Decides about a shard whose task has ended without completing it. */
static void settle(const struct slurm_array *array, struct slurm_shard *shard)
{
    if (!shard->handed_back && (!shard->seen.state[0] || strcmp(shard->seen.state, "COMPLETED") == 0)) {
        shard->missed_since = shard->missed_since > 0 ? shard->missed_since : hone_now();
        if (hone_now() < shard->missed_since + VISIBLE_WITHIN)
            return;
    }
    slurm_describe_failure(array, shard);
    shard->state =
        shard->attempts <= array->settings->retries && hone_now() < array->tasks_end ? SLURM_DUE : SLURM_FAILED;
    if (shard->state == SLURM_DUE)
        cli_note("shard %zu will be retried; %s", shard->number, shard->message);
}

static bool is_worth_waiting(const struct slurm_array *array)
{
    for (size_t i = 0; i < array->count; i++) {
        const struct slurm_shard *shard = &array->shards[i];
        if (shard->state == SLURM_SUBMITTED &&
            hone_now() < (slurm_task_is_waiting(&shard->seen) ? array->tasks_end : array->ends))
            return !caught;
    }
    return false;
}

static enum hone_status follow(struct slurm_array *array, struct hone_error *err)
{
    for (double began = hone_now(); is_worth_waiting(array);) {
        double now = hone_now(), pause = fmin(MOST_PAUSE, (now - began) / 10);
        hone_sleep(fmax(LEAST_PAUSE, fmin(pause, (now < array->tasks_end ? array->tasks_end : array->ends) - now)));
        if (caught)
            break;
        /* In this order, a task that is seen to have ended has had its file taken. */
        bool answered = slurm_look(array);
        HONE_TRY(slurm_collect(array, err));
        if (!answered)
            continue;
        for (size_t i = 0; i < array->count; i++) {
            struct slurm_shard *shard = &array->shards[i];
            if (shard->state == SLURM_SUBMITTED && slurm_task_has_ended(&shard->seen))
                settle(array, shard);
        }
        slurm_explain_wait(array);
        retry_due(array);
    }
    return HONE_OK;
}

static void give_up(const struct slurm_array *array, struct slurm_shard *shard)
{
    if (shard->state != SLURM_SUBMITTED && shard->state != SLURM_DUE)
        return;
    shard->state = array->interrupted ? SLURM_CANCELLED : SLURM_LATE;
    if (array->interrupted)
        shard->message[0] = '\0';
    else if (array->controller_away)
        snprintf(shard->message, sizeof shard->message, "the window ended while Slurm did not answer");
    else if (slurm_task_is_waiting(&shard->seen))
        snprintf(shard->message, sizeof shard->message, "the window ended while it waited in the queue (%s)",
                 shard->seen.reason);
    else
        snprintf(shard->message, sizeof shard->message, "the window ended before it handed anything back");
}

enum hone_status slurm_array_submit(struct slurm_array *array, struct hone_error *err)
{
    catch_signals();
    return submit_due(array, err);
}

enum hone_status slurm_array_await(struct slurm_array *array, struct hone_error *err)
{
    enum hone_status status = follow(array, err);
    array->interrupted = caught;
    slurm_cancel_the_rest(array);
    for (size_t i = 0; i < array->count; i++)
        give_up(array, &array->shards[i]);
    double patience = hone_now() + (caught == SIGTERM ? LAST_WAIT_IF_TERMINATED : LAST_WAIT);
    while (status == HONE_OK && slurm_has_tasks(array) && hone_now() < patience) {
        hone_sleep(LEAST_PAUSE);
        slurm_look(array);
        status = slurm_collect(array, err);
    }
    for (size_t i = 0; i < array->count; i++) {
        const struct slurm_shard *shard = &array->shards[i];
        array->keep_results |= !shard->handed_back && !slurm_task_has_ended(&shard->seen);
    }
    return status;
}
