/* Takes connections while there are descriptors to spare. uv_listen() will not do: out of descriptors, it drops the
 * waiting clients without a word, and once it has lost its reserve it spins, since it cannot be paused. */
#include "daemon/exchange.h"
#include "daemon/server.h"
#include "proto/rpc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* Descriptors that clients never get, so that the store and the workers have theirs; or half, if that is less. */
#define RESERVE 256
#define PAUSE_MILLISECONDS 100
#define ACCEPTS_PER_TURN 64

static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, HONE_MAX_CONNECTIONS + RESERVE));
    setrlimit(RLIMIT_NOFILE, &limit);
}

static size_t most_connections(void)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
    getrlimit(RLIMIT_NOFILE, &limit);
    return MIN(HONE_MAX_CONNECTIONS, limit.rlim_cur - MIN(RESERVE, limit.rlim_cur / 2));
}

static void log_once(struct hone_server *server, const struct hone_error *trouble)
{
    if (!server->turning_away)
        hone_log_warning("%s", trouble->message);
    server->turning_away = true;
}

static void refuse(struct hone_server *server, int fd, const struct hone_error *why)
{
    size_t length;
    log_once(server, why);
    char *line = hone_farewell_line(why, &length);
    if (line)
        send(fd, line, length, MSG_NOSIGNAL);
    free(line);
    close(fd);
}

static void admit(struct hone_server *server, int fd, size_t most)
{
    struct hone_error why;
    struct hone_peer peer = hone_listener_peer(server->socket, fd);
    if (peer.right == HONE_RIGHT_NONE) {
        hone_error_set(&why, HONE_DENIED, "user %u is in neither this daemon's query_group nor its submit_group",
                       (unsigned)peer.user);
        refuse(server, fd, &why);
    } else if (server->connection_count >= most) {
        hone_error_set(&why, HONE_IO, "the daemon has its limit of %zu connections%s", most,
                       most < HONE_MAX_CONNECTIONS ? "; close some, or raise its `ulimit -n`" : "");
        refuse(server, fd, &why);
    } else {
        server->turning_away &= server->connection_count > most / 2;
        hone_connection_open(server, fd, peer);
    }
}

static void listen_again(uv_timer_t *timer);

/* Meanwhile, clients wait in the socket's backlog. */
static void pause_listening(struct hone_server *server, const char *cause)
{
    struct hone_error why;
    hone_error_set(&why, HONE_IO, "cannot accept connections for now: %s", cause);
    log_once(server, &why);
    uv_poll_stop(&server->listener);
    uv_timer_start(&server->listen_again, listen_again, PAUSE_MILLISECONDS, 0);
}

static void on_connections(uv_poll_t *listener, int status, int events)
{
    struct hone_server *server = listener->loop->data;
    size_t most = most_connections();
    if (status < 0) {
        pause_listening(server, uv_strerror(status));
        return;
    }
    for (int turn = 0; turn < ACCEPTS_PER_TURN; turn++) {
        int fd = accept4(server->socket->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0) {
            if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED)
                pause_listening(server, strerror(errno));
            return;
        }
        admit(server, fd, most);
    }
}

static void listen_again(uv_timer_t *timer)
{
    struct hone_server *server = timer->loop->data;
    uv_poll_start(&server->listener, UV_READABLE, on_connections);
}

enum hone_status hone_admission_start(struct hone_server *server, struct hone_error *err)
{
    struct hone_listener *socket = server->socket;
    raise_descriptor_limit();
    HONE_TRY(hone_listener_bind(socket, err));
    int error = listen(socket->fd, SOMAXCONN) == 0 ? 0 : uv_translate_sys_error(errno);
    error = error ? error : uv_timer_init(&server->loop, &server->listen_again);
    error = error ? error : uv_poll_init(&server->loop, &server->listener, socket->fd); /* It becomes non-blocking. */
    error = error ? error : uv_poll_start(&server->listener, UV_READABLE, on_connections);
    return error ? hone_fail(err, HONE_IO, "cannot listen on %s: %s", socket->path, uv_strerror(error)) : HONE_OK;
}

void hone_admission_stop(struct hone_server *server)
{
    hone_listener_unlink(server->socket);
    uv_timer_stop(&server->listen_again);
    uv_close((uv_handle_t *)&server->listener, NULL);
    close(server->socket->fd);
}
