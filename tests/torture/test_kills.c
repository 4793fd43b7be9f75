/* The daemon and its workers are killed at random moments, while clients keep them busy, and nothing is lost. */
#include "client/launch.h"
#include "core/clock.h"
#include "core/random.h"
#include "daemon/worker.h"
#include "tests/support/campaign.h"
#include "tests/support/lane.h"

#include <unistd.h>

static struct lane *lanes;
static size_t lane_count;

static void end_lanes(void)
{
    for (size_t i = 0; i < lane_count; i++)
        lane_end(&lanes[i]);
}

static int kills_teardown(void **state)
{
    end_lanes();
    lane_count = 0;
    return campaign_teardown(state);
}

static bool lanes_hold(void)
{
    for (size_t i = 0; i < lane_count; i++)
        if (lanes[i].broken)
            give_up("on %s: %s\nThe daemon's log:\n%s", lanes[i].device, lanes[i].fault, read_file("hone.log"));
    return true;
}

/* Clients may be racing to start daemons, so it kills them all. */
static bool kill_daemons(void)
{
    pid_t daemons[MAX_CHILDREN], workers[MAX_CHILDREN];
    bool killed = false;
    for (size_t d = find_children(getpid(), "honed", daemons); d-- > 0;) {
        size_t count = find_children(daemons[d], "hone-worker", workers);
        if (!kill_child(getpid(), "honed", daemons[d]))
            continue;
        killed = true;
        for (size_t w = 0; w < count; w++)
            assert_int_equal(hone_remote_await_exit(workers[w], &(struct hone_error){ 0 }), HONE_OK);
    }
    return killed;
}

static bool kill_worker(double choice)
{
    pid_t daemons[MAX_CHILDREN], workers[MAX_CHILDREN];
    for (size_t d = find_children(getpid(), "honed", daemons); d-- > 0;) {
        size_t count = find_children(daemons[d], "hone-worker", workers);
        if (count > 0)
            return kill_child(daemons[d], "hone-worker", workers[(size_t)(choice * (double)count)]);
    }
    return false;
}

/* The first news may have been on its way since before the last kill. */
static void await_progress(void)
{
    for (size_t i = 0; i < lane_count; i++) {
        long enough = lanes[i].news + 2;
        wait_until(lanes_hold() && lanes[i].news >= enough);
    }
}

/* Pauses are spread over three orders of magnitude, to strike during starts and recoveries as well as during work. A
 * slow machine is given time to get on between bursts, which are too short to make a config look guilty. */
static long strike(long kills, double longest_pause)
{
    uint64_t random = campaign_seed();
    long of_daemon = 0;
    for (long count = 1; count <= kills; count++) {
        hone_sleep(longest_pause * pow(1e-3, hone_random_unit(&random)));
        double choice = hone_random_unit(&random);
        bool at_daemon = hone_random_below(&random, 2);
        wait_until(lanes_hold() && (at_daemon ? kill_daemons() : kill_worker(choice)));
        of_daemon += at_daemon;
        if (count % (HONE_MAX_KILLS - 1) == 0)
            await_progress();
    }
    return of_daemon;
}

static void expect_none(const char *what, const char *rows)
{
    const char *count = query("SELECT count(*) FROM (%s)", rows);
    if (strcmp(count, "0") != 0)
        give_up("%s %s, such as %s\nThe daemon's log:\n%s", count, what, query("%s", rows), read_file("hone.log"));
}

static void expect_nothing_lost(void)
{
    daemon_pid();
    wait_until(strcmp(query("SELECT count(*) FROM jobs WHERE state IN ('queued', 'running')"), "0") == 0);
    expect_hone(0, "stop");
    for (const struct lane *lane = lanes; lane < lanes + lane_count; lane++) {
        for (size_t i = 0; i < lane->job_count; i++)
            assert_string_equal(query("SELECT device FROM jobs WHERE id = %lld", lane->jobs[i]), lane->device);
        expect_none("jobs have the wrong number of trials or results",
                    format("SELECT job FROM job_list WHERE device = '%s' AND (trials != %d OR problems_done != %d)",
                           lane->device, LANE_PROBLEMS * lane->trials, LANE_PROBLEMS));
    }
    expect_none("jobs are not done", "SELECT id FROM jobs WHERE state != 'done'");
    expect_none("trials are stored twice",
                "SELECT id FROM trials GROUP BY problem_id, device_id, operation_id, config HAVING count(*) > 1");
    expect_none("configs took the blame", "SELECT message FROM trials WHERE status IN ('crash', 'timeout', 'wrong')");
    expect_none("trials lack their samples, or have them twice",
                "SELECT id FROM trials t WHERE status = 'ok'"
                " AND (SELECT count(*) FROM sample_sets WHERE trial_id = t.id AND stage = 'search') != 1");
    expect_none("results have no answer",
                "SELECT job_id FROM job_results WHERE problem_id NOT IN (SELECT problem_id FROM answers)");
    assert_string_equal(query("PRAGMA integrity_check"), "ok");
    assert_string_equal(query("PRAGMA foreign_key_check"), "");
}

static void run_campaign(struct lane *chosen, size_t count, long kills, double longest_pause)
{
    lanes = chosen;
    while (lane_count < count)
        lane_start(&lanes[lane_count++]);
    long of_daemon = strike(kills, longest_pause);
    end_lanes();
    lanes_hold();
    expect_nothing_lost();
    report("%ld kills of the daemon and %ld of workers: %s jobs done, %s trials\n", of_daemon, kills - of_daemon,
           query("SELECT count(*) FROM jobs"), query("SELECT count(*) FROM trials"));
}

static void kills_lose_nothing(void **state)
{
    static struct lane simulated[] = {
        { .device = "sim:910b2", .more = "\"strategy\":\"random\"", .trials = 100 },
        { .device = "sim:910b3", .more = "\"strategy\":\"auto\"", .trials = 20 },
    };
    run_campaign(simulated, HONE_COUNT(simulated), scaled(16, 200), 0.3);
}

/* Here there are several workers to a job, and a compiler with its cache. */
static void kills_lose_nothing_on_opencl(void **state)
{
    static struct lane compiled = { .device = "opencl:0",
                                    .more = "\"strategy\":\"exhaustive\",\"kernels\":\"direct\"",
                                    .trials = 4 };
    set_variable("OCL_ICD_VENDORS", NULL);
    run_campaign(&compiled, 1, 24, 1.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(kills_lose_nothing, campaign_setup, kills_teardown),
        cmocka_unit_test_setup_teardown(kills_lose_nothing_on_opencl, campaign_setup, kills_teardown),
    };
    if (scaled(true, false))
        cmocka_set_skip_filter("*_on_opencl");
    return cmocka_run_group_tests_name("kills", tests, NULL, NULL);
}
