/* Sees requests through: onto the thread pool, into the wait for a job, and back to their connection. */
#include "daemon/exchange.h"
#include "daemon/scheduler.h"
#include "daemon/server.h"

#include <stdlib.h>
#include <string.h>

struct hone_pending {
    uv_work_t work;
    struct hone_connection *connection;
    LIST_ENTRY(hone_pending) link;
    const char *line;
    size_t length;
    struct hone_exchange exchange;
    bool holding; /* its connection */
    uint64_t progress_version;
};

static void release(struct hone_pending *pending)
{
    if (pending->holding)
        pending->connection->held = false;
    pending->holding = false;
}

static void discard(struct hone_pending *pending)
{
    release(pending);
    pending->connection->calls--;
    hone_exchange_clear(&pending->exchange);
    free(pending);
}

static void work(uv_work_t *request)
{
    struct hone_pending *pending = (struct hone_pending *)request;
    const struct hone_daemon *daemon = pending->connection->server->daemon;
    if (pending->exchange.method)
        hone_exchange_finish(&pending->exchange, daemon);
    else
        hone_exchange_begin(&pending->exchange, daemon, pending->line, pending->length);
}

static void after_work(uv_work_t *request, int status);

static void send_progress(struct hone_pending *pending, cJSON *progress)
{
    size_t length = 0;
    char *line = hone_progress_line(progress, &length);
    hone_connection_send(pending->connection, line, length);
}

/* The job's state is one row by its key, which is cheap enough for the loop. Returns whether the request has left the
 * waiting list. */
static bool check_job(struct hone_pending *pending, bool first)
{
    struct hone_server *server = pending->connection->server;
    struct hone_error err;
    int64_t job = hone_method_job(pending->exchange.params);
    cJSON *summary = hone_store_job(server->daemon->store, job, &err);
    int state = hone_name_index(hone_json_text(summary, "state", ""), hone_job_state_names, HONE_JOB_STATE_COUNT);
    cJSON_Delete(summary);
    if (state != HONE_QUEUED && state != HONE_RUNNING) {
        LIST_REMOVE(pending, link);
        uv_queue_work(&server->loop, &pending->work, work, after_work);
        return true;
    }
    if (first && state == HONE_QUEUED && (pending->exchange.method->flags & HONE_SENDS_PROGRESS)) {
        cJSON *progress = cJSON_CreateObject();
        cJSON_AddNumberToObject(progress, "job", (double)job);
        cJSON_AddStringToObject(progress, "state", hone_job_state_names[state]);
        send_progress(pending, progress);
    }
    return false;
}

static void push_progress(struct hone_pending *pending)
{
    struct hone_connection *connection = pending->connection;
    if (!(pending->exchange.method->flags & HONE_SENDS_PROGRESS) ||
        uv_stream_get_write_queue_size((uv_stream_t *)&connection->pipe) > 0)
        return;
    cJSON *progress = hone_scheduler_progress(connection->server->daemon->scheduler,
                                              hone_method_job(pending->exchange.params), &pending->progress_version);
    if (progress)
        send_progress(pending, progress);
}

static void after_work(uv_work_t *request, int status)
{
    struct hone_pending *pending = (struct hone_pending *)request;
    struct hone_connection *connection = pending->connection;
    struct hone_exchange *exchange = &pending->exchange;
    if (exchange->answered) {
        bool stops = exchange->method && (exchange->method->flags & HONE_STOPS_DAEMON);
        hone_connection_send(connection, exchange->reply, exchange->reply_length);
        exchange->reply = NULL;
        discard(pending);
        if (stops)
            hone_server_stop(connection->server);
    } else {
        LIST_INSERT_HEAD(&connection->server->waiting, pending, link);
        if (!check_job(pending, true) && (exchange->method->flags & HONE_SENDS_PROGRESS)) {
            release(pending);
            push_progress(pending);
        }
    }
    hone_connection_advance(connection);
}

void hone_calls_start(struct hone_connection *connection, const char *line, size_t length)
{
    struct hone_pending *pending = malloc(sizeof *pending);
    if (!pending) {
        hone_connection_close(connection);
        return;
    }
    *pending = (struct hone_pending){ .connection = connection, .line = line, .length = length, .holding = true };
    connection->held = true;
    connection->calls++;
    uv_queue_work(&connection->server->loop, &pending->work, work, after_work);
}

void hone_calls_review(struct hone_server *server)
{
    uint64_t endings = hone_scheduler_endings(server->daemon->scheduler);
    for (struct hone_pending *pending = LIST_FIRST(&server->waiting), *next; pending; pending = next) {
        next = LIST_NEXT(pending, link);
        if (endings == server->endings || !check_job(pending, false))
            push_progress(pending);
    }
    server->endings = endings;
}

void hone_calls_drop(struct hone_connection *connection)
{
    if (connection->calls == 0)
        return;
    for (struct hone_pending *pending = LIST_FIRST(&connection->server->waiting), *next; pending; pending = next) {
        next = LIST_NEXT(pending, link);
        if (pending->connection == connection) {
            LIST_REMOVE(pending, link);
            discard(pending);
        }
    }
}
