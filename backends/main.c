/* hone-worker: the disposable process that holds a device for honed. */
#include "backends/worker.h"
#include "core/device.h"
#include "proto/rpc.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool started_by_daemon(int argc)
{
    struct stat socket, shared;
    return argc == 3 && fstat(HONE_WORKER_SOCKET_FD, &socket) == 0 && S_ISSOCK(socket.st_mode) &&
           fstat(HONE_WORKER_SHARED_FD, &shared) == 0;
}

/* When memory runs out, the loss of a worker costs one trial, which is less than that of any other process. */
static void offer_to_die_first(void)
{
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs("1000", score);
        fclose(score);
    }
}

/* An endless kernel must not outlive the daemon, which also sets our resource limits. */
static void confine(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (poll(&(struct pollfd){ .fd = HONE_WORKER_SOCKET_FD }, 1, 0) > 0)
        _exit(0); /* It died before we asked for that signal, and may have left a request. */
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    offer_to_die_first();

    /* A driver runs a linker, which would keep the socket open after our death. */
    fcntl(HONE_WORKER_SOCKET_FD, F_SETFD, FD_CLOEXEC);
    fcntl(HONE_WORKER_SHARED_FD, F_SETFD, FD_CLOEXEC);
    fcntl(HONE_WORKER_SOCKET_FD, F_SETFL, fcntl(HONE_WORKER_SOCKET_FD, F_GETFL) & ~O_NONBLOCK);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        puts("hone-worker " HONE_VERSION);
        return 0;
    }
    if (!started_by_daemon(argc)) {
        fputs("hone-worker runs kernels for honed, which starts it when needed. Try `hone --help`.\n", stderr);
        return 2;
    }
    confine();
    hone_json_watch_memory();

    char pocl_cache[PATH_MAX];
    snprintf(pocl_cache, sizeof pocl_cache, "%s/pocl", argv[1]);
    setenv("POCL_CACHE_DIR", pocl_cache, false);
    hone_driver_pin_threads();

    struct hone_worker worker = {
        .socket = HONE_WORKER_SOCKET_FD,
        .shared_fd = HONE_WORKER_SHARED_FD,
        .cache_dir = argv[1],
        .blob_dir = argv[2],
    };
    hone_worker_serve(&worker);
    _exit(0); /* A driver's exit handlers can hang. */
}
