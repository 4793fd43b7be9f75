/* hone merge and hone backup. */
#include "core/random.h"
#include "tests/support/stores.h"

#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#define SMALL "gemm m=64 n=128 k=128" LAB
#define LARGE "gemm m=128 n=256 k=128" LAB

#define merge_test(function) cmocka_unit_test_setup_teardown(function, merge_setup, home_teardown)
static int merge_setup(void **state)
{
    if (job_setup(state) != 0)
        return -1;
    set_chip("");
    write_file("plan.json", quoted("{'window': '10m', 'misses': false, 'suites': [{'operations': 'gemm', 'trials': 1,"
                                   " 'devices': 'sim:lab', 'weight': 0, 'shapes': {'m': 64, 'n': 128, 'k': 128}}]}"));
    return 0;
}

static const char *winner(void)
{
    return print_json(json_at(hone_json("best " SMALL), "config"));
}

static void make_wrong(const char *config)
{
    set_chip(format("'conditions': {'faults': [{'config': %s, 'result': 'wrong'}]}", config));
}

static const char *content_after_merging(const char *files)
{
    expect_hone(0, "merge %s", files);
    const char *content = store_content();
    empty_store();
    return content;
}

static void edit(const char *path, const char *sql)
{
    sqlite3 *db;
    sqlite3_open(path, &db);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static void a_merge_brings_everything_and_a_second_nothing(void **state)
{
    expect_hone(0, "tune " SMALL SIX_CONFIGS);
    expect_hone(0, "pin " LARGE);
    expect_hone(0, "nightly run plan.json");
    const char *original = store_content(), *config = winner();
    set_store_aside("a.db");

    assert_string_equal(text_at(hone_json("best " SMALL), "match"), "default");
    const cJSON *tally = json_at(hone_json("merge a.db"), "stores.0");
    assert_int_equal(integer_at(tally, "answers"), 1);
    assert_int_equal(integer_at(tally, "pins"), 1);
    assert_int_equal(integer_at(tally, "nights"), 1);
    assert_string_equal(store_content(), original);
    assert_string_equal(winner(), config);
    assert_string_equal(expect_hone(0, "merge a.db hone.db")->out, "a.db: nothing new\nhone.db: nothing new\n");
    assert_string_equal(store_content(), original);
    assert_int_equal(count_measured(trials_of(hone_json("tune " SMALL SIX_CONFIGS))), 0);
}

static void act_at_random(uint64_t *seed)
{
    const char *problem = hone_random_below(seed, 3) ? SMALL : LARGE;
    int tile = 16 << hone_random_below(seed, 4);
    switch (hone_random_below(seed, 7)) {
    case 0:
        expect_hone(0, "pin %s --config l1_m=%d", problem, 128 >> hone_random_below(seed, 2));
        break;
    case 1:
        run_hone("unpin %s", problem);
        break;
    case 2:
        make_wrong(winner());
        run_hone("nightly run plan.json");
        break;
    case 3:
        set_chip(format("'driver': '%d'", tile));
        expect_hone(0, "stop");
        break;
    default:
        run_hone("tune %s --param l1_m=%d --trials 2 --remeasure --seed %d", problem, tile, tile);
    }
}

static void stores_that_went_their_own_ways_merge_alike_in_any_order(void **state)
{
    expect_hone(0, "tune " SMALL " --trials 2");
    set_store_aside("base.db");
    for (uint64_t round = 1; round <= 4; round++) {
        uint64_t seed = round;
        for (const char *name = "abc"; *name; name++) {
            set_chip("");
            expect_hone(0, "merge base.db");
            for (int action = 0; action < 5; action++)
                act_at_random(&seed);
            expect_hone(0, "status");
            set_store_aside(format("%c.db", *name));
        }
        const char *expected = content_after_merging("a.db b.db c.db");
        assert_string_equal(content_after_merging("c.db b.db base.db a.db"), expected);
        assert_string_equal(content_after_merging("b.db a.db c.db a.db"), expected);
        expect_hone(0, "merge c.db a.db");
        set_store_aside("ca.db");
        assert_string_equal(content_after_merging("b.db ca.db"), expected);
    }
}

static void nodes_of_one_model_share_an_answer_and_their_drivers_stay_apart(void **state)
{
    expect_hone(0, "tune " SMALL SIX_CONFIGS);
    const char *best = winner();
    set_store_aside("thorough.db");
    expect_hone(0, "tune " SMALL " --trials 1");
    expect_hone(0, "tune gemm m=64 n=128 k=128 --trials 1 --device sim:910b4");
    assert_string_not_equal(winner(), best);
    set_store_aside("hasty.db");
    set_chip("'driver': '2'");
    expect_hone(0, "tune " LARGE " --trials 1");

    expect_hone(0, "merge thorough.db hasty.db");
    assert_string_equal(query("SELECT count(DISTINCT model_id) || ' ' || count(*) FROM devices"
                              " WHERE id IN (SELECT device_id FROM trials)"),
                        "2 3");
    assert_string_equal(query("SELECT count(*) FROM answers"), "3");
    assert_string_equal(winner(), best);
    assert_true(cJSON_IsTrue(json_at(hone_json("best " SMALL), "stale")));
    assert_true(cJSON_IsFalse(json_at(hone_json("best " LARGE), "stale")));
}

static void a_winner_that_one_store_found_wrong_stays_withdrawn(void **state)
{
    expect_hone(0, "tune " SMALL SIX_CONFIGS);
    const char *wrong = winner();
    set_store_aside("trusting.db");
    make_wrong(wrong);
    expect_hone(0, "tune " SMALL SIX_CONFIGS);
    const char *right = winner();
    assert_string_not_equal(right, wrong);
    expect_hone(0, "merge trusting.db");
    assert_string_equal(winner(), right);
    set_store_aside("wary.db");
    expect_hone(0, "merge trusting.db");
    assert_string_equal(winner(), wrong);
    expect_hone(0, "merge wary.db");
    assert_string_equal(winner(), right);
}

static void a_failure_under_a_later_driver_withdraws_a_merged_winner(void **state)
{
    expect_hone(0, "tune " SMALL SIX_CONFIGS);
    const char *wrong = winner();
    set_store_aside("trusting.db");
    set_chip(format("'driver': '2', 'conditions': {'faults': [{'config': %s, 'result': 'wrong'}]}", wrong));
    expect_hone(0, "tune " SMALL SIX_CONFIGS);
    expect_hone(0, "merge trusting.db");
    assert_string_equal(query("SELECT count(*) FROM answer_list WHERE config != '%s'", wrong), "1");
}

static void an_old_backup_brings_back_no_pin_that_was_removed(void **state)
{
    expect_hone(0, "pin " SMALL);
    expect_hone(0, "backup old.db");
    expect_hone(0, "unpin " SMALL);
    expect_hone(0, "merge old.db");
    assert_string_equal(query("SELECT count(*) FROM pins"), "0");
}

static void forget_blobs(void)
{
    expect_exit(0, start("/bin/rm", "-r blobs"));
}

static void an_operation_travels_with_its_data_files(void **state)
{
    write_copying_operation("0123456789abcdef");
    tune_mine(0, "n=4");
    set_store_aside("a.db");
    forget_blobs();
    expect_hone(0, "merge a.db");
    expect_hone(0, "tune mine n=4 --remeasure");

    empty_store();
    forget_blobs();
    assert_int_equal(rename("a.db", "hone.db"), 0);
    expect_hone(0, "tune mine n=4 --remeasure");
}

static void a_bad_store_is_refused_by_its_fault_and_stops_no_other(void **state)
{
    static const char *const cases[][2] = {
        { "PRAGMA user_version = 99", "upgrade hone" },
        { "PRAGMA application_id = 7", "another program's" },
        { "CREATE TRIGGER extra AFTER UPDATE ON jobs BEGIN DELETE FROM trials; END", "trigger extra" },
        { "DROP TABLE history", "lacks something" },
        { "DELETE FROM problems", "refers to one that is missing" },
        { "UPDATE trials SET config = 'text'", "a row of the table: trials" },
    };
    expect_hone(0, "tune " SMALL " --trials 2");
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        expect_hone(0, "backup bad%zu.db", i);
        edit(format("bad%zu.db", i), cases[i][0]);
    }
    expect_hone(0, "backup cut.db");
    assert_int_equal(truncate("cut.db", 20000), 0);
    set_store_aside("good.db");

    for (size_t i = 0; i < HONE_COUNT(cases); i++)
        assert_contains(expect_hone(2, "merge bad%zu.db", i)->err, cases[i][1]);
    assert_contains(expect_hone(2, "merge cut.db")->err, "damaged");
    assert_contains(expect_hone(2, "merge plan.json")->err, "not a hone store");
    assert_contains(expect_hone(2, "merge chips")->err, "not a regular file");
    assert_string_equal(query("SELECT count(*) FROM jobs"), "0");
    assert_contains(expect_hone(2, "merge gone.db good.db")->err, "cannot merge gone.db");
    assert_string_equal(query("SELECT count(*) FROM answers"), "1");
}

