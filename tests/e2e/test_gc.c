/* hone gc: what goes, and what never does. */
#include "tests/support/stores.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SMALL "gemm m=64 n=128 k=128" LAB

#define gc_test(function) cmocka_unit_test_setup_teardown(function, gc_setup, home_teardown)
static int gc_setup(void **state)
{
    if (home_setup(state) != 0)
        return -1;
    set_chip("");
    return 0;
}

static long long count(const char *table)
{
    return strtoll(query("SELECT count(*) FROM %s", table), NULL, 10);
}

static void old_samples_go_and_answers_pins_and_history_stay(void **state)
{
    expect_hone(0, "tune " SMALL " --trials 1");
    expect_hone(0, "tune " SMALL " --strategy exhaustive");
    expect_hone(0, "pin gemm m=32 n=32 k=32" LAB);
    const char *before = store_content(), *answer = expect_hone(0, "best --json " SMALL)->out;
    const char *history = expect_hone(0, "history --json " SMALL)->out;
    long long trials = count("trials"), samples = count("sample_sets");

    assert_int_equal(integer_at(hone_json("gc"), "sample_sets"), 0);
    const cJSON *foreseen = hone_json("gc --keep 0d --dry-run");
    assert_string_equal(store_content(), before);

    const cJSON *result = hone_json("gc --keep 0d");
    assert_int_equal(integer_at(result, "sample_sets"), integer_at(foreseen, "sample_sets"));
    assert_int_equal(count("sample_sets"), samples - integer_at(result, "sample_sets"));
    assert_in_range(count("sample_sets"), 1, 3);
    assert_int_equal(count("trials"), trials);
    assert_int_equal(count("pins"), 1);
    assert_string_equal(expect_hone(0, "best --json " SMALL)->out, answer);
    assert_string_equal(expect_hone(0, "history --json " SMALL)->out, history);
    assert_string_equal(query("PRAGMA foreign_key_check"), "");
    assert_contains(expect_hone(0, "jobs --json")->out, "hone gc has dropped its results");
    expect_hone(0, "report --out report.html");
    assert_int_equal(count_measured(trials_of(hone_json("tune " SMALL " --strategy exhaustive"))), 0);
}

static void measuring_again_and_changing_drivers_do_not_grow_the_store(void **state)
{
    long long trials[6], samples[6];
    for (size_t round = 0; round < HONE_COUNT(trials); round++) {
        set_chip(format("'driver': '%zu'", round / 2));
        expect_hone(0, "stop");
        expect_hone(0, "tune " SMALL SIX_CONFIGS " --remeasure");
        expect_hone(0, "gc --keep 0d");
        trials[round] = count("trials");
        samples[round] = count("sample_sets");
        assert_string_equal(query("PRAGMA foreign_key_check"), "");
    }
    assert_int_equal(trials[5], trials[1]);
    assert_int_equal(samples[5], samples[1]);
    assert_true(count("history") >= 3);
    assert_string_equal(text_at(hone_json("best " SMALL), "match"), "exact");
}

static void a_running_job_is_left_alone(void **state)
{
    long long job = submit("gemm m=32 n=32 k=32 --space wide --strategy exhaustive --verify all" LAB);
    await_trial(job);
    assert_int_equal(integer_at(hone_json("gc --keep 0d"), "sample_sets"), 0);
    long long trials = count("trials");
    wait_until(count("trials") > trials);
    expect_hone(0, "cancel %lld", job);
}

static const char *tune_with_data(const char *content)
{
    write_copying_operation(content);
    tune_mine(0, "n=4");
    const char *blob = format("blobs/%s", hone_hash_bytes(content, strlen(content)).text);
    assert_int_equal(utimensat(AT_FDCWD, blob, (struct timespec[2]){ { .tv_sec = 1 }, { .tv_sec = 1 } }, 0), 0);
    return blob;
}

static void a_data_file_goes_once_nothing_needs_it(void **state)
{
    const char *replaced = tune_with_data("0123456789abcdef"), *current = tune_with_data("fedcba9876543210");
    assert_int_equal(integer_at(hone_json("gc"), "blobs"), 0);
    assert_int_equal(integer_at(hone_json("gc --keep 0d"), "blobs"), 1);
    assert_int_not_equal(access(replaced, F_OK), 0);
    assert_int_equal(access(current, F_OK), 0);
    expect_hone(0, "tune mine n=4 --remeasure");
}

static void a_bad_age_is_refused(void **state)
{
    assert_contains(expect_hone(2, "gc --keep soon")->err, "--keep");
    assert_contains(expect_hone(2, "gc --keep 30")->err, "--keep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        gc_test(old_samples_go_and_answers_pins_and_history_stay),
        gc_test(measuring_again_and_changing_drivers_do_not_grow_the_store),
        gc_test(a_running_job_is_left_alone),
        gc_test(a_data_file_goes_once_nothing_needs_it),
        gc_test(a_bad_age_is_refused),
    };
    return cmocka_run_group_tests_name("gc", tests, NULL, NULL);
}
