/* When a stored answer or a pin is served, and to whom. */
#include "answers/pin.h"
#include "answers/reader.h"
#include "store/answer_scan.h"
#include "tests/support/made_up_store.h"

#include <pthread.h>

static void an_aligned_winner_is_withheld_once_its_buffer_may_lie_anywhere(void **state)
{
    const char *anywhere = INPUT("'specialisation': 'do_not_specialise', ");
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 8, 100 }));
    declare_with("'n'", "", anywhere);
    assert_contains(text_at(expect("'n': 100, 'unaligned': 'X'", "default", 1), "message"),
                    "before X became do_not_specialise");
    assert_contains(why(expect("'n': 99", "default", 1)), "n=100 lends nothing");
    tuned("'n': 200", HISTORY({ 4, 100 }));
    expect("'n': 100", "nearest", 4);
    declare_with("'n'", "'options': ['-cl-mad-enable'],", anywhere);
    assert_true(hone_json_flag(expect("'n': 200", "exact", 4), "stale"));
    declare("'n'", "");
    assert_false(hone_json_flag(expect("'n': 100", "exact", 8), "stale"));
    declare("'n'", "'divisibility': 4,");
    assert_true(hone_json_flag(expect("'n': 100", "exact", 8), "stale"));
    expect("'n': 100, 'unaligned': 'X'", "default", 1);
}

static void a_default_that_the_device_cannot_launch_comes_with_a_warning(void **state)
{
    made.device.max_work_group_size = 32;
    declare("'n'", "'default': {'T': 64},");
    assert_true(cJSON_IsNull(json_at(expect("'n': 32", "default", 64), "message")));
    assert_contains(text_at(expect("'n': 100", "default", 64), "message"), "work-groups of 64 items");
}

static void staleness_is_borrowed_too(void **state)
{
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 8, 100 }, { 4, 150 }));
    assert_false(hone_json_flag(expect("'n': 200", "nearest", 8), "stale"));
    made.device.fingerprint[1] = '2';
    assert_true(hone_json_flag(expect("'n': 200", "nearest", 8), "stale"));
    assert_contains(why(expect("'n': 100", "exact", 8)), "was \\\"v1\\\", and is now \\\"v2\\\"");
    tuned("'n': 400", HISTORY({ 4, 100 }, { 8, 150 }));
    expect("'n': 200", "nearest", 4);
    declare("'n'", "'options': ['-cl-mad-enable'],");
    assert_contains(text_at(expect("'n': 500", "nearest", 4), "message"), "the operation has changed");
}

static void an_answer_that_became_invalid_is_not_served(void **state)
{
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 8, 100 }));
    declare("'n'", "'options': ['-cl-mad-enable'], 'constraints': ['T < 8'],");
    assert_contains(text_at(expect("'n': 100", "default", 1), "message"), "no longer applies: rejected by");
}

static bool count_row(void *count, const struct hone_answer_row *row)
{
    ++*(int *)count;
    return true;
}

/* The answers that the daemon would keep in memory. */
static int scanned(void)
{
    struct hone_problem problem;
    int count = 0;
    assert_ok(hone_problem_parse(made.op, request("'n': 1", ""), &problem, &made.err));
    assert_ok(hone_store_scan_answers(made.catalog.store, &problem, &made.device, count_row, &count, &made.err));
    return count;
}

static void count_change(void *count, int64_t problem)
{
    ++*(int *)count;
}

static void a_winner_that_an_unfinished_job_has_refuted_is_not_served(void **state)
{
    struct hone_new_answer unused;
    static int changes;
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 8, 100 }, { 4, 150 }));
    made.device.fingerprint[1] = '2';
    tried("'n': 100", HISTORY({ 2, -HONE_TRIAL_WRONG }), &unused);
    expect("'n': 100", "exact", 8);
    assert_int_equal(scanned(), 1);
    tried("'n': 100", HISTORY({ 8, -HONE_TRIAL_WRONG }), &unused);
    assert_contains(text_at(expect("'n': 100", "nearest", 4), "message"), "latest trial has the status 'wrong'");
    assert_int_equal(scanned(), 0);
    made.device.fingerprint[1] = '1';
    expect("'n': 100", "exact", 8);
    assert_int_equal(scanned(), 1);

    hone_store_on_change(made.catalog.store, count_change, &changes);
    tried("'n': 101", HISTORY({ 4, -HONE_TRIAL_LAUNCH }), &unused);
    assert_ok(hone_store_set_state(made.catalog.store, made.job, HONE_CANCELLED, NULL, &made.err));
    assert_int_equal(changes, 1);
}

static cJSON *pin(const char *settings, const char *members)
{
    return hone_answer_pin(&made.catalog, request(settings, members), &made.err);
}

