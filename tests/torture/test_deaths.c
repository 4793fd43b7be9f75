/* Deaths at chosen moments: what a client, a job and a config are spared, and what they are not. */
#include "client/launch.h"
#include "daemon/crashes.h"
#include "daemon/kills.h"
#include "daemon/worker.h"
#include "tests/support/campaign.h"

#include <glob.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct process *start_daemon(const char *program)
{
    struct process *daemon = start(program, "%s", "");
    wire_call(wire_open(), "status", "{}");
    return daemon;
}

/* Like one that is dying, it takes connections and reads nothing. */
static struct process *start_frozen_daemon(void)
{
    struct process *daemon = start_daemon("honed");
    assert_int_equal(kill(daemon->pid, SIGSTOP), 0);
    assert_int_equal(waitpid(daemon->pid, NULL, WUNTRACED), daemon->pid);
    return daemon;
}

static void end_daemon(struct process *daemon)
{
    assert_int_equal(kill(daemon->pid, SIGKILL), 0);
    finish(daemon);
}

static void a_request_that_a_dying_daemon_never_read_goes_to_the_next(void **state)
{
    for (int dies_first = 0; dies_first < 2; dies_first++) {
        struct hone_remote remote = { 0 };
        struct hone_error err;
        cJSON *reply;
        struct process *daemon = start_frozen_daemon();
        assert_int_equal(hone_remote_open_or_launch(&remote, &err), HONE_OK);
        if (dies_first)
            end_daemon(daemon);
        assert_int_equal(hone_remote_send(&remote, "submit", parse_json(simulated_job(16, 1, 1)), &err), HONE_OK);
        if (!dies_first)
            end_daemon(daemon);
        assert_int_equal(hone_remote_receive(&remote, -1, &reply, &err), HONE_OK);
        assert_true(hone_remote_is_reply(keep_json(reply), remote.last_id));
        assert_int_equal(integer_at(reply, "result.job"), 1 + dies_first);
        hone_remote_close(&remote);
        expect_hone(0, "stop");
    }
}

static bool is_connected(const struct process *client)
{
    char target[16];
    glob_t found = { 0 };
    bool connected = false;
    glob(format("/proc/%d/fd/*", (int)client->pid), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        connected |= readlink(found.gl_pathv[i], target, sizeof target) > 7 && memcmp(target, "socket:", 7) == 0;
    globfree(&found);
    return connected && strstr(read_file(format("/proc/%d/stat", (int)client->pid)), "(hone) S ");
}

static const char *meet_dying_daemon(const char *command)
{
    struct process *daemon = start_frozen_daemon(), *client = start("hone", "%s", command);
    wait_until(is_connected(client));
    end_daemon(daemon);
    return expect_exit(0, client)->out;
}

static void commands_take_a_dying_daemon_for_none(void **state)
{
    assert_contains(meet_dying_daemon("stop"), "no daemon");
    assert_contains(meet_dying_daemon("status"), "0 running");
}

static void a_request_that_may_have_been_read_is_not_sent_again(void **state)
{
    struct hone_lines lines = { 0 };
    struct hone_error err;
    struct pollfd listener = { socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), POLLIN, 0 };
    assert_int_equal(hone_socket_attach(listener.fd, at_home("hone.sock"), true) | listen(listener.fd, 8), 0);
    struct process *client = start("hone", "jobs");
    int connection = accept(listener.fd, NULL, NULL);
    assert_string_equal(text_at(keep_json(hone_line_receive(&lines, connection, &err)), "method"), "jobs");
    hone_lines_clear(&lines);
    close(connection);
    assert_contains(expect_exit(3, client)->err, "gone away");
    assert_int_equal(poll(&listener, 1, 0), 0);
    close(listener.fd);
}

