/* hone nightly run: where the window goes, what it reports, and how it ends. */
#include "tests/support/stores.h"

#include <signal.h>
#include <unistd.h>

#define SMALL "{'m': 64, 'n': 128, 'k': 128}"
#define LARGE "{'m': 128, 'n': 256, 'k': 128}"
/* Six configs, of which the default is not the best. */
#define NARROW "'params': {'l1_m': [32, 64, 128], 'l1_n': [128, 256], 'l1_k': [256], 'l0_k': [64]}"
#define SUITE                                                                                                          \
    "{'name': 'two', 'operations': 'gemm', 'devices': 'sim:lab', 'shapes': [" SMALL ", " LARGE "], " NARROW "}"
#define ENDLESS                                                                                                        \
    "{'name': 'endless', 'operations': 'gemm', 'devices': 'sim:lab', 'shapes': " SMALL ", 'space': 'wide',"            \
    " 'strategy': 'exhaustive', 'verify': 'all', 'trials': 100000000}"

static void set_plan(const char *suites)
{
    write_file("plan.json", quoted(format("{'window': '10m', 'suites': [%s]}", suites)));
}

#define night_test(function) cmocka_unit_test_setup_teardown(function, night_setup, home_teardown)
static int night_setup(void **state)
{
    if (job_setup(state) != 0)
        return -1;
    set_chip("");
    set_plan(SUITE);
    return 0;
}

static const cJSON *night(int status)
{
    return parse_json(expect_hone(status, "nightly run plan.json --json")->out);
}

static const char *phases_of(const cJSON *summary)
{
    return query("SELECT group_concat(phase, ' ') FROM (SELECT phase FROM night_jobs WHERE night_id = %lld"
                 " GROUP BY phase ORDER BY min(job_id))",
                 integer_at(summary, "night"));
}

static void a_night_tunes_what_is_new_and_the_next_only_checks(void **state)
{
    const cJSON *first = night(0);
    assert_string_equal(phases_of(first), "new");
    assert_int_equal(integer_at(first, "phases.new.problems"), 2);
    assert_string_equal(text_at(hone_json("best gemm m=64 n=128 k=128" LAB), "match"), "exact");

    const cJSON *second = night(0);
    assert_string_equal(phases_of(second), "check");
    assert_int_equal(integer_at(second, "suites.0.checked"), 2);
    assert_int_equal(integer_at(second, "suites.0.trials"), 0);
    assert_int_equal(size_at(second, "findings"), 0);
    assert_string_equal(query("SELECT group_concat(state || regressions) FROM night_list"), "done0,done0");
    assert_string_equal(query("SELECT max(priority) < 0 FROM jobs"), "1");
}

static void a_new_driver_makes_answers_stale_and_the_night_starts_from_the_old_winner(void **state)
{
    expect_hone(0, "tune gemm m=64 n=128 k=128 --trials 300" LAB);
    const cJSON *old = hone_json("best gemm m=64 n=128 k=128" LAB);
    set_chip("'driver': '2.0'");
    expect_hone(0, "stop");
    assert_true(cJSON_IsTrue(json_at(hone_json("best gemm m=64 n=128 k=128" LAB), "stale")));

    set_plan("{'operations': 'gemm', 'devices': 'sim:lab', 'shapes': " SMALL ", 'trials': 2}");
    assert_contains(expect_hone(0, "nightly run plan.json --dry-run")->out, "stale: the driver changed");
    assert_string_equal(phases_of(night(0)), "check stale");
    const cJSON *trials = job_trials(strtoll(query("SELECT job_id FROM night_jobs WHERE phase = 'stale'"), NULL, 10));
    assert_int_equal(cJSON_GetArraySize(trials), 2); /* The default, which the others are measured against. */
    assert_string_equal(print_json(json_at(trials, "1.config")), print_json(json_at(old, "config")));
    const cJSON *renewed = hone_json("best gemm m=64 n=128 k=128" LAB);
    assert_true(cJSON_IsFalse(json_at(renewed, "stale")));
    assert_string_equal(print_json(json_at(renewed, "config")), print_json(json_at(old, "config")));
}

