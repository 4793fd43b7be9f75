/* What an operation file can declare reaches the kernel, and the examples work. */
#include "tests/support/kernels.h"

#include <unistd.h>

static void expect_all_correct(const cJSON *report, int count)
{
    const cJSON *trials = trials_of(report);
    if (count_status(trials, "ok") != count || cJSON_GetArraySize(trials) != count)
        give_up("expected %d correct trials in %s", count, print_json(trials));
}

/* Through a link, since the repository's path may have spaces. */
static const cJSON *tune_example(const char *arguments)
{
    assert_int_equal(symlink(HONE_SOURCE_DIR "/examples", "examples"), 0);
    return hone_json("tune examples/%s", arguments);
}

static void the_stencil_is_tuned_and_then_known_by_name(void **state)
{
    const cJSON *report = tune_example("stencil/stencil.json w=40 h=31 --param BX=8,16 --param TY=3");
    expect_all_correct(report, 2);
    assert_string_equal(text_at(report, "results.0.reference"), "kernel");

    expect_hone(0, "stop");
    const cJSON *answer = hone_json("best stencil/five_point h=31 w=40");
    assert_string_equal(text_at(answer, "match"), "exact");
    assert_string_equal(text_at(answer, "operation"), "stencil");
    assert_true(cJSON_Compare(json_at(answer, "config"), json_at(report, "results.0.config"), true));
    assert_true(cJSON_IsBool(json_at(answer, "config.USE_LOCAL")));
    assert_string_equal(text_at(hone_json("best stencil/five_point w=4099 h=7"), "verified"), "none");
}

static void the_reduction_is_tuned_in_place(void **state)
{
    expect_all_correct(tune_example("reduction/reduction.json rows=300 cols=1007 --param GROUP=1,4 --param RUN=8"), 2);
    expect_all_correct(hone_json("tune reduction/rows rows=1 cols=500000 --param GROUP=4 --param RUN=8"), 1);
}

static void views_share_one_storage(void **state)
{
    write_operation("kernel void run(global int *low, global int *high, int mode)\n"
                    "{\n"
                    "    int i = get_global_id(0);\n"
                    "    high[i] = low[i] + (high - low);\n"
                    "    if (mode == 1) high[-1] = 0;\n"
                    "}\n",
                    "'params': {'MODE': [0, 1]}, 'args': ["
                    "{'name': 'low', 'dtype': 'int32', 'size': 'n', 'access': 'read', 'storage': 'both',"
                    " 'fill': 'i * i'},"
                    "{'name': 'high', 'dtype': 'int32', 'size': 'n', 'access': 'write', 'storage': 'both',"
                    " 'offset': 1024, 'expect': 'i ** 2 + 1024'},"
                    "{'name': 'mode', 'dtype': 'int32', 'value': 'MODE'}]," ITEM_PER_ELEMENT);
    const cJSON *trials = trials_of(tune_mine(0, "n=50"));
    expect_trial(trials, "MODE=0", "ok", "");
    expect_trial(trials, "MODE=1", "wrong", "outside the writable views");
}

static void a_workspace_carries_data_between_launches(void **state)
{
    write_operation("kernel void spread(global float *scratch, global const float *src, int step)\n"
                    "{\n"
                    "    scratch[get_global_id(0) * step] = src[get_global_id(0)];\n"
                    "}\n"
                    "kernel void gather(global float *out, global const float *scratch, int step)\n"
                    "{\n"
                    "    out[get_global_id(0)] = scratch[(get_global_size(0) - 1 - get_global_id(0)) * step];\n"
                    "}\n",
                    "'params': {'STRIDE': [1, 300, 7]}, 'args': ["
                    "{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write', 'expect': 'src[n - 1 - i]'},"
                    "{'name': 'src', 'dtype': 'fp32', 'size': 'n', 'access': 'read'},"
                    "{'name': 'scratch', 'dtype': 'fp32', 'size': 'n * STRIDE', 'access': 'workspace'},"
                    "{'name': 'step', 'dtype': 'int32', 'value': 'STRIDE'}], 'launches': ["
                    "{'kernel': 'spread', 'global': 'n', 'local': 1, 'args': ['scratch', 'src', 'step'],"
                    " 'when': 'STRIDE != 7'},"
                    "{'kernel': 'gather', 'global': 'n', 'local': 1, 'args': ['out', 'scratch', 'step']}]");
    const cJSON *trials = trials_of(tune_mine(0, "n=64"));
    assert_int_equal(count_status(trials, "ok"), 2);
    expect_trial(trials, "STRIDE=7", "wrong", "out[0]");
}

