#include "tests/support/worker_link.h"

#include "proto/worker.h"
#include "tests/support/home.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

void worker_start(struct worker_link *worker, const char *folder, int shared_fd)
{
    worker_start_program(worker, WORKER_PROGRAM, folder, shared_fd);
}

void worker_start_program(struct worker_link *worker, const char *program, const char *folder, int shared_fd)
{
    char *const argv[] = { (char *)program, (char *)folder, (char *)folder, NULL };
    posix_spawn_file_actions_t actions;
    int ends[2];
    assert_return_code(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    int shared_copy = fcntl(shared_fd, F_DUPFD_CLOEXEC, HONE_WORKER_SHARED_FD + 1);

    *worker = (struct worker_link){ .socket = ends[0] };
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], HONE_WORKER_SOCKET_FD);
    posix_spawn_file_actions_adddup2(&actions, shared_copy, HONE_WORKER_SHARED_FD);
    assert_int_equal(posix_spawn(&worker->pid, argv[0], &actions, NULL, argv, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    close(shared_copy);
}

void worker_kill(struct worker_link *worker)
{
    if (worker->pid <= 0)
        return;
    kill(worker->pid, SIGKILL);
    waitpid(worker->pid, NULL, 0);
    close(worker->socket);
    hone_lines_clear(&worker->lines);
    worker->pid = 0;
}

void worker_send(struct worker_link *worker, const cJSON *request)
{
    struct hone_error err;
    worker->phases[0] = '\0';
    if (hone_line_send(worker->socket, request, &err) != HONE_OK)
        give_up("%s", err.message);
}

const cJSON *worker_await(struct worker_link *worker, double seconds)
{
    for (;;) {
        size_t length, known = strlen(worker->phases);
        const char *line = hone_lines_next(&worker->lines, &length);
        if (!line) {
            if (poll(&(struct pollfd){ .fd = worker->socket, .events = POLLIN }, 1, (int)(seconds * 1000)) <= 0 ||
                hone_lines_read(&worker->lines, worker->socket) <= 0)
                return NULL;
            continue;
        }
        const cJSON *message = parse_json(format("%.*s", (int)length, line));
        const char *phase = hone_json_text(message, "phase", NULL);
        if (!phase)
            return message;
        if (known == 0 || worker->phases[known - 1] != phase[0])
            hone_append(worker->phases, sizeof worker->phases, "%c", phase[0]);
    }
}

const cJSON *worker_exchange(struct worker_link *worker, const cJSON *request)
{
    worker_send(worker, request);
    const cJSON *reply = worker_await(worker, PATIENCE_SECONDS);
    if (!reply)
        give_up("the worker did not answer %.200s", print_json(request));
    return reply;
}

const cJSON *worker_call(struct worker_link *worker, const char *fmt, ...)
{
    const char *text;
    FORMAT_ARGUMENTS(text, fmt);
    return worker_exchange(worker, parse_json(quoted(text)));
}

const cJSON *worker_result(const cJSON *reply)
{
    if (!hone_json_get(reply, "result"))
        give_up("the worker says %s", print_json(reply));
    return hone_json_get(reply, "result");
}
