#include "tests/support/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_WORDS 64

static struct process *latest;

static char *output_path(pid_t pid, const char *stream)
{
    return format("process-%d.%s", (int)pid, stream);
}

static void redirect(int target, const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC, 0600);
    if (fd < 0 || dup2(fd, target) < 0)
        _exit(126);
}

/* Opening a terminal in a new session makes it the controlling one, so that Ctrl-C reaches the process. */
static _Noreturn void become(char **words, const char *terminal)
{
    setsid();
    signal(SIGINT, SIG_DFL);
    redirect(STDIN_FILENO, terminal ? terminal : "/dev/null", O_RDWR);
    redirect(STDOUT_FILENO, terminal ? terminal : output_path(getpid(), "out"), O_WRONLY | O_CREAT);
    redirect(STDERR_FILENO, terminal ? terminal : output_path(getpid(), "err"), O_WRONLY | O_CREAT);
    if (terminal) {
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
        setenv("TERM", "xterm", 1);
    }
    execv(words[0], words);
    perror(words[0]);
    _exit(127);
}

static struct process *spawn(const char *program, const char *arguments, int terminal)
{
    char *words[MAX_WORDS + 1] = { format("%s%s", program[0] == '/' ? "" : HONE_BUILD_DIR "/", program) };
    char *rest = format("%s", arguments);
    for (size_t count = 1; count < MAX_WORDS && (words[count] = strtok_r(rest, " ", &rest));)
        count++;
    struct process *process = kept_memory(sizeof *process);
    pid_t pid = fork();
    if (pid == 0)
        become(words, terminal >= 0 ? ptsname(terminal) : NULL);
    if (pid < 0)
        give_up("cannot fork");
    *process = (struct process){ .pid = pid,
                                 .out = "",
                                 .err = "",
                                 .command = format("%s %s", program, arguments),
                                 .terminal = terminal,
                                 .earlier = latest };
    return latest = process;
}

struct process *start(const char *program, const char *fmt, ...)
{
    const char *arguments;
    FORMAT_ARGUMENTS(arguments, fmt);
    return spawn(program, arguments, -1);
}

struct process *start_hone_on_terminal(unsigned short columns, const char *fmt, ...)
{
    const char *arguments;
    FORMAT_ARGUMENTS(arguments, fmt);
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0)
        give_up("cannot open a pseudo-terminal");
    assert_int_equal(ioctl(terminal, TIOCSWINSZ, &(struct winsize){ .ws_row = 24, .ws_col = columns }), 0);
    return spawn("hone", arguments, terminal);
}

static void collect(struct process *process)
{
    char block[16384];
    if (process->terminal < 0) {
        process->out = read_file(output_path(process->pid, "out"));
        process->err = read_file(output_path(process->pid, "err"));
        return;
    }
    for (ssize_t got; (got = read(process->terminal, block, sizeof block)) > 0;)
        process->out = format("%s%.*s", process->out, (int)got, block);
}

bool has_ended(struct process *process)
{
    int how;
    if (!process->ended && waitpid(process->pid, &how, WNOHANG) == process->pid) {
        process->ended = true;
        process->status = WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how);
    }
    collect(process);
    return process->ended;
}

struct process *finish(struct process *process)
{
    int end = process->ended ? -1 : (int)syscall(SYS_pidfd_open, process->pid, 0);
    for (double since = 0; !has_ended(process);)
        keep_waiting_for(end, &since, format("the end of `%s`", process->command));
    if (end >= 0)
        close(end);
    return process;
}

bool is_alive(pid_t pid)
{
    const char *status = read_file(format("/proc/%d/status", (int)pid));
    return status[0] && !strstr(status, "zombie");
}

void await_output(struct process *process, const char *text)
{
    for (double since = 0;; keep_waiting(&since, text)) {
        bool ended = has_ended(process);
        if (strstr(process->out, text) || strstr(process->err, text))
            return;
        if (ended)
            give_up("`%s` ended without printing \"%s\":\n%s%s", process->command, text, process->err, process->out);
    }
}

void type_keys(struct process *process, const char *keys)
{
    assert_int_equal(write(process->terminal, keys, strlen(keys)), strlen(keys));
}

struct process *run_hone(const char *fmt, ...)
{
    const char *arguments;
    FORMAT_ARGUMENTS(arguments, fmt);
    return finish(spawn("hone", arguments, -1));
}

struct process *expect_exit(int status, struct process *process)
{
    if (finish(process)->status != status)
        give_up("`%s` exited with %d, not %d:\n%s%s", process->command, process->status, status, process->err,
                process->out);
    return process;
}

struct process *expect_hone(int status, const char *fmt, ...)
{
    const char *arguments;
    FORMAT_ARGUMENTS(arguments, fmt);
    return expect_exit(status, spawn("hone", arguments, -1));
}

const cJSON *hone_json(const char *fmt, ...)
{
    const char *arguments;
    FORMAT_ARGUMENTS(arguments, fmt);
    return parse_json(expect_hone(0, "%s --json", arguments)->out);
}

void end_processes(void)
{
    for (; latest; latest = latest->earlier) {
        if (!has_ended(latest)) {
            kill(latest->pid, SIGKILL);
            waitpid(latest->pid, NULL, 0);
        }
        if (latest->terminal >= 0)
            close(latest->terminal);
    }
}
