/* Expressions on the simulator as its users meet them. tests/unit/test_fused_properties.c draws random ones. */
#include "tests/support/jobs.h"

#define SIM " --device sim:910b2"
#define CHECKED " --strategy exhaustive --verify all"
#define MIXED                                                                                                          \
    "elementwise/fused --expr y=where(x>low,x*scale,0)+bias x=fp16 low=int8:column_vector "                            \
    "scale=fp32:scalar bias=fp32:row_vector y=bf16"
#define BIAS " --epilogue gelu(acc+bias)*gate-shift bias=fp32:row_vector gate=fp16:column shift=u8:column_vector"
#define TILE " --param l1_m=32 --param l1_n=96 --param l1_k=64 --param l0_k=32"

/* Returns the trials. */
static const cJSON *assert_all_right(const char *arguments)
{
    const cJSON *trial, *trials = job_trials(integer_at(hone_json("tune %s" CHECKED, arguments), "job"));
    assert_true(cJSON_GetArraySize(trials) > 0);
    cJSON_ArrayForEach (trial, trials)
        if (strcmp(text_at(trial, "status"), "ok") != 0 || strcmp(text_at(trial, "verified"), "full") != 0)
            give_up("%s: %s", arguments, print_json(trial));
    return trials;
}

static void rows_of_any_length_are_right_on_every_chip(void **state)
{
    static const char *const ops[] = { "elementwise/softmax", "elementwise/rmsnorm x=fp16", "elementwise/swiglu",
                                       (MIXED), "elementwise/fused --expr top=max(x);y=x-top top=fp32:column_vector" };
    static const char *const shapes[] = { "rows=3000 cols=1", "rows=1001 cols=3", "rows=50 cols=257",
                                          "rows=2 cols=9001" };
    for (size_t i = 0; i < HONE_COUNT(ops) * HONE_COUNT(shapes); i++)
        assert_all_right(format("%s %s --device sim:910b%zu --param ub_tile=256,4096 --param unroll=2 "
                                "--param core_tiles=16",
                                ops[i % HONE_COUNT(ops)], shapes[i / HONE_COUNT(ops)], 1 + i % 4));
}

/* The constraint and the kernel each add up UB's contents: the space must end just where the kernel gives up. */
static void the_space_is_what_fits_ub(void **state)
{
    const char *problem = MIXED " rows=40 cols=70" SIM " --param buffers=2 --param unroll=1 --param core_tiles=1";
    const char *tiles = " --param ub_tile=24352,24384,24416,24448,24480";
    const cJSON *trials = assert_all_right(format("%s%s", problem, tiles));
    assert_int_equal(cJSON_GetArraySize(trials), 2);
    expect_hone(0, "tune " MIXED " rows=41 cols=70" SIM " --param buffers=2 --param ub_tile=24384");
    expect_hone(0, "emit " MIXED " rows=41 cols=70" SIM " --out out");
    assert_contains(read_file("out/hone_elementwise_fused.lst"), "two buffers of 98304 bytes, out of 196608");
    const char *sum = "space elementwise/fused --expr z=x+y x=fp16 y=fp16 z=fp16 rows=9 cols=9" SIM;
    assert_int_equal(integer_at(hone_json("%s --param buffers=2 --param ub_tile=16384,16416", sum), "valid"), 4 * 5);
}

static void a_wrong_program_is_caught(void **state)
{
    write_file(at_home("chips/faulty.json"),
               quoted("{'like': '910b2', 'conditions': {'faults': [{'config': {'buffers': 1}, 'result': 'wrong'}]}}"));
    expect_hone(0, "tune elementwise/softmax rows=9 cols=99 --device sim:faulty --param ub_tile=256" CHECKED);
    const cJSON *trial, *trials = job_trials(1);
    assert_int_equal(cJSON_GetArraySize(trials), 2 * 4 * 5);
    cJSON_ArrayForEach (trial, trials)
        assert_string_equal(text_at(trial, "status"), integer_at(trial, "config.buffers") == 1 ? "wrong" : "ok");
}

static void an_epilogue_follows_any_gemm_without_its_own(void **state)
{
    static const char *const gemms[] = { "gemm C=fp16:zN", "gemm A=int8 B=int8 C=int32", "gemm/optimized",
                                         "gemm/grouped group_count=3", "gemm/grouped_slice_m group_count=3" };
    for (size_t i = 0; i < HONE_COUNT(gemms); i++) {
        const cJSON *trials = assert_all_right(format("%s m=200 n=500 k=70" BIAS SIM TILE, gemms[i]));
        assert_true(integer_at(trials, "0.detail.busy_ns.vector") > 0);
    }
    assert_contains(expect_hone(2, "tune gemm/gelu m=9 n=9 k=9 --epilogue acc+1" SIM)->err, "epilogue");
    assert_contains(expect_hone(2, "tune gemm/quant m=9 n=9 k=9 --epilogue acc+1" SIM)->err, "epilogue");
}

static void programs_are_listed_and_traced(void **state)
{
    expect_hone(0, "tune " MIXED " rows=99 cols=999" SIM " --param ub_tile=2048 --trace trace.json");
    assert_true(size_at(parse_json(read_file("trace.json")), "traceEvents") > 10);
    assert_contains(read_file("trace.json"), "vector core 1: mte3");
    assert_int_equal(size_at(hone_json("emit " MIXED " rows=99 cols=999" SIM " --out out"), "files"), 1);
    assert_contains(read_file("out/hone_elementwise_fused.lst"), "x: fp16[2][1024]");

    assert_int_equal(size_at(hone_json("emit gemm m=9 n=9 k=9" BIAS SIM " --out out"), "files"), 2);
    assert_contains(read_file("out/hone_gemm_basic.lst"), "ub.bias[col]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(rows_of_any_length_are_right_on_every_chip),
        home_test(the_space_is_what_fits_ub),
        home_test(a_wrong_program_is_caught),
        home_test(an_epilogue_follows_any_gemm_without_its_own),
        home_test(programs_are_listed_and_traced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
