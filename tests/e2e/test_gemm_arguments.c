/* A user's GEMM that takes alpha, beta, a leading dimension and groups, and the mistakes that these invite. */
#include "tests/support/kernels.h"

#define SIZES "m=5 n=7 k=9"

/* Group g writes its own C, with ldc elements to a row. */
static void write_grouped_gemm(void)
{
    write_file(
        "mine.cl",
        "kernel void run(global float *a, global float *b, global float *c, global int *ends,\n"
        "                int m, int n, int k, int ldc, float alpha, float beta, int fault)\n"
        "{\n"
        "    int j = get_global_id(0), i = get_global_id(1), g = get_global_id(2);\n"
        "    global float *to = c + (g * m + i) * ldc + j;\n"
        "    int start = g > 0 ? ends[g - 1] : 0;\n"
        "    if (fault == 1 && start == ends[g]) return;\n"
        "    float sum = 0;\n"
        "    for (int p = start; p < ends[g]; p++) sum += a[i * k + p] * b[p * n + j];\n"
        "    *to = (fault == 2 ? 1 : alpha) * sum + (fault == 3 || (beta != 0 && fault != 4) ? beta * *to : 0);\n"
        "    if (fault == 5 && i == 0 && j == n - 1 && ldc > n) to[1] = 0;\n"
        "}\n");
    write_file(
        "mine.json",
        quoted("{'kind': 'gemm', 'subkind': 'grouped', 'competes': true, 'source': 'mine.cl', 'shape': ['m', 'n', 'k'],"
               " 'attributes': {'alpha': {'type': 'float', 'default': 1}, 'beta': {'type': 'float', 'default': 0},"
               "                'ldc': {'type': 'int', 'default': 0, 'stands_for': 'n'}, 'group_list': []},"
               " 'let': {'pitch': 'ldc or n'}, 'params': {'FAULT': {'range': [0, 5]}},"
               " 'args': [{'name': 'A', 'dtype': 'fp32', 'size': 'm * k', 'access': 'read'},"
               "          {'name': 'B', 'dtype': 'fp32', 'size': 'k * n', 'access': 'read'},"
               "          {'name': 'C', 'dtype': 'fp32', 'size': '(group_list_length * m - 1) * pitch + n',"
               "           'access': 'write', 'read_when': 'beta != 0'},"
               "          {'name': 'group_ends', 'dtype': 'int32', 'size': 'group_list_length', 'access': 'read',"
               "           'fill': 'group_ends'},"
               "          {'name': 'M', 'dtype': 'int32', 'value': 'm'}, {'name': 'N', 'dtype': 'int32', 'value': 'n'},"
               "          {'name': 'K', 'dtype': 'int32', 'value': 'k'}, {'name': 'LDC', 'dtype': 'int32', 'value': "
               "'pitch'},"
               "          {'name': 'ALPHA', 'dtype': 'fp32', 'value': 'alpha'},"
               "          {'name': 'BETA', 'dtype': 'fp32', 'value': 'beta'},"
               "          {'name': 'fault', 'dtype': 'int32', 'value': 'FAULT'}],"
               " 'launches': [{'kernel': 'run', 'global': ['n', 'm', 'group_list_length'], 'local': [1, 1, 1]}]}"));
}

/* `wrong` lists the faults that must show; the others change nothing in this problem. */
static void expect_wrong(const char *attributes, const char *wrong)
{
    const cJSON *trials = trials_of(tune_mine(0, format(SIZES " %s", attributes)));
    for (int fault = 0; fault <= 5; fault++)
        expect_trial(trials, format("FAULT=%d", fault), strchr(wrong, '0' + fault) ? "wrong" : "ok", "");
}

static void each_mistake_is_found_where_it_matters(void **state)
{
    write_grouped_gemm();
    expect_wrong("group_list=4,9", "3"); /* With a beta of 0, C holds NaNs. */
    expect_wrong("group_list=0,4,4,9,9 ldc=8", "135");
    expect_wrong("group_list=4,9 alpha=0.5 beta=-2 ldc=10", "245");
    assert_contains(expect_hone(2, "tune mine.json " SIZES " group_list=4,9 lda=10")->err, "only the default lda");
}

static const char *access_of_c(const char *attributes)
{
    return text_at(hone_json("best gemm " SIZES " %s --plan", attributes), "plan.args.2.access");
}

static void spellings_of_the_default_are_one_problem(void **state)
{
    assert_int_equal(size_at(hone_json("best gemm " SIZES " alpha=1.0 beta=-0 lda=9 ldb=0 LDC=7"), "attributes"), 0);
    assert_string_equal(
        hone_json_pairs(json_at(hone_json("best gemm " SIZES " A=fp32:column lda=9"), "attributes")).text, "lda=9");
    assert_string_equal(access_of_c("alpha=2"), "write");
    assert_string_equal(access_of_c("beta=.5"), "read_write");
}

