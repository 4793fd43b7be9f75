/* Plans that the daemon runs by itself. The machine's clock is left alone: a test picks its daemon's time zone. */
#include "core/clock.h"
#include "tests/support/jobs.h"
#include "tests/support/wire.h"

#include <signal.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOUR 3600
#define DAY 86400
#define SUITE "{'operations':'gemm','shapes':[{'m':64,'n':64,'k':64}],'devices':'sim:910b2','trials':3}"

static void write_plan(const char *path, const char *members)
{
    write_file(path, quoted(format("{%s,'window':'2s','suites':[" SUITE "]}", members)));
}

/* Moves to a zone where 02:00 is `seconds` away, and gives that moment. */
static long long put_start_in(long long seconds)
{
    long long moment = time(NULL) + seconds, behind = (moment - 2LL * HOUR) % DAY;
    set_variable("TZ", format("ZZZ%lld:%02lld:%02lld", behind / HOUR, behind / 60 % 60, behind % 60));
    return moment;
}

static long long stored_time(const char *column)
{
    return strtoll(query("SELECT unixepoch(%s) FROM schedule", column), NULL, 10);
}

static const cJSON *await_outcome(const char *outcome)
{
    wait_until(strcmp(query("SELECT outcome FROM schedule"), outcome) == 0);
    return json_at(wire_call(wire_open(), "schedule", "{}"), "result.plans.0");
}

