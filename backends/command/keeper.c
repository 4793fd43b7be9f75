#include "backends/command/keeper.h"

#include "proto/line.h"
#include "proto/paths.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void keep(int socket, const char *folder)
{
    struct hone_lines lines = { 0 };
    struct hone_error ignored;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL); /* Only the worker's end is reason to stop. */
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "hone-keeper");

    for (cJSON *order; (order = hone_line_receive(&lines, socket, &ignored));) {
        struct hone_child_report report;
        hone_child_run(order, socket, &report);
        cJSON_Delete(order);
        if (send(socket, &report, sizeof report, MSG_NOSIGNAL) != sizeof report)
            break;
    }
    hone_remove_tree(folder);
    _exit(0);
}

enum hone_status hone_keeper_start(struct hone_keeper *keeper, const struct hone_worker *worker, struct hone_error *err)
{
    int sockets[2] = { -1, -1 };
    HONE_TRY(hone_scratch_create(&keeper->scratch, worker->cache_dir, err));
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* Should the keeper die first, its commands become ours. */
    keeper->pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 ? fork() : -1;
    if (keeper->pid == 0) {
        close(sockets[0]);
        close(worker->socket); /* The daemon learns of the worker's death when this closes. */
        close(worker->shared_fd);
        keep(sockets[1], keeper->scratch.path);
    }
    enum hone_status status = keeper->pid > 0 ? HONE_OK : hone_fail(err, HONE_IO, "cannot start a process: %m");
    close(sockets[1]);
    keeper->socket = sockets[0];
    if (status != HONE_OK)
        hone_keeper_stop(keeper);
    return status;
}

bool hone_keeper_run(struct hone_keeper *keeper, const cJSON *order, struct hone_child_report *report)
{
    struct hone_error ignored;
    if (keeper->pid && hone_line_send(keeper->socket, order, &ignored) == HONE_OK &&
        recv(keeper->socket, report, sizeof *report, MSG_WAITALL) == sizeof *report)
        return true;
    hone_keeper_stop(keeper);
    return false;
}

void hone_keeper_stop(struct hone_keeper *keeper)
{
    if (!keeper->pid)
        return;
    close(keeper->socket);
    if (keeper->pid > 0)
        waitpid(keeper->pid, NULL, 0);
    hone_end_descendants();
    hone_remove_tree(keeper->scratch.path);
    close(keeper->scratch.lock);
    keeper->pid = 0;
}
