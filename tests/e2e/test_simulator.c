/* The simulator as its users meet it. */
#include "tests/support/jobs.h"

#include <unistd.h>

#define SIM " --device sim:910b2"
#define SMALL " m=48 n=160 k=320"
#define EXAMPLE " m=256 n=512 k=1024"
#define TWELVE " --strategy exhaustive --param l1_m=32,64,128 --param l1_n=128,256 --param l1_k=128 --param l0_k=32,64"
#define ONE " --param l1_m=128 --param l1_n=256 --param l1_k=256 --param l0_k=64"

static int count_with(const cJSON *trials, const char *key, const char *text)
{
    const cJSON *trial;
    int count = 0;
    cJSON_ArrayForEach (trial, trials)
        count += strcmp(text_at(trial, key), text) == 0;
    return count;
}

static const cJSON *winner_of(const char *arguments)
{
    return json_at(hone_json("tune %s", arguments), "results.0");
}

static void default_spaces_are_those_of_catlass(void **state)
{
    static const struct {
        const char *subkind;
        int valid;
    } spaces[] = { { "basic", 1701 },          { "optimized", 2376 }, { "grouped", 576 },
                   { "grouped_slice_m", 576 }, { "quant", 481 },      { "gelu", 3630 } };
    for (size_t i = 0; i < HONE_COUNT(spaces); i++)
        assert_int_equal(integer_at(hone_json("space gemm/%s" EXAMPLE SIM, spaces[i].subkind), "valid"),
                         spaces[i].valid);
    assert_contains(expect_hone(2, "space gemm/optimized" EXAMPLE)->err, "give --device a sim device");
}

static void an_exhaustive_search_names_the_fastest_trial(void **state)
{
    const cJSON *trial, *winner = winner_of("gemm" EXAMPLE SIM " --strategy exhaustive"), *trials = job_trials(1);
    assert_int_equal(count_with(trials, "status", "ok"), 1701);
    assert_true(cJSON_IsTrue(json_at(winner, "simulated")));
    assert_string_equal(text_at(winner, "verified"), "full");
    assert_in_range(count_with(trials, "verified", "full"), 1, 7);
    cJSON_ArrayForEach (trial, trials) {
        assert_true(integer_at(trial, "time_ns") >= integer_at(winner, "time_ns"));
        json_at(trial, format("detail.busy_ns.%s", text_at(trial, "detail.bottleneck")));
    }
    assert_string_equal(print_json(json_at(hone_json("best gemm" EXAMPLE SIM), "config")),
                        print_json(json_at(winner, "config")));
}

static void times_repeat_and_every_trial_can_be_checked(void **state)
{
    expect_hone(0, "tune gemm" SMALL SIM TWELVE);
    expect_hone(0, "stop");
    expect_hone(0, "tune gemm" SMALL SIM TWELVE " --remeasure --verify all");
    const cJSON *first = job_trials(1), *second = job_trials(2);
    assert_true(count_with(first, "verified", "none") > 0);
    assert_int_equal(count_with(second, "verified", "full"), 12);
    for (int i = 0; i < 12; i++)
        assert_int_equal(integer_at(first, format("%d.time_ns", i)), integer_at(second, format("%d.time_ns", i)));
}

static void each_problem_has_one_optimized_variant(void **state)
{
    static const char *const variants[] = { "without_padding", "padding_a_only", "padding_b_only", "padding_ab",
                                            "padding_a_only" };
    write_file("shapes.csv", "n,k,B\n256,256,\n256,100,\n100,256,\n100,100,\n100,100,fp16:zN\n");
    const cJSON *results = json_at(hone_json("tune gemm/optimized m=20 --shapes shapes.csv" SIM ONE), "results");
    assert_int_equal(size_at(job_trials(1), ""), HONE_COUNT(variants));
    for (size_t i = 0; i < HONE_COUNT(variants); i++)
        assert_string_equal(text_at(results, format("%zu.operation", i)),
                            format("06_optimized_matmul_%s", variants[i]));
}

