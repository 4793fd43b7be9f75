/* Runs each lane's jobs, one after another, until the window ends. */
#include "client/launch.h"
#include "tools/nightly/lane.h"
#include "tools/nightly/survey.h"
#include "tools/output.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#define PRIORITY (-100)
#define TICK_MS 100
/* A job may overrun its time by a trial and its finals. Jobs are planned to end this much before the window, and one
 * that still runs is cancelled when a fifth of that remains. */
#define MARGIN_SHARE 0.1
#define MOST_MARGIN_SECONDS 30

static atomic_bool interrupted;

static void on_signal(int number)
{
    interrupted = true;
    if (number == SIGINT) /* A second Ctrl-C ends a client whose daemon does not respond. */
        signal(SIGINT, SIG_DFL);
}

static double margin(const struct night_lane *lane)
{
    return fmin(MOST_MARGIN_SECONDS, MARGIN_SHARE * hone_json_number(lane->work, "window", 0));
}

static double time_left(const struct night_lane *lane)
{
    return lane->ends - margin(lane) - night_clock();
}

static bool must_stop(const struct night_lane *lane)
{
    return interrupted || night_clock() >= lane->ends - margin(lane) / 5;
}

enum hone_status cli_night_record(struct cli *cli, const cJSON *work, cJSON *news, cJSON **result,
                                  struct hone_error *err)
{
    static const char *const members[] = { "key", "plan", "name", "started", "window" };
    cJSON *params = news ? news : cJSON_CreateObject(), *reply;
    hone_json_put_members(params, work, members, HONE_COUNT(members));
    enum hone_status status = hone_remote_call(&cli->remote, "record_night", params, &reply, err);
    cJSON_Delete(params);
    if (result)
        *result = reply;
    else
        cJSON_Delete(reply);
    return status;
}

static enum hone_status record_job(struct night_lane *lane, const struct night_batch *batch, long long job,
                                   cJSON **usage, struct hone_error *err)
{
    cJSON *news = cli_job_params(job);
    cJSON_AddStringToObject(news, "suite", batch->group->suite);
    cJSON_AddStringToObject(news, "phase", night_phases[batch->phase].key);
    return cli_night_record(&lane->cli, lane->work, news, usage, err);
}

/* "until" keeps the job out of the day even if this process is killed. The daemon divides a job's time by the square
 * roots of its weights. */
static enum hone_status submit(struct night_lane *lane, const struct night_batch *batch, long long *job,
                               struct hone_error *err)
{
    cJSON *params = cJSON_Duplicate(batch->group->request, true), *reply;
    cJSON *problems = cJSON_AddArrayToObject(params, "problems");
    bool checking = batch->phase == NIGHT_CHECK;
    for (size_t i = 0; i < batch->count; i++) {
        const struct night_item *item = lane->chosen[i];
        cJSON_AddNumberToObject(cli_push_problem(problems, item->row), "weight", checking ? 1 : pow(item->seconds, 2));
    }
    hone_json_put(params, checking ? "check" : "canary", cJSON_CreateTrue());
    hone_json_put(params, "remeasure", cJSON_CreateBool(night_remeasures(lane->chosen[0], batch->phase)));
    hone_json_put(params, "retry", cJSON_CreateBool(!checking && batch->phase != NIGHT_DEEPEN));
    hone_json_put(params, "time", cJSON_CreateNumber(batch->seconds));
    hone_json_put(params, "priority", cJSON_CreateNumber(PRIORITY));
    hone_json_put(params, "until", cJSON_CreateNumber((double)time(NULL) + 1 + lane->ends - night_clock()));
    enum hone_status status = hone_remote_call(&lane->cli.remote, "submit", params, &reply, err);
    *job = (long long)hone_json_number(reply, "job", 0);
    cJSON_Delete(reply);
    cJSON_Delete(params);
    return status;
}

static enum hone_status await_report(struct night_lane *lane, long long job, cJSON **report, struct hone_error *err)
{
    struct hone_remote *remote = &lane->cli.remote;
    cJSON *params = cli_job_params(job);
    enum hone_status status = hone_remote_send(remote, "watch", params, err);
    int64_t id = remote->last_id;
    for (bool cancelled = false; status == HONE_OK && !*report;) {
        cJSON *message;
        status = hone_remote_receive(remote, TICK_MS, &message, err);
        if (hone_remote_is_reply(message, id)) {
            status = hone_remote_take_result(message, report, err);
        } else if (status == HONE_OK && !cancelled && must_stop(lane)) {
            status = hone_remote_send(remote, "cancel", params, err);
            cancelled = true;
        }
        cJSON_Delete(message);
    }
    cJSON_Delete(params);
    return status;
}

/* A search that adds nothing to a space has no more to give tonight. */
static enum hone_status take_stock(struct night_lane *lane, const struct night_batch *batch, struct hone_error *err)
{
    bool deep = batch->phase == NIGHT_DEEPEN && !must_stop(lane);
    for (size_t i = 0; i < batch->count; i++)
        lane->chosen[i]->tried = hone_json_number(lane->chosen[i]->row, "tried", 0);
    HONE_TRY(night_refresh(lane, batch, deep, err));
    for (size_t i = 0; deep && i < batch->count; i++) {
        struct night_item *item = lane->chosen[i];
        item->spent |= hone_json_number(item->row, "tried", 0) <= item->tried && !item->passed_over;
    }
    return HONE_OK;
}

static enum hone_status read_history(struct night_lane *lane, const struct night_batch *batch, long long job,
                                     struct hone_error *err)
{
    cJSON *params = cli_job_params(job), *reply;
    enum hone_status status = hone_remote_call(&lane->cli.remote, "history", params, &reply, err);
    night_absorb_history(lane, batch, hone_json_get(reply, "history"));
    cJSON_Delete(params);
    cJSON_Delete(reply);
    return status;
}

