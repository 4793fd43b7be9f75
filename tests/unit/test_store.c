/* The store, through its interface and as another program sees the file. */
#include "ops/builtin.h"
#include "store/schema.h"
#include "store/store.h"
#include "tests/support/home.h"

#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>

#define store_test(function) cmocka_unit_test_setup_teardown(function, home_setup, clean_up)
#define assert_ok(call) assert_string_equal((call) == HONE_OK ? "ok" : err.message, "ok")
#define PATH "hone.db"

static const struct hone_device_info cpu = {
    .id = "opencl:0", .backend = "opencl", .name = "Chip", .fingerprint = "v1"
};

static struct hone_store *store;
static struct hone_error err;
static struct hone_problem problem;
static struct hone_trial_place place;
static struct hone_trial_key key;

static void close_store(void)
{
    hone_store_close(store);
    store = NULL;
}

static int clean_up(void **state)
{
    close_store();
    return home_teardown(state);
}

static void open_store(void)
{
    close_store();
    store = hone_store_open(PATH, &err);
    if (!store)
        give_up("%s", err.message);
}

/* Runs SQL as a person would, and gives the error or "". */
static const char *edit(const char *sql)
{
    sqlite3 *db;
    sqlite3_open(PATH, &db);
    const char *message = sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? "" : format("%s", sqlite3_errmsg(db));
    sqlite3_close(db);
    return message;
}

static cJSON *got(cJSON *json)
{
    if (!json)
        give_up("%s", err.message);
    return keep_json(json);
}

static int64_t add_job(const char *device, int64_t priority)
{
    struct hone_new_job job = { "gemm/basic", device, priority, 1, parse_json("{}"), NULL, 0 };
    int64_t id;
    assert_ok(hone_store_add_job(store, &job, &id, &err));
    return id;
}

/* Opens the store, with a place and a key for trials. */
static void prepare(const struct hone_device_info *device)
{
    problem = (struct hone_problem){ .signature = hone_builtin_signature("gemm/basic", NULL), .shape = { 2, 3, 4 } };
    key = (struct hone_trial_key){ .config = "{\"MR\":4}", .method = "warm" };
    open_store();
    place = (struct hone_trial_place){ .job = add_job(device->id, 0) };
    assert_ok(hone_store_device(store, device, &place.device, &err));
    assert_ok(hone_store_problem(store, &problem, &place.problem, &err));
    assert_ok(hone_store_operation(store, problem.signature, &key.operation, &err));
}

static int64_t add_winner(void)
{
    struct hone_outcome outcome = { .verified = HONE_VERIFIED_FULL, .samples = { 3, { 300, 100, 200 } } };
    struct hone_trial_row row;
    assert_ok(hone_store_add_trial(store, &place, &key, &outcome, true, &row, &err));
    struct hone_new_answer answer = { row.id, row.time_ns, .default_time_ns = 500 };
    assert_ok(hone_store_finish_problem(store, &place, 0, parse_json("{}"), answer, &err));
    return row.id;
}

static int64_t find_trial(struct hone_trial_key wanted)
{
    struct hone_trial_row row;
    assert_ok(hone_store_find_trial(store, &place, &wanted, &row, &err));
    return row.id;
}

static struct hone_hash file_hash(void)
{
    static char content[1 << 20];
    FILE *file = fopen(PATH, "rb");
    if (!file)
        give_up("the store is gone");
    size_t size = fread(content, 1, sizeof content, file);
    fclose(file);
    return hone_hash_bytes(content, size);
}

static void assert_refused_untouched(const char *reason)
{
    struct hone_hash before = file_hash();
    assert_null(hone_store_open(PATH, &err));
    assert_contains(err.message, reason);
    assert_string_equal(file_hash().text, before.text);
}

static void every_earlier_version_is_migrated(void **state)
{
    for (size_t version = 0; version <= hone_schema_version; version++) {
        remove(PATH);
        for (size_t step = 0; step < version; step++)
            for (const char *const *script = hone_migrations[step]; *script; script++)
                assert_string_equal(edit(*script), "");
        edit(format("PRAGMA user_version = %zu; PRAGMA application_id = 0x686f6e65", version));
        prepare(&cpu);
        add_winner();
        assert_string_equal(query("PRAGMA user_version"), format("%zu", hone_schema_version));
        assert_string_equal(query("PRAGMA journal_mode"), "wal");
        close_store();
    }
}

static void a_migration_that_fails_leaves_nothing(void **state)
{
    edit("PRAGMA application_id = 0x686f6e65; CREATE TABLE answers (x)");
    assert_null(hone_store_open(PATH, &err));
    assert_string_equal(query("SELECT group_concat(name) FROM sqlite_schema"), "answers");
    assert_string_equal(query("PRAGMA user_version"), "0");
}

