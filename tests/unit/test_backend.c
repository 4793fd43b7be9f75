/* The conformance suite: every device in `targets` goes through the real worker. A kernel takes its MODE as an
 * argument where it can, so that the configs of a test share one build. */
#include "backends/backend.h"
#include "ops/builtin.h"
#include "tests/support/home.h"
#include "tests/support/worker_link.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each selects a group of tests. */
enum capability {
    RUNS_GEMM = 1,     /* it has a built-in gemm/basic */
    BUILDS_OPENCL = 2, /* it runs the OpenCL C of an operation file */
    PREDICTS = 4,      /* its times are simulated, and need no data */
    UNLISTED = 8,      /* its devices come with their operations */
};

static const struct target {
    const char *backend, *device;
    unsigned capabilities;
} targets[] = {
    { "opencl", "opencl:0", RUNS_GEMM | BUILDS_OPENCL },
    { "sim", "sim:910b2", RUNS_GEMM | PREDICTS },
    { "command", "command:0", 0 },
    { "replay", "replay:any", UNLISTED },
}, *target;

static struct worker_link worker;
static int shared_fd;
static const cJSON *loaded;

static const char *error_of(const cJSON *reply)
{
    return text_at(reply, "error.message");
}

/* Replaces the worker, as the daemon does with a spent one. */
static void restart(void)
{
    worker_kill(&worker);
    worker_start(&worker, getenv("HONE_HOME"), shared_fd);
    worker_result(worker_call(&worker, "{'do': 'open', 'device': '%s'}", target->device));
    if (loaded)
        worker_result(worker_exchange(&worker, loaded));
}

static int set_up(void **state)
{
    int failed = home_setup(state);
    shared_fd = memfd_create("test", MFD_CLOEXEC);
    loaded = NULL;
    restart();
    return failed;
}

static int tear_down(void **state)
{
    worker_kill(&worker);
    close(shared_fd);
    return home_teardown(state);
}

static const cJSON *load(const char *operations, const char *problem)
{
    loaded =
        parse_json(format("{\"do\": \"load\", \"operations\": [%s], \"problem\": %s}", operations, quoted(problem)));
    return worker_exchange(&worker, loaded);
}

/* An operation whose kernel `f` has `body`, and takes `parameters` and then n and mode. */
static const char *operation(const char *parameters, const char *body, const char *args, const char *rest)
{
    return quoted(format("{'kind': 'test', 'shape': ['n'], 'params': {'MODE': {'range': [0, 15]}}, 'source_text': "
                         "'kernel void f(%s, int n, int mode) { int i = get_global_id(0); %s }', 'args': [%s, "
                         "{'name': 'n', 'dtype': 'int32', 'value': 'n'}, "
                         "{'name': 'mode', 'dtype': 'int32', 'value': 'MODE'}], %s}",
                         parameters, body, args, rest));
}

#define BUFFER(name, size, access) "{'name': '" name "', 'dtype': 'fp32', 'size': '" size "', 'access': '" access "'"
#define X_TO_Y BUFFER("x", "n", "read") "}, " BUFFER("y", "n", "write")
#define XY "global float *x, global float *y"
#define OVER(size) "'launches': [{'kernel': 'f', 'global': ['" size "'], 'local': [1]}]"

static void load_sized(const char *document, int n)
{
    worker_result(load(document, format("{'shape': {'n': %d}}", n)));
}

static const cJSON *reference(int mode)
{
    return worker_call(&worker, "{'do': 'reference', 'config': {'MODE': %d}}", mode);
}

static const cJSON *expect(const cJSON *reply, const char *status, const char *part)
{
    const cJSON *outcome = worker_result(reply);
    if (strcmp(text_at(outcome, "status"), status) != 0)
        give_up("wanted %s (%s), got %s", status, part, print_json(outcome));
    assert_contains(text_at(outcome, "message"), part);
    if (hone_json_flag(outcome, "spent"))
        restart();
    return outcome;
}

static void prepare(const char *document, int n)
{
    load_sized(document, n);
    expect(reference(0), "ok", "");
}

