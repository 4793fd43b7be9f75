#include "daemon/worker.h"

#include "core/clock.h"
#include "proto/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_REPLY_BYTES (16 << 20)
#define OWN_SIGNAL_MS 3000
#define MAX_OPEN_FILES 16384

/* The worker waits for its first request meanwhile. There is no limit on address space, of which GPU drivers reserve
 * far more than they use, nor on processes, which the kernel counts over all of the user's. Returns an errno, or 0. */
static int limit_resources(pid_t worker, const struct hone_settings *settings)
{
    const struct {
        int resource;
        double most;
    } limits[] = {
        { RLIMIT_CORE, 0 },
        { RLIMIT_RTPRIO, 0 },
        { RLIMIT_NICE, 0 },
        { RLIMIT_NOFILE, MAX_OPEN_FILES },
        { RLIMIT_DATA, settings->worker_memory_bytes },
        { RLIMIT_FSIZE, settings->worker_file_bytes },
    };
    for (size_t i = 0; i < HONE_COUNT(limits); i++) {
        struct rlimit ours;
        if (getrlimit(limits[i].resource, &ours) != 0 || limits[i].most >= (double)ours.rlim_max)
            continue;
        rlim_t most = (rlim_t)limits[i].most;
        struct rlimit lowered = { ours.rlim_cur < most ? ours.rlim_cur : most, most };
        if (prlimit(worker, limits[i].resource, &lowered, NULL) != 0)
            return errno;
    }
    return 0;
}

static int spawn(const struct hone_daemon *daemon, int socket, int output, int shared_file, pid_t *pid)
{
    const char *argv[] = { daemon->worker_program, daemon->paths.cache, daemon->paths.blobs, NULL };
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&files, socket, HONE_WORKER_SOCKET_FD);
    posix_spawn_file_actions_adddup2(&files, shared_file < 0 ? STDIN_FILENO : shared_file, HONE_WORKER_SHARED_FD);
    posix_spawn_file_actions_addclosefrom_np(&files, HONE_WORKER_SHARED_FD + 1);
    return hone_spawn(pid, argv, environ, &files, POSIX_SPAWN_SETPGROUP);
}

enum hone_status hone_worker_start(struct hone_worker *worker, const struct hone_daemon *daemon, int shared_file,
                                   struct hone_error *err)
{
    int sockets[2] = { -1, -1 }, output[2] = { -1, -1 };
    pid_t pid = 0;
    bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
                     pipe2(output, O_CLOEXEC) == 0 && fcntl(output[0], F_SETFL, O_NONBLOCK) == 0;
    int error = connected ? spawn(daemon, sockets[1], output[1], shared_file, &pid) : errno;
    close(sockets[1]);
    close(output[1]);
    if (error) {
        close(sockets[0]);
        close(output[0]);
        hone_error_set(err, HONE_IO, "cannot start %s: %s", daemon->worker_program, strerror(error));
        errno = error;
        return HONE_IO;
    }
    *worker = (struct hone_worker){ .pid = pid, .socket = sockets[0], .output = output[0] };
    if (!(error = limit_resources(pid, &daemon->settings)))
        return HONE_OK;
    hone_worker_stop(worker);
    return hone_fail(err, HONE_IO, "cannot limit the resources of %s: %s", daemon->worker_program, strerror(error));
}

/* Returns what read() did. */
static ssize_t keep_output(struct hone_worker *worker)
{
    char text[sizeof worker->log + 65536];
    size_t kept = strlen(worker->log);
    memcpy(text, worker->log, kept);
    ssize_t got = read(worker->output, text + kept, sizeof text - kept);
    if (got > 0) {
        size_t total = kept + (size_t)got, tail = total < sizeof worker->log ? total : sizeof worker->log - 1;
        memcpy(worker->log, text + total - tail, tail);
        worker->log[tail] = '\0';
    }
    return got;
}

/* Returns the wait status. */
static int reap(struct hone_worker *worker)
{
    int status = 0;
    kill(-worker->pid, SIGKILL);
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    keep_output(worker);
    close(worker->socket);
    close(worker->output);
    hone_lines_clear(&worker->lines);
    worker->pid = 0;
    return status;
}

void hone_worker_stop(struct hone_worker *worker)
{
    if (worker->pid)
        reap(worker);
}

static void fail(struct hone_worker *worker, enum hone_phase phase, double deadline, struct hone_call *call)
{
    static const char *const doing[HONE_PHASE_COUNT] = { "preparing or checking data", "building", "running" };
    struct hone_outcome *failure = &call->failure;
    int status = reap(worker);
    worker->failed_in = phase;
    if (deadline > 0) {
        hone_outcome_fail(failure, HONE_TRIAL_TIMEOUT, "still %s at the deadline of %g s", doing[phase], deadline);
        *(phase == HONE_PHASE_BUILD ? &failure->build_deadline : &failure->launch_deadline) = deadline;
    } else if (WIFSIGNALED(status)) {
        hone_outcome_fail(failure, HONE_TRIAL_CRASH, "crashed while %s: %s", doing[phase],
                          sigdescr_np(WTERMSIG(status)));
    } else {
        hone_outcome_fail(failure, HONE_TRIAL_CRASH, "the worker exited with status %d while %s", WEXITSTATUS(status),
                          doing[phase]);
    }
    if (worker->log[0])
        hone_append(failure->message, sizeof failure->message, "\n%s", worker->log);
    call->end = HONE_CALL_FAILED;
    hone_error_set(&call->error, HONE_DEVICE, "%s", failure->message);
}

