/* Nightly runs on a simulated chip with 3% noise in each sample and 2% drift each night. */
#include "tests/support/stores.h"

/* One block covers these problems, so the swizzle changes nothing and the configs are equal. */
static void write_plan(const char *shapes)
{
    write_file("shapes.csv", format("m,n,k\n%s", shapes));
    write_file("plan.json", quoted("{'window': '10m', 'suites': [{'operations': 'gemm', 'shapes': 'shapes.csv',"
                                   " 'devices': 'sim:lab', 'params': {'l1_m': [128], 'l1_n': [256], 'l1_k': [256],"
                                   " 'l0_k': [64], 'swizzle_offset': [1, 2]}}]}"));
}

static struct process *run_night(int night, int driver, const char *faults)
{
    set_chip(format("'noise': {'sigma': 0.03, 'seed': 1}, 'driver': '%d',"
                    " 'conditions': {'night': %d, 'drift': 0.02, 'faults': [%s]}",
                    driver, night, faults));
    return run_hone("nightly run plan.json");
}

/* A new driver each night makes the answer stale, so that the two and the default meet again every time. */
static void equal_configs_never_trade_places(void **state)
{
    write_plan("128,256,512\n");
    for (int night = 0; night <= 20; night++)
        assert_in_range(run_night(night, night, "")->status, 0, 1);
    assert_string_equal(query("SELECT count(DISTINCT config) FROM trials WHERE status = 'ok'"), "3");
    assert_string_equal(query("SELECT count(*) FROM history WHERE event = 'renewed'"), "20");
    assert_string_equal(query("SELECT count(*) FROM history WHERE event = 'replaced'"), "0");
}

/* Every other night one more shape turns 10% slower. */
static void slowdowns_are_caught_on_their_night_and_drift_is_not(void **state)
{
    const char *faults = "";
    write_plan("16,64,64\n32,64,64\n48,64,64\n64,64,64\n80,64,64\n96,64,64\n112,64,64\n128,64,64\n");
    for (int night = 0; night < 12; night++) {
        int m = night % 2 ? 8 * (night + 1) : 0;
        if (m)
            faults = format("%s%s{'shape': {'m': %d}, 'slowdown': 1.1}", faults, faults[0] ? ", " : "", m);
        expect_exit(m ? 1 : 0, run_night(night, 0, faults));
    }
    assert_string_equal(query("SELECT group_concat(m || ' ' || verdict, ', ') FROM (SELECT shape ->> 'm' AS m, verdict"
                              " FROM history JOIN problems p ON p.id = problem_id WHERE verdict != 'steady'"
                              " ORDER BY at)"),
                        "16 slower, 32 slower, 48 slower, 64 slower, 80 slower, 96 slower");
    assert_string_equal(query("SELECT count(*) FROM history WHERE event = 'replaced'"), "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(equal_configs_never_trade_places),
        home_test(slowdowns_are_caught_on_their_night_and_drift_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