static pid_t device_thread(pid_t daemon)
{
    glob_t found = { 0 };
    pid_t thread = 0;
    glob(format("/proc/%d/task/*/stat", (int)daemon), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (strstr(read_file(found.gl_pathv[i]), "(hone-device)"))
            thread = (pid_t)strtol(read_file(found.gl_pathv[i]), NULL, 10);
    globfree(&found);
    return thread;
}

static void crash(struct process *daemon, bool in_job)
{
    pid_t workers[MAX_CHILDREN];
    wait_until(find_children(daemon->pid, "hone-worker", workers) > 0 &&
               strcmp(query("SELECT state FROM jobs WHERE id = 1"), "running") == 0);
    assert_int_equal(tgkill(daemon->pid, in_job ? device_thread(daemon->pid) : daemon->pid, SIGSEGV), 0);
    expect_exit(128 + SIGSEGV, daemon);
}

static void a_job_that_keeps_crashing_the_daemon_fails_and_no_other(void **state)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    struct process *daemon = start_daemon("honed");
    long long guilty = submit_over(wire_open(), simulated_job(16, 500, 0));
    long long next = submit_over(wire_open(), simulated_job(1024, 1, 1));
    for (int crashes = 0; crashes < 2 * HONE_MAX_CRASHES; crashes++) {
        crash(daemon, crashes >= HONE_MAX_CRASHES);
        daemon = start_daemon("honed");
    }
    await_done(wire_open(), next);
    assert_string_equal(job_state(guilty), "failed");
    assert_contains(query("SELECT message FROM jobs WHERE id = %lld", guilty), "crashed the daemon 3 times (Segm");

    expect_hone(0, "stop");
    finish(start("/bin/rm", "hone.db hone.db-wal hone.db-shm"));
    start_daemon("honed");
    assert_int_equal(submit_over(wire_open(), simulated_job(16, 1, 1)), guilty);
    await_done(wire_open(), guilty);
}

static void doom_workers(int count)
{
    for (int i = 0; i < count; i++)
        write_file(format("doomed/%d", i), "");
}

/* Puts a copy of honed in the home, whose workers run `script` first. */
static void wrap_workers(const char *script)
{
    write_file("hone-worker",
               format("#!/bin/sh\ncd %s\n%s\nexec %s \"$@\"\n", at_home("."), script, HONE_BUILD_DIR "/hone-worker"));
    assert_int_equal(chmod("hone-worker", 0700), 0);
    expect_exit(0, start("/bin/cp", HONE_BUILD_DIR "/honed ."));
}

static void workers_killed_as_they_start_are_replaced_up_to_a_point(void **state)
{
    wrap_workers("for lot in doomed/*; do rm \"$lot\" && kill -9 $$; done");
    start_daemon(at_home("honed"));
    struct wire *wire = wire_open();
    doom_workers(HONE_MAX_KILLS - 1);
    assert_true(size_at(wire_call(wire, "devices", "{}"), "result.devices") > 0);
    doom_workers(HONE_MAX_KILLS - 1);
    await_done(wire, submit_over(wire, simulated_job(16, 1, 1)));
    assert_int_equal(count_files("doomed/*"), 0);
    doom_workers(HONE_MAX_KILLS);
    assert_contains(expect_hone(1, "watch %lld", submit_over(wire, simulated_job(17, 1, 1)))->err, "Killed");
}

static void leave_jobs_in_the_queue(const char *const *devices, size_t count)
{
    struct process *daemon = start_daemon(at_home("honed"));
    struct wire *wire = wire_open();
    for (size_t i = 0; i < count; i++) {
        cJSON *params = parse_json(simulated_job(16, 1, 1));
        hone_json_put(params, "device", cJSON_CreateString(devices[i]));
        submit_over(wire, print_json(params));
    }
    expect_hone(0, "stop");
    finish(daemon);
}

/* While the file "stuck" exists, a job's worker never gets to work, and says in "started" that it is there. */
#define STICKY_WORKERS "if [ -e stuck ] && [ ! -c /proc/$$/fd/4 ]; then touch started/$$; exec cat <&3; fi"