static void a_newer_store_is_refused_untouched(void **state)
{
    prepare(&cpu);
    close_store();
    edit(format("PRAGMA user_version = %zu", hone_schema_version + 1));
    assert_refused_untouched("upgrade hone");
}

static void foreign_files_are_refused_untouched(void **state)
{
    edit("CREATE TABLE notes (text)");
    assert_refused_untouched("another program's database");
    edit("PRAGMA user_version = 700");
    assert_refused_untouched("another program's database");
    write_file(PATH, "These notes are long enough to be taken for the header of a database.");
    assert_refused_untouched("not a database; move it away");
}

static void tables_are_strict(void **state)
{
    prepare(&cpu);
    assert_string_equal(query("SELECT name FROM pragma_table_list WHERE type = 'table' AND NOT strict"
                              " AND name NOT LIKE 'sqlite_%%'"),
                        "");
    assert_contains(edit("UPDATE jobs SET priority = 'high'"), "cannot store TEXT value");
}

static void a_write_that_breaks_a_foreign_key_changes_nothing(void **state)
{
    prepare(&cpu);
    int64_t trial = add_winner();
    struct hone_new_answer answer = { trial + 1, 10, 10, .withdraw = true };
    assert_int_equal(hone_store_finish_problem(store, &place, 1, parse_json("{}"), answer, &err), HONE_IO);
    assert_contains(err.message, "FOREIGN KEY");
    assert_string_equal(query("SELECT trial_id FROM answers"), format("%lld", (long long)trial));
    assert_true(add_job("opencl:0", 0) > place.job);
}

static void views_show_what_was_stored(void **state)
{
    prepare(&cpu);
    add_winner();
    open_store();
    assert_string_equal(query("SELECT problem || ' ' || device || ' ' || config || ' ' || gain FROM answer_list"),
                        "A=fp32:row B=fp32:row C=fp32:row k=4 m=2 n=3 Chip {\"MR\":4} 2.5");
    assert_string_equal(query("SELECT status || ' ' || verified || ' ' || time_ns FROM trial_list"), "ok full 200");
    assert_string_equal(query("SELECT group_concat(ns) FROM sample_list WHERE stage = 'search'"), "300,100,200");
    assert_string_equal(query("SELECT problems_done || ' ' || trials FROM job_list"), "1 1");
}

static void hostile_text_stays_text(void **state)
{
    static const char text[] = "x'); DROP TABLE trials; -- \"%s\" ?1 \\ \n \xc2\xb5";
    struct hone_device_info device = cpu;
    struct hone_outcome outcome = { 0 };
    struct hone_trial_row row;
    snprintf(device.name, sizeof device.name, "%s", text);
    snprintf(device.fingerprint, sizeof device.fingerprint, "%s", text);
    prepare(&device);
    add_winner();
    key.method = text;
    hone_outcome_fail(&outcome, HONE_TRIAL_COMPILE, "%s", text);
    assert_ok(hone_store_add_trial(store, &place, &key, &outcome, true, &row, &err));
    assert_ok(hone_store_set_state(store, place.job, HONE_FAILED, text, &err));
    assert_int_equal(find_trial(key), row.id);
    assert_string_equal(text_at(got(hone_store_job_trials(store, place.job, 0, &err)), "1.message"), text);
    assert_string_equal(text_at(got(hone_store_job(store, place.job, &err)), "message"), text);
    assert_string_equal(text_at(got(hone_store_answer(store, &problem, &device, &err)), "fingerprint"), text);
    assert_int_equal(size_at(got(hone_store_registered(store, "' OR 1 --", &err)), ""), 0);
}

static void a_new_driver_keeps_answers_but_not_trials(void **state)
{
    struct hone_device_info device = cpu;
    prepare(&device);
    int64_t trial = add_winner();
    prepare(&device);
    assert_int_equal(find_trial(key), trial);
    assert_int_equal(find_trial((struct hone_trial_key){ key.operation, "{\"MR\":8}", key.method }), 0);
    assert_int_equal(find_trial((struct hone_trial_key){ key.operation, key.config, "cold" }), 0);
    device.fingerprint[1] = '2';
    prepare(&device);
    assert_int_equal(find_trial(key), 0);
    assert_string_equal(text_at(got(hone_store_answer(store, &problem, &device, &err)), "fingerprint"), "v1");
    device.compute_units++;
    assert_true(cJSON_IsNull(got(hone_store_answer(store, &problem, &device, &err))));
}

