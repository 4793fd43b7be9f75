/* honed: the tuning daemon. It runs in the foreground and logs to standard error. */
#include "daemon/build_cache.h"
#include "daemon/devices.h"
#include "daemon/misses.h"
#include "daemon/nightly/schedule.h"
#include "daemon/scheduler.h"
#include "daemon/server.h"
#include "daemon/stand_in.h"
#include "proto/presence.h"
#include "proto/rpc.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, EXIT_TROUBLE = 3 };

static const char usage[] = "usage: honed [--config FILE] [--check]\n\n"
                            "Runs hone's daemon in the foreground until SIGTERM or `hone stop`. `hone` starts it when\n"
                            "needed. HONE_HOME=DIR puts its socket, store, caches, log and config file in DIR.\n\n"
                            "  --config FILE  in place of hone.conf in HONE_HOME or ~/.config/hone\n"
                            "  --check        print the settings, or what is wrong with them, and exit\n"
                            "  --version      print the version\n";

static void announce_change(void *context, int64_t problem)
{
    const struct hone_server *server = context;
    hone_recall_changed(server->recall, problem);
    hone_board_tend(server->daemon->board);
    hone_board_advance(server->daemon->board);
}

static void log_trouble(const struct hone_error *trouble)
{
    if (trouble)
        hone_log_error("%s", trouble->message);
    else
        hone_log("the store works again");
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
    daemon->schedule = hone_schedule_new(daemon);
    if (!daemon->devices || !daemon->scheduler || !daemon->schedule)
        return hone_no_memory(err);
    daemon->store = hone_store_open(daemon->paths.store, err);
    daemon->board = daemon->store ? open_board(daemon->paths.board, err) : NULL;
    if (!daemon->board)
        return hone_failure(err);
    daemon->catalog = hone_devices_catalog(daemon->devices);
    hone_store_on_change(daemon->store, announce_change, server);
    hone_store_on_trouble(daemon->store, log_trouble);
    hone_board_advance(daemon->board); /* The store may be new, or the last daemon may have died after a commit. */
    daemon->misses = hone_misses_start(daemon, err);
    return daemon->misses ? HONE_OK : hone_failure(err);
}

static enum hone_status serve(struct hone_daemon *daemon, struct hone_listener *socket, struct hone_error *err)
{
    struct hone_server server;
    HONE_TRY(hone_server_init(&server, daemon, err));
    enum hone_status status = open_parts(daemon, &server, err);
    if (status == HONE_OK)
        status = hone_server_run(&server, socket, err);
    hone_schedule_free(daemon->schedule);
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
    signal(SIGXFSZ, SIG_IGN); /* A limit on the size of files is then a write that fails, like a full disk. */
    signal(SIGCHLD, SIG_DFL); /* If our parent ignored it, workers would leave no exit status. */
    hone_board_survive_truncation();
    /* With libuv's four threads, four slow requests would hold up every other, `stop` included. */
    setenv("UV_THREADPOOL_SIZE", "16", false);
    /* Left to adapt, glibc's thresholds grow with the largest message, and an idle daemon keeps tens of megabytes. */
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    /* SQLite's temporary tables would otherwise be given back, and faulted in again, at every statement. */
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
}

static int give_up(int status, const struct hone_error *err)
{
    hone_log_error("%s", err->message);
    return status;
}

static int run(const char *config, bool only_check, const char *obstacle)
{
    static struct hone_daemon daemon;
    struct hone_listener socket;
    struct hone_error err;
    bool taken;
    prepare_process();
    if (hone_paths_find(&daemon.paths, NULL, &err) != HONE_OK)
        return give_up(EXIT_TROUBLE, &err);
    if (hone_settings_read(&daemon.settings, config ? config : daemon.paths.settings, config, &err) != HONE_OK)
        return give_up(EXIT_USAGE, &err);
    if (only_check) {
        hone_settings_print(&daemon.settings, stdout);
        return EXIT_SUCCESS;
    }
    hone_log_set_level(daemon.settings.log_level);
    hone_build_cache_set_size(daemon.settings.cache_bytes);
    if (hone_sibling_program("hone-worker", daemon.worker_program, &err) != HONE_OK)
        return give_up(EXIT_TROUBLE, &err);
    if (obstacle)
        return hone_stand_in(&daemon, STDIN_FILENO, obstacle, &err) == HONE_OK ? EXIT_SUCCESS
                                                                               : give_up(EXIT_TROUBLE, &err);
    if (hone_paths_prepare(&daemon.paths, &err) != HONE_OK)
        return give_up(EXIT_TROUBLE, &err);
    if (hone_access_check(&daemon, config ? config : daemon.paths.settings, &err) != HONE_OK ||
        hone_listener_init(&socket, &daemon, &err) != HONE_OK)
        return give_up(EXIT_USAGE, &err);
    if (hone_presence_claim(&daemon.paths, socket.passed, &taken, &err) != HONE_OK)
        return give_up(taken ? HONE_EXIT_ALREADY_RUNNING : EXIT_TROUBLE, &err);
    if (serve(&daemon, &socket, &err) != HONE_OK)
        return give_up(EXIT_TROUBLE, &err);
    hone_log("stopped");
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        { "config", required_argument, NULL, 'c' },
        { "check", no_argument, NULL, 't' },
        { "stand-in", required_argument, NULL, 's' }, /* for client/launch.c alone */
        { "version", no_argument, NULL, 'v' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    const char *config = NULL, *obstacle = NULL;
    bool only_check = false;
    int option;
    hone_json_watch_memory();
    while ((option = getopt_long(argc, argv, "h", options, NULL)) == 'c' || option == 't' || option == 's') {
        config = option == 'c' ? optarg : config;
        obstacle = option == 's' ? optarg : obstacle;
        only_check |= option == 't';
    }
    if (option == -1 && optind == argc)
        return run(config, only_check, obstacle);
    if (option == 'v') {
        puts("honed " HONE_VERSION);
        return EXIT_SUCCESS;
    }
    fputs(usage, option == 'h' ? stdout : stderr);
    return option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
}
