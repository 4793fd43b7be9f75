/* honed: the tuning daemon. It runs in the foreground and logs to standard error. */
#include "daemon/build_cache.h"
#include "daemon/devices.h"
#include "daemon/misses.h"
#include "daemon/scheduler.h"
#include "daemon/server.h"
#include "proto/rpc.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, EXIT_TROUBLE = 3 };

static const char usage[] = "usage: honed [--version]\n\n"
                            "Runs hone's daemon in the foreground until SIGTERM or `hone stop`. `hone` starts it when\n"
                            "needed. HONE_HOME=DIR puts its socket, store, caches and log in DIR.\n";

static enum hone_status find_device(void *devices, const char *id, struct hone_device_info *device,
                                    struct hone_error *err)
{
    return hone_devices_find(devices, id, device, err);
}

static void announce_change(void *context, int64_t problem)
{
    const struct hone_server *server = context;
    hone_recall_changed(server->recall, problem);
    hone_board_tend(server->daemon->board);
    hone_board_advance(server->daemon->board);
}

/* The board holds nothing that must last, so one that cannot be written, such as another user's, is replaced. */
static struct hone_board *open_board(const char *path, struct hone_error *err)
{
    struct hone_board *board = hone_board_open(path, err);
    if (board && hone_board_is_writable(board))
        return board;
    hone_board_close(board);
    if (remove(path) == 0 || errno == ENOENT)
        return hone_board_open(path, err);
    hone_error_set(err, HONE_IO, "cannot write to %s, nor remove it: %m", path);
    return NULL;
}

static enum hone_status open_parts(struct hone_daemon *daemon, struct hone_server *server, struct hone_error *err)
{
    daemon->devices = hone_devices_new(daemon);
    daemon->scheduler = hone_scheduler_new(daemon, hone_server_notify, server);
    if (!daemon->devices || !daemon->scheduler)
        return hone_no_memory(err);
    daemon->store = hone_store_open(daemon->paths.store, err);
    daemon->board = daemon->store ? open_board(daemon->paths.board, err) : NULL;
    if (!daemon->board)
        return hone_failure(err);
    daemon->catalog = (struct hone_catalog){ daemon->store, find_device, daemon->devices };
    hone_store_on_change(daemon->store, announce_change, server);
    hone_board_advance(daemon->board); /* The store may be new, or the last daemon may have died after a commit. */
    daemon->misses = hone_misses_start(daemon, err);
    return daemon->misses ? HONE_OK : hone_failure(err);
}

static enum hone_status serve(struct hone_daemon *daemon, struct hone_error *err)
{
    struct hone_server server;
    HONE_TRY(hone_sibling_program("hone-worker", daemon->worker_program, err));
    HONE_TRY(hone_server_init(&server, daemon, err));
    enum hone_status status = open_parts(daemon, &server, err);
    if (status == HONE_OK)
        status = hone_server_run(&server, err);
    hone_misses_stop(daemon->misses);
    hone_scheduler_free(daemon->scheduler);
    hone_server_clear(&server);
    hone_devices_free(daemon->devices);
    hone_store_close(daemon->store);
    if (daemon->board)
        hone_board_advance(daemon->board); /* Readers look again at a store that is about to be left unattended. */
    hone_board_close(daemon->board);
    return status;
}

static void prepare_process(void)
{
    /* A standard stream that was closed would lend its number to the lock or a socket. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* If our parent ignored it, workers would leave no exit status. */
    /* With libuv's four threads, four slow requests would hold up every other, `stop` included. */
    setenv("UV_THREADPOOL_SIZE", "16", false);
    /* Left to adapt, glibc's thresholds grow with the largest message, and an idle daemon keeps tens of megabytes. */
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    /* SQLite's temporary tables would otherwise be given back, and faulted in again, at every statement. */
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
}

static int run(void)
{
    static struct hone_daemon daemon;
    struct hone_error err;
    prepare_process();
    if (hone_paths_prepare(&daemon.paths, &err) != HONE_OK) {
        hone_log("%s", err.message);
        return EXIT_TROUBLE;
    }
    if (hone_settings_read(&daemon.settings, daemon.paths.settings, false, &err) != HONE_OK) {
        hone_log_error("%s", err.message);
        return EXIT_USAGE;
    }
    hone_log_set_level(daemon.settings.log_level);
    hone_build_cache_set_size(daemon.settings.cache_bytes);
    /* Held until the process ends, however it ends. */
    int lock = open(daemon.paths.lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) != 0) {
        bool taken = errno == EWOULDBLOCK;
        hone_log("cannot lock %s: %s", daemon.paths.lock,
                 taken ? "another daemon is already running on this store" : strerror(errno));
        return taken ? HONE_EXIT_ALREADY_RUNNING : EXIT_TROUBLE;
    }
    bool served = serve(&daemon, &err) == HONE_OK;
    hone_log("%s", served ? "stopped" : err.message);
    return served ? EXIT_SUCCESS : EXIT_TROUBLE;
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return run();
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        puts("honed " HONE_VERSION);
        return EXIT_SUCCESS;
    }
    bool asked = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    fputs(usage, asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_USAGE;
}
