#include "tools/slurm/commands.h"

#include "core/region.h"
#include "proto/spawn.h"
#include "tools/output.h"
#include "tools/slurm/folder.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Ours, less the user's defaults that would hide our tasks from squeue and scancel, or make sbatch wait. */
static char **environment(void)
{
    static const char *const dropped[] = { "SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_ERROR=" };
    size_t kept;
    return hone_environment_without(dropped, HONE_COUNT(dropped), 0, &kept);
}

/* In a process group of its own: were Ctrl-C to end sbatch, there could be a job whose id nobody knows. */
static int spawn(const char *const *words, int out, int messages, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    char **variables = environment();
    if (!variables)
        return ENOMEM;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, messages, STDERR_FILENO);
    int failure = hone_spawn(pid, words, variables, &files, POSIX_SPAWN_SETPGROUP);
    free(variables);
    return failure;
}

/* Gives the command's output, for the caller to close, or NULL. */
static FILE *run(const char *const *words, struct hone_error *err)
{
    int out = memfd_create("out", MFD_CLOEXEC), messages = memfd_create("messages", MFD_CLOEXEC), how = -1;
    pid_t pid = 0;
    FILE *output = NULL;
    int failure = out < 0 || messages < 0 ? errno : spawn(words, out, messages, &pid);
    while (!failure && waitpid(pid, &how, 0) < 0 && errno == EINTR)
        continue;
    if (failure == ENOENT)
        hone_error_set(err, HONE_NOT_FOUND, "cannot find %s on PATH; run this on a host that can submit Slurm jobs",
                       words[0]);
    else if (failure)
        hone_error_set(err, HONE_IO, "cannot run %s: %s", words[0], strerror(failure));
    else if (how != 0 && !slurm_tail(messages).text[0])
        hone_error_set(err, HONE_INVALID, "%s failed with %s %d, and did not say why", words[0],
                       WIFSIGNALED(how) ? "signal" : "exit status",
                       WIFSIGNALED(how) ? WTERMSIG(how) : WEXITSTATUS(how));
    else if (how != 0)
        hone_error_set(err, HONE_INVALID, "%s failed: %s", words[0], slurm_tail(messages).text);
    else if (lseek(out, 0, SEEK_SET) != 0 || !(output = fdopen(out, "r")))
        hone_error_set(err, HONE_IO, "cannot read what %s printed: %m", words[0]);
    if (!output && out >= 0)
        close(out);
    if (messages >= 0)
        close(messages);
    return output;
}

/* The last line of output that is a job id or a time, without the ";cluster" that may follow an id; or "". A site's
 * filter may print text around it, and squeue the name of a cluster. */
static enum hone_status run_for_figure(const char *const *words, struct hone_label *figure, struct hone_error *err)
{
    char *line = NULL;
    size_t room = 0;
    FILE *output = run(words, err);
    if (!output)
        return hone_failure(err);
    figure->text[0] = '\0';
    while (getline(&line, &room, output) > 0) {
        size_t length = strspn(line, "0123456789:-");
        if (isdigit((unsigned char)line[0]) && strchr(";\n", line[length]))
            snprintf(figure->text, sizeof figure->text, "%.*s", (int)length, line);
    }
    free(line);
    fclose(output);
    return HONE_OK;
}

struct sbatch {
    const char *words[SLURM_MAX_OPTIONS + 20];
    size_t count;
    char program[PATH_MAX];
    struct hone_region region;
};

/* Slurm expands each % in the whole path, even of a log whose name is relative. */
static const char *log_option(struct hone_region *region, const char *folder)
{
    char escaped[2 * PATH_MAX], *end = escaped;
    for (; *folder && end < escaped + sizeof escaped - 2; folder++) {
        *end++ = *folder;
        if (*folder == '%')
            *end++ = '%';
    }
    return hone_region_format(region, "--output=%.*s/%s", (int)(end - escaped), escaped, SLURM_LOG_PATTERN);
}

/* The user's options come last, so that they can replace the name and the time limit. Retries are ours to make, each
 * from a new seed. */
static enum hone_status compose(struct sbatch *sbatch, const struct slurm_submission *submission,
                                struct hone_error *err)
{
    const struct slurm_settings *settings = submission->settings;
    struct hone_region *region = &sbatch->region;
    const char **word = sbatch->words;
    if (strchr(submission->folder, '\\'))
        return hone_fail(err, HONE_INVALID, "Slurm cannot write a log under a path with a backslash; give --work-dir");
    HONE_TRY(hone_sibling_program("hone", sbatch->program, err));
    *word++ = "sbatch";
    *word++ = "--parsable";
    *word++ = "--no-requeue";
    *word++ = hone_region_format(region, "--array=%s", submission->shards);
    *word++ = hone_region_format(region, "--chdir=%s", submission->folder);
    *word++ = log_option(region, submission->folder);
    *word++ = hone_region_format(region, "--job-name=hone-%s", settings->name);
    *word++ = hone_region_format(region, "--time=%.0f", fmax(1, ceil(submission->seconds / 60)));
    if (settings->partition)
        *word++ = hone_region_format(region, "--partition=%s", settings->partition);
    if (settings->gres)
        *word++ = hone_region_format(region, "--gres=%s", settings->gres);
    for (size_t i = 0; i < settings->option_count; i++)
        *word++ = settings->options[i];
    *word++ = "--";
    *word++ = hone_region_format(region, "%s/" SLURM_SCRIPT, submission->folder);
    *word++ = sbatch->program;
    *word++ = submission->folder;
    sbatch->count = (size_t)(word - sbatch->words);
    for (size_t i = 0; i < sbatch->count; i++)
        if (!sbatch->words[i])
            return hone_no_memory(err);
    return HONE_OK;
}

