/* libhone as programs meet it: built through pkg-config, and asked for jobs. */
#include "tests/support/library.h"

#include <pthread.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#define FLAGS "-Wall -Wextra -Wpedantic -Werror -fsanitize=address,undefined"
#else
#define FLAGS "-Wall -Wextra -Wpedantic -Werror"
#endif
#define EXAMPLE "cc -std=c99 " FLAGS " " HONE_SOURCE_DIR "/examples/libhone/matmul.c"

static const char *shell(const char *script)
{
    write_file("script.sh", format("export PKG_CONFIG_PATH=" HONE_BUILD_DIR " LC_ALL=C\n%s\n", script));
    return expect_exit(0, finish(start("/bin/sh", "-e script.sh")))->out;
}

static void the_example_multiplies_with_either_library(void **state)
{
    shell(EXAMPLE " -o shared $(pkg-config --cflags --libs hone OpenCL)");
    shell(EXAMPLE " -o static $(pkg-config --cflags --libs --static hone | sed s/-lhone/-l:libhone.a/)");
    assert_contains(shell("readelf -d shared"), "[libhone.so.0]");
    assert_lacks(shell("readelf -d static"), "libhone");

    const char *out = shell("LD_LIBRARY_PATH=" HONE_BUILD_DIR " ./shared 37 29 41");
    assert_contains(out, "default: ");
    assert_contains(out, "1073 of 1073 elements are right");
    expect_hone(0, "stop");
    assert_contains(shell("./static 37 29 41 1"), "exact: ");
    expect_hone(0, "stop");
    assert_contains(shell("./static 130 97 150"), "12610 of 12610 elements are right");
    assert_int_not_equal(access("hone.sock", F_OK), 0);
}

static void the_libraries_export_what_the_header_declares(void **state)
{
    const char *declared =
        shell("cc -E -P " HONE_BUILD_DIR "/include/hone.h | grep -o 'hone_[a-z_]*(' | tr -d '(' | sort");
    assert_contains(declared, "hone_look_up\n");
    assert_string_equal(shell("nm -D --defined-only -j " HONE_BUILD_DIR "/libhone.so | sort"), declared);
    assert_string_equal(shell("nm -g --defined-only -j " HONE_BUILD_DIR "/libhone.a | sort"), declared);
}

static void cpp_looks_up_with_no_opencl_driver(void **state)
{
    write_file("main.cc", "#include <hone.h>\n"
                          "#include <cstdio>\n"
                          "int main() {\n"
                          "    hone_client *client = hone_open(nullptr, nullptr);\n"
                          "    hone_query *query = hone_prepare(client, \"gemm\", \"m n k\", nullptr, nullptr);\n"
                          "    int64_t sizes[] = {8, 8, 8};\n"
                          "    const hone_answer *answer = hone_look_up(query, sizes, nullptr);\n"
                          "    std::puts(answer->source);\n"
                          "    hone_answer_release(answer);\n"
                          "    hone_query_release(query);\n"
                          "    hone_close(client);\n"
                          "}\n");
    expect_hone(0, "devices");
    expect_hone(0, "stop");
    assert_contains(shell("c++ -std=c++11 " FLAGS " main.cc $(pkg-config --cflags --libs hone)\n"
                          "mkdir none; OCL_ICD_VENDORS=$PWD/none LD_LIBRARY_PATH=" HONE_BUILD_DIR " ./a.out"),
                    "kernel void");
}

static void a_kernel_given_as_text_is_tuned_on_uploaded_arrays(void **state)
{
    char input[33], expected[33];
    assert_true(hone_upload(client, (float[]){ 1, 2, 3 }, 3 * sizeof(float), input, &fault));
    assert_true(hone_upload(client, (float[]){ 3, 6, 9 }, 3 * sizeof(float), expected, &fault));
    int64_t job = hone_submit(
        client,
        quoted(format("{'problems': [{'shape': {'n': 3}}], 'operations': [{'kind': 'mine', 'name': 'mine',"
                      " 'shape': ['n'], 'params': {'BY': [2, 3]}, " ITEM_PER_ELEMENT ","
                      " 'source_text': 'kernel void run(global float *y, global float *x, int by)"
                      " { y[get_global_id(0)] = by * x[get_global_id(0)]; }', 'args': ["
                      " {'name': 'y', 'dtype': 'fp32', 'size': 'n', 'access': 'write', 'expect': {'blob': '%s'}},"
                      " {'name': 'x', 'dtype': 'fp32', 'size': 'n', 'access': 'read', 'fill': {'blob': '%s'}},"
                      " {'name': 'by', 'dtype': 'int32', 'value': 'BY'}]}]}",
                      expected, input)),
        &fault);
    assert_int_equal(integer_at(parse_json(hone_wait(client, job, -1, &fault)), "results.0.config.BY"), 3);
    expect_hone(0, "stop");
    assert_string_equal(text_at(parse_json(hone_wait(client, job, 0, &fault)), "state"), "done");
    expect_fault(hone_submit(client, "{\"op\": \"gemm\"}", &fault), HONE_FAULT_INVALID, "problems");
    expect_fault(hone_wait(client, job + 1, 0, &fault), HONE_FAULT_NOT_FOUND, "job");
}

static void *wait_for_cancellation(void *job)
{
    const char *report = hone_wait(client, *(int64_t *)job, -1, NULL);
    return report && strstr(report, "\"state\":\"cancelled\"") ? job : NULL;
}

static void one_thread_cancels_what_another_waits_for(void **state)
{
    pthread_t waiter;
    void *outcome;
    int64_t job = submit(ENDLESS_JOB);
    const char *status = hone_call(client, "status", NULL, &fault);
    assert_int_equal(pthread_create(&waiter, NULL, wait_for_cancellation, &job), 0);
    expect_fault(hone_wait(client, job, 0, &fault), HONE_FAULT_TIMEOUT, "has not ended");
    expect_fault(hone_wait(client, job, 0.05, &fault), HONE_FAULT_TIMEOUT, "has not ended");
    assert_true(hone_cancel(client, job, &fault));
    pthread_join(waiter, &outcome);
    assert_non_null(outcome);
    assert_int_equal(integer_at(parse_json(status), "pid"), daemon_pid());
}

static void a_client_starts_the_daemon_of_its_own_home(void **state)
{
    struct hone_client *other = hone_open("other", &fault);
    const char *status = hone_call(other, "status", NULL, &fault);
    assert_contains(status ? status : fault.message, "/other/hone.db");
    hone_close(other);
    set_variable("HONE_HOME", "other");
    expect_hone(0, "stop");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        library_test(the_example_multiplies_with_either_library),
        library_test(the_libraries_export_what_the_header_declares),
        library_test(cpp_looks_up_with_no_opencl_driver),
        library_test(a_kernel_given_as_text_is_tuned_on_uploaded_arrays),
        library_test(one_thread_cancels_what_another_waits_for),
        library_test(a_client_starts_the_daemon_of_its_own_home),
    };
    return cmocka_run_group_tests_name("libhone in programs", tests, NULL, NULL);
}
