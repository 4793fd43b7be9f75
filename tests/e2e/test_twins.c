/* Identical devices sharing a job, on two of PoCL's single-threaded CPU devices. */
#include "tests/support/jobs.h"
#include "tests/support/wire.h"

#include <sched.h>

#define SHAPES "twice.json --shapes shapes.csv --strategy exhaustive"

static void use_devices(const char *drivers, const char *shapes)
{
    cpu_set_t cores;
    assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);
    if (CPU_COUNT(&cores) < 2)
        skip();
    set_variable("POCL_DEVICES", drivers);
    write_file("shapes.csv", shapes);
    if (strstr(expect_hone(0, "devices")->out, "opencl:2")) /* With other drivers, the default is not ours. */
        skip();
}

static int tuned_on(const cJSON *report, const char *device)
{
    const cJSON *result;
    int count = 0;
    cJSON_ArrayForEach (result, json_at(report, "results"))
        count += strcmp(text_at(result, "device"), device) == 0;
    return count;
}

static bool has_begun(long long job, const char *problems)
{
    return strcmp(query("SELECT count(DISTINCT problem_id) FROM job_trials WHERE job_id = %lld", job), problems) == 0;
}

static void each_problem_is_tuned_once_on_one_of_them(void **state)
{
    static const int sizes[] = { 8, 8, 16, 24, 8, 32 };
    const char *problems = "";
    use_devices("basic basic", "");
    expect_hone(0, "tune " SHORT_JOB);
    for (size_t i = 0; i < HONE_COUNT(sizes); i++)
        problems = format("%s%s{'shape':{'n':%d}}", problems, i ? "," : "", sizes[i]);
    wire_call(wire_open(), "submit", format("{'op':'twice','params':{'VARIANT':[1,2]},'problems':[%s]}", problems));
    const cJSON *report = hone_json("watch 2");
    assert_int_equal(size_at(report, "results"), HONE_COUNT(sizes));
    assert_true(tuned_on(report, "opencl:0") > 0 && tuned_on(report, "opencl:1") > 0);
    for (int i = 0; i < size_at(report, "results"); i++) {
        assert_int_equal(integer_at(report, format("results.%d.shape.n", i)), sizes[i]);
        for (int device = 0; device < 2; device++)
            assert_string_equal(text_at(hone_json("best twice n=%d --device opencl:%d", sizes[i], device), "match"),
                                "exact");
    }
    assert_string_equal(query("SELECT count(*) FROM trials WHERE job_id = 2"), "8");
}

static void a_named_device_works_alone(void **state)
{
    use_devices("basic basic", "n\n8\n16\n24\n");
    const cJSON *report = hone_json("tune " SHAPES " --param VARIANT=1,2 --device opencl:1");
    assert_int_equal(tuned_on(report, "opencl:1"), size_at(report, "results"));
}

static void devices_that_would_share_cores_or_differ_do_not_share_a_job(void **state)
{
    static const char *const drivers[] = { "pthread pthread", "basic pthread" };
    for (size_t i = 0; i < HONE_COUNT(drivers); i++) {
        use_devices(drivers[i], "n\n8\n16\n24\n");
        const cJSON *report = hone_json("tune " SHAPES " --param VARIANT=1,2");
        assert_int_equal(tuned_on(report, "opencl:0"), size_at(report, "results"));
        expect_hone(0, "stop");
    }
}

static void a_helping_device_leaves_for_its_own_jobs_and_comes_back(void **state)
{
    use_devices("basic basic", "n\n8\n16\n");
    long long shared = submit(SHAPES " --time 10m");
    wait_until(has_begun(shared, "2"));
    expect_hone(0, "tune " SHORT_JOB " --device opencl:1");
    assert_string_equal(job_state(shared), "running");

    const char *last = query("SELECT max(id) FROM trials");
    wait_until(strcmp(query("SELECT count(DISTINCT problem_id) FROM trials WHERE id > %s", last), "2") == 0);
    assert_string_equal(text_at(hone_json("cancel %lld", shared), "state"), "cancelled");
    expect_hone(0, "tune " SHORT_JOB " --device opencl:1");
}

static void a_shared_job_survives_interruptions(void **state)
{
    use_devices("basic basic", "n\n8\n16\n24\n");
    long long shared = submit(SHAPES " --trials 4");
    await_trial(shared);
    expect_hone(0, "tune " SHORT_JOB " --priority 1");
    kill_daemon();
    expect_hone(0, "watch %lld", shared);
    assert_string_equal(query("SELECT group_concat(n) FROM (SELECT count(*) AS n FROM trials WHERE job_id = %lld"
                              " GROUP BY problem_id)",
                              shared),
                        "4,4,4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        job_test(each_problem_is_tuned_once_on_one_of_them),
        job_test(a_named_device_works_alone),
        job_test(devices_that_would_share_cores_or_differ_do_not_share_a_job),
        job_test(a_helping_device_leaves_for_its_own_jobs_and_comes_back),
        job_test(a_shared_job_survives_interruptions),
    };
    return cmocka_run_group_tests_name("twins", tests, NULL, NULL);
}
