#include "client/launch.h"

#include "core/clock.h"
#include "proto/presence.h"
#include "proto/rpc.h"
#include "proto/spawn.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_SECONDS 30
#define POLL_SECONDS 0.005
#define LOSER_SECONDS 5

/* The bare name, to be sought on PATH, if it is beside neither the program nor the library. */
static void find_daemon(char path[PATH_MAX])
{
    static const char in_this_library = 0;
    static const char *const from_library[] = { "honed", "../bin/honed" }; /* as built, and as installed */
    struct hone_error ignored;
    char library[PATH_MAX];
    Dl_info info;
    if (hone_sibling_program("honed", path, &ignored) == HONE_OK)
        return;
    if (dladdr(&in_this_library, &info) && realpath(info.dli_fname, library)) {
        const char *folder = dirname(library);
        for (size_t i = 0; i < HONE_COUNT(from_library); i++) {
            snprintf(path, PATH_MAX, "%s/%s", folder, from_library[i]);
            if (access(path, X_OK) == 0)
                return;
        }
    }
    snprintf(path, PATH_MAX, "honed");
}

/* The daemon outlives us, so it must hold nothing of ours: no terminal, directory, pipe or ignored signal. */
static enum hone_status spawn_daemon(const struct hone_paths *paths, pid_t *pid, struct hone_error *err)
{
    char program[PATH_MAX];
    posix_spawn_file_actions_t files;
    find_daemon(program);
    char **environment = hone_paths_environment(paths, NULL);
    if (!environment)
        return hone_no_memory(err);

    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, paths->log, O_WRONLY | O_CREAT | O_APPEND, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&files, "/");

    int failure = hone_spawn(pid, (const char *[]){ program, NULL }, environment, &files, POSIX_SPAWN_SETSID);
    free(environment);
    if (failure == ENOENT && !strchr(program, '/'))
        return hone_fail(err, HONE_IO, "cannot find honed: put it beside this program, or on PATH");
    if (failure)
        return hone_fail(err, HONE_IO, "cannot start %s with its log in %s: %s", program, paths->log,
                         strerror(failure));
    return HONE_OK;
}

static off_t file_size(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? info.st_size : 0;
}

/* Why a daemon may have had no way to say what is wrong, such as a full disk; or 0. */
static int log_error(const char *path)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    int error = fd >= 0 && write(fd, "\n", 1) == 1 ? 0 : errno;
    if (fd >= 0)
        close(fd);
    return error;
}