static void impossible_problems_are_refused_with_the_cause(void **state)
{
    static const char *const mistakes[][2] = {
        { "gemm lda=8", "lda=8, but a row of A has 9 elements" },
        { "gemm ldb=8 B=fp32:column", "ldb=8, but a column of B has 9 elements" },
        { "gemm ldc=-1", "ldc=-1, but a row of C has 7 elements" },
        { "gemm lda=9.5", "lda must be an integer" },
        { "gemm alpha=nan", "alpha=nan: it must be a decimal number" },
        { "gemm beta=1e39", "beyond the range of fp32" },
        { "gemm A=int8 B=int8 C=int32 alpha=0.5", "with an int32 C it must be a whole number" },
        { "gemm A=u8 B=u8 C=int32 beta=16777217", "within 2^24 of zero" },
        { "gemm A=fp16", "A and B must be alike" },
        { "gemm A=fp32:scalar", "A=fp32:scalar is not supported" },
        { "gemm/batched", "needs a size for batch" },
        { "gemm/grouped group_list=3,2,9", "it must never fall, and must end at k=9" },
        { "gemm/grouped_slice_m group_list=3,9", "must end at m=5" },
        { "gemm/grouped group_count=0", "1 to 65535 groups" },
    };
    for (size_t i = 0; i < HONE_COUNT(mistakes); i++)
        assert_contains(expect_hone(2, "tune %s " SIZES, mistakes[i][0])->err, mistakes[i][1]);
}

static void expect_loan(const cJSON *tuned, const char *problem)
{
    const cJSON *answer = hone_json("best gemm %s", problem);
    assert_string_equal(text_at(answer, "match"), "nearest");
    assert_true(cJSON_Compare(json_at(answer, "config"), json_at(tuned, "config"), true));
    assert_true(cJSON_Compare(json_at(answer, "from.attributes"), json_at(tuned, "attributes"), true));
}

#define BLAS "A=fp32:column B=fp32:column C=fp32:column"

static void scalars_and_padding_do_not_keep_a_config_from_being_lent(void **state)
{
    write_file("calls.log", "rocblas-bench -f gemm -m 5 -n 7 -k 9 --alpha 2 --beta 1 --lda 8 --ldb 9 --ldc 6\n");
    expect_hone(0, "tune gemm --shapes calls.log --kernels direct --trials 1");
    const cJSON *dense = hone_json("best gemm " SIZES " " BLAS);
    assert_string_equal(text_at(dense, "match"), "exact");
    expect_loan(dense, SIZES " " BLAS " alpha=2 beta=1 lda=8 ldc=6");

    expect_hone(0, "tune gemm " SIZES " beta=1 lda=16 --kernels direct --trials 1");
    const cJSON *padded = hone_json("best gemm " SIZES " beta=1 lda=16");
    expect_loan(padded, SIZES);
    expect_loan(padded, "m=6 n=7 k=9");
    expect_loan(padded, SIZES " ldb=16");
    static const char *const strangers[] = { "B=fp32:column", "cache=cold", "unaligned=A", "--epilogue relu(acc)" };
    for (size_t i = 0; i < HONE_COUNT(strangers); i++)
        assert_string_equal(text_at(hone_json("best gemm " SIZES " beta=1 %s", strangers[i]), "match"), "default");
}

static const char *attributes_from_log(const char *operations, const char *flags)
{
    write_file("calls.log", format("rocblas-bench -f gemm -m 5 -n 7 -k 9 %s\n", flags));
    const cJSON *answer = json_at(hone_json("best %s --shapes calls.log", operations), "results.0");
    return format("%s", hone_json_pairs(json_at(answer, "attributes")).text);
}

static void a_log_gives_attributes_only_to_a_users_operation(void **state)
{
    write_file("mine.cl", "kernel void run(global float *a, global float *b, global float *c) {}\n");
    write_file("mine.json",
               quoted("{'kind': 'gemm', 'source': 'mine.cl', 'shape': ['m', 'n', 'k'], 'params': {'MODE': [0]},"
                      " 'attributes': {'alpha': {'type': 'float', 'default': 1}},"
                      " 'args': [{'name': 'A', 'dtype': 'fp32', 'size': 'm * k', 'access': 'read'},"
                      "          {'name': 'B', 'dtype': 'fp32', 'size': 'k * n', 'access': 'read'},"
                      "          {'name': 'C', 'dtype': 'fp32', 'size': 'm * n', 'access': 'write'}]," ITEM_PER_ELEMENT
                      "}"));
    assert_string_equal(attributes_from_log("gemm,mine.json", "--alpha 2 --beta 1 --lda 8 --ldc 6"), "alpha=2");
    assert_string_equal(attributes_from_log("mine.json,gemm", "--alpha 2 --beta 1 --lda 8 --ldc 6"), "alpha=2");
    assert_string_equal(attributes_from_log("gemm", "--alpha 2 --beta 1 --lda 8 --ldc 6"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(each_mistake_is_found_where_it_matters),
        home_test(spellings_of_the_default_are_one_problem),
        home_test(impossible_problems_are_refused_with_the_cause),
        home_test(scalars_and_padding_do_not_keep_a_config_from_being_lent),
        home_test(a_log_gives_attributes_only_to_a_users_operation),
    };
    return cmocka_run_group_tests_name("gemm arguments", tests, NULL, NULL);
}
