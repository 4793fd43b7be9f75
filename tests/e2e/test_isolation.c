/* Whatever a config does to its worker costs that config alone. */
#include "tests/support/kernels.h"
#include "tests/support/wire.h"

#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static const char unruly[] = "kernel void run(global float *out, global float *src, int mode)\n"
                             "{\n"
                             "    volatile global float *flag = src;\n"
                             "    while (mode == 100 && *flag < 100)\n"
                             "        continue;\n"
                             "    if (mode == 3)\n"
                             "        *(volatile global float *)(size_t)(8 * mode) = 1;\n"
                             "    out[get_global_id(0)] = 2 * src[get_global_id(0)];\n"
                             "}\n";

static void write_unruly(const char *modes)
{
    write_operation(unruly, format("'params': {'MODE': %s}," DOUBLING ITEM_PER_ELEMENT, modes));
}

/* Three configs, of which the second compiles `lines` too. */
static const cJSON *tune_with_lines(const char *lines, const char *options)
{
    write_operation(
        format("#if TILE == 256\n%s\n#endif\n%s", lines, unruly),
        "'params': {'TILE': [16, 256], 'MODE': [0, 1]}, 'constraints': ['TILE == 16 or MODE == 0']," DOUBLING
            ITEM_PER_ELEMENT);
    const cJSON *trials = trials_of(tune_mine(0, format("n=64 %s", options)));
    assert_int_equal(count_status(trials, "ok"), 2);
    return trials;
}

static void a_wild_store_costs_one_config(void **state)
{
    write_unruly("{'range': [0, 7]}");
    pid_t daemon = daemon_pid();
    const cJSON *trials = trials_of(tune_mine(0, "n=64"));
    expect_trial(trials, "MODE=3", "crash", "while running");
    assert_int_equal(count_status(trials, "ok"), 7);
    assert_int_equal(daemon_pid(), daemon);
}

static void a_kernel_that_calls_the_system_libraries_still_links(void **state)
{
    write_operation("kernel void run(global float *out, global float *src, int mode)\n"
                    "{\n"
                    "    out[get_global_id(0)] = 2 * src[get_global_id(0)] * __builtin_cosf(mode);\n"
                    "}\n",
                    "'params': {'MODE': [0]}," DOUBLING ITEM_PER_ELEMENT);
    set_variable("POCL_CACHE_DIR", NULL);
    assert_int_equal(count_status(trials_of(tune_mine(0, "n=64")), "ok"), 1);
    /* PoCL 3 links a kernel with libm, and PoCL 7 with its own library, which brings libm. */
    expect_exit(0, start("/bin/grep", "-rq --include=run.so -e libm.so.6 -e libpocl.so cache/pocl"));
}

static void a_default_that_crashes_gives_way_as_the_reference(void **state)
{
    write_operation(unruly, "'params': {'MODE': [3, 0, 1]},"
                            "'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write'},"
                            "         {'name': 'src', 'dtype': 'fp32', 'size': 'n', 'access': 'read'},"
                            "         {'name': 'mode', 'dtype': 'int32', 'value': 'MODE'}]," ITEM_PER_ELEMENT);
    const cJSON *report = tune_mine(0, "n=64");
    assert_int_equal(count_status(trials_of(report), "ok"), 2);
    assert_contains(text_at(report, "results.0.message"), "its default config failed");
}

static void an_endless_kernel_is_retried_only_under_a_longer_deadline(void **state)
{
    write_unruly("[0, 100, 1]");
    tune_mine(0, "n=64 --param MODE=0,1"); /* A busy machine could miss the deadline with these. */
    const cJSON *trials = trials_of(tune_mine(0, "n=64 --timeout 0.2s"));
    expect_trial(trials, "MODE=100", "timeout", "still running at the deadline of 0.2 s");
    assert_int_equal(count_status(trials, "ok"), 2);
    assert_int_equal(count_measured(trials_of(tune_mine(0, "n=64 --timeout 0.2s"))), 0);

    trials = trials_of(tune_mine(0, "n=64 --timeout 0.3s"));
    expect_trial(trials, "MODE=100", "timeout", "0.3 s");
    assert_int_equal(count_measured(trials), 1);
}