static const cJSON *check(int mode, const char *status, const char *part)
{
    return expect(worker_call(&worker, "{'do': 'check', 'operation': 0, 'config': {'MODE': %d}}", mode), status, part);
}

static void requests_out_of_turn_are_errors(void **state)
{
    const char *listed = print_json(json_at(worker_call(&worker, "{'do': 'devices'}"), "result.devices"));
    assert_true(!strstr(listed, target->device) == !!(target->capabilities & UNLISTED));
    assert_contains(error_of(worker_call(&worker, "{'do': 'dance'}")), "unknown request");
    assert_contains(error_of(worker_call(&worker, "{'do': 'check'}")), "before \"load\"");
    assert_contains(error_of(worker_call(&worker, "{'do': 'open', 'device': 'x'}")), "already holds");

    worker_kill(&worker);
    worker_start(&worker, getenv("HONE_HOME"), shared_fd);
    assert_contains(error_of(worker_call(&worker, "{'do': 'open', 'device': 'cuda:0'}")), "unknown device");
    if (!(target->capabilities & UNLISTED))
        assert_contains(error_of(worker_call(&worker, "{'do': 'open', 'device': '%s99'}", target->device)),
                        target->device);

    siginfo_t ending;
    assert_return_code(shutdown(worker.socket, SHUT_WR), 0);
    assert_return_code(waitid(P_PID, (id_t)worker.pid, &ending, WEXITED | WNOWAIT), 0);
    assert_int_equal(ending.si_status, 0);
}

static void a_missing_driver_names_its_remedy(void **state)
{
    set_variable("OCL_ICD_VENDORS", getenv("HONE_HOME"));
    worker_kill(&worker);
    worker_start(&worker, getenv("HONE_HOME"), shared_fd);
    assert_contains(text_at(worker_call(&worker, "{'do': 'devices'}"), "result.absent.opencl"), "pocl-opencl-icd");
}

static void wrong_results_are_named(void **state)
{
    const char *document =
        operation(XY ", global float *w",
                  "float v = 3 * x[i]; w[i] = v; if (mode != 1 || i < 600) y[i] = v; if (i != 7) return; "
                  "if (mode == 2) y[i] = NAN; if (mode == 3) y[i] = v + 0.01f; if (mode == 4) x[i] = 9; "
                  "if (mode == 5) y[n] = x[n]; if (mode == 6) y[-2] = 1; if (mode == 7) w[n + 1] = 1; "
                  "if (mode == 8) y[i] = v * (1 + FLT_EPSILON); if (mode == 9) y[i] = INFINITY;",
                  X_TO_Y "}, " BUFFER("w", "n + MODE % 7", "workspace") "}", OVER("n"));
    load_sized(document, 1000);
    assert_contains(error_of(worker_call(&worker, "{'do': 'check', 'config': {'MODE': 0}}")), "no reference");
    expect(reference(0), "ok", "");

    const cJSON *outcome = check(0, "ok", "");
    assert_string_equal(text_at(outcome, "verified"), "full");
    assert_int_equal(size_at(outcome, "samples"), 2);
    check(1, "wrong", "y[600] was never written");
    check(1, "wrong", "400 of 1000 elements differ");
    check(2, "wrong", "y[7] is NaN");
    check(3, "wrong", "1 of 1000");
    check(4, "wrong", "read-only input 'x': x[7]");
    assert_true(hone_json_flag(check(5, "wrong", "past the end of 'y', which has 1000 elements: y[1000]"), "spent"));
    check(6, "wrong", "y[-2] became 1");
    check(7, "wrong", "w[1001]");
    check(8, "ok", "");
    check(9, "wrong", "y[7] is inf");
}