static void a_pin_outlasts_tuning_until_it_is_refuted(void **state)
{
    declare("'n'", "");
    assert_true(cJSON_IsNull(json_at(got(pin("'n': 100", "'config': {'T': 4},")), "time_ns")));
    tuned("'n': 100", HISTORY({ 8, 100 }, { 4, 150 }));
    const cJSON *answer = expect("'n': 100", "exact", 4);
    assert_true(hone_json_flag(answer, "pinned"));
    assert_int_equal(integer_at(answer, "time_ns"), 150);
    assert_false(hone_json_flag(expect("'n': 101", "nearest", 8), "pinned"));

    declare("'n'", "'constraints': ['T != 4'],");
    assert_contains(text_at(expect("'n': 100", "exact", 8), "message"), "the pinned config no longer applies");
    declare("'n'", "");
    expect("'n': 100", "exact", 4);
    tuned("'n': 100", HISTORY({ 8, 100 }, { 4, -HONE_TRIAL_WRONG }));
    assert_false(hone_json_flag(expect("'n': 100", "exact", 8), "pinned"));
}

static void a_bad_pin_is_refused_and_changes_nothing(void **state)
{
    static const char *const cases[][2] = {
        { "'config': {'T': 64},", "T != 64" },    { "'config': {'T': 12},", "not in its list" },
        { "'config': {'T': 2},", "'crash'" },     { "'config': {'T': 'wide'},", "T: " },
        { "'config': {'TILE': 4},", "TILE" },     { "'operation': 'mime',", "did you mean 'mine'" },
        { "'config': {'T': 128},", "allows 32" },
    };
    made.device.max_work_group_size = 32;
    declare("'n'", "'constraints': ['T != 64'],");
    tuned("'n': 100", HISTORY({ 8, 100 }, { 2, -HONE_TRIAL_CRASH }, { 24, 120 }));
    got(pin("'n': 100", "'config': {'T': 24},"));
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        assert_null(pin("'n': 100", cases[i][0]));
        assert_contains(made.err.message, cases[i][1]);
    }
    expect("'n': 100", "exact", 24);
}

static void *ask_often(void *params)
{
    struct hone_error error;
    for (int i = 0; i < 200; i++) {
        cJSON *answer = hone_answer_look_up(&made.catalog, params, &error);
        bool right = hone_json_number(hone_json_get(answer, "config"), "T", 0) == 8;
        cJSON_Delete(answer);
        if (!right)
            return NULL;
    }
    return params;
}

static void threads_look_up_while_the_operation_is_replaced(void **state)
{
    pthread_t threads[4];
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 8, 100 }));
    for (size_t i = 0; i < HONE_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, ask_often, request(i % 2 ? "'n': 100" : "'n': 90", "")), 0);
    for (int i = 0; i < 100; i++)
        declare("'n'", format("'constraints': ['T < %d'],", 9 + i));
    for (size_t i = 0; i < HONE_COUNT(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

static void a_reader_needs_a_store_and_a_listing_and_sees_later_writes(void **state)
{
    struct hone_catalog reader;
    assert_int_equal(hone_reader_open(&reader, "absent.db", &made.err), HONE_NOT_FOUND);
    declare("'n'", "");
    assert_ok(hone_reader_open(&reader, PATH, &made.err));
    assert_null(hone_answer_look_up(&reader, request("'n': 100", ""), &made.err));
    assert_int_equal(made.err.code, HONE_DEVICE);
    const char *described = print_json(keep_json(hone_device_to_json(&made.device)));
    assert_ok(
        hone_store_set_listing(made.catalog.store, parse_json(format("{\"devices\": [%s]}", described)), &made.err));
    assert_int_equal(integer_at(got(hone_answer_look_up(&reader, request("'n': 100", ""), &made.err)), "config.T"), 1);
    tuned("'n': 90", HISTORY({ 8, 100 }, { 4, 110 }));
    declare("'n'", "'constraints': ['T < 8'],");
    assert_int_equal(integer_at(got(hone_answer_look_up(&reader, request("'n': 100", ""), &made.err)), "config.T"), 4);
    hone_reader_close(&reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        answers_test(an_aligned_winner_is_withheld_once_its_buffer_may_lie_anywhere),
        answers_test(a_default_that_the_device_cannot_launch_comes_with_a_warning),
        answers_test(staleness_is_borrowed_too),
        answers_test(an_answer_that_became_invalid_is_not_served),
        answers_test(a_winner_that_an_unfinished_job_has_refuted_is_not_served),
        answers_test(a_pin_outlasts_tuning_until_it_is_refuted),
        answers_test(a_bad_pin_is_refused_and_changes_nothing),
        answers_test(threads_look_up_while_the_operation_is_replaced),
        answers_test(a_reader_needs_a_store_and_a_listing_and_sees_later_writes),
    };
    return cmocka_run_group_tests_name("answers", tests, NULL, NULL);
}
