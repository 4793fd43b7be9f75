/* Check jobs and the history, on a simulated chip whose conditions change and on kernels whose source does. */
#include "tests/support/library.h"
#include "tests/support/wire.h"

#define GEMM "gemm m=64 n=64 k=64 --device sim:lab"
#define TUNE "tune " GEMM " --param l1_k=256 --param l0_k=64 --param l1_n=128 --param l1_m=64,128"
#define PROBLEM "'op': 'gemm', 'device': 'sim:lab', 'problems': [{'shape': {'m': 64, 'n': 64, 'k': 64}}]"

static struct wire *wire;

/* Each call brings a new night's noise. */
static void set_chip(const char *driver, const char *conditions)
{
    static int night;
    write_file("chips/lab.json", quoted(format("{'like': '910b2', 'noise': {'sigma': 0.03}, 'driver': '%s',"
                                               " 'conditions': {'night': %d%s%s}}",
                                               driver, ++night, conditions[0] ? ", " : "", conditions)));
}

static int setup(void **state)
{
    int status = library_setup(state);
    set_chip("1", "");
    expect_hone(0, "devices");
    wire = wire_open();
    return status;
}
#define check_test(function) cmocka_unit_test_setup_teardown(function, setup, library_teardown)

static const cJSON *run_job(const char *members)
{
    long long job = integer_at(wire_call(wire, "submit", format("{%s}", members)), "result.job");
    return json_at(wire_call(wire, "watch", format("{'job': %lld}", job)), "result");
}

/* `finding` is the verdict, and then the cause if there is one. Gives the problem's result. */
static const cJSON *expect_finding_of(const char *problem, const char *finding)
{
    const cJSON *report = run_job(format("'check': true, %s", problem)), *check = json_at(report, "results.0.check");
    const char *cause = hone_json_text(check, "cause", "");
    if (strcmp(format("%s%s%s", text_at(check, "verdict"), cause[0] ? ": " : "", cause), finding) != 0)
        give_up("expected %s, not %s", finding, print_json(check));
    assert_string_equal(text_at(report, "state"), "done");
    return json_at(report, "results.0");
}

static const cJSON *expect_finding(const char *finding)
{
    return expect_finding_of(PROBLEM, finding);
}

static const char *events(void)
{
    return query("SELECT group_concat(coalesce(verdict, event) || coalesce(' by ' || cause, ''), ', ')"
                 " FROM (SELECT * FROM history_list ORDER BY at)");
}

static const char *fault_of(const cJSON *answer, const char *effect)
{
    return format("'faults': [{'kernels': '%s', 'config': %s, %s}]", text_at(answer, "operation"),
                  print_json(json_at(answer, "config")), effect);
}

static void a_slowdown_is_news_once_and_so_is_its_end(void **state)
{
    expect_finding("unchecked");
    expect_hone(0, TUNE);
    expect_finding("first");
    set_chip("1", "'faults': [{'shape': {'m': 65}, 'slowdown': 2}]");
    expect_finding("steady");
    set_chip("1", "'faults': [{'shape': {'m': 64}, 'slowdown': 1.1}]");
    assert_float_equal(json_at(expect_finding("slower: unknown"), "check.change")->valuedouble, 1.1, 0.03);
    assert_contains(text_at(expect_finding("steady"), "message"), "slower than before 20");
    set_chip("1", "");
    expect_finding("faster: unknown");
    assert_null(hone_json_get(expect_finding("steady"), "message"));

    assert_string_equal(events(), "tuned, first, steady, slower by unknown, steady, faster by unknown, steady");
    assert_int_equal(size_at(hone_json("history " GEMM), "history"), 7);
    assert_contains(expect_hone(0, "history " GEMM)->out, "nothing known");
    assert_int_equal(size_at(hone_json("history gemm m=64 n=64 k=65 --device sim:lab"), "history"), 0);
    assert_contains(expect_hone(2, "history gemm m=64")->err, "needs a size for n");
    assert_string_equal(text_at(wire_call(wire, "history", "{'job': 2}"), "result.history.0.event"), "tuned");
    assert_contains(text_at(wire_call(wire, "history", "{'job': 99}"), "error.message"), "99");
}

static void a_busy_machine_is_excused_and_a_slow_driver_is_not(void **state)
{
    run_job("'canary': true, 'trials': 3, " PROBLEM);
    set_chip("1", "'slowdown': 1.6");
    assert_contains(text_at(expect_finding("steady"), "message"), "the canary is");
    set_chip("1", "");
    expect_finding("steady");
    expect_finding("steady");
    set_chip("1", "'slowdown': 1.6, 'faults': [{'slowdown': 1.2}]");
    expect_finding("noisy");
    set_chip("2", "");
    assert_true(hone_json_flag(expect_finding("steady"), "stale"));
    set_chip("3", "'slowdown': 1.2");
    expect_finding("slower: driver");
    assert_true(hone_json_flag(hone_json("best " GEMM), "stale"));
    expect_finding("steady");
}

static void a_new_driver_is_judged_by_the_tuned_time_and_renews_the_answer(void **state)
{
    expect_hone(0, TUNE);
    set_chip("2", "'slowdown': 1.3");
    expect_finding("slower: driver");
    expect_hone(0, TUNE);
    expect_hone(0, TUNE);
    set_chip("3", fault_of(hone_json("best " GEMM), "'slowdown': 3"));
    expect_hone(0, TUNE);
    assert_string_equal(events(), "tuned, slower by driver, renewed by driver, replaced by driver");
    assert_contains(text_at(hone_json("history " GEMM), "history.3.message"), "in place of");
}

