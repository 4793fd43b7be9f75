/* Users' operations under the names of built-in subkinds, which they keep. */
#include "tests/support/stores.h"

#define SOURCE                                                                                                         \
    "kernel void run(global float *out, global float *src, int mode) {\n"                                              \
    "    out[get_global_id(0)] = 2 * src[get_global_id(0)];\n"                                                         \
    "}\n"

static void write_as(const char *kind, const char *subkind)
{
    write_file("mine.cl", SOURCE);
    write_file("mine.json", quoted(format("{'kind': '%s', 'subkind': '%s', 'source': 'mine.cl', 'shape': ['n'],"
                                          " 'params': {'MODE': [1]}, " DOUBLING ITEM_PER_ELEMENT "}",
                                          kind, subkind)));
}

static void a_users_operation_keeps_its_name_and_answers(void **state)
{
    static const char *const names[][3] = {
        { "elementwise", "softmax", "rows=4 cols=8" },
        { "elementwise", "fused", "rows=4 cols=8 --expr y=x" },
        { "gemm", "batched", "m=4 n=4 k=4 batch=2" },
        { "gemm", "gelu", "m=4 n=4 k=4" },
    };
    for (size_t i = 0; i < HONE_COUNT(names); i++) {
        const char *op = format("%s/%s", names[i][0], names[i][1]);
        write_as(names[i][0], names[i][1]);
        assert_string_equal(text_at(tune_mine(0, "n=16"), "results.0.reference"), "expected");
        const cJSON *answer = hone_json("best %s n=16", op);
        assert_string_equal(text_at(answer, "match"), "exact");
        assert_string_equal(text_at(answer, "operation"), "mine");
        assert_false(cJSON_IsTrue(json_at(answer, "stale")));
        assert_string_equal(text_at(hone_json("tune %s n=32", op), "results.0.operation"), "mine");
        assert_int_equal(integer_at(hone_json("space %s n=16", op), "valid"), 1);
        assert_string_equal(text_at(hone_json("emit %s n=16 --out out", op), "answer.operation"), "mine");
        assert_string_not_equal(text_at(hone_json("best %s %s", op, names[i][2]), "operation"), "mine");
    }
    assert_int_equal(integer_at(hone_json("report --out r.html"), "attention"), 0);
    const cJSON *before = exported("");
    assert_int_equal(cJSON_GetArraySize(before), 2 * HONE_COUNT(names));
    set_store_aside("old.db");
    expect_hone(0, "merge old.db");
    assert_alike(exported(""), before, "op shape operation config");
}

static void sizes_and_attributes_like_the_built_in_ones_bring_no_host_reference(void **state)
{
    static const char *const subjects[] = {
        "'kind': 'elementwise', 'subkind': 'softmax'",
        "'kind': 'elementwise', 'subkind': 'fused', 'attributes': {'expr': 'twice'}",
        "'kind': 'gemm', 'subkind': 'mine', 'attributes': {'epilogue': 'relu'}",
    };
    write_file("mine.cl", SOURCE);
    for (size_t i = 0; i < HONE_COUNT(subjects); i++) {
        write_file("mine.json", quoted(format("{%s, 'source': 'mine.cl', 'shape': ['n', 'rows', 'cols'],"
                                              " 'params': {'MODE': [1]}, " DOUBLING ITEM_PER_ELEMENT "}",
                                              subjects[i])));
        assert_string_equal(text_at(tune_mine(0, "n=16 rows=4 cols=4"), "results.0.verified"), "full");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_users_operation_keeps_its_name_and_answers),
        home_test(sizes_and_attributes_like_the_built_in_ones_bring_no_host_reference),
    };
    return cmocka_run_group_tests_name("taken names", tests, NULL, NULL);
}
