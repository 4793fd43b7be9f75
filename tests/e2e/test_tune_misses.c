/* hone tune --misses and hone submit --misses */
#include "tests/support/jobs.h"

#include <signal.h>

#define SIM " --device sim:910b2"

static int misses_left(void)
{
    return size_at(hone_json("misses"), "misses");
}

static const cJSON *request_of(long long job)
{
    return parse_json(query("SELECT request FROM job_requests WHERE job_id = %lld", job));
}

static void no_misses_is_no_failure(void **state)
{
    assert_contains(expect_hone(0, "tune --misses")->err, "there are no misses to tune");
    assert_string_equal(expect_hone(0, "submit --misses")->out, "");
    const cJSON *report = hone_json("tune --misses");
    assert_null(hone_json_get(report, "job"));
    assert_string_equal(text_at(report, "state"), "done");
    assert_int_equal(size_at(report, "results"), 0);
    assert_string_equal(query("SELECT count(*) FROM jobs"), "0");
}

static void every_kind_of_miss_is_tuned_in_order(void **state)
{
    expect_hone(0, "tune twice.json n=32 --trials 1");
    expect_hone(0, "best twice n=64");
    expect_hone(0, "best gemm m=64 n=64 k=64" SIM);
    expect_hone(0, "best gemm m=64 n=64 k=64 --device sim:910b4");
    expect_hone(0, "best gemm/grouped m=64 n=64 k=64 group_count=2" SIM);
    for (int i = 0; i < 3; i++)
        expect_hone(0, "best gemm m=256 n=256 k=256 B=fp16:column" SIM);

    const cJSON *answer, *report = hone_json("tune --misses --trials 1 --seed 5");
    assert_string_equal(text_at(report, "state"), "done");
    assert_int_equal(size_at(report, "jobs"), 4);
    assert_int_equal(integer_at(report, "job"), integer_at(report, "jobs.3"));
    assert_int_equal(size_at(report, "results"), 5);
    assert_string_equal(text_at(report, "results.0.tensors.B"), "fp16:column");
    cJSON_ArrayForEach (answer, json_at(report, "results"))
        assert_string_equal(text_at(answer, "match"), "exact");

    const cJSON *request = request_of(integer_at(report, "jobs.0"));
    assert_int_equal(integer_at(request, "problems.0.weight"), 3);
    assert_int_equal(integer_at(request, "problems.1.weight"), 1);
    assert_int_equal(integer_at(request, "seed"), 5);
    assert_int_equal(misses_left(), 0);
    assert_string_equal(text_at(hone_json("best gemm/grouped m=64 n=64 k=64 group_count=2" SIM), "match"), "exact");
}

static void op_and_device_select_what_is_submitted(void **state)
{
    expect_hone(0, "best gemm m=64 n=64 k=64" SIM);
    expect_hone(0, "best gemm m=64 n=64 k=64 --device sim:910b4");
    expect_hone(0, "best gemm/optimized m=64 n=64 k=64" SIM);
    expect_hone(0, "watch %lld", submit("--misses gemm --trials 2" SIM));
    assert_int_equal(misses_left(), 2);
    assert_contains(expect_hone(2, "tune --misses --output trials.csv")->err, "these misses need 2");
    assert_contains(expect_hone(2, "tune --misses gemm m=64")->err, "'m=64'");
    assert_contains(expect_hone(2, "tune --misses --shapes a.csv")->err, "'--shapes'");
    assert_contains(expect_hone(2, "tune --misses --strategy guess")->err, "guess");

    expect_hone(0, "tune --misses --trials 2 --output trials.csv" SIM);
    assert_contains(read_file("trials.csv"), "case_id");
    assert_string_equal(expect_hone(0, "submit --misses --trials 2")->out, "3\n");
}

static void time_is_shared_on_each_device_and_limits_what_is_taken(void **state)
{
    expect_hone(0, "best gemm m=2048 n=2048 k=64" SIM);
    expect_hone(0, "best gemm/optimized m=512 n=512 k=64" SIM);
    expect_hone(0, "best gemm m=16 n=16 k=16" SIM);
    expect_hone(0, "best gemm m=16 n=16 k=16 --device sim:910b4");

    const cJSON *report = hone_json("tune --misses --time 280ms --trials 1");
    double seconds[3];
    for (int i = 0; i < 3; i++)
        seconds[i] = hone_json_number(request_of(i + 1), "time", 0);
    assert_float_equal(seconds[0] + seconds[1], 0.28, 1e-6);
    assert_true(seconds[0] > seconds[1]);
    assert_float_equal(seconds[2], 0.28, 1e-6);
    assert_int_equal(integer_at(report, "postponed"), 1);
    assert_int_equal(misses_left(), 1);
    assert_int_equal(integer_at(hone_json("misses"), "misses.0.shape.m"), 16);
}

static void a_miss_that_cannot_be_tuned_stops_no_other(void **state)
{
    expect_hone(0, "best twice.json n=64");
    expect_hone(0, "best gemm m=64 n=64 k=64" SIM);
    struct process *run = expect_hone(0, "tune --misses --trials 1 --json");
    assert_contains(run->err, "cannot tune twice/basic n=64");
    assert_int_equal(size_at(parse_json(run->out), "results"), 1);
    assert_contains(text_at(parse_json(run->out), "skipped.0.message"), "unknown operation");

    assert_int_equal(integer_at(hone_json("tune --misses twice.json --trials 1"), "results.0.shape.n"), 64);
    assert_int_equal(misses_left(), 0);

    expect_hone(0, "best gemm m=32 n=64 k=64" SIM);
    expect_hone(0, "best twice n=32");
    assert_contains(expect_hone(1, "tune --misses --trials 1 --param l1_m=64")->err, "unknown parameter 'l1_m'");
    expect_hone(0, "best gemm m=16 n=64 k=64" SIM);
    assert_int_equal(size_at(hone_json("tune --misses --trials 1 --kernels twice"), "skipped"), 1);
    assert_int_equal(integer_at(hone_json("misses"), "misses.0.shape.m"), 16);
    assert_int_equal(misses_left(), 1);
}

static void an_interrupt_cancels_every_job(void **state)
{
    expect_hone(0, "best gemm m=256 n=256 k=256" SIM);
    expect_hone(0, "best gemm/optimized m=128 n=128 k=128" SIM);
    struct process *tune = start("hone", "tune --misses --space wide --strategy exhaustive --verify all --json");
    await_output(tune, "job 2 submitted");
    kill(tune->pid, SIGINT);
    assert_string_equal(text_at(parse_json(expect_exit(1, tune)->out), "state"), "cancelled");
    assert_string_equal(job_state(1), "cancelled");
    assert_string_equal(job_state(2), "cancelled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(no_misses_is_no_failure),
        job_test(every_kind_of_miss_is_tuned_in_order),
        home_test(op_and_device_select_what_is_submitted),
        home_test(time_is_shared_on_each_device_and_limits_what_is_taken),
        job_test(a_miss_that_cannot_be_tuned_stops_no_other),
        home_test(an_interrupt_cancels_every_job),
    };
    return cmocka_run_group_tests_name("tune_misses", tests, NULL, NULL);
}