static void abandon(struct hone_worker *worker, struct hone_call *call)
{
    reap(worker);
    call->end = HONE_CALL_ABANDONED;
    hone_error_set(&call->error, HONE_IO, "interrupted");
}

/* Slurm and systemd send SIGTERM to all our processes, and the daemon may be the last to get it. A config must not be
 * blamed for that. */
static void lose(struct hone_worker *worker, enum hone_phase phase, const struct hone_limits *limits,
                 struct hone_call *call)
{
    siginfo_t end = { 0 };
    kill(worker->pid, SIGKILL);
    if (waitid(P_PID, (id_t)worker->pid, &end, WEXITED | WNOWAIT) == 0 && end.si_code == CLD_KILLED &&
        end.si_status == SIGTERM) {
        struct pollfd interrupt = { limits->interrupt, POLLIN, 0 };
        while (poll(&interrupt, 1, OWN_SIGNAL_MS) < 0 && errno == EINTR)
            continue;
        if (interrupt.revents) {
            abandon(worker, call);
            return;
        }
    }
    call->killed = end.si_code == CLD_KILLED && (end.si_status == SIGKILL || end.si_status == SIGTERM) &&
                   worker->lines.end <= MAX_REPLY_BYTES;
    fail(worker, phase, 0, call);
}

static void accept_reply(struct hone_worker *worker, cJSON *message, struct hone_call *call)
{
    call->result = cJSON_DetachItemFromObject(message, "result");
    call->end = call->result ? HONE_CALL_RESULT : HONE_CALL_ERROR;
    if (!call->result)
        hone_error_from_json(hone_json_get(message, "error"), &call->error);
    if (hone_json_flag(message, "spent"))
        reap(worker);
}

struct waiting {
    enum hone_phase phase;
    double since;
};

/* Handles the lines that have arrived, and returns whether the call is over. */
static bool take_messages(struct hone_worker *worker, struct waiting *waiting, struct hone_call *call)
{
    size_t length;
    for (const char *line; (line = hone_lines_next(&worker->lines, &length));) {
        cJSON *message = cJSON_ParseWithLength(line, length);
        int phase = hone_name_index(hone_json_text(message, "phase", ""), hone_phase_names, HONE_PHASE_COUNT);
        if (phase >= 0)
            *waiting = (struct waiting){ (enum hone_phase)phase, hone_now() };
        else if (cJSON_IsObject(message))
            accept_reply(worker, message, call);
        else
            fail(worker, waiting->phase, 0, call);
        cJSON_Delete(message);
        if (phase < 0)
            return true;
    }
    return false;
}

static void await_reply(struct hone_worker *worker, const struct hone_limits *limits, struct hone_call *call)
{
    struct waiting waiting = { HONE_PHASE_HOST, hone_now() };
    struct pollfd watched[] = { { worker->socket, POLLIN, 0 },
                                { worker->output, POLLIN, 0 },
                                { limits->interrupt, POLLIN, 0 } };
    while (!take_messages(worker, &waiting, call)) {
        double limit = limits->seconds[waiting.phase], deadline = waiting.since + limit + HONE_NOTICE_SECONDS;
        double wake = limits->abandon_at > 0 ? fmin(deadline, limits->abandon_at) : deadline;
        if (poll(watched, HONE_COUNT(watched), (int)ceil(1000 * fmin(3600, fmax(0, wake - hone_now())))) < 0)
            continue;
        if (watched[2].revents || (limits->abandon_at > 0 && hone_now() >= limits->abandon_at)) {
            abandon(worker, call);
            return;
        }
        if (watched[1].revents && keep_output(worker) == 0)
            watched[1].fd = -1;
        if (watched[0].revents &&
            (hone_lines_read(&worker->lines, worker->socket) <= 0 || worker->lines.end > MAX_REPLY_BYTES)) {
            lose(worker, waiting.phase, limits, call);
            return;
        }
        if (!watched[0].revents && hone_now() >= deadline) {
            fail(worker, waiting.phase, limit, call);
            return;
        }
    }
}

void hone_worker_call(struct hone_worker *worker, cJSON *request, const struct hone_limits *limits,
                      struct hone_call *call)
{
    *call = (struct hone_call){ 0 };
    worker->log[0] = '\0';
    if (hone_line_send(worker->socket, request, &call->error) == HONE_OK)
        await_reply(worker, limits, call);
    else
        lose(worker, HONE_PHASE_HOST, limits, call);
    cJSON_Delete(request);
}

cJSON *hone_worker_request(const char *action)
{
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "do", action);
    return request;
}
