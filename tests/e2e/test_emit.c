/* hone emit for OpenCL answers. */
#include "tests/support/jobs.h"

static void the_source_stands_alone(void **state)
{
    expect_hone(0, "tune twice.json n=64 --param VARIANT=2");
    assert_string_equal(expect_hone(0, "emit twice n=64 --out out/")->out,
                        "out/hone_twice_basic.cl\nout/hone_twice_basic.json\n");
    assert_contains(read_file("out/hone_twice_basic.cl"), "#define VARIANT 2\n");
    const cJSON *plan = parse_json(read_file("out/hone_twice_basic.json"));
    assert_string_equal(print_json(json_at(plan, "launches")),
                        quoted("[{'kernel':'twice','args':['out','src'],'global':[64],'local':[1]}]"));
    assert_int_equal(integer_at(plan, "args.1.bytes"), 256);
    assert_string_equal(text_at(plan, "args.1.access"), "read");

    /* With no VARIANT among the parameters, the results are right only if the source brings its own. */
    cJSON *operation = parse_json(read_file("twice.json"));
    hone_json_put(operation, "source", cJSON_CreateString(format("out/%s", text_at(plan, "source"))));
    hone_json_put(operation, "params", cJSON_Parse("{\"UNUSED\": [1]}"));
    cJSON_DeleteItemFromObject(operation, "default");
    hone_json_put(json_at(operation, "args")->child, "expect", cJSON_CreateString("2 * src[i]"));
    write_file("emitted.json", print_json(operation));
    assert_string_equal(text_at(hone_json("tune emitted.json n=64"), "results.0.verified"), "full");
}

static void a_plan_has_values_and_workspace(void **state)
{
    write_file(
        "sum.json",
        quoted("{'kind': 'sum', 'source_text': 'kernel void k() {}', 'options': ['-cl-mad-enable'], 'shape': ['n'],"
               " 'params': {'W': [8, 16]},"
               " 'args': [{'name': 'out', 'dtype': 'fp32', 'size': 1, 'access': 'write'},"
               "          {'name': 'parts', 'dtype': 'fp32', 'size': 'ceil_div(n, W)', 'access': 'workspace'},"
               "          {'name': 'tile', 'dtype': 'fp32', 'size': 'W', 'access': 'local'},"
               "          {'name': 'pair', 'dtype': 'fp32', 'lanes': 2, 'value': [0.5, 'n']},"
               "          {'name': 'big', 'dtype': 'int64', 'value': '2 ** 60 + 1'}],"
               " 'launches': [{'kernel': 'k', 'global': ['n'], 'local': ['W']},"
               "              {'kernel': 'k', 'global': [1], 'args': ['parts']}]}"));
    const cJSON *result = hone_json("emit sum.json n=100 --out .");
    const cJSON *plan = parse_json(read_file(text_at(result, "files.1")));
    assert_string_equal(text_at(result, "answer.match"), "default");
    assert_contains(text_at(plan, "options"), "-cl-mad-enable");
    assert_int_equal(integer_at(plan, "workspace_bytes"), 13 * 4);
    assert_string_equal(text_at(plan, "args.2.class"), "local");
    assert_string_equal(print_json(json_at(plan, "args.3.value")), "[0.5,100]");
    assert_string_equal(text_at(plan, "args.4.value"), "1152921504606846977");
    assert_string_equal(text_at(plan, "args.4.hex"), "0100000000000010");
    assert_int_equal(integer_at(plan, "launches.0.global.0"), 104);
    assert_string_equal(print_json(json_at(plan, "launches.1")),
                        quoted("{'kernel':'k','args':['parts'],'global':[1],'local':null}"));
}

static void an_answer_that_no_longer_fits_is_not_emitted(void **state)
{
    expect_hone(0, "tune twice.json n=64 --param VARIANT=2");
    cJSON *operation = parse_json(read_file("twice.json"));
    hone_json_put(operation, "params", cJSON_Parse("{\"OTHER\": [1]}"));
    cJSON_DeleteItemFromObject(operation, "default");
    write_file("twice.json", print_json(operation));
    assert_contains(expect_hone(0, "emit twice.json n=64 --out out")->err, "the default config");
    assert_lacks(read_file("out/hone_twice_basic.cl"), "#define VARIANT");
}

static void it_needs_a_directory(void **state)
{
    assert_contains(expect_hone(2, "emit twice.json n=64")->err, "--out DIR");
    assert_contains(expect_hone(2, "emit twice.json n=64 --out twice.cl")->err, "Not a directory");
}

static void a_source_is_not_replaced_without_its_plan(void **state)
{
    write_file("out/hone_twice_basic.cl", "earlier");
    write_file("out/hone_twice_basic.json/in_the_way", "");
    assert_contains(expect_hone(2, "emit twice.json n=64 --out out")->err, "it is a directory");
    assert_string_equal(read_file("out/hone_twice_basic.cl"), "earlier");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        job_test(the_source_stands_alone),
        home_test(a_plan_has_values_and_workspace),
        job_test(an_answer_that_no_longer_fits_is_not_emitted),
        job_test(it_needs_a_directory),
        job_test(a_source_is_not_replaced_without_its_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