static void group_lists_are_given_or_seeded(void **state)
{
    assert_contains(expect_hone(0, "tune gemm/grouped_slice_m m=10 n=32 k=32 group_list=3,3,10" SIM ONE)->out,
                    "group_list=[3,3,10] on sim:910b2");
    assert_string_equal(text_at(hone_json("best gemm/grouped_slice_m m=10 n=32 k=32 group_list=[3,3,10]" SIM), "match"),
                        "exact");
    assert_string_equal(text_at(hone_json("best gemm/grouped_slice_m m=10 n=32 k=32 group_list=3,4,10" SIM), "match"),
                        "default");

    write_file("groups.csv", "k,group_list,group_count,group_seed\n40,\"8,40\",,\n40,0 8 40,,\n40,,5,7\n");
    const struct process *tune =
        expect_hone(0, "tune gemm/grouped m=24 n=32 C=fp16:column --shapes groups.csv" SIM ONE);
    assert_contains(tune->out, "group_list=[8,40]");
    assert_contains(tune->out, "group_list=[0,8,40]");
    assert_contains(tune->out, "group_count=5 group_seed=7");
    assert_int_equal(count_with(job_trials(2), "verified", "full"), 3);

    assert_contains(expect_hone(2, "tune gemm/grouped" SMALL " group_list=3,2,320" SIM)->err, "must never fall");
    assert_contains(expect_hone(2, "tune gemm/grouped" SMALL " group_list=3,,320" SIM)->err, "a list of whole numbers");
    assert_contains(expect_hone(2, "tune gemm/grouped" SMALL " group_count=many" SIM)->err, "group_count=many");
    assert_contains(expect_hone(2, "tune gemm/grouped" SMALL " group_count=257" SIM)->err, "at most 256 groups");
    assert_contains(expect_hone(2, "tune gemm" SMALL " group_count=2" SIM)->err, "has no size, tensor or attribute");
}

static void params_reach_beyond_the_default_space(void **state)
{
    const cJSON *winner = winner_of("gemm" SMALL SIM " --param l1_m=16 --param l1_n=32 --param l1_k=1024"
                                    " --param l0_k=256 --param swizzle_offset=4 --param swizzle_dir=1");
    assert_string_equal(hone_json_pairs(json_at(winner, "config")).text,
                        "l1_m=16 l1_n=32 l1_k=1024 l0_k=256 swizzle_offset=4 swizzle_dir=1");
    assert_string_equal(text_at(winner, "verified"), "full");
}

static void a_tile_that_does_not_fit_names_the_buffer(void **state)
{
    assert_contains(expect_hone(2, "tune gemm" SMALL SIM " --param l1_m=256 --param l1_n=256")->err, "L0C");
    assert_contains(expect_hone(2, "tune gemm" SMALL SIM " --param l1_k=2048")->err, "L1");

    /* Without constraints to keep it out, it reaches the chip. */
    write_file("loose.json", quoted("{'kind': 'gemm', 'native': 'basic', 'shape': ['m', 'n', 'k'],"
                                    " 'params': {'l1_m': [128, 256], 'l1_n': [256], 'l1_k': [128], 'l0_k': [64],"
                                    "            'swizzle_offset': [3], 'swizzle_dir': [0]},"
                                    " 'args': [{'name': 'A', 'dtype': 'fp16', 'size': 'm * k', 'access': 'read'},"
                                    "          {'name': 'B', 'dtype': 'fp16', 'size': 'k * n', 'access': 'read'},"
                                    "          {'name': 'C', 'dtype': 'fp16', 'size': 'm * n', 'access': 'write'}]}"));
    expect_hone(0, "tune loose.json" SMALL SIM " --strategy exhaustive");
    assert_contains(text_at(job_trials(1), "1.message"), "L0C");
}

static void the_wide_space_holds_the_published_winners(void **state)
{
    static const struct {
        const char *problem;
        int l1_m, l1_n, l1_k, l0_k, offset;
    } winners[] = {
        { "gemm/optimized m=1024 n=576 k=6144 B=fp16:column", 256, 128, 256, 64, 3 },
        { "gemm/optimized m=20 n=6144 k=16384 B=fp16:zN", 32, 320, 128, 32, 3 },
        { "gemm m=1 n=768 k=5120 A=fp32 B=fp32:column C=fp32", 16, 32, 1024, 256, 3 },
        { "gemm/optimized m=160 n=6144 k=2048 B=fp16:zN", 128, 256, 256, 64, 4 },
    };
    for (size_t i = 0; i < HONE_COUNT(winners); i++) {
        const char *command = format(
            "space %s" SIM " --config l1_m=%d,l1_n=%d,l1_k=%d,l0_k=%d,swizzle_offset=%d,swizzle_dir=1",
            winners[i].problem, winners[i].l1_m, winners[i].l1_n, winners[i].l1_k, winners[i].l0_k, winners[i].offset);
        expect_hone(1, "%s", command);
        expect_hone(0, "%s --space wide", command);
    }
    const char *thin = "gemm m=1 n=768 k=512 A=fp32 B=fp32:column C=fp32" SIM;
    long long usual = integer_at(winner_of(format("%s --strategy exhaustive", thin)), "time_ns");
    assert_true(integer_at(winner_of(format("%s --space wide --trials 200 --seed 1", thin)), "time_ns") < usual);
}

