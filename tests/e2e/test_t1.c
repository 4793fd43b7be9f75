/* T1 files, from `hone tune` to `hone best`. */
#include "tests/support/jobs.h"
#include "tests/support/t1_problem.h"

#define EXAMPLE HONE_SOURCE_DIR "/examples/t1/transpose_T1.json"
#define IN_ORDER "'Search': {'Name': 'Deterministic'}"

static const char *statuses(const cJSON *report)
{
    const cJSON *trial;
    char text[100] = "";
    cJSON_ArrayForEach (trial, job_trials(integer_at(report, "job")))
        hone_append_item(text, sizeof text, text_at(trial, "status"));
    return format("%s", text);
}

static void the_example_tunes_and_answers(void **state)
{
    assert_string_equal(statuses(hone_json("tune " EXAMPLE " --param block_size_x=8 --param block_size_y=4 "
                                           "--param tile_x=4 --param tile_y=4")),
                        "ok, ok");
    assert_string_equal(text_at(hone_json("best transpose"), "match"), "exact");
    assert_true(cJSON_IsFalse(json_at(hone_json("best " EXAMPLE), "stale")));
}

static void a_ktt_reference_outvotes_the_default(void **state)
{
    write_file("k.cl", "__kernel void fill(__global float *y)\n"
                       "{ y[get_global_id(0)] = get_global_id(0) * STEP + (WG == 2 ? 0.5f : 0.05f); }");
    write_t1(IN_ORDER ", 'Budget': [{'Type': 'ConfigurationFraction', 'BudgetValue': 0.5}]", "",
             "'GlobalSizeType': 'CUDA', 'GlobalSize': {'X': '24 // WG'}, 'CompilerOptions': ['-DSTEP=2', ''],"
             "'ReferenceArguments': [{'Name': 'r', 'TargetName': 'y', 'FillType': 'Generator', 'DataSource': '2 * i',"
             " 'ValidationMethod': 'SideBySideComparison', 'ValidationThreshold': 0.1}]");
    assert_string_equal(statuses(hone_json("tune p.json")), "wrong, ok");
    assert_int_equal(integer_at(hone_json("best fill"), "config.WG"), 4);
}

static void kernel_tuner_ignores_global_size(void **state)
{
    write_file("k.cl", "__kernel void fill(__global int *y, __global const int *x, __local int *room)\n"
                       "{ int i = get_global_id(0); room[get_local_id(0)] = grid_size_x * block_size_x;\n"
                       "  if (i < 3) y[i] = get_global_size(0) == room[get_local_id(0)] ? x[i] : 0; }");
    write_file("x.bin", "threeints...");
    write_t1(IN_ORDER ", 'Budget': {'Type': 'ConfigurationCount', 'BudgetValue': 1}",
             "'TuningParameters': [{'Name': 'block_size_x', 'Type': 'int', 'Values': '[2, 4, 8]'}]",
             "'ProblemSize': 3, 'GlobalSize': {'X': '262144'}, 'Arguments': ["
             " {'Name': 'y', 'Type': 'int32', 'MemoryType': 'Vector', 'Size': 'ProblemSize[0]', 'FillValue': 0},"
             " {'Type': 'int32', 'MemoryType': 'Vector', 'AccessType': 'ReadOnly', 'FillType': 'BinaryRaw',"
             "  'DataSource': 'x.bin'}, {'Type': 'int32', 'MemoryType': 'Local', 'Size': 'block_size_x'}],"
             "'ReferenceArguments': [{'TargetName': 'y', 'FillType': 'BinaryRaw', 'DataSource': 'x.bin'}]");
    assert_string_equal(statuses(hone_json("tune p.json --trials 2")), "ok, ok");
}

static void other_languages_have_only_a_space(void **state)
{
    write_t1("", "", "'Language': 'CUDA'");
    assert_int_equal(integer_at(hone_json("space p.json"), "valid"), 3);
    assert_contains(expect_hone(2, "tune p.json")->err, "fill is a CUDA kernel");
    write_t1("", "", "");
    assert_int_equal(integer_at(hone_json("space p.json"), "valid"), 3);
    assert_contains(expect_hone(2, "tune p.json")->err, "p.json: KernelSpecification: KernelFile");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(the_example_tunes_and_answers),
        home_test(a_ktt_reference_outvotes_the_default),
        home_test(kernel_tuner_ignores_global_size),
        home_test(other_languages_have_only_a_space),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
