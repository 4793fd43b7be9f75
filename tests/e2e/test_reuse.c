/* What the store spares a later job, and what a later job may do to the stored answer. */
#include "tests/support/kernels.h"
#include "tests/support/wire.h"

#include <signal.h>

/* MODE is a number of idle steps. SLOW is thousands of times slower than any other, whatever the machine's load. */
#define SLOW "100000"
static const char idling[] = "#include \"common.h\"\n"
                             "kernel void run(global float *out, global float *src, int mode)\n"
                             "{\n"
                             "    for (volatile int step = 0; step < mode; step++)\n"
                             "        continue;\n"
                             "    out[get_global_id(0)] = FACTOR * src[get_global_id(0)];\n"
                             "}\n";

static void write_idling(const char *members)
{
    write_file("common.h", "#define FACTOR 2\n");
    write_operation(idling, format("%s," DOUBLING ITEM_PER_ELEMENT, members));
}

static int measured_by(const char *arguments)
{
    return count_measured(trials_of(tune_mine(0, arguments)));
}

static void expect_answer(int mode, bool stale)
{
    const cJSON *answer = hone_json("best mine/basic n=64");
    assert_string_equal(text_at(answer, "match"), "exact");
    assert_string_equal(text_at(answer, "verified"), "full");
    assert_int_equal(integer_at(answer, "config.MODE"), mode);
    assert_int_equal(cJSON_IsTrue(json_at(answer, "stale")), stale);
}

static void a_wider_list_measures_only_the_new_config(void **state)
{
    write_idling("'params': {'MODE': [1, 2, 4]}");
    assert_int_equal(measured_by("n=64"), 3);
    write_idling("'params': {'MODE': [1, 2, 4, 8]}, 'constraints': ['MODE <= n']");
    const cJSON *trials = trials_of(tune_mine(0, "n=64 --trials 1"));
    assert_int_equal(cJSON_GetArraySize(trials), 4);
    assert_int_equal(count_measured(trials), 1);
    assert_true(cJSON_IsFalse(json_at(trial_with(trials, "MODE=8"), "reused")));
}

static void remeasure_reuses_nothing(void **state)
{
    write_idling("'params': {'MODE': [1, 2]}");
    assert_int_equal(measured_by("n=64"), 2);
    assert_int_equal(measured_by("n=64 --remeasure"), 2);
}

static void an_edited_header_makes_another_operation(void **state)
{
    write_idling("'params': {'MODE': [1]}");
    tune_mine(0, "n=64");
    expect_answer(1, false);
    write_file("common.h", "#define FACTOR 3\n");
    assert_true(cJSON_IsTrue(json_at(hone_json("best mine.json n=64"), "stale")));
    expect_trial(trials_of(tune_mine(1, "n=64")), "MODE=1", "wrong", "");
    assert_string_equal(text_at(hone_json("best mine n=64"), "verified"), "none");

    write_file("common.h", "#define FACTOR 2\n");
    assert_int_equal(measured_by("n=64"), 0);
    expect_answer(1, false);
}

static void edited_options_leave_an_answer_stale_until_it_is_tuned(void **state)
{
    write_idling("'params': {'MODE': [1]}");
    tune_mine(0, "n=64");
    write_idling("'params': {'MODE': [1]}, 'options': ['-cl-mad-enable']");
    tune_mine(0, "n=32");
    expect_answer(1, true);
    assert_int_equal(measured_by("n=64"), 1);
    expect_answer(1, false);
}

static void a_narrow_run_prints_its_winner_and_keeps_the_answer(void **state)
{
    write_idling("'params': {'MODE': [" SLOW ", 1]}");
    tune_mine(0, "n=64");
    const cJSON *report = tune_mine(0, "n=64 --param MODE=" SLOW);
    assert_string_equal(print_json(json_at(report, "results.0.config.MODE")), SLOW);
    assert_contains(text_at(report, "results.0.message"), "the stored answer stays");
    expect_answer(1, false);
}

static void a_clearly_faster_config_replaces_the_answer(void **state)
{
    write_idling("'params': {'MODE': [" SLOW "]}");
    tune_mine(0, "n=64");
    tune_mine(0, "n=64 --param MODE=1");
    expect_answer(1, false);
    tune_mine(0, "n=64");
    expect_answer(1, false);
}

static void too_short_a_deadline_keeps_the_answer(void **state)
{
    write_idling("'params': {'MODE': [20000000]}");
    tune_mine(0, "n=8 --time 1s");
    tune_mine(0, "n=8 --timeout 1ms --time 1s");
    run_hone("tune mine.json n=8 --timeout 1ms --remeasure");
    assert_string_equal(text_at(hone_json("best mine n=8"), "verified"), "full");
}

static void a_killed_daemon_repeats_no_stored_trial(void **state)
{
    write_idling("'params': {'MODE': {'range': [1, 100]}}");
    struct process *daemon = start("honed", "%s", "");
    wire_open();
    long long job = submit("mine.json n=64 --strategy exhaustive --remeasure");
    wait_until(strtol(query("SELECT count(*) FROM trials"), NULL, 10) >= 10);
    assert_int_equal(kill(daemon->pid, SIGKILL), 0);
    finish(daemon);

    assert_string_equal(text_at(hone_json("watch %lld", job), "state"), "done");
    assert_int_equal(count_status(job_trials(job), "ok"), 100);
    assert_string_equal(query("SELECT count(*) || ' ' || max(id) FROM trials"), "100 100");
}

static void a_budget_is_clamped_to_the_configs_that_suit_the_shape(void **state)
{
    write_idling("'params': {'MODE': [16, 32, 64, 128], 'TWIN': [1, 2, 3, 4]}, 'constraints': ['n % MODE == 0'],"
                 "'default': {'MODE': 128}");
    const cJSON *trials = trials_of(hone_json("tune mine.json n=32 --trials 1000"));
    assert_int_equal(cJSON_GetArraySize(trials), 8);
    assert_int_equal(count_status(trials, "ok"), 8);
}

static void a_huge_space_is_sampled(void **state)
{
    const char *params = "'MODE': {'range': [0, 9]}";
    for (int i = 1; i < 20; i++)
        params = format("%s, 'P%d': {'range': [0, 9]}", params, i);
    write_idling(format("'params': {%s}, 'constraints': ['P1 + P19 != 9', 'MODE <= P7']", params));
    assert_int_equal(count_status(trials_of(hone_json("tune mine.json n=64 --trials 50")), "ok"), 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_wider_list_measures_only_the_new_config),
        home_test(remeasure_reuses_nothing),
        home_test(an_edited_header_makes_another_operation),
        home_test(edited_options_leave_an_answer_stale_until_it_is_tuned),
        home_test(a_narrow_run_prints_its_winner_and_keeps_the_answer),
        home_test(a_clearly_faster_config_replaces_the_answer),
        home_test(too_short_a_deadline_keeps_the_answer),
        home_test(a_killed_daemon_repeats_no_stored_trial),
        home_test(a_budget_is_clamped_to_the_configs_that_suit_the_shape),
        home_test(a_huge_space_is_sampled),
    };
    return cmocka_run_group_tests_name("reuse", tests, NULL, NULL);
}
