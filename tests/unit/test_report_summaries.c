/* The figures behind a report: which parameters mattered, and failures in groups. */
#include "core/random.h"
#include "tests/support/test.h"
#include "tools/report/failures.h"
#include "tools/report/importance.h"

#include <math.h>

#define SEEDS 20
#define TRIALS 200

static double share_of(const cJSON *params, const char *name)
{
    const cJSON *param;
    cJSON_ArrayForEach (param, params)
        if (strcmp(text_at(param, "name"), name) == 0)
            return json_at(param, "share")->valuedouble;
    give_up("%s is not in %s", name, print_json(params));
}

static void shares_are_those_of_the_variance_of_log_time(void **state)
{
    struct cli_timed_config trials[8];
    for (int i = 0; i < 8; i++) {
        int big = i & 1, small = i >> 1 & 1, idle = i >> 2;
        trials[i].config = quoted(format("{'idle': %d, 'fixed': 1, 'small': %s, 'big': '%s'}", idle,
                                         small ? "true" : "false", big ? "slow" : "fast"));
        trials[i].ns = 1000 * exp(3 * big + small);
    }
    const cJSON *params = keep_json(cli_importance(trials, 8));
    assert_int_equal(cJSON_GetArraySize(params), 3);
    assert_string_equal(text_at(params, "0.name"), "big");
    assert_float_equal(share_of(params, "big"), 0.9, 0.02);
    assert_float_equal(share_of(params, "small"), 0.1, 0.002);
    assert_true(share_of(params, "idle") == 0);
    assert_string_equal(text_at(params, "0.values.0.value"), "fast");
    assert_int_equal(integer_at(params, "0.values.0.trials"), 4);
    assert_int_equal(integer_at(params, "0.values.0.best_ns"), 1000);
}

/* `follower` agrees with `cause` in most trials, as in a search, and `serial` has a value for each trial. */
static void bystanders_get_no_credit(void **state)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct cli_timed_config trials[TRIALS];
        uint64_t random = seed;
        for (int i = 0; i < TRIALS; i++) {
            int cause = (int)hone_random_below(&random, 4),
                follower = (int)hone_random_below(&random, 5) ? cause : (int)hone_random_below(&random, 4);
            trials[i].config = quoted(format("{'follower': %d, 'serial': %d, 'cause': %d}", follower, i, cause));
            trials[i].ns = (1000 + (int)hone_random_below(&random, 200)) << cause;
        }
        const cJSON *params = keep_json(cli_importance(trials, TRIALS));
        assert_true(share_of(params, "cause") > 0.98);
        assert_true(share_of(params, "follower") + share_of(params, "serial") < 0.01);
    }
}

static void a_parameter_with_many_values_is_judged_and_cut_short(void **state)
{
    struct cli_timed_config trials[TRIALS];
    for (int i = 0; i < TRIALS; i++)
        trials[i] = (struct cli_timed_config){ quoted(format("{'x': %d}", i)), 1000 + (i - 70) * (i - 70) };
    const cJSON *params = keep_json(cli_importance(trials, TRIALS));
    assert_true(share_of(params, "x") > 0.95 && share_of(params, "x") <= 1);
    assert_int_equal(integer_at(params, "0.distinct"), TRIALS);
    assert_int_equal(size_at(params, "0.values"), CLI_IMPORTANCE_VALUES);
    assert_int_equal(integer_at(params, "0.values.0.value"), 70);
}

static void too_little_evidence_explains_nothing(void **state)
{
    const struct cli_timed_config equal[] = { { "{\"x\":1}", 5 }, { "{\"x\":2}", 5 }, { "{\"x\":3}", 5 } };
    const struct cli_timed_config pair[] = { { "{\"x\":1}", 5 }, { "{\"x\":2}", 50 } };
    assert_true(share_of(keep_json(cli_importance(equal, 3)), "x") == 0);
    assert_true(share_of(keep_json(cli_importance(pair, 2)), "x") == 0);
    assert_int_equal(cJSON_GetArraySize(keep_json(cli_importance(pair, 1))), 0);
    assert_int_equal(cJSON_GetArraySize(keep_json(cli_importance(pair, 0))), 0);
}

static void add_failure(struct cli_failures *failures, const char *status, const char *log)
{
    cli_failures_add(failures, &(struct hone_review_trial){ "mine", "{}", status, log, 0, false });
}

static void failures_that_differ_in_numbers_and_paths_are_one_group(void **state)
{
    struct cli_failures failures = { 0 };
    add_failure(&failures, "compile", "error: no such type");
    add_failure(&failures, "crash", "error: no such type");
    for (int i = 0; i < 10; i++)
        add_failure(&failures, "compile", format("warning: %c\n/a/%c.cl:%d: error: too big", 'a' + i, 'a' + i, i));
    const cJSON *groups = keep_json(cli_failures_take(&failures));
    assert_int_equal(cJSON_GetArraySize(groups), 3);
    assert_int_equal(integer_at(groups, "0.count"), 10);
    assert_string_equal(text_at(groups, "0.headline"), "/a/a.cl:0: error: too big");
    assert_contains(text_at(groups, "0.log"), "warning: a\n");
    assert_int_equal(size_at(groups, "0.examples"), 3);

    for (int i = 0; i < 26 * 26; i++)
        add_failure(&failures, "wrong", format("%c%c", 'a' + i / 26, 'a' + i % 26));
    assert_int_equal(cJSON_GetArraySize(keep_json(cli_failures_take(&failures))), CLI_FAILURE_GROUPS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_are_those_of_the_variance_of_log_time),
        cmocka_unit_test(bystanders_get_no_credit),
        cmocka_unit_test(a_parameter_with_many_values_is_judged_and_cut_short),
        cmocka_unit_test(too_little_evidence_explains_nothing),
        cmocka_unit_test(failures_that_differ_in_numbers_and_paths_are_one_group),
    };
    return cmocka_run_group_tests(tests, NULL, release_kept);
}
