/* A config that gives a wrong result never wins, and one that gives the right result is not rejected. */
#include "tests/support/kernels.h"

static const char faulty[] = "kernel void run(global float *out, global float *src, int mode)\n"
                             "{\n"
                             "    int i = get_global_id(0), n = get_global_size(0);\n"
                             "    if (mode != 1 || i < n / 2)\n"
                             "        out[i] = 2 * src[i];\n"
                             "    if (mode == 2 && i == 7) src[i] = 9;\n"
                             "    if (mode == 3 && i == 7) out[i] = NAN;\n"
                             "    if (mode == 4 && i == 0) out[-1] = 0;\n"
                             "    if (mode == 5) out[i] *= 1.001f;\n"
                             "}\n"
                             "kernel void plain(global float *out, global float *src, int mode)\n"
                             "{\n"
                             "    out[get_global_id(0)] = 2 * src[get_global_id(0)];\n"
                             "}\n";

#define UNEXPECTED_ARGS                                                                                                \
    "'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write'},"                                       \
    "         {'name': 'src', 'dtype': 'fp32', 'size': 'n', 'access': 'read'},"                                        \
    "         {'name': 'mode', 'dtype': 'int32', 'value': 'MODE'}],"

/* Tunes the right config and then a faulty one, which must lose with `text` in its message. */
static void expect_rejection(int mode, const char *members, const char *text)
{
    write_operation(faulty, format("'params': {'MODE': [0, %d]}, %s" DOUBLING ITEM_PER_ELEMENT, mode, members));
    const cJSON *report = tune_mine(0, "n=64");
    expect_trial(trials_of(report), format("MODE=%d", mode), "wrong", text);
    assert_int_equal(integer_at(report, "results.0.config.MODE"), 0);
    assert_string_equal(text_at(report, "results.0.verified"), "full");
}

static void an_earlier_result_does_not_hide_unwritten_output(void **state)
{
    expect_rejection(1, "", "out[32] was never written");
}

static void a_write_to_an_input_is_wrong(void **state)
{
    expect_rejection(2, "", "read-only input 'src': src[7]");
}

static void nan_passes_no_tolerance(void **state)
{
    expect_rejection(3, "'tolerance': {'absolute': 1e30, 'relative': 1e30},", "out[7] is NaN");
}

static void a_write_before_a_buffer_is_wrong(void **state)
{
    expect_rejection(4, "", "out[-1]");
}

static void a_declared_tolerance_replaces_the_derived_one(void **state)
{
    expect_rejection(5, "", "within");
    write_operation(faulty, "'params': {'MODE': [5]}, 'tolerance': {'relative': 0.01}," DOUBLING ITEM_PER_ELEMENT);
    assert_int_equal(integer_at(tune_mine(0, "n=64"), "results.0.config.MODE"), 5);
}

static void a_job_with_no_correct_config_stores_no_answer(void **state)
{
    write_operation(faulty, "'params': {'MODE': [1, 3]}," DOUBLING ITEM_PER_ELEMENT);
    const cJSON *report = tune_mine(1, "n=64");
    assert_string_equal(text_at(report, "state"), "failed");
    assert_true(cJSON_IsNull(json_at(report, "results.0.config")));
    assert_string_equal(text_at(hone_json("best mine n=64"), "verified"), "none");
}

static void a_wrong_default_is_named_as_the_suspect(void **state)
{
    write_operation(faulty, "'params': {'MODE': [5, 10, 11, 12]}," UNEXPECTED_ARGS ITEM_PER_ELEMENT);
    const char *message = text_at(tune_mine(0, "n=64"), "results.0.message");
    assert_contains(message, "the reference is the suspect");
    assert_contains(message, "the default config was the reference");
}

static void a_reference_kernel_overrules_the_default(void **state)
{
    write_operation(faulty, "'params': {'MODE': [5, 10]}, 'reference': {'kernel': 'plain', 'global': ['n'], "
                            "'local': [1]}," UNEXPECTED_ARGS ITEM_PER_ELEMENT);
    const cJSON *report = tune_mine(0, "n=64");
    expect_trial(trials_of(report), "MODE=5", "wrong", "");
    assert_int_equal(integer_at(report, "results.0.config.MODE"), 10);
}