static void a_backup_beside_a_running_job_is_whole_and_its_job_does_not_run_elsewhere(void **state)
{
    long long job = submit("gemm m=32 n=32 k=32 --space wide --strategy exhaustive --verify all" LAB);
    await_trial(job);
    expect_hone(0, "backup a.db");
    assert_string_equal(job_state(job), "running");
    assert_int_not_equal(access("a.db-wal", F_OK), 0);
    empty_store();
    assert_true(integer_at(hone_json("merge a.db"), "stores.0.trials") > 0);
    assert_string_equal(job_state(job), "cancelled");
}

static void no_command_writes_over_the_live_store(void **state)
{
    assert_contains(expect_hone(3, "backup a.db")->err, "no store to back up");
    expect_hone(0, "tune " SMALL " --trials 1");
    const char *before = store_content();
    assert_int_equal(link("hone.db", "alias.db"), 0);
    write_file("plan.json", quoted("{'window': 5, 'suites': [{'operations': 'gemm', 'shapes': {'m': 8}}]}"));
    static const char *const names[] = { "hone.db", "./hone.db-wal", "hone.db-journal", "chips/../hone.lock",
                                         "alias.db" };
    static const char *const commands[] = { "backup", "export --format csv --out", "report --out", "watch 1 --trace",
                                            "nightly run plan.json --junit" };
    for (size_t c = 0; c < HONE_COUNT(commands); c++)
        for (size_t i = 0; i < HONE_COUNT(names); i++)
            assert_contains(expect_hone(2, "%s %s", commands[c], names[i])->err, "live store");
    assert_string_equal(store_content(), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        merge_test(a_merge_brings_everything_and_a_second_nothing),
        merge_test(stores_that_went_their_own_ways_merge_alike_in_any_order),
        merge_test(nodes_of_one_model_share_an_answer_and_their_drivers_stay_apart),
        merge_test(a_winner_that_one_store_found_wrong_stays_withdrawn),
        merge_test(a_failure_under_a_later_driver_withdraws_a_merged_winner),
        merge_test(an_old_backup_brings_back_no_pin_that_was_removed),
        merge_test(an_operation_travels_with_its_data_files),
        merge_test(a_bad_store_is_refused_by_its_fault_and_stops_no_other),
        merge_test(a_backup_beside_a_running_job_is_whole_and_its_job_does_not_run_elsewhere),
        merge_test(no_command_writes_over_the_live_store),
    };
    return cmocka_run_group_tests_name("merge", tests, NULL, NULL);
}