/* Leaves the store as if the daemon had been down for so long. */
static void stop_for_days(int days)
{
    sqlite3 *db;
    expect_hone(0, "stop");
    assert_int_equal(sqlite3_open("hone.db", &db), SQLITE_OK);
    const char *sql = format("UPDATE schedule SET served = strftime('%%Y-%%m-%%dT%%H:%%M:%%SZ', 'now', '-%d days'),"
                             " outcome = NULL",
                             days);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static void add_plan(const char *options)
{
    put_start_in(6LL * HOUR);
    write_plan("plans/night.json", "'start':'02:00'");
    expect_hone(0, "nightly add plans/night.json %s", options);
}

/* A daemon whose `hone` is a script. */
static struct process *start_beside(const char *script)
{
    write_file("bin/hone", format("#!/bin/sh\n%s\n", script));
    assert_int_equal(chmod("bin/hone", 0700), 0);
    expect_exit(0, start("/bin/cp", HONE_BUILD_DIR "/honed " HONE_BUILD_DIR "/hone-worker bin"));
    struct process *daemon = start(at_home("bin/honed"), "%s", "");
    await_output(daemon, "listening");
    return daemon;
}

static void plans_are_added_listed_and_removed(void **state)
{
    long long due = put_start_in(6LL * HOUR);
    write_plan("night.json", "'start':'02:00'");
    assert_contains(expect_hone(0, "nightly add night.json --dry-run")->out, "would run");
    assert_int_equal(size_at(hone_json("nightly list"), "plans"), 0);
    assert_contains(expect_hone(0, "nightly add night.json")->out, "night runs every day at 02:00");
    expect_hone(0, "nightly add ./night.json --window 1s");
    assert_contains(expect_hone(0, "stop")->err, "1 scheduled plan will not run");
    assert_string_equal(print_json(json_at(hone_json("nightly list"), "plans.0.options")), "[\"--window=1\"]");
    assert_int_equal(stored_time("next_start"), due);
    assert_contains(expect_hone(0, "nightly list")->out, "02:00 ZZZ  never");

    write_plan("other.json", "'name':'night','start':'03:00'");
    assert_contains(expect_hone(2, "nightly add other.json")->err, "'night' is taken by");
    assert_contains(expect_hone(2, "nightly remove nigth")->err, "did you mean 'night'");
    expect_hone(0, "nightly remove night");
    expect_hone(0, "nightly add other.json");
    assert_int_equal(unlink("other.json"), 0);
    expect_hone(0, "nightly remove other.json");
    assert_string_equal(query("SELECT count(*) FROM schedule"), "0");
}

static void a_bad_plan_is_refused_with_its_field(void **state)
{
    static const char *const cases[][2] = {
        { "{'window':'1h','suites':[" SUITE "]}", "'start' is missing" },
        { "{'start':'25:00','window':'1h','suites':[" SUITE "]}", "start" },
        { "{'start':'02:00','window':'1h','suites':[" SUITE ",{'name':'b','operations':'gemm','shapes':'no.csv'}]}",
          "no.csv" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        write_file("bad.json", quoted(cases[i][0]));
        assert_contains(expect_hone(2, "nightly add bad.json")->err, cases[i][1]);
    }
    assert_int_equal(size_at(hone_json("nightly list"), "plans"), 0);
    const cJSON *reply =
        wire_call(wire_open(), "schedule_add", "{'plan':'/p','name':'p','start':'2:00','options':[1]}");
    assert_contains(text_at(reply, "error.message"), "options");
}

static void a_night_runs_at_its_start_and_only_once(void **state)
{
    add_plan("--junit checks.xml");
    expect_hone(0, "stop");
    long long due = put_start_in(2);
    daemon_pid();
    assert_int_equal(integer_at(await_outcome("passed"), "exit_status"), 0);
    assert_true(stored_time("last_start") >= due);
    assert_int_equal(stored_time("next_start"), due + DAY);
    assert_string_equal(text_at(hone_json("best gemm m=64 n=64 k=64 --device sim:910b2"), "match"), "exact");
    assert_contains(read_file("checks.xml"), "<testsuite");

    expect_hone(0, "stop");
    put_start_in(1); /* The same night comes round again. */
    expect_hone(0, "nightly add plans/night.json");
    assert_true(stored_time("next_start") > due + DAY - HOUR);
    assert_string_equal(query("SELECT count(*) FROM nights"), "1");
}

static void a_long_downtime_is_made_up_once(void **state)
{
    add_plan("--window 90s");
    long long due = stored_time("next_start");
    stop_for_days(400);
    for (int life = 0; life < 2; life++) {
        struct process *daemon = start_beside("echo \"$PWD $*\" >> \"$HONE_HOME/runs\"; printf 'one\\ntwo'; exit 1");
        assert_string_equal(text_at(await_outcome("failed"), "message"), "two");
        assert_int_equal(stored_time("next_start"), due);
        expect_hone(0, "stop");
        check_contains(expect_exit(0, daemon)->err, "plan night: one\n", life == 0, __FILE__, __LINE__);
    }
    assert_string_equal(read_file("runs"), format("%1$s/plans nightly run %1$s/plans/night.json --window=90\n",
                                                  getcwd(kept_memory(4096), 4096)));
}

static void edits_are_followed_and_a_lost_plan_is_reported(void **state)
{
    add_plan("");
    long long due = stored_time("next_start");
    write_plan("plans/night.json", "'start':'03:00'");
    assert_contains(expect_hone(0, "nightly list")->out, "03:00");
    assert_int_equal(stored_time("next_start"), due + HOUR);

    stop_for_days(1);
    write_plan("plans/night.json", "'name':'renamed','start':'04:00'");
    daemon_pid();
    assert_string_equal(text_at(await_outcome("passed"), "name"), "renamed");
    assert_int_equal(stored_time("next_start"), due + 2LL * HOUR);

    stop_for_days(1);
    assert_int_equal(unlink("plans/night.json"), 0);
    assert_contains(expect_hone(0, "nightly list")->err, "renamed stays scheduled");
    assert_contains(text_at(await_outcome("error"), "message"), "night.json: No such file");
}

static void stopping_the_daemon_ends_its_run(void **state)
{
    put_start_in(6LL * HOUR);
    write_file("long.json", quoted("{'start':'02:00','window':'10m','suites':[{'operations':'twice.json',"
                                   "'shapes':[{'n':32}],'trials':100000}]}"));
    expect_hone(0, "nightly add long.json");
    stop_for_days(1);
    daemon_pid();
    wait_until(strcmp(query("SELECT count(*) FROM jobs WHERE state = 'running'"), "1") == 0);
    expect_hone(0, "stop");
    assert_string_equal(query("SELECT outcome FROM schedule"), "interrupted");
    assert_string_equal(query("SELECT state FROM nights"), "interrupted");
    assert_string_equal(query("SELECT count(*) FROM jobs WHERE state IN ('queued', 'running')"), "0");
    assert_contains(expect_hone(0, "stop")->out, "no daemon");
}

static void a_run_that_outlives_its_daemon_starts_no_other(void **state)
{
    add_plan("");
    stop_for_days(1);
    struct process *daemon =
        start_beside("cd \"$HONE_HOME\"; exec 3>&1 > said 2>&1\n"
                     "while [ -e hone.db ] && [ ! -e go ]; do sleep 0.05; done\n" HONE_BUILD_DIR "/hone jobs");
    wait_until(access("said", F_OK) == 0);
    assert_int_equal(kill(daemon->pid, SIGKILL), 0);
    finish(daemon);
    write_file("go", "");
    wait_until(strstr(read_file("said"), "has gone away"));
    assert_contains(expect_hone(0, "stop")->out, "no daemon");
    assert_string_equal(text_at(hone_json("nightly list"), "plans.0.outcome"), "interrupted");
}

static void removing_a_plan_ends_its_run(void **state)
{
    add_plan("");
    stop_for_days(1);
    struct process *daemon = start_beside("echo begun; exec sleep 600");
    await_output(daemon, "begun");
    assert_contains(expect_hone(0, "nightly remove night")->out, "told to end");
    await_output(daemon, "interrupted: the plan was removed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(plans_are_added_listed_and_removed),
        home_test(a_bad_plan_is_refused_with_its_field),
        home_test(a_night_runs_at_its_start_and_only_once),
        home_test(a_long_downtime_is_made_up_once),
        home_test(edits_are_followed_and_a_lost_plan_is_reported),
        job_test(stopping_the_daemon_ends_its_run),
        home_test(a_run_that_outlives_its_daemon_starts_no_other),
        home_test(removing_a_plan_ends_its_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
