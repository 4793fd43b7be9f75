/* Recordings go through the daemon, the search and the store like any other operation. */
#include "tests/support/jobs.h"

#include <stdio.h>

#define YS 8
#define PROBLEM "replay/blur problem_size_x=64"

static const char *status_of(long long x, long long y)
{
    return x == y ? NULL : (x + y) % 7 == 0 ? "compile" : (x + y) % 7 == 1 ? "launch" : "ok";
}

/* Neighbours differ by far less than any noise would. */
static long long ns_of(long long x, long long y, int salt)
{
    return 2000000 + (x * YS + y + salt) * 7919 % 100003;
}

/* A cache as a crash leaves it, with `xs` values of x. */
static void record(const char *path, const char *device, int xs, int salt)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fprintf(file,
            "{\"device_name\": \"%s\", \"kernel_name\": \"blur\", \"problem_size\": 64, "
            "\"tune_params_keys\": [\"x\", \"y\"], \"cache\": {",
            device);
    for (int i = 0; i < xs * YS; i++) {
        int x = i / YS, y = i % YS;
        const char *status = status_of(x, y);
        fprintf(file, "\n\"%d,%d\": {\"x\": %d, \"y\": %d, ", x, y, x, y);
        if (status && strcmp(status, "ok") == 0)
            fprintf(file, "\"time\": %.6f},", (double)ns_of(x, y, salt) / 1e6);
        else
            fprintf(file, "\"__error__\": \"%sConfig\"},",
                    !status            ? "Invalid"
                    : status[0] == 'c' ? "CompilationFailed"
                                       : "RuntimeFailed");
    }
    fclose(file);
}

/* The job tried `count` distinct configs afresh, each with its recorded result, and the fastest won. */
static const cJSON *check_job(const cJSON *report, int count, int salt)
{
    static bool seen[4096][YS];
    const cJSON *trial, *best = NULL, *trials = job_trials(integer_at(report, "job"));
    memset(seen, 0, sizeof seen);
    assert_int_equal(cJSON_GetArraySize(trials), count);
    cJSON_ArrayForEach (trial, trials) {
        long long x = integer_at(trial, "config.x"), y = integer_at(trial, "config.y");
        assert_true(status_of(x, y) && !seen[x][y]);
        seen[x][y] = true;
        assert_string_equal(text_at(trial, "status"), status_of(x, y));
        assert_string_equal(text_at(trial, "verified"), "none");
        assert_true(hone_json_flag(trial, "replayed") && !hone_json_flag(trial, "reused"));
        if (!hone_json_get(trial, "time_ns"))
            continue;
        assert_int_equal(integer_at(trial, "time_ns"), ns_of(x, y, salt));
        best = !best || integer_at(trial, "time_ns") < integer_at(best, "time_ns") ? trial : best;
    }
    const cJSON *answer = json_at(report, "results.0");
    assert_string_equal(print_json(json_at(answer, "config")), print_json(json_at(best, "config")));
    assert_int_equal(integer_at(answer, "time_ns"), integer_at(best, "time_ns"));
    assert_true(hone_json_flag(answer, "replayed") && !hone_json_flag(answer, "simulated"));
    assert_string_equal(text_at(answer, "verified"), "none");
    return answer;
}

static void a_budget_is_spent_exactly(void **state)
{
    static const char *const strategies[] = { "auto", "random", "exhaustive" };
    for (int i = 0; i < (int)HONE_COUNT(strategies); i++) {
        record("run.json", strategies[i], 30, i);
        check_job(hone_json("tune --replay run.json --trials 40 --strategy %s", strategies[i]), 40, i);
    }
}

static void the_space_is_what_was_recorded(void **state)
{
    record("run.json", "Test GPU", 10, 0);
    const cJSON *answer = check_job(hone_json("tune --replay run.json --trials 1000"), 10 * YS - YS, 0);
    assert_string_equal(text_at(answer, "device"), "replay:test-gpu");
    assert_int_equal(integer_at(hone_json("best --replay run.json"), "time_ns"), integer_at(answer, "time_ns"));
    assert_int_equal(integer_at(hone_json("best " PROBLEM), "time_ns"), integer_at(answer, "time_ns"));

    struct process *again = expect_hone(0, "tune --replay run.json --param x=9,2,77 --strategy exhaustive");
    assert_contains(again->out, "(replayed)");
    assert_contains(again->err, "run.json is cut off");
    assert_int_equal(cJSON_GetArraySize(job_trials(2)), 2 * YS - 1);
    expect_hone(0, "tune " PROBLEM " --trials 1");
    assert_string_equal(query("SELECT count(*) FROM trials WHERE job_id > 1"), "0");
    assert_contains(expect_hone(2, "best " PROBLEM " --device replay:other")->err, "a recording of replay:test-gpu");
    assert_contains(expect_hone(2, "emit " PROBLEM " --out files")->err, "recording");
}

static void recordings_share_an_operation_but_no_trials(void **state)
{
    static const char *const devices[] = { "One", "Two", "One", "", "" };
    for (int i = 0; i < (int)HONE_COUNT(devices); i++) {
        record("run.json", devices[i], 10, i);
        check_job(hone_json("tune --replay run.json --strategy exhaustive"), 10 * YS - YS, i);
    }
    assert_string_equal(query("SELECT count(*) FROM operations"), "1");
    assert_string_equal(query("SELECT count(*) FROM problems"), "1");
    assert_string_equal(query("SELECT count(*) FROM device_models"), "4");
}

static void a_job_outlives_its_daemon_and_its_file(void **state)
{
    record("run.json", "Test GPU", 4096, 0);
    long long job = submit("--replay run.json --strategy random --trials 4000");
    remove("run.json");
    wait_until(strcmp(query("SELECT count(*) FROM trials"), "0") != 0);
    kill_daemon();
    check_job(hone_json("watch %lld", job), 4000, 0);
}

static void bad_input_is_refused_with_the_reason(void **state)
{
    record("run.json", "Test GPU", 4, 0);
    write_file("other.json", "{\"kind\": \"gemm\"}");
    assert_contains(expect_hone(2, "tune --replay other.json")->err, "other.json: not a Kernel Tuner cache or T4");
    assert_contains(expect_hone(2, "submit --replay absent.json")->err, "absent.json: No such file");
    assert_contains(expect_hone(2, "tune gemm --replay run.json")->err, "leave out 'gemm'");
    assert_contains(expect_hone(2, "tune --replay run.json --device sim:910b2")->err, "leave out '--device'");
    assert_contains(expect_hone(2, "tune --replay run.json --param x=77")->err, "not among the recorded configs");
    assert_contains(expect_hone(1, "tune --replay run.json --param x=3 --param y=4")->err, "compile");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_budget_is_spent_exactly),
        home_test(the_space_is_what_was_recorded),
        home_test(recordings_share_an_operation_but_no_trials),
        home_test(a_job_outlives_its_daemon_and_its_file),
        home_test(bad_input_is_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
