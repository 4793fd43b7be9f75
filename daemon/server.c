/* Listens, and stops cleanly. */
#include "daemon/server.h"

#include "daemon/scheduler.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* Progress goes out at most this often, however quickly trials finish. */
#define PACE_MILLISECONDS 50

static void on_pace(uv_timer_t *timer)
{
    hone_calls_review(timer->loop->data);
}

static void on_news(uv_async_t *news)
{
    struct hone_server *server = news->loop->data;
    if (server->stopping || uv_is_active((uv_handle_t *)&server->pace))
        return;
    hone_calls_review(server);
    if (!LIST_EMPTY(&server->waiting))
        uv_timer_start(&server->pace, on_pace, PACE_MILLISECONDS, 0);
}

void hone_server_notify(void *server)
{
    uv_async_send(&((struct hone_server *)server)->news);
}

static void on_connection(uv_stream_t *listener, int status)
{
    if (status == 0)
        hone_connection_accept(listener->loop->data);
    else
        hone_log("cannot accept a connection: %s", uv_strerror(status));
}

static void on_signal(uv_signal_t *handle, int number)
{
    hone_server_stop(handle->loop->data);
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

enum hone_status hone_server_init(struct hone_server *server, const struct hone_daemon *daemon, struct hone_error *err)
{
    static const int stopping_signals[HONE_COUNT(server->signals)] = { SIGTERM, SIGINT, SIGHUP };
    *server = (struct hone_server){ .daemon = daemon };
    int error = uv_loop_init(&server->loop);
    server->loop.data = server;
    error = error ? error : uv_async_init(&server->loop, &server->news, on_news);
    error = error ? error : uv_timer_init(&server->loop, &server->pace);
    error = error ? error : uv_pipe_init(&server->loop, &server->listener, 0);
    for (size_t i = 0; i < HONE_COUNT(server->signals) && !error; i++) {
        if (stopping_signals[i] == SIGHUP && is_ignored(SIGHUP))
            continue; /* as under nohup */
        error = uv_signal_init(&server->loop, &server->signals[i]);
        error = error ? error : uv_signal_start(&server->signals[i], on_signal, stopping_signals[i]);
        uv_unref((uv_handle_t *)&server->signals[i]);
    }
    if (error)
        return hone_fail(err, HONE_IO, "cannot start the event loop: %s", uv_strerror(error));
    uv_unref((uv_handle_t *)&server->news);
    server->recall = hone_recall_new(daemon, &server->loop);
    return server->recall ? HONE_OK : hone_no_memory(err);
}

/* With the lock held, a socket that is already there is stale, unless a daemon of another store answers on it. */
static enum hone_status bind_socket(int fd, const char *path, struct hone_error *err)
{
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool answered = hone_socket_attach(probe, path, false) == 0;
    close(probe);
    if (answered)
        return hone_fail(err, HONE_IO, "a daemon with another store listens on %s; stop it, or set HONE_HOME", path);
    unlink(path);
    if (fchmod(fd, 0600) != 0 || hone_socket_attach(fd, path, true) != 0)
        return hone_fail(err, HONE_IO, "cannot listen on %s: %m", path);
    return HONE_OK;
}

static enum hone_status listen_on(struct hone_server *server, const char *path, struct hone_error *err)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int error = fd < 0 ? -errno : uv_pipe_open(&server->listener, fd);
    if (!error)
        HONE_TRY(bind_socket(fd, path, err));
    error = error ? error : uv_listen((uv_stream_t *)&server->listener, SOMAXCONN, on_connection);
    return error ? hone_fail(err, HONE_IO, "cannot listen on %s: %s", path, uv_strerror(error)) : HONE_OK;
}

enum hone_status hone_server_run(struct hone_server *server, struct hone_error *err)
{
    const struct hone_daemon *daemon = server->daemon;
    HONE_TRY(listen_on(server, daemon->paths.socket, err));
    enum hone_status status = hone_scheduler_recover(daemon->scheduler, err);
    if (status == HONE_OK)
        hone_log("listening on %s", daemon->paths.socket);
    else
        hone_server_stop(server);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    hone_scheduler_stop(daemon->scheduler);
    return status;
}

void hone_server_stop(struct hone_server *server)
{
    struct hone_connection *connection;
    if (server->stopping)
        return;
    server->stopping = true;
    unlink(server->daemon->paths.socket);
    uv_close((uv_handle_t *)&server->listener, NULL);
    uv_timer_stop(&server->pace);
    LIST_FOREACH(connection, &server->connections, link)
    {
        hone_connection_close(connection);
    }
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void hone_server_clear(struct hone_server *server)
{
    uv_walk(&server->loop, close_handle, NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
    hone_recall_free(server->recall);
}
