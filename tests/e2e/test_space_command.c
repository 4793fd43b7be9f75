/* hone space */
#include "tests/support/process.h"

static void write_operation(void)
{
    write_file("op.json",
               quoted("{'kind': 'k', 'language': 'CUDA', 'shape': ['w', 'h'],"
                      " 'params': {'BX': [1, 2, 4, 8, 16], 'TY': {'range': [1, 8]}, 'USE_LOCAL': [false, true]},"
                      " 'constraints': ['w % BX == 0']}"));
}

static void counts_and_lists(void **state)
{
    write_operation();
    const cJSON *size = hone_json("space op.json w=12");
    assert_int_equal(integer_at(size, "total"), 80);
    assert_int_equal(integer_at(size, "valid"), 48);
    assert_int_equal(integer_at(hone_json("space op.json w=12 --param BX=3,5,6"), "valid"), 32);
    const char *listing = expect_hone(0, "space op.json w=12 --list --param TY=2,9")->out;
    assert_contains(listing, "0x000000000000004a  op BX=4 TY=2 USE_LOCAL=true\n");
    assert_contains(listing, "no key              op BX=4 TY=9 USE_LOCAL=true\n");
    assert_lacks(listing, "BX=8");
    assert_contains(expect_hone(2, "space op.json")->err, "needs a size for w");
    assert_contains(expect_hone(2, "space op.json w=4 --param BY=1")->err, "did you mean 'BX'");
}

static void converts_and_explains(void **state)
{
    write_operation();
    assert_string_equal(text_at(hone_json("space op.json w=12 --config TY=2,BX=4,USE_LOCAL=true"), "tiling_key"),
                        "0x000000000000004a");
    assert_string_equal(print_json(json_at(hone_json("space op.json w=12 --key 0x4a"), "config")),
                        quoted("{'BX':4,'TY':2,'USE_LOCAL':true}"));
    assert_contains(expect_hone(1, "space op.json w=12 --config BX=8,TY=1,USE_LOCAL=0")->out, "\"w % BX == 0\"");
    assert_contains(expect_hone(1, "space op.json w=12 --config BX=3,TY=1,USE_LOCAL=0")->out, "3 is not among");
    assert_contains(expect_hone(2, "space op.json w=12 --config BX=4")->err, "TY");
    assert_contains(expect_hone(2, "space op.json w=12 --key 7")->err, "no value of BX");
}

static void adds_up_competing_operations(void **state)
{
    const cJSON *all = hone_json("space gemm m=64 n=64 k=64"), *operation;
    long long valid = 0;
    cJSON_ArrayForEach (operation, json_at(all, "operations")) {
        const cJSON *alone = hone_json("space gemm m=64 n=64 k=64 --kernels %s", text_at(operation, "operation"));
        assert_true(integer_at(alone, "valid") > 0);
        valid += integer_at(alone, "valid");
    }
    assert_true(size_at(all, "operations") > 1);
    assert_int_equal(integer_at(all, "valid"), valid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(counts_and_lists),
        home_test(converts_and_explains),
        home_test(adds_up_competing_operations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
