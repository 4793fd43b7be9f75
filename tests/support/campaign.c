#include "tests/support/campaign.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int campaign_setup(void **state)
{
    if (home_setup(state) != 0)
        return -1;
    set_variable("OCL_ICD_VENDORS", at_home("no-drivers"));
    set_variable("PATH",
                 format("%s:%s", HONE_BUILD_DIR, getenv("PATH"))); /* for a daemon that the test itself starts */
    return prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static bool has_living_children(void)
{
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return ended == 0;
}

int campaign_teardown(void **state)
{
    int status = home_teardown(state);
    wait_until(!has_living_children());
    return status;
}

long scaled(long usual, long full)
{
    return getenv("HONE_TORTURE") ? full : usual;
}

uint64_t campaign_seed(void)
{
    const char *seed = getenv("SEED");
    return seed && seed[0] ? strtoull(seed, NULL, 10) : 1;
}

char *simulated_job(int first, int problems, int trials)
{
    cJSON *params = parse_json(quoted("{'op':'gemm','device':'sim:910b2','strategy':'exhaustive','problems':[]}"));
    for (int m = first; m < first + problems; m++) {
        cJSON *problem = hone_json_push_object(hone_json_get(params, "problems"));
        hone_json_put_copy(problem, "shape", parse_json(quoted(format("{'m':%d,'n':64,'k':64}", m))));
    }
    if (trials)
        cJSON_AddNumberToObject(params, "trials", trials);
    return print_json(params);
}

long long submit_over(struct wire *wire, const char *params)
{
    return integer_at(wire_call(wire, "submit", params), "result.job");
}

void await_done(struct wire *wire, long long job)
{
    const cJSON *reply = wire_call(wire, "watch", format("{'job':%lld}", job));
    if (strcmp(text_at(reply, "result.state"), "done") != 0)
        give_up("job %lld is not done: %s", job, print_json(reply));
}

static bool is_living_child(pid_t parent, const char *name, pid_t pid)
{
    char path[32], expected[64], line[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t got = read(fd, line, sizeof line - 1);
    close(fd);
    int length = snprintf(expected, sizeof expected, "%d (%s) ", (int)pid, name);
    return got > length && strncmp(line, expected, (size_t)length) == 0 && !strchr("ZX", line[length]) &&
           strtol(line + length + 1, NULL, 10) == parent;
}

size_t find_children(pid_t parent, const char *name, pid_t found[MAX_CHILDREN])
{
    size_t count = 0;
    DIR *processes = opendir("/proc");
    if (!processes)
        give_up("cannot list the processes");
    for (const struct dirent *entry; count < MAX_CHILDREN && (entry = readdir(processes));) {
        found[count] = (pid_t)strtol(entry->d_name, NULL, 10);
        count += found[count] > 0 && is_living_child(parent, name, found[count]);
    }
    closedir(processes);
    return count;
}

/* The descriptor pins the process that is checked, so that the signal cannot reach another that takes its number. */
bool kill_child(pid_t parent, const char *name, pid_t pid)
{
    int process = (int)syscall(SYS_pidfd_open, pid, 0);
    if (process < 0)
        return false;
    bool sent = is_living_child(parent, name, pid) && syscall(SYS_pidfd_send_signal, process, SIGKILL, NULL, 0) == 0;
    close(process);
    return sent;
}

size_t count_descriptors(pid_t pid)
{
    return count_files(format("/proc/%d/fd/*", (int)pid));
}

long memory_kib(pid_t pid, const char *name)
{
    const char *line = strstr(read_file(format("/proc/%d/status", (int)pid)), format("\n%s:", name));
    if (!line)
        give_up("process %d has no %s", (int)pid, name);
    return strtol(strchr(line, ':') + 1, NULL, 10);
}
