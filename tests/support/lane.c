#include "tests/support/lane.h"

#include "client/launch.h"
#include "tests/support/home.h"

#include <sqlite3.h>
#include <stdio.h>

#define MAX_FAILED_STARTS 100

#define break_lane(lane, ...) (snprintf((lane)->fault, sizeof(lane)->fault, __VA_ARGS__), (lane)->broken = true)

/* Each look has a connection of its own, since one that stayed open would spare a new daemon the log's recovery. */
static long stored_trials(long long job)
{
    char sql[96];
    sqlite3 *db = NULL;
    sqlite3_stmt *statement = NULL;
    snprintf(sql, sizeof sql, "SELECT count(*) FROM job_trials WHERE job_id = %lld", job);
    sqlite3_open_v2("hone.db", &db, SQLITE_OPEN_READONLY, NULL);
    sqlite3_busy_timeout(db, 1000 * PATIENCE_SECONDS);
    bool counted =
        sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK && sqlite3_step(statement) == SQLITE_ROW;
    long count = counted ? (long)sqlite3_column_int64(statement, 0) : -1;
    sqlite3_finalize(statement);
    sqlite3_close(db);
    return count;
}

/* A daemon may be killed as it starts. Any other failure breaks the lane, unless it is the loss of the connection. */
static bool connect_lane(struct lane *lane)
{
    struct hone_error err;
    for (int failures = 0; !lane->remote.open && !lane->broken;)
        if (hone_remote_open_or_launch(&lane->remote, &err) != HONE_OK && ++failures == MAX_FAILED_STARTS)
            break_lane(lane, "%s", err.message);
    return !lane->broken;
}

static cJSON *call(struct lane *lane, const char *method, const char *text)
{
    struct hone_error err;
    cJSON *result = NULL, *params = hone_json_parse(text, strlen(text), &err);
    if (connect_lane(lane) && hone_remote_call(&lane->remote, method, params, &result, &err) != HONE_OK &&
        lane->remote.open)
        break_lane(lane, "%s: %s", method, err.message);
    cJSON_Delete(params);
    return result;
}

/* Returns 0 if the daemon died first. The job may have been stored even so, which is why no shape is sent twice. */
static long long submit_next(struct lane *lane)
{
    char params[512];
    int number = lane->submissions++, m = 16 + number % 64, n = 16 + number / 64;
    snprintf(params, sizeof params,
             "{\"op\":\"gemm\",\"device\":\"%s\",\"trials\":%d,%s,\"problems\":["
             "{\"shape\":{\"m\":%d,\"n\":%d,\"k\":32}},{\"shape\":{\"m\":%d,\"n\":%d,\"k\":64}}]}",
             lane->device, lane->trials, lane->more, m, n, m, n);
    cJSON *result = call(lane, "submit", params);
    long long job = (long long)hone_json_number(result, "job", 0);
    cJSON_Delete(result);
    snprintf(params, sizeof params, "{\"op\":\"gemm\",\"device\":\"%s\",\"shape\":{\"m\":%d,\"n\":%d,\"k\":48}}",
             lane->device, m, n);
    cJSON_Delete(call(lane, "best", params));
    return job;
}

/* Returns whether the job has ended. `*reported` is the most trials that it has been said to have. */
static bool hear(struct lane *lane, long long job, const cJSON *message, long *reported)
{
    const cJSON *progress = hone_json_get(message, "params");
    bool ended = hone_remote_is_reply(message, lane->remote.last_id);
    long trials = (long)(hone_json_number(progress, "problems_done", ended ? LANE_PROBLEMS : 0) * lane->trials +
                         hone_json_number(progress, "trials", 0));
    if (ended && !hone_json_is(hone_json_get(message, "result"), "state", "done"))
        break_lane(lane, "job %lld is not done: %s", job,
                   hone_json_text(hone_json_get(message, "result"), "message", "the reply is an error"));
    lane->news += trials > *reported;
    *reported = trials > *reported ? trials : *reported;
    return ended;
}

static void follow(struct lane *lane, long long job)
{
    struct hone_error err;
    long reported = 0;
    cJSON *params = cJSON_CreateObject(), *message;
    cJSON_AddNumberToObject(params, "job", (double)job);
    for (bool ended = false; !ended && connect_lane(lane);) {
        (void)hone_remote_send(&lane->remote, "watch", params, &err);
        while (lane->remote.open && !ended && !lane->broken) {
            if (hone_remote_receive(&lane->remote, 1000 * PATIENCE_SECONDS, &message, &err) == HONE_OK && !message)
                break_lane(lane, "job %lld stands still", job);
            ended = message && hear(lane, job, message, &reported);
            cJSON_Delete(message);
            long stored = stored_trials(job);
            if (stored < reported && !lane->broken)
                break_lane(lane, "job %lld was said to have %ld trials, but the store has %ld", job, reported, stored);
        }
    }
    cJSON_Delete(params);
}

static void *keep_busy(void *argument)
{
    struct lane *lane = argument;
    while (!lane->ending && !lane->broken && lane->job_count < MAX_LANE_JOBS) {
        long long job = submit_next(lane);
        if (job)
            follow(lane, lane->jobs[lane->job_count++] = job);
    }
    hone_remote_close(&lane->remote);
    return NULL;
}

void lane_start(struct lane *lane)
{
    assert_int_equal(pthread_create(&lane->thread, NULL, keep_busy, lane), 0);
}

void lane_end(struct lane *lane)
{
    if (!atomic_exchange(&lane->ending, true))
        pthread_join(lane->thread, NULL);
}