static void read_write_buffers_are_restored_for_every_run(void **state)
{
    /* A run that finds stale data crashes the worker. */
    prepare(operation("volatile global float *y, volatile global float *w",
                      "w[y[0] != 1 || w[0] != 5 ? 1L << 50 : 0] = 0; y[0] *= 2;",
                      BUFFER("y", "1", "read_write") ", 'fill': 1, 'expect': 2}, " BUFFER("w", "MODE + 1",
                                                                                          "workspace") ", 'fill': 5}",
                      OVER("1")),
            1);
    assert_int_equal(size_at(check(0, "ok", ""), "samples"), 1);
    restart();
    const cJSON *json, *reply = worker_call(&worker, "{'do': 'time', 'min_rounds': 9, 'max_rounds': 9, 'candidates': "
                                                     "[{'config': {'MODE': 0}}, {'config': {'MODE': 9}}]}");
    assert_contains(worker.phases, "bl");
    cJSON_ArrayForEach (json, worker_result(reply)) {
        struct hone_outcome outcome;
        hone_outcome_from_json(json, &outcome);
        assert_int_equal(outcome.samples.count, 9);
    }
}

static void a_lone_sum_tolerates_order_but_not_loss(void **state)
{
    prepare(operation(
                XY, "float s = 0; for (int j = 0; j < n - (mode == 2); j++) s += x[mode == 1 ? n - 1 - j : j]; *y = s;",
                BUFFER("x", "n", "read") "}, " BUFFER("y", "1", "write") "}", OVER("1")),
            500000);
    check(1, "ok", "");
    check(2, "wrong", "whole-number inputs");
}

static void faulty_references_name_their_remedy(void **state)
{
    const char *body = "if (mode == 1) y[i] += x[i]; if (mode == 2) y[i] = sqrt(x[i]); if (mode == 3) y[i + 1] = 0; "
                       "if (mode == 4 && i > 0) y[i] = 1 / (x[i] - 1);";
    load_sized(operation(XY, body, X_TO_Y "}", OVER("n")), 100);
    expect(reference(0), "wrong", "no output was written");
    expect(reference(1), "wrong", "read_write with a fill");
    expect(reference(2), "wrong", "\"random\": [0, 1]");
    expect(reference(3), "wrong", "past the end");
    expect(reference(4), "ok", "");
    assert_int_equal(size_at(check(4, "ok", ""), "samples"), 1); /* Whole numbers give infinities. */

    load_sized(operation(XY, body, X_TO_Y "}", OVER("n") ", 'reference': {'kernel': 'f', 'global': ['n']}"), 100);
    assert_contains(error_of(reference(0)), "the reference kernel failed: no output");
    load_sized(operation(XY, body, X_TO_Y "}", OVER("n") ", 'reference': {'kernel': 'g', 'global': ['n']}"), 100);
    assert_contains(error_of(reference(0)), "'g' (CL_INVALID_KERNEL_NAME); the source defines: f");
    const char *second = format("%s } kernel void h%02000d(void) {", body, 0);
    load_sized(operation(XY, second, X_TO_Y "}", OVER("n") ", 'reference': {'kernel': 'g', 'global': ['n']}"), 100);
    assert_contains(error_of(reference(0)), "h000");
}

static void declared_outputs_and_tolerances_are_used(void **state)
{
    const char *body = "y[i] = 2 * x[i] + mode * 0.01f;", *blob = format("%s", hone_hash_bytes("AAAA", 4).text);
    prepare(operation(XY, body, X_TO_Y ", 'expect': '2 * x[i] + 0.01'}", OVER("n")), 100);
    check(0, "wrong", "100 of 100");
    check(1, "ok", "");
    prepare(operation(XY, body, X_TO_Y "}", OVER("n") ", 'tolerance': {'absolute': 0.015}"), 100);
    check(1, "ok", "");
    check(2, "wrong", "within 0.015");

    const char *from_blob = operation(XY, body,
                                      format(BUFFER("x", "n", "read") ", 'fill': '12.078431 / 2 + i'}, " BUFFER(
                                                 "y", "n", "write") ", 'expect': {'blob': '%s'}}",
                                             blob),
                                      OVER("n"));
    write_file(blob, "AAAA"); /* 12.078431 */
    prepare(from_blob, 1);
    check(0, "ok", "");
    load_sized(from_blob, 2);
    assert_contains(error_of(reference(0)), "has 4 bytes, but 2 elements of fp32 take 8");
}

