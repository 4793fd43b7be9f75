/* What one problem's or device's trials do for the search of another, on the simulator. */
#include "tests/support/jobs.h"

#include <stdlib.h>

#define WIDE " --space wide --device sim:910b2"
#define SHAPE "gemm m=200 n=300 k=256"
#define NEAR "gemm m=208 n=304 k=256"
#define FAR "gemm m=16 n=2048 k=64"

static void tune(const char *arguments)
{
    expect_hone(0, "tune %s", arguments);
}

/* The default comes first, and then the winner of the nearest prior. */
static const char *second_config(long long job)
{
    return print_json(json_at(job_trials(job), "1.config"));
}

static const char *fastest_config(long long job)
{
    return print_json(parse_json(query("SELECT config FROM trials WHERE job_id = %lld AND status = 'ok'"
                                       " ORDER BY time_ns, id",
                                       job)));
}

static const char *course(long long job)
{
    return query("SELECT group_concat(config) FROM (SELECT config FROM job_trials l JOIN trials t ON t.id = l.trial_id"
                 " WHERE l.job_id = %lld ORDER BY l.id)",
                 job);
}

static void the_nearest_shape_is_asked_first(void **state)
{
    tune(NEAR WIDE " --trials 60");
    tune(FAR WIDE " --trials 60 --no-transfer");
    tune(SHAPE WIDE " --trials 3");
    assert_string_not_equal(fastest_config(1), fastest_config(2));
    assert_string_equal(second_config(3), fastest_config(1));
    assert_true(integer_at(job_trials(3), "1.time_ns") < integer_at(job_trials(3), "0.time_ns"));
}

static void another_device_is_a_prior(void **state)
{
    tune(SHAPE " --space wide --device sim:910b4 --trials 40");
    tune(SHAPE WIDE " --trials 3");
    assert_string_equal(second_config(2), fastest_config(1));
}

/* The old winner is tried again in any case, so the prior shows in the configs that follow it. */
static void an_older_driver_is_a_prior(void **state)
{
    static const char share_of_best[] = "SELECT (SELECT min(time_ns) FROM trials WHERE job_id = 1) / avg(time_ns)"
                                        " FROM (SELECT time_ns FROM trials WHERE job_id = %lld ORDER BY id LIMIT 2, 4)";
    write_file("chips/mine.json", quoted("{'like': '910b2'}"));
    tune(SHAPE " --space wide --device sim:mine --trials 150");
    write_file("chips/mine.json", quoted("{'like': '910b2', 'mhz': 1790}"));
    assert_true(hone_json_flag(hone_json("best " SHAPE " --device sim:mine"), "stale"));
    tune(SHAPE " --space wide --device sim:mine --trials 6");
    write_file("chips/mine.json", quoted("{'like': '910b2', 'mhz': 1795}"));
    tune(SHAPE " --space wide --device sim:mine --trials 6 --no-transfer");
    assert_string_equal(second_config(2), fastest_config(1));
    assert_true(strtod(query(share_of_best, 2LL), NULL) > 0.9);
    assert_true(strtod(query(share_of_best, 3LL), NULL) < 0.9);
}

static void configs_are_matched_by_value(void **state)
{
    tune(NEAR " --device sim:910b2 --trials 40");
    tune(SHAPE WIDE " --trials 3");
    assert_string_equal(second_config(2), fastest_config(1));
}

static void without_transfer_the_store_has_no_say(void **state)
{
    tune(SHAPE WIDE " --trials 12");
    write_file("shapes.csv", "m,n,k\n208,304,256\n200,300,256\n");
    expect_hone(0, "tune gemm --shapes shapes.csv --space wide --device sim:910b1 --trials 12 --no-transfer");
    tune(SHAPE " --space wide --device sim:910b3 --trials 12");

    /* The first few trials are random draws, which depend on the seed alone. */
    for (int problem = 0; problem < 2; problem++)
        assert_string_equal(print_json(json_at(job_trials(2), format("%d.config", 12 * problem + 1))),
                            second_config(1));
    assert_string_not_equal(course(3), course(1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(the_nearest_shape_is_asked_first),
        home_test(another_device_is_a_prior),
        home_test(an_older_driver_is_a_prior),
        home_test(configs_are_matched_by_value),
        home_test(without_transfer_the_store_has_no_say),
    };
    return cmocka_run_group_tests_name("transfer", tests, NULL, NULL);
}