static void refusals_say_what_works(void **state)
{
    assert_contains(expect_hone(2, "tune gemm" SMALL SIM " A=fp64")->err, "fp16, bf16, fp32, int8, u8");
    assert_contains(expect_hone(2, "tune gemm" SMALL SIM " C=fp16:nN")->err, "layouts row, column, zN");
    assert_contains(expect_hone(2, "tune gemm" SMALL SIM " A=bf16")->err, "bf16 or fp32 for bf16");
    assert_contains(expect_hone(2, "tune gemm/quant" SMALL SIM " A=fp16")->err, "int8");
    assert_contains(expect_hone(2, "tune gemm/optimized" SMALL)->err, "sim back end");
    assert_contains(expect_hone(2, "tune gemm" SMALL SIM " --space wider")->err, "did you mean 'wide'?");
}

static void a_file_adds_a_chip(void **state)
{
    write_file("chips/slow.json", quoted("{'like': '910b2', 'cores': 1, 'l0c_kib': 64}"));
    assert_contains(expect_hone(0, "devices")->out, "sim:slow");
    assert_in_range(integer_at(hone_json("space gemm" SMALL " --device sim:slow"), "valid"), 1, 1700);
    const char *tile = "gemm" SMALL " --param l1_m=32 --param l1_n=128 --param l1_k=128 --param l0_k=32";
    assert_true(integer_at(winner_of(format("%s --device sim:slow", tile)), "time_ns") >
                integer_at(winner_of(format("%s" SIM, tile)), "time_ns"));
}

static void an_edit_to_a_chip_file_counts_at_once(void **state)
{
    const char *problem = "gemm" SMALL " --device sim:mine";
    write_file("chips/mine.json", quoted("{'like': '910b2'}"));
    expect_hone(0, "tune %s --trials 1", problem);
    assert_false(hone_json_flag(hone_json("best %s", problem), "stale"));

    write_file("chips/mine.json", quoted("{'like': '910b2', 'mhz': 900}"));
    assert_true(hone_json_flag(hone_json("best %s", problem), "stale"));
    write_file("chips/mine.json", quoted("{'like': '910b2', 'l0c_kib': 64}"));
    assert_in_range(integer_at(hone_json("space %s", problem), "valid"), 1, 1700);

    write_file("chips/mine.json", quoted("{'like': '910b2', 'cores': 'many'}"));
    assert_contains(expect_hone(2, "tune %s", problem)->err, "'cores' must be a number");
    assert_contains(expect_hone(0, "devices")->err, "mine.json");
}

static void measuring_sees_through_noise_and_ramp_up(void **state)
{
    write_file("chips/noisy.json", quoted("{'like': '910b2', 'noise': {'sigma': 0.02, 'seed': 3}}"));
    write_file("chips/cold.json", quoted("{'like': '910b2', 'ramp': {'slowdown': 1, 'seconds': 0.00005}}"));
    long long exact = integer_at(winner_of("gemm" SMALL SIM TWELVE), "time_ns");
    long long noisy = integer_at(winner_of("gemm" SMALL " --device sim:noisy" TWELVE), "time_ns");
    assert_int_not_equal(noisy, exact);
    assert_in_range(noisy, exact * 95 / 100, exact * 105 / 100);
    assert_in_range(integer_at(winner_of("gemm" SMALL " --device sim:cold" TWELVE), "time_ns"), exact,
                    exact * 105 / 100);
}