static void a_slower_or_wrong_winner_fails_the_night_and_is_replaced(void **state)
{
    night(0);
    const char *slow = print_json(json_at(hone_json("best gemm m=64 n=128 k=128" LAB), "config"));
    const char *wrong = print_json(json_at(hone_json("best gemm m=128 n=256 k=128" LAB), "config"));
    set_chip(format("'conditions': {'faults': [{'shape': {'m': 64}, 'config': %s, 'slowdown': 3},"
                    " {'shape': {'m': 128}, 'config': %s, 'result': 'wrong'}]}",
                    slow, wrong));
    const cJSON *summary = parse_json(expect_hone(1, "nightly run plan.json --json --junit out/night.xml")->out);
    assert_int_equal(integer_at(summary, "regressions"), 2);
    assert_int_equal(size_at(summary, "findings"), 4);
    assert_string_equal(text_at(summary, "findings.0.kind"), "wrong");
    assert_string_equal(text_at(summary, "findings.1.kind"), "slower");
    assert_string_equal(text_at(summary, "findings.1.cause"), "unknown");
    assert_string_equal(text_at(summary, "findings.2.kind"), "changed");
    assert_string_equal(print_json(json_at(summary, "findings.2.before.config")), slow);
    assert_string_not_equal(print_json(json_at(hone_json("best gemm m=128 n=256 k=128" LAB), "config")), wrong);
    assert_contains(read_file("out/night.xml"), "name=\"two on sim:lab\" tests=\"2\" failures=\"2\" errors=\"0\"");
    assert_contains(read_file("out/night.xml"), "<failure type=\"slower\"");
    assert_int_equal(size_at(night(0), "findings"), 0);
}

static void edited_source_is_checked_and_named_as_the_cause(void **state)
{
    write_file("plans/plan.json", quoted("{'window': '10m', 'report': 'night.html', 'suites': [{'operations':"
                                         " '../twice.json', 'settings': ['n=64'], 'params': {'VARIANT': [1]}}]}"));
    expect_hone(0, "nightly run plans/plan.json");
    assert_contains(read_file("plans/night.html"), "twice");
    write_file("twice.cl", "#error \"no <more> & \033[31mless\"\n");
    struct process *run = expect_hone(1, "nightly run plans/plan.json --junit night.xml");
    assert_contains(run->out, "Needs attention");
    assert_contains(run->out, "twice/basic n=64");
    assert_lacks(run->out, "\033");
    assert_lacks(read_file("night.xml"), "\033");
    assert_lacks(read_file("night.xml"), "<more>");
}

static void misses_are_tuned_by_value_and_looked_after_from_then_on(void **state)
{
    expect_hone(0, "best gemm m=32 n=128 k=128" LAB);
    for (int i = 0; i < 5; i++)
        expect_hone(0, "best gemm m=48 n=128 k=128" LAB);
    expect_hone(0, "best gemm m=64 n=128 k=128" LAB);
    expect_hone(0, "best gemm m=16 n=128 k=128 --device sim:910b4");
    const cJSON *summary = night(0);
    assert_string_equal(phases_of(summary), "new miss");
    assert_string_equal(query("SELECT group_concat(result ->> '$.shape.m') FROM (SELECT result FROM job_results"
                              " JOIN night_jobs USING (job_id) WHERE phase = 'miss' ORDER BY position)"),
                        "48,32");
    assert_int_equal(size_at(hone_json("misses"), "misses"), 1);
    assert_int_equal(integer_at(night(0), "phases.check.problems"), 4);
}

static void a_deeper_search_goes_on_each_night_until_the_space_is_exhausted(void **state)
{
    set_plan("{'operations': 'gemm', 'devices': 'sim:lab', 'shapes': " SMALL ", 'trials': 3, " NARROW "}");
    assert_string_equal(phases_of(night(0)), "new");
    assert_contains(expect_hone(0, "nightly run plan.json --dry-run")->out, "3 of 6 configs tried");
    assert_string_equal(phases_of(night(0)), "check deepen");
    assert_string_equal(phases_of(night(0)), "check");
}

