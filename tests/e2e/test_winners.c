/* Winners that hold: under noise, after a slow start, and with cold caches. */
#include "tests/support/kernels.h"

/* Two configs that the simulator times alike: one block covers the problem, so the swizzle changes nothing. */
#define TWINS                                                                                                          \
    "gemm m=128 n=256 k=512 --device sim:noisy --strategy exhaustive --remeasure --param l1_m=128 "                    \
    "--param l1_n=256 --param l1_k=256 --param l0_k=64 --param swizzle_offset=%s"

static void write_chip(const char *members)
{
    write_file("chips/noisy.json", quoted(format("{'like': '910b2', %s}", members)));
}

static void a_far_slower_config_runs_at_most_twice(void **state)
{
    write_operation("kernel void run(global float *out, global float *src, int mode) {\n"
                    "    size_t i = get_global_id(0);\n"
                    "    volatile int spins = 0;\n"
                    "    if (mode == 2 && i == 0) while (spins < 400000000) spins++;\n"
                    "    out[i] = 2 * src[i];\n"
                    "}\n",
                    "'params': {'MODE': [1, 2]}," DOUBLING ITEM_PER_ELEMENT);
    const cJSON *trials = trials_of(tune_mine(0, "n=64"));
    assert_string_equal(text_at(trial_with(trials, "MODE=2"), "status"), "ok");
    /* The runs that checked it are its only samples. */
    assert_string_equal(query("SELECT count(*) FROM sample_list s JOIN trial_list t USING (trial)"
                              " WHERE t.config = '{\"MODE\":2}'"),
                        "2");
}

static void cold_times_are_stored_apart(void **state)
{
    write_operation("kernel void run(global float *out, global float *src, int mode) {\n"
                    "    out[get_global_id(0)] = 2 * src[get_global_id(0)];\n"
                    "}\n",
                    "'params': {'MODE': [1]}," DOUBLING ITEM_PER_ELEMENT);
    tune_mine(0, "n=64");
    assert_string_equal(text_at(hone_json("best mine n=64 cache=cold flush_mib=1"), "match"), "default");
    assert_int_equal(count_measured(trials_of(tune_mine(0, "n=64 cache=cold flush_mib=1"))), 1);
    assert_string_equal(text_at(hone_json("best mine n=64 cache=cold flush_mib=1"), "attributes.cache"), "cold");
    assert_string_equal(query("SELECT count(*) FROM answer_list"), "2");
    assert_contains(expect_hone(2, "best mine n=64 cache=tepid")->err, "warm or cold");
    /* The flush really runs: one that the device cannot hold fails the trial. */
    expect_trial(trials_of(tune_mine(1, "n=64 cache=cold flush_mib=65536")), "MODE=1", "launch", "lower flush_mib");
}

static void a_slow_start_does_not_cost_the_best_its_place(void **state)
{
    const char *job = "gemm m=512 n=512 k=1024 --strategy exhaustive --param l1_k=256 --param l0_k=64 --param l1_n=128";
    const cJSON *truth = json_at(hone_json("tune %s --device sim:910b2", job), "results.0");
    write_chip("'ramp': {'slowdown': 0.3, 'seconds': 0.2}");
    const char *best_first = format("--param l1_m=%lld,32,48,64,80,96,112,128", integer_at(truth, "config.l1_m"));
    const cJSON *result = json_at(hone_json("tune %s %s --device sim:noisy", job, best_first), "results.0");
    assert_string_equal(print_json(json_at(result, "config")), print_json(json_at(truth, "config")));
    assert_in_range(integer_at(result, "time_ns"), integer_at(truth, "time_ns"),
                    integer_at(truth, "time_ns") * 103 / 100);
}

static void equal_configs_never_trade_places(void **state)
{
    write_chip("'noise': {'sigma': 0.03, 'seed': 0}");
    hone_json("tune " TWINS, "1");
    for (int night = 1; night <= 20; night++) {
        write_chip(format("'noise': {'sigma': 0.03, 'seed': %d}", night));
        hone_json("tune " TWINS, "1,2");
        assert_int_equal(
            integer_at(hone_json("best gemm m=128 n=256 k=512 --device sim:noisy"), "config.swizzle_offset"), 1);
    }
}

static void the_default_outlasts_lucky_rivals(void **state)
{
    write_chip("'noise': {'sigma': 0.03, 'seed': 5}");
    const cJSON *report = hone_json("tune " TWINS, "1,2,3,4,5,6,7,8,9,10,11,12"),
                *result = json_at(report, "results.0");
    assert_int_equal(integer_at(result, "config.swizzle_offset"), 3);
    assert_true(integer_at(result, "time_interval_ns.0") < integer_at(result, "time_ns"));
    assert_true(integer_at(result, "time_interval_ns.1") > integer_at(result, "time_ns"));
    assert_int_equal(size_at(result, "gain_interval"), 2);
    assert_false(hone_json_flag(result, "noisy"));
}

static void heavy_noise_is_reported(void **state)
{
    write_chip("'noise': {'sigma': 0.5, 'seed': 1}");
    const cJSON *result = json_at(hone_json("tune " TWINS, "1,2"), "results.0");
    assert_true(hone_json_flag(result, "noisy"));
    assert_contains(text_at(result, "message"), "too noisy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_far_slower_config_runs_at_most_twice),
        home_test(cold_times_are_stored_apart),
        home_test(a_slow_start_does_not_cost_the_best_its_place),
        home_test(equal_configs_never_trade_places),
        home_test(the_default_outlasts_lucky_rivals),
        home_test(heavy_noise_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
