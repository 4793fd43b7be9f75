#include "tools/bench/answers_echo.h"

#include <sys/socket.h>
#include <unistd.h>
#include <uv.h>

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    static char room[16384];
    *buffer = uv_buf_init(room, sizeof room);
}

static void on_read(uv_stream_t *stream, ssize_t got, const uv_buf_t *buffer)
{
    if (got < 0 || (got > 0 && uv_try_write(stream, &(uv_buf_t){ buffer->base, (size_t)got }, 1) != got))
        uv_close((uv_handle_t *)stream, NULL);
}

/* It has a session of its own, as the daemon does, since the scheduler may group processes by session. */
static int serve(int fd)
{
    uv_pipe_t pipe;
    return setsid() < 0 || uv_pipe_init(uv_default_loop(), &pipe, 0) || uv_pipe_open(&pipe, fd) ||
           uv_read_start((uv_stream_t *)&pipe, on_allocate, on_read) || uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

enum hone_status start_echo(int *fd, struct hone_error *err)
{
    int ends[2];
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (pid < 0)
        return hone_fail(err, HONE_IO, "cannot start the echo server: %m");
    close(ends[pid == 0 ? 0 : 1]);
    if (pid == 0)
        _exit(serve(ends[1]));
    *fd = ends[0];
    return HONE_OK;
}