static void a_wrong_result_in_the_finals_withdraws_the_answer(void **state)
{
    struct hone_outcome outcome = { 0 };
    prepare(&cpu);
    hone_outcome_fail(&outcome, HONE_TRIAL_WRONG, "a race");
    assert_ok(hone_store_add_finals(store, &place, add_winner(), &outcome, &err));
    assert_true(cJSON_IsNull(got(hone_store_answer(store, &problem, &cpu, &err))));
    assert_string_equal(query("SELECT status FROM trial_list WHERE time_ns IS NULL"), "wrong");
}

static void the_queue_goes_by_priority_then_age(void **state)
{
    open_store();
    int64_t low = add_job("a", -1), first = add_job("a", 5), second = add_job("a", 5);
    add_job("b", 9);
    assert_ok(hone_store_set_state(store, first, HONE_RUNNING, NULL, &err));
    open_store();
    assert_int_equal(size_at(got(hone_store_busy_devices(store, &err)), ""), 2);
    assert_int_equal(integer_at(got(hone_store_next_job(store, "a", &err)), "job"), first);
    assert_ok(hone_store_requeue(store, "b", &err));
    assert_string_equal(query("SELECT count(*) FROM jobs WHERE state = 'running'"), "1");
    assert_ok(hone_store_requeue(store, "a", &err));
    assert_string_equal(query("SELECT count(*) FROM jobs WHERE state = 'running'"), "0");
    const int64_t order[] = { first, second, low };
    for (size_t i = 0; i < HONE_COUNT(order); i++) {
        assert_int_equal(integer_at(got(hone_store_next_job(store, "a", &err)), "job"), order[i]);
        assert_ok(hone_store_set_state(store, order[i], HONE_CANCELLED, NULL, &err));
        assert_ok(hone_store_set_state(store, order[i], HONE_QUEUED, NULL, &err)); /* An ending is final. */
    }
    assert_true(cJSON_IsNull(got(hone_store_next_job(store, "a", &err))));
}

static void a_damaged_row_is_named(void **state)
{
    prepare(&cpu);
    add_winner();
    edit("UPDATE trials SET config = 'MR=4'");
    assert_null(hone_store_answer(store, &problem, &cpu, &err));
    assert_contains(err.message, "'config' is not valid JSON");
}

/* Notes the problem, and the number of answers that another connection can see by then. */
static void note_change(void *log, int64_t changed)
{
    hone_append(log, 100, "%lld:%s ", (long long)changed, query("SELECT count(*) FROM answers"));
}

static void changes_are_announced_once_committed(void **state)
{
    static char log[100];
    struct hone_outcome outcome = { .samples = { 1, { 100 } } };
    struct hone_trial_row row;
    prepare(&cpu);
    hone_store_on_change(store, note_change, log);
    assert_ok(hone_store_add_trial(store, &place, &key, &outcome, true, &row, &err));
    struct hone_new_answer impossible = { row.id, 10, .default_time_ns = 10 };
    struct hone_trial_place nowhere = { place.job, place.problem + 1, place.device, 0 };
    assert_int_equal(hone_store_finish_problem(store, &nowhere, 0, parse_json("{}"), impossible, &err), HONE_IO);
    assert_string_equal(log, "");

    int64_t winner = add_winner();
    for (int again = 0; again < 2; again++)
        assert_ok(hone_store_set_listing(store, parse_json("{}"), &err));
    hone_outcome_fail(&outcome, HONE_TRIAL_WRONG, "a race");
    assert_ok(hone_store_add_finals(store, &place, winner, &outcome, &err));
    assert_string_equal(log, "1:1 0:1 1:0 ");
}

static void a_closed_store_leaves_an_empty_log_for_readers(void **state)
{
    struct stat info;
    prepare(&cpu);
    close_store();
    assert_int_equal(stat(PATH "-shm", &info), 0);
    assert_int_equal(stat(PATH "-wal", &info), 0);
    assert_int_equal(info.st_size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        store_test(every_earlier_version_is_migrated),
        store_test(a_migration_that_fails_leaves_nothing),
        store_test(a_newer_store_is_refused_untouched),
        store_test(foreign_files_are_refused_untouched),
        store_test(tables_are_strict),
        store_test(a_write_that_breaks_a_foreign_key_changes_nothing),
        store_test(views_show_what_was_stored),
        store_test(hostile_text_stays_text),
        store_test(a_new_driver_keeps_answers_but_not_trials),
        store_test(a_wrong_result_in_the_finals_withdraws_the_answer),
        store_test(the_queue_goes_by_priority_then_age),
        store_test(a_damaged_row_is_named),
        store_test(a_closed_store_leaves_an_empty_log_for_readers),
        store_test(changes_are_announced_once_committed),
    };
    return cmocka_run_group_tests_name("store", tests, NULL, NULL);
}
