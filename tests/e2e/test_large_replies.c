/* What must arrive whole: long listings, and the largest numbers. */
#include "tests/support/jobs.h"
#include "tests/support/wire.h"

#define SMALL_GEMM "gemm m=16 n=16 k=16 --device sim:910b2 --strategy random"

static void trials_come_in_pages_that_add_up_to_the_list(void **state)
{
    expect_hone(0, "tune " SMALL_GEMM " --trials 3");
    expect_hone(0, "tune " SMALL_GEMM " --trials 1100");
    expect_hone(0, "tune " SMALL_GEMM " --trials 1");
    struct wire *wire = wire_open();
    const cJSON *whole = json_at(wire_call(wire, "trials", "{'job': 2}"), "result.trials");
    const cJSON *first = json_at(wire_call(wire, "trials", "{'job': 2, 'cursor': {}}"), "result");
    assert_true(cJSON_GetArraySize(whole) > 1100);
    assert_in_range(size_at(first, "trials"), 1, 1099);
    assert_true(cJSON_IsObject(json_at(first, "next")));
    assert_string_equal(print_json(job_trials(2)), print_json(whole));
}

static void a_request_is_stored_as_it_was_meant(void **state)
{
    expect_hone(0, "tune " SMALL_GEMM " --trials 1 --seed 9007199254740991");
    assert_string_equal(query("SELECT request ->> 'seed' FROM job_requests"), "9007199254740991");
    struct wire *wire = wire_open();
    const cJSON *reply = wire_call(wire, "submit",
                                   "{'op': 'gemm', 'problems': [{'shape': {'m': 8, 'n': 8, 'k': 8}}],"
                                   " 'params': {'MR': [1], 'MR': [2]}}");
    assert_string_equal(text_at(reply, "error.message"), "params: params: 'MR' is given twice");
    assert_contains(text_at(wire_call(wire, "ops", "{'op': 'gemm\\u0000/other'}"), "error.message"), "\\u0000");
    write_file("op.json", quoted("{'kind': 'k', 'params': {'P': [1]}, 'default': {'P': 1, 'P': 2}}"));
    assert_contains(expect_hone(2, "space op.json")->err, "op.json: default: 'P' is given twice");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(trials_come_in_pages_that_add_up_to_the_list),
        home_test(a_request_is_stored_as_it_was_meant),
    };
    return cmocka_run_group_tests_name("large replies", tests, NULL, NULL);
}
