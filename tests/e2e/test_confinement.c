/* What a worker, and whatever it starts, holds and may do. Commands look at themselves and at their worker. */
#include "proto/worker.h"
#include "tests/support/kernels.h"
#include "tests/support/wire.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* The script runs in the test's home, and $worker is its keeper's parent. */
static void write_script(const char *text)
{
    write_file("script.sh", format("cd \"$HONE_HOME\"; read -r _ _ _ worker _ < /proc/$PPID/stat\n%s\n", text));
    write_file("op.json", quoted(format("{'kind': 'op', 'shape': ['n'], 'params': {'P': [1]},"
                                        " 'command': {'run': ['sh', '%s']}}",
                                        at_home("script.sh"))));
    set_variable("OCL_ICD_VENDORS", at_home("none"));
}

static void no_descriptor_of_the_daemons_is_inherited(void **state)
{
    int opened = open("leaked", O_CREAT | O_RDWR, 0600);
    int leaked = fcntl(opened, F_DUPFD, 20); /* above those that a worker's own replace */
    close(opened);
    write_script("readlink /proc/$worker/fd/* > worker; readlink /proc/$PPID/fd/* /proc/$$/fd/* > others; true");
    struct process *daemon = start("honed", "%s", "");
    close(leaked);
    wire_open();
    expect_hone(0, "tune op.json n=1");
    const char *held = format("%s%s", read_file("worker"), read_file("others"));
    assert_contains(read_file("worker"), "socket:[");
    assert_contains(read_file("others"), "script.sh");

    write_file("list.sh", format("readlink /proc/%d/fd/*; true", (int)daemon->pid));
    char *daemons = format("%s", expect_exit(0, start("/bin/sh", "list.sh"))->out);
    assert_contains(daemons, "hone.db-wal");
    assert_contains(daemons, "leaked");
    for (const char *file; (file = strtok_r(daemons, "\n", &daemons));)
        if (strcmp(file, "/dev/null") != 0 && !strstr(file, "pipe:") && !strstr(file, "memfd:hone-problem"))
            assert_lacks(held, format("%s\n", file));
}

static long long hard_limit(const char *limits, const char *name)
{
    char *rest = strstr(limits, name);
    assert_non_null(rest);
    strtoll(rest + strlen(name), &rest, 10);
    return rest[strspn(rest, " ")] == 'u' ? -1 : strtoll(rest, NULL, 10);
}

static void workers_and_commands_have_limits_and_no_new_privileges(void **state)
{
    static const char *const looks[] = { "worker", "command" };
    write_script("look() { cd /proc/$1; cat limits status; echo score $(cat oom_score_adj); }\n"
                 "(look $worker) > worker; (look $$) > command");
    expect_hone(0, "tune op.json n=1");
    for (size_t i = 0; i < HONE_COUNT(looks); i++) {
        const char *seen = read_file(looks[i]);
        assert_contains(seen, "NoNewPrivs:\t1");
        assert_contains(seen, "score 1000");
        assert_int_equal(hard_limit(seen, "Max core file size"), 0);
        assert_int_equal(hard_limit(seen, "Max realtime priority"), 0);
        assert_in_range(hard_limit(seen, "Max open files"), 1, 16384);
        assert_in_range(hard_limit(seen, "Max file size"), 1, 256LL << 30);
    }
}

static void a_config_that_passes_a_limit_fails_alone(void **state)
{
    if (IS_SANITIZED)
        skip(); /* A sanitizer's shadow memory is past any limit. */
    write_file("hone.conf", "worker_memory = 64G\nworker_file_size = 2M");
    write_script("case $HONE_PARAM_P in 1) truncate -s 1M small;; 2) truncate -s 3M large;;\n"
                 "3) ulimit -H -d > memory; dd if=/dev/null of=/dev/null bs=65G;; esac");
    const cJSON *trials = trials_of(hone_json("tune op.json n=1 --param P=1,2,3 --strategy exhaustive"));
    expect_trial(trials, "P=1", "ok", "");
    assert_contains(print_json(trial_with(trials, "P=2")), "File size limit exceeded");
    assert_contains(print_json(trial_with(trials, "P=3")), "memory exhausted");
    assert_string_equal(read_file("memory"), "67108864\n");
}

static void even_a_stopped_worker_dies_with_the_daemon(void **state)
{
    char *rest;
    write_script("trap '' HUP TERM; kill -STOP $worker; echo $worker $$ > draft; mv draft pids; exec sleep 600");
    submit("op.json n=1");
    wait_until(count_files("pids") == 1);
    pid_t worker = (pid_t)strtol(read_file("pids"), &rest, 10), command = (pid_t)strtol(rest, NULL, 10);
    assert_true(is_alive(worker) && is_alive(command));
    kill_daemon();
    wait_until(!is_alive(worker) && !is_alive(command) && count_files("cache/command/*") == 0);
}

/* Opening an OpenCL device begins by making a folder in the cache. */
static void a_worker_whose_daemon_is_already_dead_does_nothing(void **state)
{
    for (int alive = 0; alive < 2; alive++) {
        int ends[2];
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) | fcntl(ends[0], F_SETFD, FD_CLOEXEC), 0);
        wire_send(&(struct wire){ .fd = ends[0] }, "{'do': 'open', 'device': 'opencl:0'}\n");
        assert_int_equal(alive ? shutdown(ends[0], SHUT_WR) : close(ends[0]), 0);
        write_file("start.sh", format("exec \"$1/hone-worker\" cache blobs %d<&%d %d< /dev/null", HONE_WORKER_SOCKET_FD,
                                      ends[1], HONE_WORKER_SHARED_FD));
        set_variable("OCL_ICD_VENDORS", at_home("none"));
        finish(start("/bin/bash", "start.sh %s", HONE_BUILD_DIR));
        assert_int_equal(count_files("cache/linker"), alive);
        close(ends[1]);
        if (alive)
            close(ends[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(no_descriptor_of_the_daemons_is_inherited),
        home_test(workers_and_commands_have_limits_and_no_new_privileges),
        home_test(a_config_that_passes_a_limit_fails_alone),
        home_test(even_a_stopped_worker_dies_with_the_daemon),
        home_test(a_worker_whose_daemon_is_already_dead_does_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
