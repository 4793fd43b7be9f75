/* Sees requests through: answered at once from memory, or onto the thread pool, into the wait for a job, and back to
 * their connection. */
#include "daemon/exchange.h"
#include "daemon/scheduler.h"
#include "daemon/server.h"

#include <malloc.h>
#include <stdlib.h>

/* After a message this long, the memory that it took is handed back to the system. */
#define LARGE_MESSAGE (256 << 10)
/* A longer line is parsed off the loop. */
#define SHORT_LINE 4096

struct hone_pending {
    uv_work_t work;
    struct hone_connection *connection;
    LIST_ENTRY(hone_pending) link;
    const char *line; /* until it has been read */
    size_t length;
    struct hone_exchange exchange;
    struct hone_lesson lesson;
    bool teaches; /* it was not recalled, but a later one like it may be */
    bool begun;
    bool holding;     /* its connection */
    bool told_queued; /* the client's latest news is that the job is queued */
    uint64_t endings; /* the scheduler's count just before the last look at the job */
    uint64_t progress_version;
};

static void release(struct hone_pending *pending)
{
    if (pending->holding)
        pending->connection->held = pending->connection->lent = false;
    pending->holding = false;
}

static void discard(struct hone_pending *pending)
{
    release(pending);
    pending->connection->calls--;
    hone_exchange_clear(&pending->exchange);
    free(pending);
}

static void read_request(struct hone_pending *call)
{
    hone_exchange_read(&call->exchange, call->line, call->length);
    hone_exchange_authorise(&call->exchange, call->connection->peer);
}

static void begin(struct hone_pending *pending, const struct hone_daemon *daemon)
{
    struct hone_exchange *exchange = &pending->exchange;
    if (pending->line)
        read_request(pending);
    pending->begun = true;
    if (pending->teaches) {
        struct hone_error err = { HONE_NOMEM, "out of memory" };
        cJSON *answer = exchange->method->run(daemon, exchange->params, &err);
        hone_lesson_fill(&pending->lesson, daemon, exchange->params, answer);
        hone_exchange_answer(exchange, answer, &err);
    } else if (!exchange->answered) {
        hone_exchange_begin(exchange, daemon);
    }
}

static void work(uv_work_t *request)
{
    struct hone_pending *pending = (struct hone_pending *)request;
    const struct hone_daemon *daemon = pending->connection->server->daemon;
    pending->endings = hone_scheduler_endings(daemon->scheduler);
    if (pending->begun)
        hone_exchange_resume(&pending->exchange, daemon);
    else
        begin(pending, daemon);
    if (pending->exchange.answered && pending->length + pending->exchange.reply_length > LARGE_MESSAGE)
        malloc_trim(0);
}

static void after_work(uv_work_t *request, int status);

static void send_progress(struct hone_pending *pending, cJSON *progress)
{
    size_t length = 0;
    char *line = hone_progress_line(progress, &length);
    hone_connection_send(pending->connection, line, length);
}

static void announce_queued(struct hone_pending *pending)
{
    cJSON *progress = cJSON_CreateObject();
    cJSON_AddNumberToObject(progress, "job", (double)hone_method_job(pending->exchange.params));
    cJSON_AddStringToObject(progress, "state", hone_job_state_names[HONE_QUEUED]);
    send_progress(pending, progress);
    pending->told_queued = true;
}

static void push_progress(struct hone_pending *pending)
{
    struct hone_connection *connection = pending->connection;
    if (!(pending->exchange.method->flags & HONE_SENDS_PROGRESS) ||
        uv_stream_get_write_queue_size((uv_stream_t *)&connection->pipe) > 0)
        return;
    cJSON *progress = hone_scheduler_progress(connection->server->daemon->scheduler,
                                              hone_method_job(pending->exchange.params), &pending->progress_version);
    if (progress) {
        send_progress(pending, progress);
        pending->told_queued = false;
    }
}

/* Sends progress, and has a waiting request look at its job again if any has ended since it last did. */
static void review(struct hone_pending *pending)
{
    struct hone_server *server = pending->connection->server;
    push_progress(pending);
    if (pending->endings != hone_scheduler_endings(server->daemon->scheduler)) {
        LIST_REMOVE(pending, link);
        uv_queue_work(&server->loop, &pending->work, work, after_work);
    }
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
        hone_recall_learn(connection->server->recall, &pending->lesson);
        discard(pending);
        if (stops)
            hone_server_stop(connection->server);
    } else {
        if (exchange->method->flags & HONE_SENDS_PROGRESS) {
            release(pending);
            if (exchange->queued && !pending->told_queued)
                announce_queued(pending);
        }
        LIST_INSERT_HEAD(&connection->server->waiting, pending, link);
        review(pending);
    }
    hone_connection_advance(connection);
}

static void read_and_recall(struct hone_pending *call)
{
    static const struct hone_error no_memory = { HONE_NOMEM, "out of memory" };
    struct hone_exchange *exchange = &call->exchange;
    read_request(call);
    call->line = NULL;
    call->teaches = !exchange->answered && hone_recall_covers(exchange->method->name, exchange->params);
    const char *answer =
        call->teaches ? hone_recall_find(call->connection->server->recall, exchange->params, &call->lesson) : NULL;
    if (answer)
        hone_exchange_answer(exchange, cJSON_CreateRaw(answer), &no_memory);
}

void hone_calls_start(struct hone_connection *connection, const char *line, size_t length)
{
    struct hone_pending call = { .connection = connection, .line = line, .length = length, .holding = true };
    if (length <= SHORT_LINE)
        read_and_recall(&call);
    if (call.exchange.answered) {
        hone_connection_send(connection, call.exchange.reply, call.exchange.reply_length);
        return;
    }
    struct hone_pending *pending = malloc(sizeof *pending);
    if (!pending) {
        hone_exchange_clear(&call.exchange);
        hone_connection_close(connection);
        return;
    }
    *pending = call;
    connection->held = true;
    connection->lent = call.line != NULL;
    connection->calls++;
    uv_queue_work(&connection->server->loop, &pending->work, work, after_work);
}

void hone_calls_review(struct hone_server *server)
{
    for (struct hone_pending *pending = LIST_FIRST(&server->waiting), *next; pending; pending = next) {
        next = LIST_NEXT(pending, link);
        review(pending);
    }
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
