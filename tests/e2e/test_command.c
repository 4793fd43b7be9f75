/* The command back end. Most operations here hand a script to sh, which finds the config in its environment. */
#include "core/operation.h"
#include "tests/support/jobs.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define SH(script) "['sh', '-c', '" script "']"
#define BY_MODE(cases) SH("case $HONE_PARAM_MODE in " cases " esac")
#define MODES(last) "'params': {'MODE': {'range': [0, " #last "]}}"
#define TUNE "op.json n=4 --strategy exhaustive"

static void write_operation(const char *fields, const char *command)
{
    write_file("op.json", quoted(format("{'kind': 'op', 'shape': ['n'], %s, 'command': {%s}}", fields, command)));
}

static const cJSON *trial_of(const cJSON *trials, int mode)
{
    const cJSON *trial;
    cJSON_ArrayForEach (trial, trials)
        if (integer_at(trial, "config.MODE") == mode)
            return trial;
    give_up("MODE=%d was not tried", mode);
}

static const cJSON *expect_trial(const cJSON *trials, int mode, const char *status, const char *part)
{
    const cJSON *trial = trial_of(trials, mode);
    if (strcmp(text_at(trial, "status"), status) != 0)
        give_up("wanted %s (%s), got %s", status, part, print_json(trial));
    assert_contains(hone_json_text(trial, "message", ""), part);
    return trial;
}

/* Scratch folders go a moment after their worker, and every test checks that they do. */
static int tear_down(void **state)
{
    run_hone("stop");
    wait_until(count_files("cache/command/*") == 0);
    return home_teardown(state);
}

static void the_example_is_tuned_and_remembered(void **state)
{
    const cJSON *result =
        json_at(hone_json("tune " HONE_SOURCE_DIR "/examples/loop_nest/loop_nest.json n=40 --trials 3"), "results.0");
    assert_string_equal(text_at(result, "device"), "command:0");
    assert_string_equal(text_at(result, "verified"), "full");
    assert_string_equal(text_at(result, "reference"), "check");
    assert_int_equal(integer_at(result, "counts.ok"), 3);

    const cJSON *best = hone_json("best loop_nest n=40");
    assert_string_equal(text_at(best, "match"), "exact");
    assert_string_equal(print_json(json_at(best, "config")), print_json(json_at(result, "config")));
    assert_contains(expect_hone(0, "devices")->out, "command:0");
    assert_contains(text_at(hone_json("devices"), "default"), "opencl:");
}

static void each_failure_costs_one_config(void **state)
{
    const char *build = BY_MODE("1) echo no such type >&2; exit 1;; 2) kill -ABRT $$;;");
    const char *run = BY_MODE("3) echo out of luck; exit 7;; 4) kill -SEGV $$;; 6) echo hone-time: 0 ms;; "
                              "7) echo hone-time: nan s;; 8) echo hone-time: -1 ns;; 9) echo hone-time: 3;; "
                              "10) head -c 20000000 /dev/zero; printf \\\\\\\\377last; exit 1;; 11) kill -KILL $PPID;; "
                              "5) echo hone-time: 1 ns;; *) echo hone-time: 2 ms;;");
    write_operation(MODES(12),
                    format("'build': %s, 'run': %s, 'check': %s", build, run, BY_MODE("5) echo off by one; exit 1;;")));
    const cJSON *job = hone_json("tune " TUNE), *trials = job_trials(integer_at(job, "job"));
    expect_trial(trials, 1, "compile", "no such type");
    expect_trial(trials, 2, "crash", "build: 'sh' crashed");
    expect_trial(trials, 3, "launch", "status 7\nout of luck");
    expect_trial(trials, 4, "crash", "Segmentation fault");
    expect_trial(trials, 5, "wrong", "off by one");
    for (int mode = 6; mode <= 8; mode++)
        expect_trial(trials, mode, "launch", "not positive and finite");
    expect_trial(trials, 9, "launch", "ns, us, ms or s");
    expect_trial(trials, 10, "launch", "??last");
    expect_trial(trials, 11, "crash", "was killed");
    expect_trial(trials, 12, "ok", "");
    assert_int_equal(integer_at(job, "results.0.time_ns"), 2000000);

    write_operation(MODES(0), "'run': ['./absent']");
    assert_contains(expect_hone(1, "tune " TUNE)->out, "No winner");
    expect_trial(job_trials(integer_at(job, "job") + 1), 0, "launch", "cannot start './absent'");
}

