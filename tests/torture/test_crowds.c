/* Many clients at once, and too few descriptors for them. */
#include "proto/rpc.h"
#include "tests/support/campaign.h"

#include <sys/resource.h>
#include <unistd.h>

#define RACERS 64
#define CONNECTIONS 1000

static size_t count_in(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* Tuners that share an SQLite file have failed this way, with "database is locked": each writer raced to make the
 * tables and to switch the log on. */
static void clients_racing_to_write_to_a_new_store_get_one_daemon(void **state)
{
    struct process *clients[RACERS];
    pid_t daemons[MAX_CHILDREN];
    bool taken[RACERS + 1] = { false };
    for (int i = 0; i < RACERS; i++)
        clients[i] = start("hone", "submit gemm m=%d n=16 k=16 --device sim:910b2 --trials 1 --json", 1 + i);
    for (int i = 0; i < RACERS; i++) {
        long long job = integer_at(parse_json(expect_exit(0, clients[i])->out), "job");
        assert_in_range(job, 1, RACERS);
        assert_false(taken[job]);
        taken[job] = true;
    }
    assert_int_equal(find_children(getpid(), "honed", daemons), 1);
    assert_int_equal(daemons[0], daemon_pid());
    assert_int_equal(count_in(read_file("hone.log"), "listening on"), 1);
    assert_lacks(read_file("hone.log"), "is locked");
    await_done(wire_open(), scaled(1, RACERS));
}

static size_t count_running(struct process *const *processes, size_t count)
{
    size_t running = 0;
    for (size_t i = 0; i < count; i++)
        running += !has_ended(processes[i]);
    return running;
}

static void of_daemons_started_at_once_all_but_one_refuse(void **state)
{
    struct process *daemons[8];
    for (size_t i = 0; i < HONE_COUNT(daemons); i++)
        daemons[i] = start("honed", "%s", "");
    wait_until(count_running(daemons, HONE_COUNT(daemons)) <= 1);
    long long winner = integer_at(wire_call(wire_open(), "status", "{}"), "result.pid");
    for (size_t i = 0; i < HONE_COUNT(daemons); i++)
        if (daemons[i]->pid != winner)
            assert_contains(expect_exit(HONE_EXIT_ALREADY_RUNNING, daemons[i])->err, "already running");
}

static pid_t start_daemon_under(const char *ulimit)
{
    write_file("start", format("ulimit %s && exec " HONE_BUILD_DIR "/honed 2> hone.log", ulimit));
    start("/bin/sh", "start");
    return (pid_t)integer_at(wire_call(wire_open(), "status", "{}"), "result.pid");
}

static void a_thousand_connections_are_served_under_the_usual_limit(void **state)
{
    static struct wire *wires[CONNECTIONS];
    struct rlimit own;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &own), 0);
    own.rlim_cur = own.rlim_max;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &own), 0);
    pid_t daemon = start_daemon_under("-S -n 1024");
    long before = memory_kib(daemon, "RssAnon");
    for (int i = 0; i < CONNECTIONS; i++)
        wires[i] = wire_open();
    for (int i = 0; i < CONNECTIONS; i++)
        wire_request(wires[i], i, "status", "{}");
    for (int i = 0; i < CONNECTIONS; i++)
        assert_int_equal(integer_at(wire_reply(wires[i]), "id"), i);
    report("%d connections take %ld KiB\n", CONNECTIONS, memory_kib(daemon, "RssAnon") - before);

    const char *watched = format("{'job':%lld}", submit_over(wires[0], simulated_job(16, 1, 50)));
    for (int i = 0; i < CONNECTIONS; i++)
        wire_request(wires[i], i, "watch", watched);
    for (int i = 0; i < CONNECTIONS; i++)
        assert_string_equal(text_at(wire_reply(wires[i]), "result.state"), "done");
    close_wires();
    wait_until(count_descriptors(daemon) < 64);
}

static void connections_past_the_limit_are_refused_and_leave_jobs_their_descriptors(void **state)
{
    pid_t daemon = start_daemon_under("-n 128");
    struct wire *first = wire_open(), *last = NULL;
    for (int i = 0; i < 200; i++)
        last = wire_open();
    assert_contains(text_at(wire_reply(last), "error.message"), "limit of 64 connections");
    assert_contains(expect_hone(3, "jobs")->err, "ulimit -n");
    await_done(first, submit_over(first, simulated_job(16, 1, 3)));
    assert_int_equal(count_in(read_file("hone.log"), "limit of 64 connections"), 1);
    close_wires();
    wait_until(count_descriptors(daemon) < 48);
    assert_int_equal(daemon_pid(), daemon);
}

static void with_no_descriptor_left_clients_and_jobs_wait(void **state)
{
    struct rlimit usual;
    pid_t daemon = daemon_pid();
    struct wire *early = wire_open();
    await_done(early, submit_over(early, simulated_job(16, 1, 1)));
    assert_int_equal(prlimit(daemon, RLIMIT_NOFILE, NULL, &usual), 0);
    assert_int_equal(prlimit(daemon, RLIMIT_NOFILE, &(struct rlimit){ 3, usual.rlim_max }, NULL), 0);

    struct wire *late = wire_open();
    wire_request(late, 1, "status", "{}");
    long long job = submit_over(early, simulated_job(17, 1, 3));
    wait_until(strstr(read_file("hone.log"), "cannot accept connections for now: Too many open files") &&
               strstr(read_file("hone.log"), format("job %lld waits", job)));
    assert_int_equal(integer_at(wire_call(early, "status", "{}"), "result.pid"), daemon);

    assert_int_equal(prlimit(daemon, RLIMIT_NOFILE, &usual, NULL), 0);
    assert_int_equal(integer_at(wire_reply(late), "result.pid"), daemon);
    await_done(late, job);
    assert_int_equal(count_in(read_file("hone.log"), "cannot accept"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        campaign_test(clients_racing_to_write_to_a_new_store_get_one_daemon),
        campaign_test(of_daemons_started_at_once_all_but_one_refuse),
        campaign_test(a_thousand_connections_are_served_under_the_usual_limit),
        campaign_test(connections_past_the_limit_are_refused_and_leave_jobs_their_descriptors),
        campaign_test(with_no_descriptor_left_clients_and_jobs_wait),
    };
    return cmocka_run_group_tests_name("crowds", tests, NULL, NULL);
}