static void a_pin_is_checked_and_not_tuned(void **state)
{
    expect_hone(0, "pin gemm m=64 n=128 k=128" LAB);
    const cJSON *summary = night(0);
    assert_int_equal(integer_at(summary, "suites.0.checked"), 1);
    assert_int_equal(integer_at(summary, "suites.0.tuned"), 1);
}

static void a_pin_that_turns_wrong_fails_every_night_until_it_is_removed(void **state)
{
    night(0);
    const char *pin = print_json(json_at(hone_json("pin gemm m=64 n=128 k=128" LAB), "config"));
    set_chip(format("'conditions': {'faults': [{'shape': {'m': 64}, 'config': %s, 'result': 'wrong'}]}", pin));
    assert_string_equal(text_at(night(1), "findings.0.kind"), "wrong");
    const cJSON *answer = hone_json("best gemm m=64 n=128 k=128" LAB);
    assert_string_equal(text_at(answer, "match"), "exact");
    assert_string_not_equal(print_json(json_at(answer, "config")), pin);
    assert_contains(text_at(night(1), "findings.0.message"), "its pin is not served");
    expect_hone(0, "unpin gemm m=64 n=128 k=128" LAB);
    night(0);
}

static void a_night_on_which_nothing_builds_is_made_good_by_the_next(void **state)
{
    night(0);
    const char *winner = print_json(json_at(hone_json("best gemm m=64 n=128 k=128" LAB), "config"));
    set_chip("'conditions': {'faults': [{'result': 'compile'}]}");
    assert_int_equal(integer_at(night(1), "regressions"), 2);
    set_chip("");
    night(0);
    assert_string_equal(print_json(json_at(hone_json("best gemm m=64 n=128 k=128" LAB), "config")), winner);
}

static void a_slow_driver_is_reported_even_if_a_person_has_replaced_the_winner(void **state)
{
    set_plan("{'operations': 'gemm', 'devices': 'sim:lab', 'shapes': " SMALL ", 'trials': 1}");
    night(0);
    set_chip("'driver': '2', 'conditions': {'faults': [{'slowdown': 2}]}");
    expect_hone(0, "tune gemm m=64 n=128 k=128" LAB SIX_CONFIGS);
    assert_string_equal(query("SELECT group_concat(event) FROM history"), "tuned,replaced");
    const cJSON *finding = json_at(night(1), "findings.0");
    assert_string_equal(text_at(finding, "kind"), "slower");
    assert_string_equal(text_at(finding, "cause"), "driver");
    night(0);
}

static void a_gain_from_searching_needs_no_attention_and_an_old_night_keeps_its_winner(void **state)
{
    set_plan("{'operations': 'gemm', 'devices': 'sim:lab', 'shapes': " SMALL ", 'trials': 1}");
    night(0);
    set_plan("{'operations': 'gemm', 'devices': 'sim:lab', 'shapes': " SMALL ", " NARROW "}");
    assert_string_equal(text_at(night(0), "findings.0.cause"), "search");
    const cJSON *digest = hone_json("report --out page.html --night 2");
    assert_int_equal(integer_at(digest, "findings.improved"), 1);
    assert_int_equal(integer_at(digest, "attention"), 0);
    assert_true(integer_at(hone_json("gc --keep 0d"), "requests") > 0);
    assert_int_equal(integer_at(hone_json("report --out page.html --night 1"), "attention"), 0);
}

static void a_dry_run_orders_the_work_and_changes_nothing(void **state)
{
    set_plan("{'operations': 'gemm,gemm/optimized', 'devices': ['sim:lab', 'sim:910b4'], 'weight': 2,"
             " 'shapes': [{'m': 64, 'n': 128, 'k': 128, 'weight': 100}, " LARGE ", " LARGE "]},"
             "{'operations': 'twice.json', 'settings': {'n': 64}}");
    const cJSON *preview = hone_json("nightly run plan.json --dry-run --junit night.xml");
    assert_int_equal(size_at(preview, "tonight"), 9);
    assert_string_equal(text_at(preview, "tonight.0.why"), "never tuned; weight 200");
    assert_string_equal(text_at(preview, "tonight.1.why"), "never tuned; weight 4");
    assert_int_equal(size_at(hone_json("nightly run plan.json --dry-run --window 600ms"), "later"), 4);
    assert_string_equal(query("SELECT (SELECT count(*) FROM jobs) + (SELECT count(*) FROM nights)"
                              " + (SELECT count(*) FROM registrations) + (SELECT count(*) FROM problems)"),
                        "0");
    assert_string_equal(read_file("night.xml"), "");
}

