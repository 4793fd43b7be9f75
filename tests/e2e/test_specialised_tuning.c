/* Unaligned buffers and classed arguments on the real device. */
#include "tests/support/kernels.h"

#define RUN "kernel void run(global float *out, global float *src, int mode) { int i = get_global_id(0); "

/* MODE has a bit for each buffer, and a config is right only if its bits are where the buffers really lie. */
static const char probe[] = RUN "int lies = ((ulong)out % 16 != 0) + 2 * ((ulong)src % 16 != 0);"
                                " out[i] = lies == mode ? 2 * src[i] : 0; }";

static int winning_mode(const char *arguments)
{
    const cJSON *report = tune_mine(0, arguments);
    assert_int_equal(count_status(trials_of(report), "ok"), 1);
    return (int)integer_at(report, "results.0.config.MODE");
}

static void buffers_really_lie_where_the_problem_says(void **state)
{
    write_operation(probe, "'params': {'MODE': [0, 1, 2, 3]}," DOUBLING ITEM_PER_ELEMENT);
    write_file("places.csv", "n,unaligned\n8,none\n8,src\n8,\"src,out\"\n4,out\n4,none\n");
    const cJSON *report = tune_mine(0, "--shapes places.csv");
    static const int modes[] = { 0, 2, 3, 1, 0 };
    for (size_t i = 0; i < HONE_COUNT(modes); i++)
        assert_int_equal(integer_at(report, format("results.%zu.config.MODE", i)), modes[i]);
    assert_int_equal(count_status(trials_of(report), "ok"), HONE_COUNT(modes));

    const cJSON *answer = hone_json("best mine n=8 unaligned=ALL");
    assert_string_equal(text_at(answer, "match"), "exact");
    assert_string_equal(text_at(answer, "attributes.unaligned"), "out,src");
    assert_contains(expect_hone(2, "best mine n=8 unaligned=scr")->err, "did you mean 'src'?");
}

static void an_unspecialised_buffer_is_tuned_at_its_worst(void **state)
{
    write_operation(probe, "'params': {'MODE': [0, 1, 2, 3]},"
                           "'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write',"
                           "          'expect': '2 * src[i]'},"
                           "         {'name': 'src', 'dtype': 'fp32', 'size': 'n', 'access': 'read',"
                           "          'specialisation': 'do_not_specialise'},"
                           "         {'name': 'mode', 'dtype': 'int32', 'value': 'MODE'}]," ITEM_PER_ELEMENT);
    assert_int_equal(winning_mode("n=8"), 2);
    assert_string_equal(text_at(hone_json("best mine n=8 unaligned=src"), "match"), "exact");
}

static void the_lead_may_call_the_buffers_otherwise(void **state)
{
    write_operation(probe, "'params': {'MODE': [2]}," DOUBLING ITEM_PER_ELEMENT);
    write_file("first.json",
               quoted("{'kind': 'mine', 'source': 'mine.cl', 'shape': ['n'], 'params': {'MODE': [0]},"
                      " 'args': [{'name': 'to', 'dtype': 'fp32', 'size': 'n', 'access': 'write'},"
                      "          {'name': 'from', 'dtype': 'fp32', 'size': 'n', 'access': 'read'},"
                      "          {'name': 'mode', 'dtype': 'int32', 'value': 'MODE'}]," ITEM_PER_ELEMENT "}"));
    assert_string_equal(text_at(hone_json("tune first.json,mine.json n=8 unaligned=from"), "results.0.operation"),
                        "mine");
}

static void an_aligned_winner_is_kept_from_unaligned_buffers(void **state)
{
    write_operation(RUN "out[i] = HONE_ALIGNED_src == ((ulong)src % 16 == 0) ? 2 * src[i] : 0; }",
                    "'params': {'MODE': [1, 2, 4]}, 'constraints': ['MODE < 4 or src_aligned'],"
                    "'buckets': {'n': 16}," DOUBLING ITEM_PER_ELEMENT);
    assert_int_equal(winning_mode("n=8 --param MODE=2"), 2);
    assert_string_equal(text_at(hone_json("best mine n=9"), "match"), "bucket");
    assert_string_equal(text_at(hone_json("best mine n=8 unaligned=src"), "match"), "default");
    assert_string_equal(text_at(hone_json("best mine n=9 unaligned=out"), "match"), "default");
    assert_int_equal(integer_at(hone_json("space mine.json n=8"), "valid"), 3);
    assert_int_equal(integer_at(hone_json("space mine.json n=8 unaligned=src"), "valid"), 2);
    assert_int_equal(winning_mode("n=8 unaligned=src --param MODE=1,4"), 1);
}

static void constants_are_compiled_in(void **state)
{
    write_operation("kernel void run(global float *out, global float *src, int odd) {\n"
                    "    float copy[LENGTH];\n"
                    "#if LENGTH % 2 == HONE_VALUE_odd\n"
                    "    for (int i = 0; i < LENGTH; i++) copy[i] = src[i] * scale.x + scale.y;\n"
                    "#endif\n"
                    "    for (int i = 0; i < LENGTH; i++) out[i] = copy[i] + odd;\n"
                    "}",
                    "'args': [{'name': 'LENGTH', 'dtype': 'int32', 'value': 'n', 'specialisation': 'constexpr'},"
                    "         {'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write',"
                    "          'expect': 'src[i] / 2 - n + n % 2'},"
                    "         {'name': 'scale', 'dtype': 'fp32', 'lanes': 2, 'value': [0.5, '-n'],"
                    "          'specialisation': 'constexpr'},"
                    "         {'name': 'src', 'dtype': 'fp32', 'size': 'n', 'access': 'read'},"
                    "         {'name': 'odd', 'dtype': 'int32', 'value': 'n % 2', 'specialisation': 'specialised'}],"
                    "'params': {'UNUSED': [1]}, 'launches': [{'kernel': 'run', 'global': [1], 'local': [1]}]");
    write_file("sizes.csv", "n\n5\n8\n");
    assert_int_equal(count_status(trials_of(tune_mine(0, "--shapes sizes.csv")), "ok"), 2);
}

/* The sizes are multiples of every vector's width, so each row is as unaligned as the first. */
static void the_built_in_gemms_take_unaligned_buffers(void **state)
{
    static const char *const jobs[] = { "direct m=32 n=32", "packed m=48 n=48 B=fp32:column", "skinny m=4 n=64",
                                        "tiled m=32 n=32" };
    for (size_t i = 0; i < HONE_COUNT(jobs); i++) {
        const cJSON *report = hone_json("tune gemm k=32 unaligned=all --trials 1 --kernels %s", jobs[i]);
        assert_string_equal(text_at(report, "results.0.attributes.unaligned"), "A,B,C");
        assert_string_equal(text_at(report, "results.0.verified"), "full");
        assert_int_equal(count_status(trials_of(report), "ok"), size_at(trials_of(report), ""));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(buffers_really_lie_where_the_problem_says),
        home_test(an_unspecialised_buffer_is_tuned_at_its_worst),
        home_test(the_lead_may_call_the_buffers_otherwise),
        home_test(an_aligned_winner_is_kept_from_unaligned_buffers),
        home_test(constants_are_compiled_in),
        home_test(the_built_in_gemms_take_unaligned_buffers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