static void scalars_vectors_and_local_memory_arrive(void **state)
{
    write_operation("kernel void run(global float4 *out, float4 base, long big, uchar small, local float *room)\n"
                    "{\n"
                    "    *room = (big >> 40) + small;\n"
                    "    out[get_global_id(0)] = base + *room;\n"
                    "}\n",
                    "'params': {'ROOM': [1, 1073741824]}, 'args': ["
                    "{'name': 'out', 'dtype': 'fp32', 'lanes': 4, 'size': 'n', 'access': 'write',"
                    " 'expect': '[0.5, 1, n, -2][i % 4] + 203'},"
                    "{'name': 'base', 'dtype': 'fp32', 'lanes': 4, 'value': [0.5, 1, 'n', -2]},"
                    "{'name': 'big', 'dtype': 'int64', 'value': '3 << 40'},"
                    "{'name': 'small', 'dtype': 'u8', 'value': 200},"
                    "{'name': 'room', 'dtype': 'fp32', 'size': 'ROOM', 'access': 'local'}]," ITEM_PER_ELEMENT);
    const cJSON *trials = trials_of(tune_mine(0, "n=9"));
    expect_trial(trials, "ROOM=1", "ok", "");
    expect_trial(trials, "ROOM=1073741824", "launch", "local memory");
}

static void parameters_of_every_type_become_macros(void **state)
{
    write_operation(
        "kernel void run(global float *out)\n"
        "{\n"
        "#if defined(STYLE_fast) && FLAG\n"
        "    out[get_global_id(0)] = SCALE / 4 * sizeof(TYPE) - OFFSET;\n"
        "#else\n"
        "    out[get_global_id(0)] = 1 + SCALE * (TYPE)8.5f + FLAG + OFFSET;\n"
        "#endif\n"
        "}\n",
        "'params': {'STYLE': ['fast', 'careful'], 'SCALE': [2, 0.5], 'FLAG': [true, false],"
        "           'TYPE': {'type': 'dtype', 'values': ['fp32', 'int16']}, 'OFFSET': [-1, -2]},"
        "'selections': ["
        " {'params': {'STYLE': ['fast'], 'SCALE': [2], 'FLAG': [true], 'TYPE': ['fp32'], 'OFFSET': [-1]}},"
        " {'params': {'STYLE': ['careful'], 'SCALE': [0.5], 'FLAG': [false], 'TYPE': ['int16'],"
        "             'OFFSET': [-2]}}],"
        "'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write', 'expect': 3}]," ITEM_PER_ELEMENT);
    expect_all_correct(tune_mine(0, "n=8"), 2);
    const cJSON *report = tune_mine(0, "n=8 --param STYLE=careful --param SCALE=0.5 --param TYPE=short");
    assert_string_equal(print_json(json_at(report, "results.0.config")),
                        quoted("{'STYLE':'careful','SCALE':0.5,'FLAG':false,'TYPE':'int16','OFFSET':-2}"));
}

static void a_tensor_chooses_the_dtype_of_its_argument(void **state)
{
    write_operation(
        "kernel void run(global T *x) { x[get_global_id(0)] += 1; }\n",
        "'tensors': {'x': ['fp32:row', 'int8:row']},"
        "'params': {'T': {'type': 'dtype', 'values': ['fp32', 'int8'], 'tied_to': 'x'}},"
        "'args': [{'name': 'x', 'size': 'n', 'access': 'read_write', 'expect': 'x[i] + 1'}]," ITEM_PER_ELEMENT);
    const cJSON *report = tune_mine(0, "n=64 x=int8");
    expect_all_correct(report, 1);
    assert_string_equal(text_at(report, "results.0.config.T"), "int8");
    assert_string_equal(text_at(hone_json("best mine n=64"), "config.T"), "fp32");
}