static enum hone_status died(const struct hone_paths *paths, off_t log_start, int how, struct hone_error *err)
{
    char tail[700];
    off_t room = sizeof tail - 1;
    int fd = open(paths->log, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : pread(fd, tail, (size_t)room, MAX(log_start, file_size(paths->log) - room));
    if (fd >= 0)
        close(fd);
    while (length > 0 && tail[length - 1] == '\n')
        length--;
    if (length > 0 && tail[0])
        return hone_fail(err, HONE_IO, "the daemon did not start; %s says:\n%.*s", paths->log, (int)length, tail);
    int error = log_error(paths->log);
    if (error)
        return hone_fail(err, HONE_IO, "the daemon did not start, and cannot write to %s: %s", paths->log,
                         strerror(error));
    return hone_fail(err, HONE_IO, "the daemon did not start (%s %d), and wrote nothing to %s",
                     WIFSIGNALED(how) ? "signal" : "exit status", WIFSIGNALED(how) ? WTERMSIG(how) : WEXITSTATUS(how),
                     paths->log);
}

bool hone_remote_is_scheduled(const struct hone_paths *paths)
{
    const char *socket = getenv(HONE_SCHEDULED_BY);
    return socket && strcmp(socket, paths->socket) == 0;
}

static bool is_locked(const struct hone_paths *paths)
{
    enum hone_presence presence;
    struct hone_error ignored; /* A daemon would name the cause. */
    return hone_presence_find(paths, &presence, &ignored) == HONE_OK && presence == HONE_DAEMON_RUNNING;
}

/* A daemon of ours that lost the race would be left a zombie, or, if it is slow, take over after a `hone stop`. */
static void await_loser(const struct hone_remote *remote, pid_t child)
{
    struct ucred winner;
    if (getsockopt(remote->fd, SOL_SOCKET, SO_PEERCRED, &winner, &(socklen_t){ sizeof winner }) != 0 ||
        winner.pid == child)
        return;
    for (double deadline = hone_now() + LOSER_SECONDS; waitpid(child, NULL, WNOHANG) == 0 && hone_now() < deadline;)
        hone_sleep(POLL_SECONDS);
}

enum hone_status hone_remote_open_or_launch_at(struct hone_remote *remote, const struct hone_paths *paths,
                                               struct hone_error *err)
{
    enum hone_status status;
    pid_t child = 0;
    off_t log_start = 0;
    double deadline = hone_now() + PATIENCE_SECONDS, next_launch = 0, pause = 0.1;
    if (hone_remote_is_scheduled(paths))
        return hone_remote_open(remote, paths, err) == HONE_OK
                   ? HONE_OK
                   : hone_fail(err, HONE_IO, "the daemon that started this run has gone away");
    while ((status = hone_remote_open(remote, paths, err)) == HONE_NOT_FOUND) {
        int how = 0;
        /* This fails, and the status is lost, where the program reaps children itself or ignores SIGCHLD. */
        pid_t ended = child ? waitpid(child, &how, WNOHANG) : 0;
        if (ended != 0) {
            if (ended == child && (!WIFEXITED(how) || WEXITSTATUS(how) != HONE_EXIT_ALREADY_RUNNING))
                return died(paths, log_start, how, err);
            /* The lock's holder is either about to listen or about to go. */
            child = 0;
            next_launch = hone_now() + pause;
            pause = MIN(2 * pause, 2);
        }
        if (hone_now() > deadline)
            return hone_fail(err, HONE_IO, "no daemon answers at %s after %d s; see %s", paths->socket,
                             PATIENCE_SECONDS, paths->log);
        if (!child && hone_now() >= next_launch && !is_locked(paths)) {
            HONE_TRY(hone_presence_may_start(paths, err));
            HONE_TRY(hone_paths_create(paths, err));
            log_start = file_size(paths->log);
            HONE_TRY(spawn_daemon(paths, &child, err));
        }
        hone_sleep(POLL_SECONDS);
    }
    if (status == HONE_OK && child)
        await_loser(remote, child);
    remote->reopen = hone_remote_open_or_launch_at;
    return status;
}

enum hone_status hone_remote_open_or_launch(struct hone_remote *remote, struct hone_error *err)
{
    struct hone_paths paths;
    HONE_TRY(hone_paths_prepare(&paths, err));
    return hone_remote_open_or_launch_at(remote, &paths, err);
}

/* It ends when `socket` is closed. */
static bool spawn_stand_in(const struct hone_paths *paths, int socket, const char *obstacle)
{
    char program[PATH_MAX];
    posix_spawn_file_actions_t files;
    pid_t pid;
    find_daemon(program);
    char **environment = hone_paths_environment(paths, NULL);
    if (!environment)
        return false;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    const char *words[] = { program, "--stand-in", obstacle, NULL };
    int failure = hone_spawn(&pid, words, environment, &files, POSIX_SPAWN_SETSID);
    free(environment);
    return !failure;
}

static bool open_stand_in(struct hone_remote *remote, const struct hone_paths *paths, const char *obstacle)
{
    struct hone_error ignored; /* The obstacle says more. */
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    *remote = (struct hone_remote){ .open = true, .fd = ends[0] };
    bool spawned = spawn_stand_in(paths, ends[1], obstacle);
    close(ends[1]);
    cJSON *greeting = spawned ? hone_line_receive(&remote->lines, remote->fd, &ignored) : NULL;
    if (!greeting)
        hone_remote_close(remote);
    cJSON_Delete(greeting);
    return remote->open;
}

enum hone_status hone_remote_open_or_stand_in(struct hone_remote *remote, struct hone_error *err)
{
    struct hone_paths paths;
    struct hone_error ignored;
    enum hone_status status = hone_remote_open_or_launch(remote, err);
    bool may_stand_in = status == HONE_IO && hone_paths_find(&paths, NULL, &ignored) == HONE_OK &&
                        !hone_remote_is_scheduled(&paths) && hone_presence_may_start(&paths, &ignored) == HONE_OK;
    return may_stand_in && open_stand_in(remote, &paths, err->message) ? HONE_OK : status;
}

/* A zombie counts as gone: in a container there may be nobody to reap it. But a process shows as one as soon as its
 * main thread ends, while the other threads still hold the socket and the lock. */
static bool is_alive(pid_t pid)
{
    char path[64], line[256];
    bool zombie = false, alone = false;
    snprintf(path, sizeof path, "/proc/%d/status", (int)pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return kill(pid, 0) == 0;
    while (fgets(line, sizeof line, file)) {
        zombie |= strcmp(line, "State:\tZ (zombie)\n") == 0;
        alone |= strcmp(line, "Threads:\t1\n") == 0;
    }
    fclose(file);
    return !(zombie && alone);
}

enum hone_status hone_remote_await_exit(pid_t pid, struct hone_error *err)
{
    for (double deadline = hone_now() + PATIENCE_SECONDS; pid > 0 && is_alive(pid); hone_sleep(POLL_SECONDS))
        if (hone_now() > deadline)
            return hone_fail(err, HONE_IO, "the daemon (process %d) is still running after %d s", (int)pid,
                             PATIENCE_SECONDS);
    return HONE_OK;
}