static struct process *start_stuck_daemon(size_t workers)
{
    hone_remove_tree("started");
    assert_int_equal(mkdir("started", 0700), 0);
    struct process *daemon = start_daemon(at_home("honed"));
    wait_until(count_files("started/*") >= workers);
    return daemon;
}

static void a_job_that_keeps_getting_the_daemon_killed_fails_and_the_next_runs(void **state)
{
    wrap_workers(STICKY_WORKERS);
    write_file("stuck", "");
    leave_jobs_in_the_queue((const char *[]){ "sim:910b2", "sim:910b2" }, 2);
    for (int deaths = 0; deaths < HONE_MAX_IDLE_DEATHS; deaths++)
        end_daemon(start_stuck_daemon(1));
    assert_string_equal(query("SELECT state FROM jobs WHERE id = 1"), "running");
    assert_int_equal(remove("stuck"), 0);
    start_daemon(at_home("honed"));
    await_done(wire_open(), 2);
    assert_contains(expect_hone(1, "watch 1")->err, "killed 20 times in a row");
}

static void jobs_that_were_often_killed_together_are_tried_apart(void **state)
{
    wrap_workers(STICKY_WORKERS);
    write_file("stuck", "");
    leave_jobs_in_the_queue((const char *[]){ "sim:910b2", "sim:910b3" }, 2);
    for (int deaths = 0; deaths < HONE_MAX_IDLE_DEATHS / 2; deaths++)
        end_daemon(start_stuck_daemon(2));
    struct process *daemon = start_stuck_daemon(1);
    await_output(daemon, "is tried alone first");
    assert_int_equal(count_files("started/*"), 1);
    long long first = strstr(daemon->err, "job 1 is tried") ? 1 : 2;
    assert_int_equal(remove("stuck"), 0);
    expect_hone(0, "cancel %lld", first);
    await_done(wire_open(), 3 - first);
}

static long count_listed_trials(void)
{
    return strtol(query("SELECT count(*) FROM job_trials"), NULL, 10);
}

static void a_job_that_gets_on_between_kills_outlasts_any_number(void **state)
{
    struct process *daemon = start_daemon("honed");
    long long job = submit_over(wire_open(), simulated_job(16, 100, 0));
    for (long deaths = 0, trials = 0; deaths <= HONE_MAX_IDLE_DEATHS; deaths++) {
        wait_until(count_listed_trials() > trials);
        end_daemon(daemon);
        trials = count_listed_trials();
        daemon = start_daemon("honed");
    }
    assert_string_equal(text_at(hone_json("cancel %lld", job), "state"), "cancelled");
}

static void a_signal_that_its_parent_had_blocked_stops_the_daemon(void **state)
{
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_BLOCK, &term, NULL);
    struct process *daemon = start_daemon("honed");
    sigprocmask(SIG_UNBLOCK, &term, NULL);
    assert_int_equal(kill(daemon->pid, SIGTERM), 0);
    expect_exit(0, daemon);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        campaign_test(a_request_that_a_dying_daemon_never_read_goes_to_the_next),
        campaign_test(commands_take_a_dying_daemon_for_none),
        campaign_test(a_request_that_may_have_been_read_is_not_sent_again),
        campaign_test(a_job_that_keeps_crashing_the_daemon_fails_and_no_other),
        campaign_test(workers_killed_as_they_start_are_replaced_up_to_a_point),
        campaign_test(a_job_that_keeps_getting_the_daemon_killed_fails_and_the_next_runs),
        campaign_test(jobs_that_were_often_killed_together_are_tried_apart),
        campaign_test(a_job_that_gets_on_between_kills_outlasts_any_number),
        campaign_test(a_signal_that_its_parent_had_blocked_stops_the_daemon),
    };
    return cmocka_run_group_tests_name("deaths", tests, NULL, NULL);
}
