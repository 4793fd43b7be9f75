/* Tuning the built-in GEMMs on the real device, and asking for the answers. */
#include "tests/support/jobs.h"

static void assert_same(const cJSON *a, const cJSON *b, const char *path)
{
    assert_string_equal(print_json(json_at(a, path)), print_json(json_at(b, path)));
}

static void best_gives_what_tune_found(void **state)
{
    const cJSON *before = hone_json("best gemm m=33 n=17 k=9");
    assert_string_equal(text_at(before, "match"), "default");
    assert_true(cJSON_IsNull(json_at(before, "time_ns")));
    assert_true(size_at(before, "config") > 0);
    assert_int_equal(size_at(hone_json("jobs"), "jobs"), 0);

    const cJSON *tuned = hone_json("tune gemm m=33 n=17 k=9 --trials 4 --seed 1");
    const cJSON *winner = json_at(tuned, "results.0");
    assert_string_equal(text_at(tuned, "state"), "done");
    assert_int_equal(size_at(tuned, "results"), 1);
    assert_string_equal(text_at(winner, "op"), "gemm/basic");
    assert_string_equal(text_at(winner, "tensors.A"), "fp32:row");
    assert_string_equal(text_at(winner, "verified"), "full");
    assert_true(integer_at(winner, "time_ns") > 0);
    assert_true(integer_at(winner, "default_time_ns") > 0);
    assert_same(winner, json_at(winner, "top.0"), "config");

    const cJSON *trial, *trials = job_trials(integer_at(tuned, "job"));
    assert_int_equal(size_at(trials, ""), 4);
    cJSON_ArrayForEach (trial, trials)
        assert_string_equal(text_at(trial, "status"), "ok");

    expect_hone(0, "stop");
    const cJSON *after = hone_json("best gemm/basic K=09 n=17 m=33 a=fp32");
    assert_string_equal(text_at(after, "match"), "exact");
    assert_false(cJSON_IsTrue(json_at(after, "stale")));
    assert_same(after, winner, "operation");
    assert_same(after, winner, "config");
    assert_contains(expect_hone(0, "best gemm m=33 n=17 k=9")->out, "GFLOP/s");
    assert_contains(expect_hone(0, "best gemm m=33 n=17 k=9 B=fp32:column")->out, "(default)");

    assert_string_equal(query("PRAGMA journal_mode"), "wal");
    assert_string_equal(query("PRAGMA integrity_check"), "ok");
    assert_string_equal(query("PRAGMA foreign_key_check"), "");
}

static const char *layout(int row, int bit)
{
    return row >> bit & 1 ? "fp32:column" : "fp32:row";
}

static void every_layout_gets_a_verified_winner(void **state)
{
    const char *shapes = "A,B,C\n";
    for (int i = 0; i < 8; i++)
        shapes = format("%s%s,%s,%s\n", shapes, layout(i, 0), layout(i, 1), layout(i, 2));
    write_file("layouts.csv", shapes);
    const cJSON *results = json_at(hone_json("tune gemm m=19 n=21 k=7 --shapes layouts.csv " QUICK_GEMM), "results");
    assert_int_equal(size_at(results, ""), 8);
    for (int i = 0; i < 8; i++) {
        const cJSON *answer = cJSON_GetArrayItem(results, i);
        assert_string_equal(text_at(answer, "tensors.A"), layout(i, 0));
        assert_string_equal(text_at(answer, "tensors.B"), layout(i, 1));
        assert_string_equal(text_at(answer, "tensors.C"), layout(i, 2));
        assert_string_equal(text_at(answer, "operation"), "direct");
        assert_string_equal(text_at(answer, "verified"), "full");
    }
}

static void results_keep_the_order_of_the_shapes_file(void **state)
{
    static const int sizes[] = { 40, 19, 90 };
    write_file("shapes.csv", "\xEF\xBB\xBFLayer;M;N;K;Weight\r\n"
                             "a;40;21;1;1\r\nb;19;21;2;0,5\r\n\r\nc;90;21;3;9\r\nb again;19;21;4;1\r\n");
    const struct process *tune = expect_hone(0, "tune gemm --shapes=shapes.csv k=7 --json " QUICK_GEMM);
    const cJSON *result = parse_json(tune->out);
    assert_contains(tune->err, "does not have: Layer");
    assert_int_equal(size_at(result, "results"), HONE_COUNT(sizes));
    for (size_t i = 0; i < HONE_COUNT(sizes); i++) {
        assert_int_equal(integer_at(result, format("results.%zu.shape.m", i)), sizes[i]);
        assert_int_equal(integer_at(result, format("results.%zu.shape.k", i)), 7);
    }
    const char *summary = expect_hone(0, "watch %lld", integer_at(result, "job"))->out;
    assert_contains(summary, "3 gemm/basic problems with A=fp32:row B=fp32:row C=fp32:row on opencl:");
    assert_contains(summary, "\nm=90 n=21 k=7 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(best_gives_what_tune_found),
        home_test(every_layout_gets_a_verified_winner),
        home_test(results_keep_the_order_of_the_shapes_file),
    };
    return cmocka_run_group_tests_name("gemm", tests, NULL, NULL);
}