static void the_time_is_printed_or_else_wall_time(void **state)
{
    write_operation(MODES(2), "'run': " BY_MODE("0) printf \\\" hone-time:1.5us\\\" >&2;; "
                                                "1) sleep 0.05;; 2) echo hone-time: 9 s; echo hone-time: 2e3 ns;;"));
    const cJSON *trials = job_trials(integer_at(hone_json("tune " TUNE), "job"));
    assert_int_equal(integer_at(trial_of(trials, 0), "time_ns"), 1500);
    assert_true(integer_at(trial_of(trials, 1), "time_ns") >= 50000000);
    assert_int_equal(integer_at(trial_of(trials, 2), "time_ns"), 2000);

    write_operation(MODES(3), "'time': {'prefix': 'took', 'unit': 'ms'}, "
                              "'run': " BY_MODE("0) echo took 3;; 1) echo took 4 us;; 2) echo took 1,250;;"));
    trials = job_trials(integer_at(hone_json("tune " TUNE), "job"));
    assert_int_equal(integer_at(trial_of(trials, 0), "time_ns"), 3000000);
    assert_int_equal(integer_at(trial_of(trials, 1), "time_ns"), 4000);
    expect_trial(trials, 2, "launch", "cannot read the time");
    expect_trial(trials, 3, "launch", "no line starts with 'took'");
}

/* Starts one process in its group and one in a session of its own, and lists both in the test's home. */
#define STRAGGLERS "sleep 100 & echo $! >> $HONE_HOME/pids; setsid sleep 100 & echo $! >> $HONE_HOME/pids; "

static bool stragglers_are_gone(void)
{
    char *at = read_file("pids");
    assert_true(at[0]);
    for (pid_t pid; (pid = (pid_t)strtol(at, &at, 10)) > 0;)
        if (kill(pid, 0) == 0 || errno != ESRCH)
            return false;
    return true;
}

static void no_process_outlives_its_trial(void **state)
{
    write_operation(MODES(1), "'run': " BY_MODE("0) " STRAGGLERS "echo hone-time: 1 s;; "
                                                "1) " STRAGGLERS "echo stuck here; wait;;"));
    const cJSON *trials = job_trials(integer_at(hone_json("tune " TUNE " --timeout 0.7s"), "job"));
    expect_trial(trials, 0, "ok", "");
    expect_trial(trials, 1, "timeout", "stuck here");
    wait_until(stragglers_are_gone());
}

static long long start_hanging(void)
{
    unlink("ready");
    write_operation(MODES(0), "'run': " SH(STRAGGLERS "touch $HONE_HOME/ready; wait"));
    long long job = submit(TUNE);
    wait_until(access("ready", F_OK) == 0);
    assert_int_equal(count_files("cache/command/*/*"), 1);
    return job;
}

static void no_process_outlives_a_cancel_or_the_daemon(void **state)
{
    write_file("cache/command/abandoned/config/a.o", "");
    expect_hone(0, "cancel %lld", start_hanging());
    wait_until(stragglers_are_gone() && count_files("cache/command/*") == 0);
    start_hanging();
    kill_daemon();
    wait_until(stragglers_are_gone() && count_files("cache/command/*") == 0);
}

static void values_arrive_as_plain_text(void **state)
{
    write_file("show.sh", "#!/bin/sh\n"
                          "printf '[%s]' \"$@\" \"$HONE_PARAM_PATH\" $HONE_SHAPE_n \"$OWN\" \"${UNSET-unset}\"\n"
                          "ls /proc/self/fd | tr -d '\\n'; exit 1\n");
    assert_int_equal(chmod("show.sh", 0700), 0);
    write_operation("'files': ['show.sh'], 'params': {'MODE': [0], 'PATH': ['a b; $(echo c) * {n}'], 'ON': [true]}",
                    "'run': ['./show.sh', '{PATH}', '-D{{{n * 2}}}{ON}', '', {'text': 'on', 'when': 'ON'}, "
                    "{'text': 'off', 'when': 'not ON'}, '{\\\"}\\\"}'], "
                    "'env': {'OWN': '<{n}>', 'UNSET': {'text': '1', 'when': 'n > 4'}}");
    expect_hone(1, "tune " TUNE);
    /* Descriptor 3 is the listing's own. */
    const char *message = text_at(trial_of(job_trials(1), 0), "message");
    assert_string_equal(strchr(message, '\n'),
                        "\n[a b; $(echo c) * {n}][-D{8}1][][on][}][a b; $(echo c) * {n}][4][<4>][unset]0123");
}

static void a_config_is_built_once_until_something_changes(void **state)
{
    write_file("data/time", "hone-time: 5 ms\n");
    write_operation("'files': ['data/time'], " MODES(1),
                    "'build': " SH("printf b >> $HONE_HOME/builds; mv data/time out") ", 'run': ['cat', 'out']");
    assert_int_equal(integer_at(hone_json("tune " TUNE), "results.0.time_ns"), 5000000);
    assert_string_equal(read_file("builds"), "bb");

    write_file("data/time", "hone-time: 7 ms\n");
    assert_true(cJSON_IsTrue(json_at(hone_json("best op.json n=4"), "stale")));
    assert_int_equal(integer_at(hone_json("tune " TUNE), "results.0.time_ns"), 7000000);
    assert_true(cJSON_IsFalse(json_at(hone_json("best op n=4"), "stale")));

    expect_hone(0, "stop");
    set_variable("HONE_TOOLCHAIN", "version 2");
    assert_true(cJSON_IsTrue(json_at(hone_json("best op n=4"), "stale")));
}