static void a_failed_winner_is_withdrawn_everywhere(void **state)
{
    static const char *const failures[][2] = { { "wrong", "wrong" },
                                               { "crash", "crashing" },
                                               { "compile", "crashing" } };
    const struct hone_query *asked = prepare(client, "gemm", "m n k", "{'device': 'sim:lab'}");
    for (size_t i = 0; i < HONE_COUNT(failures); i++) {
        set_chip("1", "");
        const cJSON *winner = json_at(hone_json(TUNE " --remeasure"), "results.0");
        const char *config = print_json(json_at(winner, "config"));
        assert_int_equal(look_up(asked, SIZES(64, 64, 64))->match, HONE_ANSWER_EXACT);
        assert_int_not_equal(look_up(asked, SIZES(64, 64, 80))->match, HONE_ANSWER_DEFAULT);

        set_chip("1", fault_of(winner, format("'result': '%s'", failures[i][0])));
        const cJSON *check = json_at(expect_finding(format("%s: unknown", failures[i][1])), "check");
        assert_true(hone_json_flag(check, "withdrawn"));
        assert_string_equal(text_at(check, "status"), failures[i][0]);
        assert_int_equal(look_up(asked, SIZES(64, 64, 64))->match, HONE_ANSWER_DEFAULT);
        assert_int_equal(look_up(asked, SIZES(64, 64, 80))->match, HONE_ANSWER_DEFAULT);
        assert_string_equal(query("SELECT event FROM history ORDER BY at DESC"), "withdrawn");
        expect_finding("unchecked");

        set_chip("1", ""); /* Only the stored failure now keeps the config from winning again. */
        const cJSON *successor = json_at(hone_json(TUNE), "results.0");
        assert_string_not_equal(
            format("%s%s", text_at(successor, "operation"), print_json(json_at(successor, "config"))),
            format("%s%s", text_at(winner, "operation"), config));
        assert_string_equal(query("SELECT event FROM history ORDER BY at DESC"), "replaced");
    }
}

static void a_pin_is_checked_in_place_of_the_winner(void **state)
{
    expect_hone(0, TUNE);
    const cJSON *pin = hone_json("pin " GEMM " --config l1_m=32");
    assert_contains(text_at(hone_json(TUNE), "results.0.message"), "pinned");
    assert_int_equal(integer_at(expect_finding("first"), "config.l1_m"), 32);
    set_chip("2", fault_of(pin, "'result': 'wrong'"));
    assert_false(hone_json_flag(json_at(expect_finding("wrong: driver"), "check"), "withdrawn"));
    assert_false(hone_json_flag(hone_json("best " GEMM), "pinned"));
    assert_false(hone_json_flag(expect_finding("steady"), "pinned"));
    set_chip("3", "");
    assert_true(hone_json_flag(expect_finding("steady"), "pinned"));
    assert_true(hone_json_flag(hone_json("best " GEMM), "pinned"));
}

/* With no reference of its own, the operation is checked against its default. */
static void write_kernel(const char *statement)
{
    write_operation(format("kernel void run(global float *out, global float *src, int mode) {\n"
                           "    size_t i = get_global_id(0);\n"
                           "    out[i] = 2 * src[i];\n"
                           "    %s;\n"
                           "}\n",
                           statement),
                    "'params': {'MODE': [1, 2]}, 'default': {'MODE': 1},"
                    "'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write'},"
                    "         {'name': 'src', 'dtype': 'fp32', 'size': 'n', 'access': 'read'},"
                    "         {'name': 'mode', 'dtype': 'int32', 'value': 'MODE'}]," ITEM_PER_ELEMENT);
    expect_hone(0, "pin mine.json n=8 --config MODE=1"); /* This registers the edit. */
}

static void edited_source_is_blamed_on_a_real_device(void **state)
{
    const char *problem = "'op': 'mine', 'problems': [{'shape': {'n': 64}}]";
    write_kernel("");
    tune_mine(0, "n=64 --param MODE=2");
    assert_true(integer_at(expect_finding_of(problem, "first"), "check.canary_ns") > 0);
    write_kernel("if (mode == 2) out[i] += 1");
    expect_finding_of(problem, "wrong: source");
    assert_string_equal(text_at(hone_json("best mine n=64"), "match"), "default");
    assert_contains(events(), "wrong by source, withdrawn by source");
}

static void a_check_obeys_time_and_deadline(void **state)
{
    expect_hone(0, TUNE);
    assert_contains(text_at(expect_finding_of("'time': 1e-6, " PROBLEM, "unchecked"), "message"), "time ran out");
    assert_string_equal(text_at(run_job("'check': true, 'until': 1, " PROBLEM), "state"), "cancelled");
    assert_string_equal(events(), "tuned");
}

static void an_import_starts_a_history(void **state)
{
    expect_hone(0, TUNE " --output trials.csv");
    expect_hone(0, "import trials.csv --device sim:910b3");
    assert_string_equal(events(), "tuned, imported");
    expect_finding_of("'op': 'gemm', 'device': 'sim:910b3', 'problems': [{'shape': {'m': 64, 'n': 64, 'k': 64}}]",
                      "first");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        check_test(a_slowdown_is_news_once_and_so_is_its_end),
        check_test(a_busy_machine_is_excused_and_a_slow_driver_is_not),
        check_test(a_new_driver_is_judged_by_the_tuned_time_and_renews_the_answer),
        check_test(a_failed_winner_is_withdrawn_everywhere),
        check_test(a_pin_is_checked_in_place_of_the_winner),
        check_test(edited_source_is_blamed_on_a_real_device),
        check_test(a_check_obeys_time_and_deadline),
        check_test(an_import_starts_a_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