static void a_default_that_hangs_does_not_outlast_the_time_budget(void **state)
{
    write_unruly("[100, 0]");
    expect_trial(trials_of(tune_mine(0, "n=64 --time 2s")), "MODE=100", "timeout", "deadline of 4 s");
}

static void a_build_error_costs_one_config_and_keeps_its_log(void **state)
{
    const cJSON *trials = tune_with_lines("#error this tile is too large", "");
    expect_trial(trials, "TILE=256", "compile", "mine.cl:2");
    assert_contains(expect_hone(0, "trials 1")->out, "this tile is too large");
}

static void a_compiler_crash_costs_one_config(void **state)
{
    expect_trial(tune_with_lines("#pragma clang __debug crash", ""), "TILE=256", "crash", "while building");
}

static void an_endless_build_has_a_deadline_of_its_own(void **state)
{
    /* The header includes itself 2^60 times, by a name that only the compiler can work out. */
    write_file("again.h", "#if __INCLUDE_LEVEL__ < 60\n#include __FILE__\n#include __FILE__\n#endif\n");
    const char *lines = format("#define AGAIN \"%s/again.h\"\n#include AGAIN", getenv("HONE_HOME"));
    tune_with_lines(lines, "--param TILE=16"); /* A busy machine could miss the deadline with these. */
    const cJSON *trials = tune_with_lines(lines, "--build-timeout 0.5s --timeout 1h");
    expect_trial(trials, "TILE=256", "timeout", "still building at the deadline of 0.5 s");
}

static void an_oversized_work_group_costs_one_config(void **state)
{
    write_operation(unruly, "'params': {'GROUP': [1048576, 1], 'MODE': [0]}," DOUBLING
                            "'launches': [{'kernel': 'run', 'global': ['n'], 'local': ['GROUP']}]");
    const cJSON *report = tune_mine(0, "n=64");
    expect_trial(trials_of(report), "GROUP=1048576", "launch", "the work group is too large");
    assert_int_equal(integer_at(report, "results.0.config.GROUP"), 1);
}

/* The reference is first tried with the default's macros and sizes. */
static void an_unusable_default_does_not_take_the_reference_with_it(void **state)
{
    write_operation("#if FLAW == 1\n#error\n#elif FLAW == 2\n#pragma clang __debug crash\n#endif\n"
                    "kernel void run(global int *out, local int *room) { out[get_global_id(0)] = 1; }\n",
                    "'params': {'FLAW': [1, 2, 0], 'ROOM': [1073741824, 1], 'GROUP': [1048576, 1]},"
                    "'constraints': ['(FLAW > 0) + (ROOM > 1) + (GROUP > 1) <= 1'],"
                    "'args': [{'name': 'out', 'dtype': 'int32', 'size': 'n', 'access': 'write'},"
                    "         {'name': 'room', 'dtype': 'int32', 'size': 'ROOM', 'access': 'local'}],"
                    "'launches': [{'kernel': 'run', 'global': 'n', 'local': 'GROUP'}],"
                    "'reference': {'kernel': 'run', 'global': 'n', 'local': 'GROUP'}");
    const cJSON *trials = trials_of(tune_mine(0, "n=64"));
    assert_int_equal(cJSON_GetArraySize(trials), 5);
    assert_string_equal(text_at(trials, "4.status"), "ok");
}

/* PoCL keeps a thread's local memory from one kernel to the next, which stands in for a corrupted process. */
static void a_config_is_not_blamed_for_what_an_earlier_one_left(void **state)
{
    set_variable("POCL_MAX_PTHREAD_COUNT", "1");
    write_operation("kernel void run(global float *out, int mode, volatile local int *left)\n"
                    "{\n"
                    "    if (mode == 1) *left = 0x600dbad;\n"
                    "    if (mode == 2 && *left == 0x600dbad) __builtin_trap();\n"
                    "    out[get_global_id(0)] = 1;\n"
                    "}\n",
                    "'params': {'MODE': [1, 2]},"
                    "'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write', 'expect': 1},"
                    "         {'name': 'mode', 'dtype': 'int32', 'value': 'MODE'},"
                    "         {'name': 'left', 'dtype': 'int32', 'size': 1, 'access': 'local'}]," ITEM_PER_ELEMENT);
    expect_trial(trials_of(tune_mine(0, "n=64")), "MODE=2", "ok", "");
}

