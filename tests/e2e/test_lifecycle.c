/* How the daemon is started, shared and stopped. */
#include "client/launch.h"
#include "core/clock.h"
#include "proto/rpc.h"
#include "tests/support/jobs.h"
#include "tests/support/wire.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct process *start_in_foreground(void)
{
    struct process *daemon = start("honed", "%s", "");
    assert_int_equal(integer_at(wire_call(wire_open(), "status", "{}"), "result.pid"), daemon->pid);
    return daemon;
}

static void stop_starts_no_daemon(void **state)
{
    assert_contains(expect_hone(0, "stop")->out, "no daemon");
    assert_true(cJSON_IsNull(json_at(hone_json("stop"), "pid")));
    assert_int_not_equal(access("hone.db", F_OK), 0);
}

static void stop_waits_for_the_exit(void **state)
{
    struct process *daemon = start_in_foreground();
    assert_int_equal(integer_at(hone_json("stop"), "pid"), daemon->pid);
    assert_int_not_equal(access("hone.sock", F_OK), 0);
    expect_exit(0, daemon);
}

static void *linger(void *unused)
{
    hone_sleep(0.3);
    _exit(0);
}

static void a_process_is_gone_only_with_its_last_thread(void **state)
{
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, linger, NULL);
        syscall(SYS_exit, 0);
    }
    assert_int_equal(hone_remote_await_exit(child, &(struct hone_error){ 0 }), HONE_OK);
    assert_int_equal(waitpid(child, NULL, WNOHANG), child);
}

static void sigterm_stops_it_cleanly(void **state)
{
    struct process *daemon = start_in_foreground();
    await_trial(submit(ENDLESS_JOB));
    assert_int_equal(kill(daemon->pid, SIGTERM), 0);
    expect_exit(0, daemon);
    assert_int_not_equal(access("hone.sock", F_OK), 0);
}

static void a_second_daemon_refuses(void **state)
{
    pid_t first = daemon_pid();
    assert_contains(expect_exit(HONE_EXIT_ALREADY_RUNNING, start("honed", "%s", ""))->err, "already running");
    assert_int_equal(daemon_pid(), first);
}

static void a_stale_socket_is_taken_over(void **state)
{
    struct process *daemon = start_in_foreground();
    assert_int_equal(kill(daemon->pid, SIGKILL), 0);
    finish(daemon);
    assert_int_equal(access("hone.sock", F_OK), 0);
    assert_contains(expect_hone(0, "stop")->out, "no daemon");
    assert_int_not_equal(daemon_pid(), daemon->pid);
}

static void racing_clients_share_one_daemon(void **state)
{
    struct process *clients[6];
    for (size_t i = 0; i < HONE_COUNT(clients); i++)
        clients[i] = start("hone", "status --json");
    for (size_t i = 0; i < HONE_COUNT(clients); i++)
        assert_int_equal(integer_at(parse_json(expect_exit(0, clients[i])->out), "pid"), daemon_pid());
}

static void a_started_daemon_keeps_nothing_of_its_client(void **state)
{
    char byte, directory[8] = "";
    int ends[2];
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    set_variable("HONE_HOME", "."); /* It means something else to a daemon that runs in /. */
    pid_t pid = daemon_pid();
    close(ends[1]);
    wait_until(read(ends[0], &byte, 1) == 0);
    close(ends[0]);
    assert_int_equal(getsid(pid), pid);
    assert_int_equal(readlink(format("/proc/%d/cwd", (int)pid), directory, sizeof directory - 1), 1);
    assert_int_equal(access("hone.db", F_OK), 0);
}

static void a_failed_start_quotes_the_log(void **state)
{
    write_file("hone.log", "an old line\n");
    write_file("hone.db", "This is not a database, and it must be left as it is.\n");
    const char *message = expect_hone(3, "jobs")->err;
    assert_contains(message, "did not start");
    assert_contains(message, "hone.db");
    assert_lacks(message, "an old line");
    assert_contains(read_file("hone.db"), "left as it is");
}

static void other_driver_settings_are_warned_of(void **state)
{
    assert_lacks(expect_hone(0, "submit " SHORT_JOB)->err, "warning");
    set_variable("POCL_MAX_PTHREAD_COUNT", "123");
    assert_contains(expect_hone(0, "submit " SHORT_JOB)->err, "POCL_MAX_PTHREAD_COUNT=123");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(stop_starts_no_daemon),
        home_test(stop_waits_for_the_exit),
        home_test(a_process_is_gone_only_with_its_last_thread),
        job_test(sigterm_stops_it_cleanly),
        home_test(a_second_daemon_refuses),
        home_test(a_stale_socket_is_taken_over),
        home_test(racing_clients_share_one_daemon),
        home_test(a_started_daemon_keeps_nothing_of_its_client),
        home_test(a_failed_start_quotes_the_log),
        job_test(other_driver_settings_are_warned_of),
    };
    return cmocka_run_group_tests_name("lifecycle", tests, NULL, NULL);
}