static void a_broken_reference_is_blamed_instead_of_the_configs(void **state)
{
    static const char *const references[] = { "'kernel': 'plian'", "'kernel': 'plain', 'source': 'broken.cl'",
                                              "'kernel': 'plain', 'args': ['out']" };
    write_file("broken.cl", "kernel void plain(");
    for (size_t i = 0; i < HONE_COUNT(references); i++) {
        write_operation(
            faulty,
            format("'params': {'MODE': [0, 10]}, 'reference': {%s, 'global': ['n']}," UNEXPECTED_ARGS ITEM_PER_ELEMENT,
                   references[i]));
        const cJSON *report = tune_mine(1, "n=64");
        assert_contains(text_at(report, "results.0.message"), "the reference");
        assert_null(trials_of(report)->child);
    }
}

/* The kernels below crash if any run, timed ones included, finds what an earlier one left. */
static void an_in_place_buffer_is_restored_for_every_run(void **state)
{
    write_operation("kernel void run(global float *x)\n"
                    "{\n"
                    "    if (x[get_global_id(0)] != 1) __builtin_trap();\n"
                    "    x[get_global_id(0)] *= 2;\n"
                    "}\n",
                    "'params': {'TWIN': [0, 1]}, 'args': [{'name': 'x', 'dtype': 'fp32', 'size': 'n',"
                    " 'access': 'read_write', 'fill': 1, 'expect': 2}]," ITEM_PER_ELEMENT);
    assert_int_equal(count_status(trials_of(tune_mine(0, "n=64")), "ok"), 2);
}

static void an_accumulator_is_reset_for_every_run_and_shape(void **state)
{
    write_operation(
        "kernel void run(global int *total, global const int *ones)\n"
        "{\n"
        "    if (atomic_add(total, ones[get_global_id(0)]) >= get_global_size(0)) __builtin_trap();\n"
        "}\n",
        "'params': {'TWIN': [0, 1]},"
        "'args': [{'name': 'total', 'dtype': 'int32', 'size': 1, 'access': 'write', 'fill': 0, 'expect': 'n'},"
        "         {'name': 'ones', 'dtype': 'int32', 'size': 'n', 'access': 'read', 'fill': 1}]," ITEM_PER_ELEMENT);
    write_file("shapes.csv", "n\n120\n50\n");
    assert_int_equal(count_status(trials_of(tune_mine(0, "--shapes shapes.csv")), "ok"), 4);
}

static void a_strided_buffer_is_guarded_at_its_end_and_between_its_rows(void **state)
{
    write_operation("kernel void run(global float *out, int stride, int mode)\n"
                    "{\n"
                    "    int row = get_global_id(0), last = row == get_global_size(0) - 1;\n"
                    "    for (int column = 0; column < 8 + (mode == 1 + last); column++)\n"
                    "        out[row * stride + column] = row + column;\n"
                    "}\n",
                    "'params': {'MODE': [0, 1, 2]}, 'let': {'lda': 64},"
                    "'args': [{'name': 'out', 'dtype': 'fp32', 'size': '(n - 1) * lda + 8', 'access': 'write'},"
                    "         {'name': 'stride', 'dtype': 'int32', 'value': 'lda'},"
                    "         {'name': 'mode', 'dtype': 'int32', 'value': 'MODE'}]," ITEM_PER_ELEMENT);
    const cJSON *trials = trials_of(tune_mine(0, "n=8"));
    expect_trial(trials, "MODE=0", "ok", "");
    expect_trial(trials, "MODE=1", "wrong", "the reference leaves it unwritten");
    expect_trial(trials, "MODE=2", "wrong", "out[456]");
}

static void a_time_of_zero_cannot_win(void **state)
{
    write_file("mine.json", quoted("{'kind': 'mine', 'shape': ['n'], 'params': {'TIME': ['0', '3', 'nan', '-1']},"
                                   " 'command': {'run': ['echo', 'hone-time: {TIME} ns'], 'check': ['true']}}"));
    const cJSON *report = tune_mine(0, "n=1");
    assert_int_equal(count_status(trials_of(report), "launch"), 3);
    assert_string_equal(text_at(report, "results.0.config.TIME"), "3");
    assert_int_equal(integer_at(hone_json("best mine n=1"), "time_ns"), 3);
}

