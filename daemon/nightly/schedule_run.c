#include "daemon/nightly/schedule_run.h"

#include "proto/spawn.h"
#include "store/schedule.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *field(const struct hone_scheduled_run *run, const char *name)
{
    return hone_json_text(run->entry, name, "");
}

static const char **command_line(const struct hone_scheduled_run *run, const char *program)
{
    const char *const first[] = { program, "nightly", "run", field(run, "plan") };
    const cJSON *option, *options = hone_json_get(run->entry, "options");
    size_t count = HONE_COUNT(first);
    const char **words = calloc(count + (size_t)cJSON_GetArraySize(options) + 1, sizeof *words);
    if (!words)
        return NULL;
    memcpy(words, first, sizeof first);
    cJSON_ArrayForEach (option, options)
        words[count++] = option->valuestring;
    return words;
}

static int spawn(const char **words, char **environment, const char *folder, int output, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&files, folder);
    return hone_spawn(pid, words, environment, &files, POSIX_SPAWN_SETPGROUP);
}

static enum hone_status launch(struct hone_scheduled_run *run, struct hone_error *err)
{
    const struct hone_paths *paths = &run->daemon->paths;
    char program[PATH_MAX], plan[PATH_MAX], mark[PATH_MAX + sizeof HONE_SCHEDULED_BY];
    int ends[2];
    HONE_TRY(hone_sibling_program("hone", program, err));
    if (pipe2(ends, O_CLOEXEC) != 0)
        return hone_fail(err, HONE_IO, "cannot make a pipe: %m");
    snprintf(plan, sizeof plan, "%s", field(run, "plan"));
    snprintf(mark, sizeof mark, HONE_SCHEDULED_BY "=%s", paths->socket);
    const char *folder = dirname(plan), **words = command_line(run, program);
    char **environment = hone_paths_environment(paths, mark);
    int error = words && environment ? spawn(words, environment, folder, ends[1], &run->pid) : ENOMEM;
    free(environment);
    free(words);
    close(ends[1]);
    run->output = ends[0];
    if (!error)
        return HONE_OK;
    close(ends[0]);
    return hone_fail(err, HONE_IO, "cannot run %s in the plan's folder %s: %s", program, folder, strerror(error));
}

static void conclude(struct hone_scheduled_run *run, enum hone_log_level level, struct hone_run_end end)
{
    struct hone_error err;
    hone_log_at(level, "plan %s has ended: %s%s%s", field(run, "name"), end.outcome, end.message[0] ? ": " : "",
                end.message);
    if (hone_store_end_run(run->daemon->store, field(run, "plan"), end, &err) != HONE_OK)
        hone_log_error("cannot store the outcome of plan %s: %s", field(run, "name"), err.message);
    cJSON_Delete(run->entry);
}

bool hone_scheduled_run_start(struct hone_scheduled_run *run, const struct hone_daemon *daemon, const cJSON *entry)
{
    struct hone_error err;
    *run = (struct hone_scheduled_run){ .daemon = daemon, .entry = cJSON_Duplicate(entry, true) };
    if ((run->entry ? launch(run, &err) : hone_no_memory(&err)) == HONE_OK)
        return true;
    conclude(run, HONE_LOG_ERROR, (struct hone_run_end){ "error", err.message, -1 });
    return false;
}

static void end_line(struct hone_scheduled_run *run)
{
    if (run->length == 0)
        return;
    snprintf(run->last_line, sizeof run->last_line, "%.*s", (int)run->length, run->line);
    hone_mend_utf8(run->last_line);
    hone_log("plan %s: %s", field(run, "name"), run->last_line);
    run->length = 0;
}

static void reap(struct hone_scheduled_run *run)
{
    int how = 0;
    end_line(run);
    close(run->output);
    while (waitpid(run->pid, &how, 0) < 0 && errno == EINTR)
        continue;
    int status = WIFEXITED(how) ? WEXITSTATUS(how) : -1;
    if (run->interrupted)
        conclude(run, HONE_LOG_WARNING, (struct hone_run_end){ "interrupted", run->interrupted, status });
    else if (status == 0)
        conclude(run, HONE_LOG_INFO, (struct hone_run_end){ "passed", "", status });
    else if (status == 1)
        conclude(run, HONE_LOG_WARNING, (struct hone_run_end){ "failed", run->last_line, status });
    else
        conclude(run, HONE_LOG_ERROR,
                 (struct hone_run_end){ "error", status < 0 ? strsignal(WTERMSIG(how)) : run->last_line, status });
}

bool hone_scheduled_run_read(struct hone_scheduled_run *run)
{
    char text[4096];
    ssize_t got = read(run->output, text, sizeof text);
    for (ssize_t i = 0; i < got; i++) {
        if (text[i] != '\n')
            run->line[run->length++] = text[i];
        if (text[i] == '\n' || run->length == sizeof run->line - 1)
            end_line(run);
    }
    if (got > 0 || (got < 0 && errno == EINTR))
        return true;
    reap(run);
    return false;
}

void hone_scheduled_run_interrupt(struct hone_scheduled_run *run, const char *why)
{
    if (run->interrupted)
        return;
    run->interrupted = why;
    kill(run->pid, SIGTERM);
}

void hone_scheduled_run_kill(struct hone_scheduled_run *run)
{
    kill(-run->pid, SIGKILL);
    reap(run);
}