static void views_share_their_storage(void **state)
{
    const char *document = operation(
        XY, "y[i] = x[i] + 1; if (mode == 1) x[n] = 0;",
        BUFFER("x", "n", "read") ", 'storage': 's'}, " BUFFER("y", "n", "write") ", 'storage': 's', 'offset': 'n + 1'}",
        OVER("n"));
    prepare(document, 1023);
    check(0, "ok", "");
    check(1, "wrong", "outside the writable views");
    load_sized(document, 1000);
    expect(reference(0), "launch", "can start a view only at a multiple of");
}

static void refused_configs_say_why(void **state)
{
    const char *args = X_TO_Y ", 'expect': 1}, {'name': 'l', 'dtype': 'fp32', 'size': '2 ** 28 if MODE == 2 else 1', "
                              "'access': 'local'}, " BUFFER("w", "2 ** 50 if MODE == 3 else 1", "workspace") "}";
    prepare(operation(
                XY ", local float *l, global float *w", "\\n#if BROKEN\\n#error on purpose\\n#endif\\n y[i] = 1;", args,
                "'defines': {'BROKEN': 'MODE == 4'}, 'launches': ["
                "{'kernel': 'f', 'when': 'MODE < 5', 'global': ['n'], 'local': ['2 ** 20 if MODE == 1 else 1']}, "
                "{'kernel': 'f', 'when': 'MODE == 5', 'global': ['n'], 'args': ['x']}, "
                "{'kernel': 'f', 'when': 'MODE == 6', 'global': ['n'], 'args': ['x', 'n', 'l', 'w', 'y', 'mode']}]"),
            8);
    check(1, "launch", "the work group is too large");
    check(2, "launch", "bytes of local memory");
    check(3, "launch", "too large for");
    check(4, "compile", "on purpose");
    check(5, "launch", "takes 6 arguments, but the launch passes 1");
    check(6, "launch", "argument 'n'");
    check(0, "ok", "");
}

static void an_endless_kernel_is_in_the_launch_phase(void **state)
{
    prepare(operation("volatile global float *x, global float *y", "while (x[0] < 9) {} y[i] = 1;",
                      X_TO_Y ", 'expect': 1}", OVER("n")),
            1);
    const char *requests[] = { "{'do': 'check'}", "{'do': 'time', 'candidates': [{}]}" };
    for (size_t i = 0; i < HONE_COUNT(requests); i++) {
        worker_send(&worker, parse_json(quoted(requests[i])));
        wait_until(!worker_await(&worker, 0.05) && strchr(worker.phases, 'l'));
        assert_null(worker_await(&worker, 0.1));
        assert_string_equal(worker.phases + strlen(worker.phases) - 2, "bl");
        restart();
    }
}

/* A user's GEMM, with other names and another order for its arguments. */
static const char *plain_gemm(const char *a_size)
{
    return quoted(format(
        "{'kind': 'gemm', 'shape': ['m', 'n', 'k'], 'params': {'MODE': [0, 1]}, 'tensors': {'A': ['fp32:row', "
        "'fp32:column'], 'B': ['fp32:row', 'fp32:column'], 'C': ['fp32:row', 'fp32:column']}, 'source_text': "
        "'kernel void f(global float *out, global float *a, global float *b, int k, int8 s) { int i = "
        "get_global_id(0), "
        "j = get_global_id(1); float t = 0; for (int l = 0; l < k; l++) t += a[i * s.s0 + l * s.s1] * "
        "b[l * s.s2 + j * s.s3]; out[i * s.s4 + j * s.s5] = t; }', 'args': [" BUFFER(
            "out", "m * n",
            "write") "}, " BUFFER("a", "%s",
                                  "read") "}, " BUFFER("b", "k * n",
                                                       "read") "}, {'name': 'k', 'dtype': 'int32', 'value': "
                                                               "'k - MODE'}, {'name': 's', 'dtype': 'int32', 'lanes': "
                                                               "8, 'value': ['k if ra else 1', '1 if ra else m', "
                                                               "'n if rb else 1', '1 if rb else k', 'n if rc else 1', "
                                                               "'1 if rc else m', 0, 0]}], 'let': {"
                                                               "'ra': 'A_layout == \\'row\\'', 'rb': 'B_layout == "
                                                               "\\'row\\'', 'rc': 'C_layout == \\'row\\''}, "
                                                               "'launches': [{'kernel': 'f', 'global': ['m', 'n'], "
                                                               "'local': [1, 1]}]}",
        a_size));
}