static void a_reordered_sum_over_shared_inputs_is_right_without_flops(void **state)
{
    write_operation("kernel void run(global float *out, global float *src, int mode)\n"
                    "{\n"
                    "    int i = get_global_id(0), n = get_global_size(0);\n"
                    "    float sum = 0;\n"
                    "    for (int step = mode == 2; step < n; step++) {\n"
                    "        float other = src[mode == 1 ? n - 1 - step : step], gap = other - src[i];\n"
                    "        sum += other * rsqrt(gap * gap + 0.01f);\n"
                    "    }\n"
                    "    out[i] = sum;\n"
                    "}\n",
                    "'params': {'MODE': [0, 1, 2]}," UNEXPECTED_ARGS ITEM_PER_ELEMENT);
    const cJSON *trials = trials_of(tune_mine(0, "n=4000"));
    expect_trial(trials, "MODE=1", "ok", "");
    expect_trial(trials, "MODE=2", "wrong", "within");
}

static void differences_of_a_smooth_field_may_round_differently(void **state)
{
    write_operation("kernel void run(global float *out, global float *src, int mode)\n"
                    "{\n"
                    "    int i = get_global_id(0) + (mode == 2 && get_global_id(0) == 0);\n"
                    "    float a = src[i], b = src[i + 1], c = src[i + 2];\n"
                    "    out[get_global_id(0)] = mode ? (a - b) + (c - b) : a + c - 2 * b;\n"
                    "}\n",
                    "'params': {'MODE': [0, 1, 2]},"
                    "'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write'},"
                    "         {'name': 'src', 'dtype': 'fp32', 'size': 'n + 2', 'access': 'read',"
                    "          'fill': 'sin(i / 100)'},"
                    "         {'name': 'mode', 'dtype': 'int32', 'value': 'MODE'}]," ITEM_PER_ELEMENT);
    const cJSON *trials = trials_of(tune_mine(0, "n=1000"));
    expect_trial(trials, "MODE=1", "ok", "");
    expect_trial(trials, "MODE=2", "wrong", "1 of 1000 elements differ");
}

static void indices_follow_the_shape_and_bytes_reach_saturation(void **state)
{
    write_operation("kernel void run(global uchar *out, global uchar *src, global int *at, int mode)\n"
                    "{\n"
                    "    int i = get_global_id(0);\n"
                    "    out[i] = mode ? src[i] + src[at[i]] : add_sat(src[i], src[at[i]]);\n"
                    "}\n",
                    "'params': {'MODE': [0, 1]},"
                    "'args': [{'name': 'out', 'dtype': 'u8', 'size': 'n', 'access': 'write',"
                    "          'expect': 'min(255, src[i] + src[at[i]])'},"
                    "         {'name': 'src', 'dtype': 'u8', 'size': 'n', 'access': 'read'},"
                    "         {'name': 'at', 'dtype': 'int32', 'size': 'n', 'access': 'read',"
                    "          'fill': {'random': [0, 'n - 2']}},"
                    "         {'name': 'mode', 'dtype': 'int32', 'value': 'MODE'}]," ITEM_PER_ELEMENT);
    const cJSON *trials = trials_of(tune_mine(0, "n=64"));
    expect_trial(trials, "MODE=0", "ok", "");
    expect_trial(trials, "MODE=1", "wrong", "want 255");
    assert_contains(expect_hone(1, "tune mine.json n=1")->err, "'at': cannot draw int32 values from the range [0, -1]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(an_earlier_result_does_not_hide_unwritten_output),
        home_test(a_write_to_an_input_is_wrong),
        home_test(nan_passes_no_tolerance),
        home_test(a_write_before_a_buffer_is_wrong),
        home_test(a_declared_tolerance_replaces_the_derived_one),
        home_test(a_job_with_no_correct_config_stores_no_answer),
        home_test(a_wrong_default_is_named_as_the_suspect),
        home_test(a_reference_kernel_overrules_the_default),
        home_test(a_broken_reference_is_blamed_instead_of_the_configs),
        home_test(an_in_place_buffer_is_restored_for_every_run),
        home_test(an_accumulator_is_reset_for_every_run_and_shape),
        home_test(a_strided_buffer_is_guarded_at_its_end_and_between_its_rows),
        home_test(a_time_of_zero_cannot_win),
        home_test(a_reordered_sum_over_shared_inputs_is_right_without_flops),
        home_test(differences_of_a_smooth_field_may_round_differently),
        home_test(indices_follow_the_shape_and_bytes_reach_saturation),
    };
    return cmocka_run_group_tests_name("wrong results", tests, NULL, NULL);
}