static void people_are_told_what_is_simulated_or_sampled(void **state)
{
    const struct process *tune = expect_hone(0, "tune gemm m=2048 n=2048 k=4096" SIM ONE);
    assert_contains(tune->out, "on sim:910b2 (simulated, sampled)");
    assert_contains(tune->out, "bottleneck");
    assert_contains(expect_hone(0, "best gemm m=2048 n=2048 k=4096" SIM)->out, "s (simulated)");
    const struct process *trials = expect_hone(0, "trials 1");
    assert_contains(trials->out, "(simulated)");
    assert_contains(trials->out, text_at(job_trials(1), "0.detail.bottleneck"));

    struct process *watch =
        start_hone_on_terminal(120, "tune gemm" SMALL SIM " --space wide --strategy random --time 10m");
    await_output(watch, "s (simulated), ");
    type_keys(watch, "\003");
    expect_exit(1, watch);
}

static void a_trace_is_the_winners_timeline(void **state)
{
    expect_hone(0, "tune gemm/gelu" SMALL SIM ONE " --trace out/gelu.json");
    assert_true(size_at(parse_json(read_file("out/gelu.json")), "traceEvents") > 10);
    assert_contains(read_file("out/gelu.json"), "simulated");
    expect_hone(0, "watch 1 --trace again.json");
    assert_string_equal(read_file("again.json"), read_file("out/gelu.json"));

    assert_contains(expect_hone(2, "tune gemm" SMALL " --trace t.json")->err, "needs a simulated device");
    assert_contains(expect_hone(2, "tune gemm,gemm/gelu" SMALL SIM " --trace t.json")->err, "one problem");
    assert_int_equal(size_at(hone_json("jobs"), "jobs"), 1);
    assert_int_not_equal(access("t.json", F_OK), 0);
}

static void the_emitted_header_compiles(void **state)
{
    assert_contains(expect_hone(0, "emit gemm" SMALL SIM " --out out")->err, "has not been tuned");
    assert_contains(read_file("out/hone_gemm_basic.h"), "HONE_GEMM_BASIC_TUNED 0");
    const cJSON *winner =
        winner_of("gemm" SMALL SIM " --param l1_m=48 --param l1_n=160 --param l1_k=128 --param l0_k=32");
    assert_string_equal(text_at(hone_json("emit gemm" SMALL SIM " --out out"), "files.0"), "out/hone_gemm_basic.h");
    assert_contains(read_file("out/hone_gemm_basic.h"), "simulated");
    write_file("use.c",
               format("#include \"out/hone_gemm_basic.h\"\n"
                      "#if !HONE_GEMM_BASIC_TUNED || HONE_GEMM_BASIC_L0_N != 160 || HONE_GEMM_BASIC_TILING_KEY != %s\n"
                      "#error\n"
                      "#endif\n"
                      "#ifdef __cplusplus\n"
                      "namespace Catlass { template <int M, int N, int K> struct GemmShape { enum { k = K }; }; }\n"
                      "using L0TileShape = HONE_GEMM_BASIC_L0_TILE_SHAPE;\n"
                      "static_assert(L0TileShape::k == 32, \"\");\n"
                      "#endif\n",
                      text_at(winner, "tiling_key")));
    expect_exit(0, start("/usr/bin/env", "cc -fsyntax-only -Wall -Werror -pedantic use.c"));
    if (finish(start("/usr/bin/env", "c++ --version"))->status == 0)
        expect_exit(0, start("/usr/bin/env", "c++ -fsyntax-only -Wall -Werror -pedantic -x c++ use.c"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(default_spaces_are_those_of_catlass),
        home_test(an_exhaustive_search_names_the_fastest_trial),
        home_test(times_repeat_and_every_trial_can_be_checked),
        home_test(each_problem_has_one_optimized_variant),
        home_test(group_lists_are_given_or_seeded),
        home_test(params_reach_beyond_the_default_space),
        home_test(a_tile_that_does_not_fit_names_the_buffer),
        home_test(the_wide_space_holds_the_published_winners),
        home_test(refusals_say_what_works),
        home_test(a_file_adds_a_chip),
        home_test(an_edit_to_a_chip_file_counts_at_once),
        home_test(measuring_sees_through_noise_and_ramp_up),
        home_test(people_are_told_what_is_simulated_or_sampled),
        home_test(a_trace_is_the_winners_timeline),
        home_test(the_emitted_header_compiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
