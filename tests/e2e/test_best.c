/* hone best, pin and unpin, as a user meets them. */
#include "tests/support/jobs.h"
#include "tests/support/wire.h"

#define SIM " --device sim:910b2"

/* The larger the tile, the faster. */
static void write_tiled(void)
{
    write_file("tiled.json", quoted("{'kind': 'tiled', 'shape': ['n'], 'params': {'T': [1, 8, 16, 64]},"
                                    " 'constraints': ['n % T == 0'],"
                                    " 'command': {'run': ['echo', 'hone-time: {6400 // T} ms']}}"));
}

static void a_winner_that_does_not_fit_the_shape_is_never_given(void **state)
{
    write_tiled();
    assert_int_equal(integer_at(hone_json("tune tiled.json n=1024"), "results.0.config.T"), 64);
    const cJSON *answer = hone_json("best tiled n=1000");
    assert_string_equal(text_at(answer, "match"), "nearest");
    assert_int_equal(integer_at(answer, "config.T"), 8);
    assert_string_equal(text_at(answer, "verified"), "none");
    assert_true(cJSON_IsNull(json_at(answer, "time_ns")));

    assert_contains(text_at(hone_json("best tiled n=1000 --plan"), "why_no_plan"), "its own command");

    const char *shown = expect_hone(0, "best tiled n=1000 --explain")->out;
    assert_contains(shown, "from        n=1024, at distance 0.0342");
    assert_contains(shown, "T=64, from n=1024, cannot be lent: rejected by the constraint \"n % T == 0\"");
}

static void every_spelling_of_a_problem_finds_its_answer(void **state)
{
    const char *winner = print_json(json_at(hone_json("tune gemm m=64 n=32 k=48 --trials 3" SIM), "results.0.config"));
    const cJSON *answer = hone_json("best gemm/basic k=48 N=32 m=064 a=fp16" SIM);
    assert_string_equal(text_at(answer, "match"), "exact");
    assert_string_equal(print_json(json_at(answer, "config")), winner);
    answer =
        wire_call(wire_open(), "best", "{'shape': {'n': 32, 'k': 48, 'm': 64.0}, 'device': 'sim:910b2', 'op': 'gemm'}");
    assert_string_equal(text_at(answer, "result.match"), "exact");

    assert_contains(expect_hone(0, "best gemm m=64 n=32 k=48 B=fp16:column --explain" SIM)->out,
                    "this shape was tuned with B as fp16:row (here fp16:column)");
    assert_contains(expect_hone(0, "best gemm m=64 n=32 k=48 --explain --device sim:910b4")->out,
                    "this shape was tuned on another device");
}

static void a_distant_shape_gets_the_default_and_counts_as_a_miss(void **state)
{
    expect_hone(0, "tune gemm m=4096 n=32 k=32 --trials 3" SIM);
    const cJSON *answer = hone_json("best gemm m=1 n=32 k=32 --explain" SIM);
    assert_string_equal(text_at(answer, "match"), "default");
    assert_true(cJSON_IsNull(json_at(answer, "from")));
    assert_contains(print_json(json_at(answer, "explanation")), "its m is 4096 times larger");
    assert_contains(expect_hone(0, "misses")->out, "m=1 n=32 k=32");
}

static void a_pin_survives_tuning_and_a_restart(void **state)
{
    write_tiled();
    assert_contains(expect_hone(0, "pin tiled.json n=64 --config T=8")->out, "(pinned)");
    assert_int_equal(integer_at(hone_json("tune tiled n=64"), "results.0.config.T"), 64);
    expect_hone(0, "stop");
    const cJSON *answer = hone_json("best tiled n=64");
    assert_string_equal(text_at(answer, "match"), "exact");
    assert_int_equal(integer_at(answer, "config.T"), 8);
    assert_int_equal(integer_at(answer, "time_ns"), 800000000);
    assert_string_equal(query("SELECT problem || ' ' || config FROM pin_list"), "n=64 {\"T\":8}");

    assert_int_equal(integer_at(hone_json("unpin tiled n=64"), "config.T"), 64);
    assert_contains(expect_hone(2, "unpin tiled n=64")->err, "no pin");
    assert_contains(expect_hone(2, "pin tiled n=100 --config T=8")->err, "n % T == 0");
    assert_int_equal(integer_at(hone_json("pin tiled n=80"), "config.T"), 16);
    assert_true(hone_json_flag(hone_json("best tiled n=80"), "pinned"));
}

static void a_pin_chooses_its_operation_and_fills_the_rest_in(void **state)
{
    const cJSON *answer = hone_json("pin gemm m=256 n=256 k=256 --config TILE_DEPTH=8");
    assert_string_equal(text_at(answer, "operation"), "tiled");
    answer = hone_json("pin gemm m=256 n=256 k=256 --config NR=1");
    assert_int_equal(integer_at(answer, "config.TILE_DEPTH"), 8);
    assert_int_equal(integer_at(answer, "config.NR"), 1);
    expect_hone(0, "pin gemm m=256 n=256 k=256 --operation direct");
    answer = hone_json("best gemm m=256 n=256 k=256 --plan");
    assert_string_equal(text_at(answer, "plan.launches.0.kernel"), "gemm_direct");
}

static void a_file_of_shapes_is_answered_in_order(void **state)
{
    enum { ROWS = 450 };
    char *rows = "n\n";
    for (int n = ROWS; n > 0; n--)
        rows = format("%s%d\n", rows, n);
    write_tiled();
    write_file("shapes.csv", rows);
    expect_hone(0, "tune tiled.json n=16");
    const cJSON *answer, *answers = json_at(hone_json("best tiled --shapes shapes.csv"), "results");
    int n = ROWS;
    cJSON_ArrayForEach (answer, answers) {
        assert_int_equal(integer_at(answer, "shape.n"), n);
        assert_string_equal(text_at(answer, "match"), n == 16 ? "exact" : n >= 2 && n <= 64 ? "nearest" : "default");
        n--;
    }
    assert_int_equal(n, 0);
    assert_contains(expect_hone(0, "best tiled --shapes shapes.csv")->out, "n=16, at distance 1 ");
    expect_hone(0, "misses");
    assert_string_equal(query("SELECT count(*) || ' ' || sum(count) FROM misses"), "449 898");

    write_file("shapes.csv", "m,n,k\n8,8,8\n9000000,9000000,8\n");
    assert_contains(expect_hone(2, "best gemm --shapes shapes.csv" SIM)->err, "m=9000000 n=9000000 k=8: too large");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_winner_that_does_not_fit_the_shape_is_never_given),
        home_test(every_spelling_of_a_problem_finds_its_answer),
        home_test(a_distant_shape_gets_the_default_and_counts_as_a_miss),
        home_test(a_pin_survives_tuning_and_a_restart),
        home_test(a_pin_chooses_its_operation_and_fills_the_rest_in),
        home_test(a_file_of_shapes_is_answered_in_order),
    };
    return cmocka_run_group_tests_name("best", tests, NULL, NULL);
}
