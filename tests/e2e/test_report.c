/* `hone report`, and the data that it puts in the page. tests/browser has the page itself. */
#include "tests/support/stores.h"

#include <unistd.h>

#define SHAPE "gemm m=64 n=64 k=64 --device sim:lab"

/* [row, details, row, details…, overview] */
static const cJSON *page_data(void)
{
    cJSON *lines = keep_json(cJSON_CreateArray());
    char *rest = strchr(strstr(read_file("r.html"), "<script id=\"data\""), '\n');
    for (const char *line; strcmp(line = strtok_r(rest, "\n", &rest), "</script>") != 0;)
        cJSON_AddItemToArray(lines, cJSON_Duplicate(parse_json(line), true));
    return lines;
}

static const cJSON *report(const char *scope)
{
    return hone_json("report --out r.html %s", scope);
}

static void an_empty_store_gives_a_page_and_starts_no_daemon(void **state)
{
    assert_contains(expect_hone(0, "report --out r.html")->out, "0 problems; nothing needs attention");
    assert_int_equal(cJSON_GetArraySize(page_data()), 1);
    assert_contains(expect_hone(2, "report --out x.html --night last")->err, "nothing has been tuned yet");
    assert_int_not_equal(access("hone.db", F_OK), 0);
    assert_int_not_equal(access("x.html", F_OK), 0);
}

static void bad_requests_are_refused_and_leave_the_old_page(void **state)
{
    static const char *const cases[][2] = {
        { "", "--out" },
        { "--out r.html --job 7", "there is no job 7" },
        { "--out r.html --night 7", "there is no night 7" },
        { "--out r.html --night last", "no night yet" },
        { "--out r.html --night 0", "neither" },
        { "--out r.html --night first", "neither" },
        { "--out r.html --night 1 --job 1", "not both" },
        { "--out hone.db", "live store" },
    };
    expect_hone(0, "status");
    write_file("r.html", "old");
    for (size_t i = 0; i < HONE_COUNT(cases); i++)
        assert_contains(expect_hone(2, "report %s", cases[i][0])->err, cases[i][1]);
    assert_string_equal(read_file("r.html"), "old");
    assert_int_equal(integer_at(report(""), "problems"), 0);
}

static void a_job_shows_its_own_winner_and_the_store_its_answer(void **state)
{
    set_chip("");
    const cJSON *wide = hone_json("tune " SHAPE " --trials 40");
    const cJSON *narrow = hone_json("tune " SHAPE " --param l1_m=16 --param l1_n=16 --param l1_k=64 --trials 3");
    expect_hone(0, "tune gemm m=32 n=32 k=32 --device sim:lab --trials 2");

    assert_int_equal(integer_at(report("--job 2"), "problems"), 1);
    const cJSON *of_job = page_data();
    assert_true(cJSON_Compare(json_at(of_job, "0.config"), json_at(narrow, "results.0.config"), true));
    assert_int_equal(integer_at(of_job, "0.trials"), cJSON_GetArraySize(job_trials(2)));

    expect_hone(0, "stop");
    assert_int_equal(integer_at(report(""), "problems"), 2);
    const cJSON *of_store = page_data();
    assert_string_equal(text_at(of_store, "0.id"), text_at(of_job, "0.id"));
    assert_int_equal(integer_at(of_store, "0.time_ns"), integer_at(hone_json("best " SHAPE), "time_ns"));
    assert_int_equal(integer_at(of_store, "0.default_time_ns"), integer_at(wide, "results.0.default_time_ns"));
    assert_string_equal(print_json(json_at(of_store, "0.trials")),
                        query("SELECT count(DISTINCT config) FROM trials WHERE problem_id = 1"));
    assert_true(cJSON_IsTrue(json_at(of_store, "0.simulated")));
    assert_true(integer_at(of_store, "1.pipes.cube") > 0);
}

static void a_problem_takes_bounded_space(void **state)
{
    set_chip("");
    expect_hone(0, "tune gemm m=16 n=16 k=16 --device sim:lab --strategy random --trials 300");
    report("");
    const cJSON *count, *details = json_at(page_data(), "1");
    long long binned = 0;
    cJSON_ArrayForEach (count, json_at(details, "histogram.counts"))
        binned += count->valueint;
    assert_int_equal(binned, 300);
    assert_int_equal(size_at(details, "dots"), 100);
    assert_int_equal(integer_at(details, "dots.99.0"), 300);
    assert_string_equal(print_json(json_at(details, format("curve.%d.1", size_at(details, "curve") - 1))),
                        query("SELECT min(time_ns) FROM trials"));
}

static void stale_answers_name_their_cause(void **state)
{
    set_chip("");
    expect_hone(0, "tune " SHAPE " --trials 2");
    expect_hone(0, "tune " SHORT_JOB);
    assert_int_equal(integer_at(report(""), "attention"), 0);

    set_chip("'driver': 'next'");
    write_file("twice.cl", format("%s\n/* edited */\n", read_file("twice.cl")));
    expect_hone(0, "stop");
    expect_hone(1, "tune twice.json n=8 --param VARIANT=-1");
    const cJSON *digest = report(""), *data = page_data();
    assert_int_equal(integer_at(digest, "findings.stale"), 2);
    assert_int_equal(integer_at(digest, "findings.no_winner"), 1);
    assert_int_equal(integer_at(digest, "attention"), 3);
    assert_string_equal(text_at(data, "0.findings.0.cause"), "driver");
    assert_string_equal(text_at(data, "2.findings.0.cause"), "source");
    assert_contains(text_at(data, "4.findings.0.message"), "no config was correct");
    assert_contains(text_at(data, "5.failures.0.headline"), "negative");
}

static void an_earlier_night_is_shown_as_it_ended(void **state)
{
    set_chip("");
    write_file("plan.json", quoted("{'window': '1m', 'suites': [{'operations': 'gemm', 'devices': 'sim:lab',"
                                   " 'shapes': {'m': 64, 'n': 64, 'k': 64}, 'kernels': 'basic', 'params': "
                                   "{'l1_m': [16, 64], 'l1_n': [64], 'l1_k': [64], 'l0_k': [64], 'swizzle_offset': [1],"
                                   " 'swizzle_dir': [0]}}]}"));
    expect_hone(0, "nightly run plan.json");
    const cJSON *first = json_at(hone_json("best " SHAPE), "config");
    set_chip(format("'conditions': {'faults': [{'config': %s, 'result': 'wrong'}]}", print_json(first)));
    expect_hone(1, "nightly run plan.json");

    const cJSON *digest = report("--night last");
    assert_int_equal(integer_at(digest, "night"), 2);
    assert_int_equal(integer_at(digest, "findings.wrong"), 1);
    assert_int_equal(integer_at(digest, "attention"), 1);
    assert_true(cJSON_IsTrue(json_at(page_data(), "0.findings.0.withdrawn")));
    assert_false(cJSON_Compare(json_at(page_data(), "0.config"), first, true));

    assert_int_equal(integer_at(report("--night 1"), "attention"), 0);
    assert_true(cJSON_Compare(json_at(page_data(), "0.config"), first, true));
    assert_lacks(print_json(json_at(page_data(), "1.history")), "wrong");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(an_empty_store_gives_a_page_and_starts_no_daemon),
        home_test(bad_requests_are_refused_and_leave_the_old_page),
        home_test(a_job_shows_its_own_winner_and_the_store_its_answer),
        home_test(a_problem_takes_bounded_space),
        job_test(stale_answers_name_their_cause),
        home_test(an_earlier_night_is_shown_as_it_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
