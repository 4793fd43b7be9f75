/* Moves lines over a client's socket. A client that does not read its replies is not read from either. */
#include "daemon/exchange.h"
#include "daemon/server.h"
#include "proto/rpc.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define READ_SIZE 16384
#define MAX_WATCHES 256
#define SWEEP_MILLISECONDS 1000

struct write {
    uv_write_t request;
    char *line;
    size_t length;
};

static void on_closed(uv_handle_t *handle)
{
    struct hone_connection *connection = handle->data;
    connection->closed = true;
    connection->server->connection_count--;
    hone_connection_advance(connection);
}

void hone_connection_close(struct hone_connection *connection)
{
    if (!uv_is_closing((uv_handle_t *)&connection->pipe))
        uv_close((uv_handle_t *)&connection->pipe, on_closed);
    hone_hoard_note(connection);
}

static void on_written(uv_write_t *request, int status)
{
    struct write *write = (struct write *)request;
    struct hone_connection *connection = request->handle->data;
    connection->unsent -= write->length;
    free(write->line);
    free(write);
    connection->writes--;
    if (status < 0)
        hone_connection_close(connection);
    else
        hone_connection_advance(connection);
}

void hone_connection_send(struct hone_connection *connection, char *line, size_t length)
{
    uv_stream_t *stream = (uv_stream_t *)&connection->pipe;
    uv_buf_t rest = { .base = line, .len = line && !uv_is_closing((uv_handle_t *)stream) ? length : 0 };
    int sent = rest.len ? uv_try_write(stream, &rest, 1) : 0;
    if (sent > 0)
        rest = (uv_buf_t){ .base = line + sent, .len = length - (size_t)sent };
    struct write *write = rest.len ? malloc(sizeof *write) : NULL;
    if (write && uv_write(&write->request, stream, &rest, 1, on_written) == 0) {
        write->line = line;
        write->length = length;
        connection->writes++;
        connection->unsent += length;
        return;
    }
    if (rest.len)
        hone_connection_close(connection);
    free(write);
    free(line);
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    struct hone_connection *connection = handle->data;
    char *room = hone_lines_room(&connection->lines, READ_SIZE);
    *buffer = uv_buf_init(room, room ? READ_SIZE : 0);
}

static void on_read(uv_stream_t *stream, ssize_t got, const uv_buf_t *buffer)
{
    struct hone_connection *connection = stream->data;
    if (got == UV_EOF) {
        /* The last request may lack its newline. */
        char *room = hone_lines_room(&connection->lines, 1);
        if (room) {
            *room = '\n';
            connection->lines.end++;
        }
        connection->ended = true;
    } else if (got < 0) {
        hone_connection_close(connection);
    } else {
        connection->lines.end += (size_t)got;
    }
    hone_connection_advance(connection);
}

static void refuse_long_line(struct hone_connection *connection)
{
    struct hone_exchange exchange = { 0 };
    hone_exchange_refuse(&exchange, HONE_RPC_INVALID_REQUEST, HONE_REQUEST_TOO_LONG);
    hone_connection_send(connection, exchange.reply, exchange.reply_length);
    connection->discarding = true;
}

static bool is_ready(const struct hone_connection *connection)
{
    const uv_stream_t *stream = (const uv_stream_t *)&connection->pipe;
    return !connection->held && connection->calls < MAX_WATCHES && uv_stream_get_write_queue_size(stream) == 0 &&
           !uv_is_closing((const uv_handle_t *)stream);
}

/* Returns whether it needs more input. */
static bool start_requests(struct hone_connection *connection)
{
    struct hone_lines *lines = &connection->lines;
    size_t length;
    for (const char *line; is_ready(connection) && (line = hone_lines_next(lines, &length));) {
        bool skipped = connection->discarding || strspn(line, " \t\r") >= length;
        connection->discarding = false;
        if (!skipped)
            hone_calls_start(connection, line, length);
    }
    if (!connection->lent)
        hone_lines_shrink(lines, READ_SIZE);
    if (!is_ready(connection))
        return false;
    if (lines->end - lines->start > HONE_MAX_REQUEST_BYTES)
        refuse_long_line(connection);
    if (connection->discarding)
        hone_lines_clear(lines);
    return true;
}

/* Whether the client has closed its socket, not just its sending side, so that nobody would read a reply. */
static bool has_hung_up(const struct hone_connection *connection)
{
    struct pollfd peer = { 0 };
    return uv_fileno((const uv_handle_t *)&connection->pipe, &peer.fd) == 0 && poll(&peer, 1, 0) > 0;
}

static void on_sweep(uv_timer_t *timer)
{
    struct hone_server *server = timer->loop->data;
    struct hone_connection *connection;
    LIST_FOREACH(connection, &server->connections, link)
    {
        if (!connection->reading && !connection->closed)
            hone_connection_advance(connection);
    }
}

/* Whether the connection only waits for jobs, on behalf of a client that has left. libuv reports nothing about a stream
 * that is neither read nor written, so one whose client is still there is looked at again later. */
static bool is_deserted(const struct hone_connection *connection, bool hungry)
{
    uv_timer_t *sweep = &connection->server->sweep;
    if (hungry ? !connection->ended : connection->held || connection->calls < MAX_WATCHES)
        return false;
    if (has_hung_up(connection))
        return true;
    if (!uv_is_active((uv_handle_t *)sweep))
        uv_timer_start(sweep, on_sweep, SWEEP_MILLISECONDS, 0);
    return false;
}

void hone_connection_advance(struct hone_connection *connection)
{
    uv_stream_t *stream = (uv_stream_t *)&connection->pipe;
    if (connection->closed) {
        hone_calls_drop(connection);
        if (connection->calls == 0) {
            LIST_REMOVE(connection, link);
            hone_lines_clear(&connection->lines);
            free(connection);
        }
        return;
    }
    bool hungry = start_requests(connection);
    if (uv_is_closing((uv_handle_t *)stream))
        return;
    bool idle = connection->calls == 0 && connection->writes == 0;
    if ((hungry && connection->ended && idle) || is_deserted(connection, hungry)) {
        hone_connection_close(connection);
        return;
    }
    /* Pausing costs system calls, and most clients send nothing more until they have their reply. */
    bool quiet = !connection->lent && connection->lines.start == connection->lines.end;
    bool read = (hungry || quiet) && !connection->ended;
    if (read != connection->reading && (read ? uv_read_start(stream, on_allocate, on_read) : uv_read_stop(stream)) != 0)
        hone_connection_close(connection);
    connection->reading = read;
    hone_hoard_note(connection);
}

void hone_connection_open(struct hone_server *server, int fd, struct hone_peer peer)
{
    struct hone_connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        close(fd);
        return;
    }
    connection->server = server;
    connection->peer = peer;
    connection->pipe.data = connection;
    uv_pipe_init(&server->loop, &connection->pipe, 0);
    LIST_INSERT_HEAD(&server->connections, connection, link);
    server->connection_count++;
    if (uv_pipe_open(&connection->pipe, fd) != 0) {
        close(fd);
        hone_connection_close(connection);
    }
    hone_connection_advance(connection);
}