static const cJSON *load_gemm(long m, long n, long k, unsigned layouts)
{
    const char *names[] = { "row", "column" };
    return load(format("%s, %s, %s", print_json(hone_builtin_signature("gemm/basic", NULL)->document),
                       plain_gemm("m * k"), plain_gemm("m * k + 1")),
                format("{'shape': {'m': %ld, 'n': %ld, 'k': %ld}, 'tensors': {'A': 'fp32:%s', 'B': 'fp32:%s', 'C': "
                       "'fp32:%s'}}",
                       m, n, k, names[layouts & 1], names[layouts >> 1 & 1], names[layouts >> 2]));
}

static void check_gemm(int index, int mode, const char *status, const char *part)
{
    expect(worker_call(&worker, "{'do': 'check', 'operation': %d, 'config': {'MODE': %d}}", index, mode), status, part);
}

static void the_host_reference_serves_every_layout(void **state)
{
    for (unsigned layouts = 0; layouts < 8; layouts++) {
        worker_result(layouts % 3 ? load_gemm(1030, 5, 300, layouts) : load_gemm(3, 1100, 260, layouts));
        expect(worker_call(&worker, "{'do': 'reference'}"), "ok", "");
        check_gemm(1, 0, "ok", "");
    }
    check_gemm(2, 0, "launch", "argument 'a' has 309001 elements");
    assert_int_equal(integer_at(load_gemm(1 << 20, 1 << 20, 8, 0), "error.code"), HONE_UNSUPPORTED);
}

static void losing_the_last_of_500000_terms_is_caught(void **state)
{
    worker_result(load_gemm(1, 1, 500000, 0));
    expect(worker_call(&worker, "{'do': 'reference'}"), "ok", "");
    check_gemm(1, 0, "ok", "");
    check_gemm(1, 1, "wrong", "within 0.25");
}

static void every_back_end_is_a_target(void **state)
{
    assert_int_equal(hone_backend_count, HONE_COUNT(targets));
    assert_string_equal(hone_backends[target - targets]->name, target->backend);
}

static const cJSON *load_builtin(long m, long n, long k)
{
    return load(print_json(hone_builtin_signature("gemm/basic", target->backend)->document),
                format("{'shape': {'m': %ld, 'n': %ld, 'k': %ld}}", m, n, k));
}

static void a_reference_serves_other_workers_but_no_other_problem(void **state)
{
    worker_result(load_builtin(23, 47, 65));
    expect(worker_call(&worker, "{'do': 'reference'}"), "ok", "");
    restart();
    assert_string_equal(text_at(expect(worker_call(&worker, "{'do': 'check'}"), "ok", ""), "verified"), "full");
    worker_result(load_builtin(23, 47, 64));
    assert_contains(error_of(worker_call(&worker, "{'do': 'check'}")), "no reference");
    assert_contains(error_of(load_builtin(1 << 20, 1 << 20, 8)), "too large for");
}

static void a_bad_candidate_fails_alone(void **state)
{
    worker_result(load_builtin(23, 47, 65));
    expect(worker_call(&worker, "{'do': 'reference'}"), "ok", "");
    const cJSON *reply =
        worker_call(&worker, "{'do': 'time', 'min_rounds': 4, 'max_rounds': 4, 'candidates': [{'config': {}}, {}]}");
    assert_string_equal(text_at(reply, "result.0.status"), "launch");
    assert_string_equal(text_at(reply, "result.1.verified"), "none");
    assert_int_equal(size_at(reply, "result.1.samples"), 4);
}

