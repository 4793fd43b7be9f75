#include "backends/command/child.h"

#include "core/clock.h"
#include "core/region.h"
#include "proto/spawn.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define ECHO_SECONDS 0.2

enum { STANDARD_OUTPUT, STANDARD_ERROR, STREAMS, EXITS = STREAMS, LIFELINE, WATCHED };

struct child {
    pid_t pid;
    const char *prefix;
    struct pollfd watched[WATCHED];
    struct hone_partial_line lines[STREAMS];
    struct hone_output *output;
    size_t unechoed; /* bytes at the end of the tail */
};

static pid_t parent_of(const char *pid)
{
    char path[300], text[512] = "";
    snprintf(path, sizeof path, "/proc/%s/stat", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const char *name_end = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    return name_end && strlen(name_end) > strlen(") S ") ? (pid_t)strtol(name_end + strlen(") S "), NULL, 10) : 0;
}

/* A child's id cannot pass to another process before we reap it, so no stranger is hit. */
static bool end_children(void)
{
    bool found = false;
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && parent_of(entry->d_name) == getpid() && kill(pid, SIGKILL) == 0)
            found |= waitpid(pid, NULL, 0) == pid;
    }
    closedir(processes);
    return found;
}

void hone_end_descendants(void)
{
    /* Each generation that dies leaves the next to us. */
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) > 0 || (reaped == 0 && end_children());)
        continue;
}

static char **make_arguments(struct hone_region *region, const cJSON *list)
{
    const cJSON *item;
    size_t count = 0;
    char **argv = hone_region_alloc(region, (size_t)cJSON_GetArraySize(list) + 1, sizeof *argv);
    cJSON_ArrayForEach (item, list)
        if (argv)
            argv[count++] = item->valuestring;
    return count ? argv : NULL;
}

static char **make_environment(struct hone_region *region, const cJSON *added)
{
    const cJSON *item;
    size_t inherited = 0, count = 0;
    while (environ[inherited])
        inherited++;
    char **entries = hone_region_alloc(region, inherited + (size_t)cJSON_GetArraySize(added) + 1, sizeof *entries);
    if (!entries)
        return NULL;
    for (size_t i = 0; i < inherited; i++) {
        const char *name = hone_region_text(region, environ[i], strcspn(environ[i], "="));
        if (!name)
            return NULL;
        if (!hone_json_get(added, name))
            entries[count++] = environ[i];
    }
    cJSON_ArrayForEach (item, added)
        if (!(entries[count++] = hone_region_format(region, "%s=%s", item->string, item->valuestring)))
            return NULL;
    return entries;
}

/* Returns an errno, or 0. */
static int spawn(char **argv, char **environment, const char *folder, const int ends[STREAMS], pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addchdir_np(&files, folder);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, ends[STANDARD_OUTPUT], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, ends[STANDARD_ERROR], STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    char **own = environ;
    environ = environment; /* The search for the program reads the caller's PATH, and should read the command's. */
    int error = hone_spawn(pid, (const char *const *)argv, environment, &files, POSIX_SPAWN_SETPGROUP);
    environ = own;
    return error;
}

/* Returns an errno, or 0. */
static int start(struct child *child, const cJSON *order, double *started)
{
    struct hone_region region = { 0 };
    char **argv = make_arguments(&region, hone_json_get(order, "argv"));
    char **environment = make_environment(&region, hone_json_get(order, "env"));
    int ends[STREAMS] = { -1, -1 }, error = argv && environment ? 0 : ENOMEM;
    sigset_t exits;
    sigemptyset(&exits);
    sigaddset(&exits, SIGCHLD);
    if ((child->watched[EXITS].fd = signalfd(-1, &exits, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        error = errno;
    for (int i = 0; i < STREAMS; i++) {
        int pair[2] = { -1, -1 };
        if (pipe2(pair, O_CLOEXEC) != 0 || fcntl(pair[0], F_SETFL, O_NONBLOCK) != 0)
            error = errno;
        child->watched[i].fd = pair[0];
        ends[i] = pair[1];
    }
    *started = hone_now();
    if (argv && !error)
        error = spawn(argv, environment, hone_json_text(order, "folder", ""), ends, &child->pid);
    for (int i = 0; i < STREAMS; i++)
        close(ends[i]);
    hone_region_clear(&region);
    return error;
}

/* Returns whether there may be more to read at once. */
static bool read_stream(struct child *child, int stream)
{
    char bytes[65536];
    int *fd = &child->watched[stream].fd;
    ssize_t got = *fd < 0 ? -1 : read(*fd, bytes, sizeof bytes);
    if (got > 0) {
        hone_output_add(child->output, &child->lines[stream], child->prefix, bytes, (size_t)got);
        child->unechoed += (size_t)got;
    } else if (got == 0) {
        close(*fd);
        *fd = -1;
    }
    return got > 0;
}

/* At a deadline the worker dies without replying, and the daemon quotes its standard error instead. */
static void echo(struct child *child)
{
    struct hone_output copy = *child->output;
    size_t count = child->unechoed < copy.length ? child->unechoed : copy.length;
    hone_output_mend(copy.tail, copy.length);
    fwrite(copy.tail + copy.length - count, 1, count, stderr);
    child->unechoed = 0;
}

/* Leaves it unreaped, so that its id still names its group. */
static bool has_exited(const struct child *child)
{
    struct signalfd_siginfo notice;
    siginfo_t info = { 0 };
    while (read(child->watched[EXITS].fd, &notice, sizeof notice) > 0)
        continue;
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/* The end of the output is no sign of anything: a command may close it early, or leave it to a process that stays. */
static void await_exit(struct child *child)
{
    for (double echoed = hone_now();;) {
        if (poll(child->watched, WATCHED, child->unechoed ? (int)(1000 * ECHO_SECONDS) : -1) < 0)
            continue;
        if (child->watched[LIFELINE].revents || (child->watched[EXITS].revents && has_exited(child)))
            return;
        for (int i = 0; i < STREAMS; i++)
            if (child->watched[i].revents)
                read_stream(child, i);
        if (child->unechoed && hone_now() - echoed >= ECHO_SECONDS) {
            echo(child);
            echoed = hone_now();
        }
    }
}

void hone_child_run(const cJSON *order, int lifeline, struct hone_child_report *report)
{
    struct child child = { .prefix = hone_json_text(order, "prefix", ""), .output = &report->output };
    double started;
    memset(report, 0, sizeof *report);
    for (int i = 0; i < WATCHED; i++)
        child.watched[i] = (struct pollfd){ .fd = i == LIFELINE ? lifeline : -1, .events = POLLIN };
    report->error = start(&child, order, &started);
    if (child.pid > 0) {
        await_exit(&child);
        report->wall_ns = 1e9 * (hone_now() - started);
        kill(-child.pid, SIGKILL);
        kill(child.pid, SIGKILL); /* It may have left its group. */
        waitpid(child.pid, &report->status, 0);
        hone_end_descendants();
    }
    for (int i = 0; i < STREAMS; i++) {
        while (read_stream(&child, i))
            continue;
        hone_output_end_line(child.output, &child.lines[i], child.prefix);
    }
    hone_output_mend(report->output.tail, report->output.length);
    for (int i = 0; i < LIFELINE; i++)
        if (child.watched[i].fd >= 0)
            close(child.watched[i].fd);
}
