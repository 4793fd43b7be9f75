/* Each mistake gets its cause and its exit status, and harms neither the daemon nor the store. */
#include "tests/support/jobs.h"

#include <sys/stat.h>
#include <unistd.h>

#define SIZES "m=8 n=8 k=8"

struct mistake {
    const char *arguments, *cause, *remedy;
};

static void expect_refusals(int status, const struct mistake *mistakes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct process *run = expect_hone(status, "%s", mistakes[i].arguments);
        assert_contains(run->err, mistakes[i].cause);
        assert_contains(run->err, mistakes[i].remedy);
        assert_string_equal(run->out, "");
    }
}

static void bad_usage_needs_no_daemon(void **state)
{
    static const struct mistake mistakes[] = {
        { "", "usage: hone", "tune" },
        { "tuen", "unknown command 'tuen'", "did you mean 'tune'?" },
        { "tune", "missing", "usage: hone tune OP" },
        { "tune m=8", "not an operation", "gemm" },
        { "tune gemm --trails 5", "unknown option '--trails'", "did you mean '--trials'?" },
        { "tune gemm --trials", "needs a value", "--trials N" },
        { "tune gemm --trials --json", "needs a value", "--trials N" },
        { "tune gemm --trials=0", "--trials", "1 or more" },
        { "tune gemm --time soon", "'soon'", "90s" },
        { "tune gemm --json=yes", "--json", "takes no value" },
        { "tune gemm --param MR", "'MR'", "NAME=V" },
        { "tune gemm --param MR=1 --param MR=2", "twice", "commas" },
        { "best gemm --trials 5", "does not take --trials", "hone best --help" },
        { "jobs 7", "unexpected argument '7'", "usage: hone jobs" },
        { "watch latest", "not a job id", "hone jobs" },
        { "tune absent.json", "absent.json", "No such file" },
    };
    expect_refusals(2, mistakes, HONE_COUNT(mistakes));
    assert_contains(expect_hone(0, "--help")->out, "cancel JOB");
    assert_contains(expect_hone(0, "tune --help")->out, "--build-timeout");
    assert_lacks(expect_hone(0, "help best")->out, "--trials");
    assert_contains(expect_hone(0, "--version")->out, "hone ");
    assert_int_not_equal(access("hone.db", F_OK), 0);
}

static void bad_problems_lose_nothing(void **state)
{
    static const struct mistake mistakes[] = {
        { "tune gem " SIZES, "unknown operation 'gem'", "gemm" },
        { "best gemm/basik " SIZES, "gemm/basik", "did you mean 'gemm/basic'?" },
        { "tune gemm " SIZES " A=fp33", "unknown dtype 'fp33'", "fp32" },
        { "tune gemm " SIZES " A=fp32:colum", "unknown layout 'colum'", "did you mean 'column'?" },
        { "tune gemm " SIZES " A=bool", "A=bool", "fp32" },
        { "tune gemm " SIZES " --device opencl:99", "opencl:99", "opencl:0" },
        { "best gemm " SIZES " --device cuda", "cuda", "opencl:0" },
        { "tune gemm m=0 n=8 k=8", "m=0", "1 or more" },
        { "tune gemm m=-4 n=8 k=8", "negative", "1 or more" },
        { "tune gemm m=2.5 n=8 k=8", "m=2.5", "whole number" },
        { "tune gemm m=18446744073709551617 n=8 k=8", "too large", "2^53" },
        { "tune gemm m=4294967296 n=4294967296 k=4294967296", "does not fit in 64 bits", "smaller shape" },
        { "tune gemm m=1000000 n=1000000 k=1000000", "too large", "iB" },
        { "tune gemm m=8 n=8", "needs a size for k", "NAME=VALUE" },
        { "tune gemm " SIZES " M=9", "'m'", "twice" },
        { "tune gemm " SIZES " q=8", "'q'", "m, n, k" },
        { "tune gemm " SIZES " --kernels nonesuch", "nonesuch", "direct" },
        { "tune gemm " SIZES " --strategy randon", "randon", "random" },
        { "tune gemm " SIZES " --param NONESUCH=1", "NONESUCH", "MR" },
        { "tune gemm " SIZES " --param MR=many", "MR", "many" },
        { "tune gemm --shapes absent.csv", "absent.csv", "No such file" },
        { "tune gemm --shapes zero.csv", "zero.csv:3: n=0", "1 or more" },
        { "tune broken.json n=8", "broken.json", "line 2" },
        { "tune sourceless.json n=8", "sourceless.json", "absent.cl" },
        { "watch 99", "99", "job" },
        { "cancel 99", "99", "job" },
        { "trials 99", "99", "job" },
    };
    write_file("zero.csv", "m,n,k\n8,8,8\n8,0,8\n");
    write_file("broken.json", "{\n,}");
    write_file("sourceless.json", quoted("{'kind': 'x', 'source': 'absent.cl'}"));
    expect_hone(0, "tune " SHORT_JOB);
    const char *answer = print_json(hone_json("best twice n=64"));
    pid_t pid = daemon_pid();

    expect_refusals(2, mistakes, HONE_COUNT(mistakes));
    assert_int_equal(daemon_pid(), pid);
    assert_int_equal(size_at(hone_json("jobs"), "jobs"), 1);
    assert_contains(answer, "exact");
    assert_string_equal(print_json(hone_json("best twice n=64")), answer);
}

static void no_platform_names_the_package(void **state)
{
    static const struct mistake mistakes[] = {
        { "tune gemm " SIZES, "OpenCL platform", "pocl" },
        { "best gemm " SIZES, "OpenCL platform", "pocl" },
    };
    assert_int_equal(mkdir("vendors", 0700), 0);
    set_variable("OCL_ICD_VENDORS", at_home("vendors"));
    pid_t pid = daemon_pid();
    expect_refusals(3, mistakes, HONE_COUNT(mistakes));
    const struct process *devices = expect_hone(0, "devices");
    assert_contains(devices->out, "sim:910b2");
    assert_contains(devices->err, "pocl");
    assert_true(cJSON_IsNull(json_at(hone_json("devices"), "default")));
    assert_contains(expect_hone(0, "ops")->out, "gemm/basic");
    assert_int_equal(daemon_pid(), pid);
}

static void a_job_without_a_correct_config_fails(void **state)
{
    write_file("twice.cl", "this is not OpenCL C\n");
    const struct process *tune = expect_hone(1, "tune " SHORT_JOB " --json");
    const cJSON *result = parse_json(tune->out);
    assert_string_equal(text_at(result, "state"), "failed");
    assert_true(cJSON_IsNull(json_at(result, "results.0.config")));
    assert_contains(tune->err, "failed");
    assert_contains(expect_hone(1, "watch %lld", integer_at(result, "job"))->out, "No winner");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(bad_usage_needs_no_daemon),
        job_test(bad_problems_lose_nothing),
        home_test(no_platform_names_the_package),
        job_test(a_job_without_a_correct_config_fails),
    };
    return cmocka_run_group_tests_name("bad input", tests, NULL, NULL);
}