static struct hone_outcome time_on(const char *device)
{
    struct hone_outcome outcome;
    worker_kill(&worker);
    worker_start(&worker, getenv("HONE_HOME"), shared_fd);
    assert_true(
        hone_json_flag(worker_result(worker_call(&worker, "{'do': 'open', 'device': '%s'}", device)), "simulated"));
    worker_result(load_builtin(256, 512, 1024));
    hone_outcome_from_json(
        json_at(worker_call(&worker, "{'do': 'time', 'seconds': 0.002, 'candidates': [{}]}"), "result.0"), &outcome);
    assert_int_equal(outcome.status, HONE_TRIAL_OK);
    return outcome;
}

static void a_prediction_needs_no_data(void **state)
{
    struct hone_outcome outcome = time_on(target->device);
    const cJSON *detail = parse_json(outcome.detail);
    assert_int_equal(lseek(shared_fd, 0, SEEK_END), 0);
    assert_int_equal(outcome.samples.count, 1);
    json_at(detail, format("busy_ns.%s", text_at(detail, "bottleneck")));
}

static void noise_repeats_and_a_ramp_is_warmed_away(void **state)
{
    write_file("chips/noisy.json", quoted("{'like': '910b2', 'noise': {'sigma': 0.05, 'seed': 1}}"));
    write_file("chips/ramped.json", quoted("{'like': '910b2', 'ramp': {'slowdown': 0.5, 'seconds': 0.02}}"));
    struct hone_samples first = time_on("sim:noisy").samples, again = time_on("sim:noisy").samples;
    assert_true(first.count > 1 && first.ns[0] != first.ns[1]);
    assert_int_equal(first.count, again.count);
    assert_memory_equal(first.ns, again.ns, first.count * sizeof *first.ns);
    assert_true(time_on("sim:ramped").samples.ns[0] == time_on("sim:910b2").samples.ns[0]);
}

static void a_faulty_chip_hides_no_other(void **state)
{
    write_file("chips/faulty.json", "{");
    const cJSON *reply = worker_call(&worker, "{'do': 'devices'}");
    assert_contains(print_json(json_at(reply, "result.devices")), target->device);
    assert_contains(text_at(reply, "result.absent.sim"), "faulty.json");
}

#define worker_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest common[] = {
        cmocka_unit_test(every_back_end_is_a_target),
        worker_test(requests_out_of_turn_are_errors),
    };
    const struct CMUnitTest gemm[] = {
        worker_test(a_reference_serves_other_workers_but_no_other_problem),
        worker_test(a_bad_candidate_fails_alone),
    };
    const struct CMUnitTest predicted[] = {
        worker_test(a_prediction_needs_no_data),
        worker_test(noise_repeats_and_a_ramp_is_warmed_away),
        worker_test(a_faulty_chip_hides_no_other),
    };
    const struct CMUnitTest opencl[] = {
        worker_test(a_missing_driver_names_its_remedy),
        worker_test(wrong_results_are_named),
        worker_test(read_write_buffers_are_restored_for_every_run),
        worker_test(a_lone_sum_tolerates_order_but_not_loss),
        worker_test(faulty_references_name_their_remedy),
        worker_test(declared_outputs_and_tolerances_are_used),
        worker_test(views_share_their_storage),
        worker_test(refused_configs_say_why),
        worker_test(an_endless_kernel_is_in_the_launch_phase),
        worker_test(the_host_reference_serves_every_layout),
        worker_test(losing_the_last_of_500000_terms_is_caught),
    };
    int failures = 0;
    for (target = targets; target < targets + HONE_COUNT(targets); target++) {
        failures += cmocka_run_group_tests_name(target->device, common, NULL, NULL);
        if (target->capabilities & RUNS_GEMM)
            failures += cmocka_run_group_tests_name(target->device, gemm, NULL, NULL);
        if (target->capabilities & PREDICTS)
            failures += cmocka_run_group_tests_name(target->device, predicted, NULL, NULL);
        if (target->capabilities & BUILDS_OPENCL)
            failures += cmocka_run_group_tests_name(target->device, opencl, NULL, NULL);
    }
    return failures != 0;
}