static enum hone_status run_job(struct night_lane *lane, const struct night_batch *batch, long long job,
                                struct hone_error *err)
{
    cJSON *report = NULL, *usage = NULL;
    cli_note("%s: job %lld: %s, %s of %s", lane->device, job, night_phases[batch->phase].phrase,
             cli_format_count((double)batch->count, "problem").text, batch->group->suite);
    enum hone_status filed = record_job(lane, batch, job, NULL, err);
    HONE_TRY(await_report(lane, job, &report, err));
    enum hone_status status = record_job(lane, batch, job, &usage, err);
    double seconds = hone_json_number(usage, "seconds", 0), trials = hone_json_number(usage, "trials", 0);
    bool cancelled = hone_json_is(report, "state", "cancelled");
    /* With time to spare, a cancellation was a person's, and the job's problems wait for another night. */
    bool cut_short =
        cancelled ? must_stop(lane) || batch->seconds - seconds > time_left(lane) : seconds >= 0.9 * batch->seconds;
    night_absorb(lane, batch, report, cut_short);
    lane->seconds[batch->phase] += seconds;
    lane->trials[batch->phase] += trials;
    batch->group->seconds += seconds;
    batch->group->trials += trials;
    cJSON_Delete(report);
    cJSON_Delete(usage);
    HONE_TRY(status != HONE_OK ? status : filed);
    if (batch->phase != NIGHT_CHECK)
        HONE_TRY(read_history(lane, batch, job, err));
    return take_stock(lane, batch, err);
}

/* Another suite or a person may have tuned the batch's problems since they were surveyed. */
static enum hone_status run_batch(struct night_lane *lane, struct night_batch *batch, struct hone_error *err)
{
    long long job;
    HONE_TRY(night_refresh(lane, batch, batch->phase == NIGHT_DEEPEN, err));
    for (size_t i = 0; i < batch->count; i++)
        if (!night_is_due(lane->chosen[i], batch->phase))
            return HONE_OK;
    batch->seconds = fmin(batch->seconds, time_left(lane));
    if (batch->seconds <= 0 || interrupted)
        return HONE_OK;
    enum hone_status status = submit(lane, batch, &job, err);
    if (status == HONE_OK)
        return run_job(lane, batch, job, err);
    if (batch->count > 1 || status >= HONE_NOMEM)
        return status;
    night_fail_item(lane, lane->chosen[0], err->message); /* Only a problem on its own is refused for its space. */
    lane->chosen[0]->check_is_settled = true;
    return HONE_OK;
}

static enum hone_status run_lane(struct night_lane *lane, struct hone_error *err)
{
    struct night_batch batch;
    while (!must_stop(lane) && time_left(lane) > 0) {
        bool found = night_next(lane, time_left(lane), &batch);
        if (!found || batch.phase == NIGHT_DEEPEN) {
            HONE_TRY(night_sound(lane, fmin(2, time_left(lane) / 20), err));
            found = night_next(lane, time_left(lane), &batch);
        }
        if (!found)
            break;
        HONE_TRY(night_close_batch(lane, &batch, run_batch(lane, &batch, err), err));
    }
    return HONE_OK;
}

static void break_off(cJSON *outcome, const struct hone_error *why)
{
    hone_json_put(outcome, "state", cJSON_CreateString("interrupted"));
    if (why)
        hone_json_put(outcome, "message", cJSON_CreateString(why->message));
}

static void *serve_lane(void *argument)
{
    struct night_lane *lane = argument;
    struct hone_error err;
    if (hone_remote_open_or_launch(&lane->cli.remote, &err) != HONE_OK || run_lane(lane, &err) != HONE_OK)
        break_off(lane->outcome, &err);
    night_tally(lane);
    return NULL;
}

static void serve_lanes(struct night_lane *lanes, double ends, cJSON *outcome)
{
    struct night_lane *unstarted = lanes;
    for (struct night_lane *lane = lanes; lane; lane = lane->next)
        lane->ends = ends;
    while (unstarted && pthread_create(&unstarted->thread, NULL, serve_lane, unstarted) == 0)
        unstarted = unstarted->next;
    for (struct night_lane *lane = lanes; lane != unstarted; lane = lane->next) {
        pthread_join(lane->thread, NULL);
        cli_outcome_add(outcome, lane->outcome);
        if (hone_json_get(lane->outcome, "message"))
            hone_json_put_copy(outcome, "message", hone_json_get(lane->outcome, "message"));
    }
    for (; unstarted; unstarted = unstarted->next)
        cli_outcome_fail(outcome, unstarted->groups->suite, unstarted->device, "cannot start a thread for the device");
}

cJSON *cli_night_perform(struct cli *cli, const cJSON *work, struct hone_error *err)
{
    static const int signals[] = { SIGINT, SIGTERM };
    const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
    struct night_lane *lanes = NULL;
    double ends = night_clock() + hone_json_number(work, "window", 0);
    for (size_t i = 0; i < HONE_COUNT(signals); i++)
        sigaction(signals[i], &action, NULL);
    if ((!cli->remote.open && hone_remote_open_or_launch(&cli->remote, err) != HONE_OK) ||
        cli_night_record(cli, work, NULL, NULL, err) != HONE_OK)
        return NULL;
    cJSON *outcome = cli_outcome_new();
    if (night_lanes_open(cli, work, outcome, &lanes, err) == HONE_OK)
        serve_lanes(lanes, ends, outcome);
    else
        break_off(outcome, err);
    if (interrupted)
        break_off(outcome, NULL);
    night_lanes_free(lanes);
    if (!outcome)
        hone_error_set(err, HONE_NOMEM, "out of memory");
    return outcome;
}