/* A lock stands in for a GPU in exclusive-process mode. */
static void a_device_that_admits_one_process_is_tuned_by_one(void **state)
{
    const char *home = getenv("HONE_HOME");
    write_file("bin/hone-worker", format("#!/bin/sh\nexec 9>'%s/turn'\nflock -n 9 && exec '%s/hone-worker' \"$@\"\n",
                                         home, HONE_BUILD_DIR));
    assert_int_equal(chmod("bin/hone-worker", 0700), 0);
    expect_exit(0, start("/bin/cp", "%s/honed bin", HONE_BUILD_DIR));
    start(format("%s/bin/honed", home), "%s", "");
    wire_open();
    write_operation(format("#if TILE\n#endif\n%s", unruly),
                    "'params': {'TILE': [1, 2, 3], 'MODE': [0]}," DOUBLING ITEM_PER_ELEMENT);
    assert_int_equal(count_status(trials_of(tune_mine(0, "n=64")), "ok"), 3);
}

/* A child of any of the daemon's threads, or 0. */
static pid_t find_worker(pid_t daemon)
{
    glob_t found = { 0 };
    pid_t worker = 0;
    glob("/proc/[0-9]*/status", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (strstr(read_file(found.gl_pathv[i]), format("\nPPid:\t%d\n", (int)daemon)))
            worker = (pid_t)strtol(found.gl_pathv[i] + strlen("/proc/"), NULL, 10);
    globfree(&found);
    return worker;
}

/* Submits a job, and returns once its progress names the config that would run for an hour. */
static long long submit_hang(void)
{
    write_unruly("[0, 100]");
    long long job = submit("mine.json n=64 --strategy exhaustive --timeout 1h");
    struct wire *wire = wire_open();
    wire_request(wire, 1, "watch", format("{'job': %lld}", job));
    for (const cJSON *message; (message = wire_receive(wire));)
        if (strstr(print_json(hone_json_get(json_at(message, "params"), "running")), "\"MODE\":100"))
            return job;
    give_up("the daemon closed the connection");
}

static void cancel_ends_a_hang_and_its_worker(void **state)
{
    long long job = submit_hang();
    assert_int_not_equal(find_worker(daemon_pid()), 0);
    assert_string_equal(text_at(hone_json("cancel %lld", job), "state"), "cancelled");
    assert_int_equal(find_worker(daemon_pid()), 0);
    assert_int_equal(cJSON_GetArraySize(job_trials(job)), 1);
}

static void a_hang_does_not_outlive_a_killed_daemon(void **state)
{
    struct process *daemon = start("honed", "%s", "");
    wire_open();
    submit_hang();
    pid_t worker = find_worker(daemon->pid);
    assert_true(is_alive(worker));
    assert_int_equal(kill(daemon->pid, SIGKILL), 0);
    finish(daemon);
    wait_until(!is_alive(worker));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_wild_store_costs_one_config),
        home_test(a_kernel_that_calls_the_system_libraries_still_links),
        home_test(a_default_that_crashes_gives_way_as_the_reference),
        home_test(an_endless_kernel_is_retried_only_under_a_longer_deadline),
        home_test(a_default_that_hangs_does_not_outlast_the_time_budget),
        home_test(a_build_error_costs_one_config_and_keeps_its_log),
        home_test(a_compiler_crash_costs_one_config),
        home_test(an_endless_build_has_a_deadline_of_its_own),
        home_test(an_oversized_work_group_costs_one_config),
        home_test(an_unusable_default_does_not_take_the_reference_with_it),
        home_test(a_config_is_not_blamed_for_what_an_earlier_one_left),
        home_test(a_device_that_admits_one_process_is_tuned_by_one),
        home_test(cancel_ends_a_hang_and_its_worker),
        home_test(a_hang_does_not_outlive_a_killed_daemon),
    };
    return cmocka_run_group_tests_name("isolation", tests, NULL, NULL);
}