static void a_bad_suite_or_shape_stops_no_other(void **state)
{
    set_plan("{'name': '<a> & \\u0007b', 'operations': 'gemm', 'shaeps': 'x.csv'},"
             "{'operations': 'gemm', 'shapes': 'gone.csv'}, {'operations': 'gem'},"
             "{'operations': 'gemm', 'shapes': " SMALL ", 'devices': 'sim:none'},"
             "{'operations': 'gemm', 'devices': 'sim:910b4', 'trials': 1,"
             " 'shapes': [{'m': 1, 'n': 1, 'k': 1, 'A': 'fp64:row'}, " SMALL "]}," SUITE);
    const cJSON *summary = parse_json(expect_hone(1, "nightly run plan.json --json --junit night.xml")->out);
    assert_int_equal(size_at(summary, "failed_suites"), 4);
    assert_contains(print_json(json_at(summary, "failed_suites")), "unknown field 'shaeps'; did you mean 'shapes'?");
    assert_string_equal(text_at(summary, "findings.0.kind"), "failed");
    assert_int_equal(integer_at(summary, "regressions"), 0);
    assert_int_equal(integer_at(summary, "phases.new.problems"), 3);
    assert_contains(read_file("night.xml"), "<testsuites name=\"plan\" tests=\"8\" failures=\"0\" errors=\"5\"");
    assert_contains(read_file("night.xml"), "<testsuite name=\"&#60;a&#62; &#38; ?b\"");
}