enum hone_status slurm_submit(const struct slurm_submission *submission, long long *job, struct hone_error *err)
{
    struct sbatch sbatch = { 0 };
    struct hone_label line;
    enum hone_status status = compose(&sbatch, submission, err);
    if (status == HONE_OK)
        status = run_for_figure(sbatch.words, &line, err);
    hone_region_clear(&sbatch.region);
    if (status != HONE_OK && strstr(err->message, "Invalid job array specification"))
        hone_append(err->message, sizeof err->message, "; give fewer --shards than the site's MaxArraySize");
    HONE_TRY(status);
    *job = strtoll(line.text, NULL, 10);
    return *job > 0 ? HONE_OK : hone_fail(err, HONE_INVALID, "sbatch printed no job id; check the options given to it");
}

static void print_quoted(FILE *out, const char *word)
{
    if (!word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_")]) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    fputc('\'', out);
}

enum hone_status slurm_print_submission(FILE *out, const struct slurm_submission *submission, struct hone_error *err)
{
    struct sbatch sbatch = { 0 };
    enum hone_status status = compose(&sbatch, submission, err);
    for (size_t i = 0; status == HONE_OK && i < sbatch.count; i++) {
        fputs(i ? " " : "", out);
        print_quoted(out, sbatch.words[i]);
    }
    hone_region_clear(&sbatch.region);
    return status;
}

/* Not by job id: squeue fails for one that has been forgotten just as it does when the controller is away. */
enum hone_status slurm_list_tasks(void (*see)(const struct slurm_task *task, void *context), void *context,
                                  struct hone_error *err)
{
    struct hone_label user; /* --me is younger than some clusters. */
    char *line = NULL;
    size_t room = 0;
    snprintf(user.text, sizeof user.text, "--user=%u", (unsigned)getuid());
    FILE *output = run((const char *[]){ "squeue", user.text, "--all", "--array", "--states=all", "--noheader",
                                         "--format=%F %K %T %r", NULL },
                       err);
    if (!output)
        return hone_failure(err);
    while (getline(&line, &room, output) > 0) {
        char *rest;
        struct slurm_task task = { .job = strtoll(line, &rest, 10) };
        task.shard = strtoull(rest, &rest, 10);
        if (sscanf(rest, " %31s %63[^\n]", task.state, task.reason) >= 1)
            see(&task, context);
    }
    free(line);
    fclose(output);
    return HONE_OK;
}

bool slurm_task_has_ended(const struct slurm_task *task)
{
    static const char *const ends[] = { "BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
                                        "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",  "TIMEOUT" };
    return !task->state[0] || hone_name_index(task->state, ends, HONE_COUNT(ends)) >= 0;
}

/* A task that is held or has been put back shows that in place of PENDING. */
bool slurm_task_is_waiting(const struct slurm_task *task)
{
    static const char *const waits[] = { "PENDING",      "REQUEUED",      "REQUEUE_FED",
                                         "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT" };
    return hone_name_index(task->state, waits, HONE_COUNT(waits)) >= 0;
}

enum hone_status slurm_cancel(long long job, struct hone_error *err)
{
    struct hone_label id, line;
    snprintf(id.text, sizeof id.text, "%lld", job);
    return run_for_figure((const char *[]){ "scancel", "--quiet", id.text, NULL }, &line, err);
}

double slurm_parse_time(const char *text)
{
    char *end;
    double days = 0, seconds = 0;
    for (;; text = end + 1) {
        double number = (double)strtoull(text, &end, 10);
        if (end == text)
            return INFINITY;
        if (*end == '-')
            days = number;
        else
            seconds = 60 * seconds + number;
        if (*end != '-' && *end != ':')
            return 86400 * days + seconds;
    }
}

enum hone_status slurm_seconds_left(long long job, size_t shard, double *seconds, struct hone_error *err)
{
    struct hone_label jobs, line;
    snprintf(jobs.text, sizeof jobs.text, "--jobs=%lld_%zu", job, shard);
    HONE_TRY(run_for_figure((const char *[]){ "squeue", jobs.text, "--noheader", "--format=%L", NULL }, &line, err));
    *seconds = slurm_parse_time(line.text);
    return HONE_OK;
}