static void two_files_compete_against_the_first_ones_reference(void **state)
{
    write_operation("kernel void run(global float *out, global float *src, int mode)\n"
                    "{\n"
                    "    out[get_global_id(0)] = mode * src[get_global_id(0)];\n"
                    "}\n",
                    "'params': {'MODE': [2]}," DOUBLING ITEM_PER_ELEMENT);
    write_file("rival.json",
               quoted("{'kind': 'mine', 'source': 'mine.cl', 'shape': ['n'], 'params': {'BY': [3, 2]},"
                      " 'args': [{'name': 'x', 'dtype': 'fp32', 'size': 'n', 'access': 'read'},"
                      "          {'name': 'y', 'dtype': 'fp32', 'size': 'n', 'access': 'write'},"
                      "          {'name': 'by', 'dtype': 'int32', 'value': 'BY'}],"
                      " 'launches': [{'kernel': 'run', 'global': 'n', 'local': 1, 'args': ['y', 'x', 'by']}]}"));
    const char *const spellings[] = { "mine.json,rival.json", "mine" };
    for (size_t i = 0; i < HONE_COUNT(spellings); i++) {
        const cJSON *trials = trials_of(hone_json("tune %s n=64 --strategy exhaustive", spellings[i]));
        expect_trial(trials, "MODE=2", "ok", "");
        expect_trial(trials, "BY=2", "ok", "");
        expect_trial(trials, "BY=3", "wrong", "");
    }
}

static void a_users_gemm_competes_with_the_built_in_ones(void **state)
{
    write_file("my_gemm.cl",
               "kernel void product(int n, int k, global float *c, global float *a, global float *b, int skip)\n"
               "{\n"
               "    int column = get_global_id(0), row = get_global_id(1);\n"
               "    float sum = 0;\n"
               "    for (int i = skip; i < k; i++)\n"
               "        sum += a[row * k + i] * b[i * n + column];\n"
               "    c[row * n + column] = sum;\n"
               "}\n");
    write_file("my_gemm.json",
               quoted("{'kind': 'gemm', 'name': 'my_direct', 'source': 'my_gemm.cl', 'shape': ['m', 'n', 'k'],"
                      " 'params': {'SKIP': [1, 0]},"
                      " 'args': [{'name': 'n', 'dtype': 'int32', 'value': 'n'},"
                      "          {'name': 'k', 'dtype': 'int32', 'value': 'k'},"
                      "          {'name': 'c', 'dtype': 'fp32', 'size': 'm * n', 'access': 'write'},"
                      "          {'name': 'a', 'dtype': 'fp32', 'size': 'm * k', 'access': 'read'},"
                      "          {'name': 'b', 'dtype': 'fp32', 'size': 'k * n', 'access': 'read'},"
                      "          {'name': 'skip', 'dtype': 'int32', 'value': 'SKIP'}],"
                      " 'launches': [{'kernel': 'product', 'global': ['n', 'm'], 'local': [1, 1]}]}"));
    const cJSON *report = hone_json("tune gemm,my_gemm.json m=5 n=7 k=9 --kernels direct --strategy exhaustive "
                                    "--param VW=4 --param MR=1 --param NV=1");
    const cJSON *trials = trials_of(report);
    assert_int_equal(size_at(report, "results"), 1);
    expect_trial(trials, "VW=4", "ok", "");
    expect_trial(trials, "SKIP=0", "ok", "");
    expect_trial(trials, "SKIP=1", "wrong", "");
    assert_contains(expect_hone(2, "tune my_gemm.json m=5 n=7 k=9 A=fp32:column")->err, "A=fp32:column");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(the_stencil_is_tuned_and_then_known_by_name),
        home_test(the_reduction_is_tuned_in_place),
        home_test(views_share_one_storage),
        home_test(a_workspace_carries_data_between_launches),
        home_test(scalars_vectors_and_local_memory_arrive),
        home_test(parameters_of_every_type_become_macros),
        home_test(a_tensor_chooses_the_dtype_of_its_argument),
        home_test(two_files_compete_against_the_first_ones_reference),
        home_test(a_users_gemm_competes_with_the_built_in_ones),
    };
    return cmocka_run_group_tests_name("operation files", tests, NULL, NULL);
}