static void a_bad_plan_is_refused_with_its_field_named(void **state)
{
    static const char *const cases[][2] = {
        { "'windw': '1h', 'suites': []", "did you mean 'window'?" },
        { "'window': 'soon', 'suites': []", "'window' must be" },
        { "'window': '1h', 'suites': []", "'suites' must list" },
        { "'window': '1h', 'report': 'plan.json', 'suites': [" SUITE "]", "would overwrite the plan" },
        { "'window': '1h', 'suites': [" SUITE ", " SUITE "]", "suite 'two': an earlier suite has the same 'name'" },
        { "'window': '1h', 'suites': [{'operations': 'gone.json'}]", "suite 'suites[0]': operations: " },
        { "'window': '1h', 'suites': [{'operations': 'gemm', 'shapes': 'gone.csv'}]", "shapes: " },
        { "'window': '1h', 'suites': [{'operations': 'gemm', 'shapes': [" SMALL ", {'m': 0}]}]", "shapes[1]: m=0" },
        { "'window': '1h', 'suites': [{'operations': 'twice.json', 'shapes': {'n': 1, 'wieght': 2}}]", "no 'wieght'" },
        { "'window': '1h', 'suites': [{'operations': 'gemm', 'settings': {'m': -1}}]", "settings: m=-1" },
        { "'window': '1h', 'suites': [{'operations': 'gemm', 'devices': 'sim:none'}]", "devices: " },
        { "'window': '1h', 'suites': [{'operations': 'gemm', 'devices': 'sim:lab'}]", "shapes: " },
        { "'window': '1h', 'suites': [{'operations': 'gemm', 'devices': 'sim:lab', 'space': 'wid'}]", "space 'wid'" },
        { "'window': '1h', 'suites': [{'operations': 'gemm', 'weight': -1}]", "'weight'" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        write_file("plan.json", quoted(format("{'start': '02:00', %s}", cases[i][0])));
        assert_contains(expect_hone(2, "nightly add plan.json")->err, cases[i][1]);
    }
    write_file("plan.json", quoted("{'start': '25:00', 'window': '1h', 'suites': [" SUITE "]}"));
    assert_contains(expect_hone(2, "nightly run plan.json")->err, "'start' must be");
    assert_contains(expect_hone(2, "nightly rn plan.json")->err, "did you mean 'run'?");
}

static void a_person_goes_first_and_a_signal_ends_the_night(void **state)
{
    set_plan(ENDLESS);
    struct process *run = start("hone", "nightly run plan.json --json");
    await_output(run, "job 1:");
    await_trial(1);
    assert_contains(expect_hone(2, "nightly run plan.json")->err, "already running");
    expect_hone(0, "tune gemm m=32 n=32 k=32 --trials 2" LAB);
    assert_false(has_ended(run));
    kill(run->pid, SIGTERM);
    assert_string_equal(text_at(parse_json(expect_exit(130, run)->out), "state"), "interrupted");
    assert_string_equal(job_state(1), "cancelled");
    assert_string_equal(query("SELECT state || jobs FROM night_list"), "interrupted1");
}

#define OTHERS_JOB "gemm m=32 n=32 k=32 --space wide --strategy exhaustive --verify all" LAB

static void the_window_ends_even_if_the_device_was_never_free(void **state)
{
    long long other = submit(OTHERS_JOB);
    const cJSON *summary = hone_json("nightly run plan.json --window 2s --junit night.xml");
    assert_string_equal(text_at(summary, "state"), "done");
    assert_int_equal(integer_at(summary, "phases.new.left"), 2);
    assert_contains(read_file("night.xml"), "skipped=\"2\"");
    assert_string_equal(job_state(other), "running");
    assert_string_equal(query("SELECT count(*) FROM jobs WHERE state = 'queued'"), "0");
    expect_hone(0, "cancel %lld", other);
    assert_int_equal(integer_at(night(0), "phases.new.problems"), 2);
}

static void the_job_of_a_killed_client_does_not_run_after_the_window(void **state)
{
    long long other = submit(OTHERS_JOB);
    struct process *run = start("hone", "nightly run plan.json --window 4s");
    await_output(run, "job 2:");
    kill(run->pid, SIGKILL);
    finish(run);
    wait_until(strcmp(query("SELECT unixepoch() > request ->> 'until' FROM job_requests WHERE job_id = 2"), "1") == 0);
    expect_hone(0, "cancel %lld", other);
    expect_hone(1, "watch 2");
    assert_string_equal(query("SELECT state || trials FROM job_list WHERE job = 2"), "cancelled0");
    night(0);
    assert_string_equal(query("SELECT group_concat(state) FROM nights"), "interrupted,done");
}

static void a_stopped_daemon_stays_stopped(void **state)
{
    set_plan(ENDLESS);
    struct process *run = start("hone", "nightly run plan.json");
    await_output(run, "job 1:");
    expect_hone(0, "stop");
    assert_contains(expect_exit(3, run)->out, "the daemon has gone away");
    assert_int_not_equal(access("hone.sock", F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        night_test(a_night_tunes_what_is_new_and_the_next_only_checks),
        night_test(a_new_driver_makes_answers_stale_and_the_night_starts_from_the_old_winner),
        night_test(a_slower_or_wrong_winner_fails_the_night_and_is_replaced),
        night_test(edited_source_is_checked_and_named_as_the_cause),
        night_test(misses_are_tuned_by_value_and_looked_after_from_then_on),
        night_test(a_deeper_search_goes_on_each_night_until_the_space_is_exhausted),
        night_test(a_pin_is_checked_and_not_tuned),
        night_test(a_pin_that_turns_wrong_fails_every_night_until_it_is_removed),
        night_test(a_night_on_which_nothing_builds_is_made_good_by_the_next),
        night_test(a_slow_driver_is_reported_even_if_a_person_has_replaced_the_winner),
        night_test(a_gain_from_searching_needs_no_attention_and_an_old_night_keeps_its_winner),
        night_test(a_dry_run_orders_the_work_and_changes_nothing),
        night_test(a_bad_suite_or_shape_stops_no_other),
        night_test(a_bad_plan_is_refused_with_its_field_named),
        night_test(a_person_goes_first_and_a_signal_ends_the_night),
        night_test(the_window_ends_even_if_the_device_was_never_free),
        night_test(the_job_of_a_killed_client_does_not_run_after_the_window),
        night_test(a_stopped_daemon_stays_stopped),
    };
    return cmocka_run_group_tests_name("nightly", tests, NULL, NULL);
}