static void only_the_fastest_builds_are_kept(void **state)
{
    write_operation(
        MODES(23),
        "'build': " SH(
            "printf b >> $HONE_HOME/builds; test $(ls .. | wc -l) -le 16") ", "
                                                                           "'run': ['echo', 'hone-time: {100 + MODE * "
                                                                           "7 % 24 * 10} ms']");
    assert_int_equal(integer_at(hone_json("tune " TUNE), "results.0.counts.ok"), 24);
    assert_int_equal(strlen(read_file("builds")), 24);
}

static void an_unchecked_winner_says_so_and_displaces_no_checked_one(void **state)
{
    write_operation("'name': 'checked'", "'run': ['echo', 'hone-time: 90 ms'], 'check': ['true']");
    expect_hone(0, "tune " TUNE);
    write_operation("'name': 'unchecked'", "'run': ['echo', 'hone-time: 1 ms']");
    const cJSON *result = json_at(hone_json("tune " TUNE), "results.0");
    assert_string_equal(text_at(result, "verified"), "none");
    assert_string_equal(text_at(result, "reference"), "none");
    assert_contains(text_at(result, "message"), "nothing was checked");
    assert_contains(text_at(result, "message"), "the stored answer stays");
    assert_string_equal(text_at(hone_json("best op n=4"), "operation"), "checked");
}

static void mistakes_name_their_place(void **state)
{
    static const struct {
        const char *fields, *command, *message;
    } mistakes[] = {
        { MODES(0), "'run': ['a', '-D{MODES}']", "command.run[1]: column 3 of \"-D{MODES}\"" },
        { MODES(0), "'run': ['a'], 'env': {'X': '{MODES}'}", "did you mean 'MODE'?" },
        { MODES(0), "'run': ['a{n']", "never closed" },
        { MODES(0), "'run': ['a}']", "write '}}'" },
        { MODES(0), "'run': 'make test'", "there is no shell" },
        { MODES(0), "'run': ['a'], 'check': []", "command.check: list the program" },
        { MODES(0), "'run': ['a', 1]", "must be a string" },
        { MODES(0), "'build': ['a']", "run" },
        { MODES(0), "'run': ['a'], 'env': {'A=B': ''}", "not a variable's name" },
        { MODES(0), "'run': ['a'], 'time': {'unit': 'min'}", "unknown unit" },
        { "'args': []", "'run': ['a']", "args: it has no meaning" },
    };
    for (size_t i = 0; i < HONE_COUNT(mistakes); i++) {
        write_operation(mistakes[i].fields, mistakes[i].command);
        assert_contains(expect_hone(2, "tune " TUNE)->err, mistakes[i].message);
    }
}

static const char *refusal_of_file(const char *name)
{
    static struct hone_error err;
    const char *blob = format("%s", hone_hash_bytes("", 0).text);
    struct hone_operation *op = hone_operation_parse(
        parse_json(quoted(format("{'kind': 'op', 'command': {'run': ['a']}, 'files': [{'name': 'src/a', 'blob': '%s'}, "
                                 "{'name': '%s', 'blob': '%s'}]}",
                                 blob, name, blob))),
        &err);
    const char *message = op ? "accepted" : err.message;
    hone_operation_free(op);
    return message;
}

static void files_stay_inside_their_folder(void **state)
{
    const char *outside[] = { "", "/a", "..", "../a", "src/../../a", "a/", "a//b", "a/./b" };
    const char *clashing[] = { "src/a", "./src/a", "src", "src/a/b" }, *sound[] = { "src/ab", "...", ".a", "./b" };
    for (size_t i = 0; i < HONE_COUNT(outside); i++)
        assert_contains(refusal_of_file(outside[i]), "must be a relative path");
    for (size_t i = 0; i < HONE_COUNT(clashing); i++)
        assert_contains(refusal_of_file(clashing[i]), "clashes");
    for (size_t i = 0; i < HONE_COUNT(sound); i++)
        assert_string_equal(refusal_of_file(sound[i]), "accepted");
}

static void commands_need_no_opencl(void **state)
{
    assert_int_equal(mkdir("vendors", 0700), 0);
    set_variable("OCL_ICD_VENDORS", at_home("vendors"));
    assert_contains(expect_hone(0, "devices")->out, "command:0");
    write_operation(MODES(0), "'run': ['echo', 'hone-time: 1 s']");
    expect_hone(0, "tune " TUNE);
}

#define command_test(function) cmocka_unit_test_setup_teardown(function, home_setup, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        command_test(the_example_is_tuned_and_remembered),
        command_test(each_failure_costs_one_config),
        command_test(the_time_is_printed_or_else_wall_time),
        command_test(no_process_outlives_its_trial),
        command_test(no_process_outlives_a_cancel_or_the_daemon),
        command_test(values_arrive_as_plain_text),
        command_test(a_config_is_built_once_until_something_changes),
        command_test(only_the_fastest_builds_are_kept),
        command_test(an_unchecked_winner_says_so_and_displaces_no_checked_one),
        command_test(mistakes_name_their_place),
        command_test(files_stay_inside_their_folder),
        command_test(commands_need_no_opencl),
    };
    return cmocka_run_group_tests_name("command", tests, NULL, NULL);
}
