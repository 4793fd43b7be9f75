/* A store that is damaged, newer, gone or protected stays as it is, byte for byte. */
#include "answers/answer.h"
#include "answers/reader.h"
#include "tests/support/store_faults.h"

#include <linux/capability.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SUBMIT "submit gemm m=96 n=64 k=64 --device sim:910b2 --trials 1"

/* Tunes, and ends the daemon. */
static void make_store(void)
{
    expect_hone(0, "tune " TUNED_GEMM " --trials 2");
    expect_hone(0, "stop");
}

/* Leaves a pin in the log, which a careless daemon would move into the file as it closes. */
static void leave_a_log(void)
{
    struct stat log;
    expect_hone(0, "pin gemm m=32 n=64 k=64 --device sim:910b2");
    kill_daemon();
    assert_true(stat("hone.db-wal", &log) == 0 && log.st_size > 0);
}

static void assert_refused_untouched(const char *cause)
{
    const char *before = store_bytes();
    assert_contains(expect_hone(3, SUBMIT)->err, cause);
    expect_hone(0, "stop");
    assert_string_equal(store_bytes(), before);
}

static void a_damaged_store_answers_but_is_not_written(void **state)
{
    char page[PAGE_BYTES] = "garbage";
    make_store();
    long samples = root_page("sample_sets");
    leave_a_log();
    swap_page(samples, page);
    const char *before = store_bytes();
    assert_string_equal(text_at(hone_json("best " TUNED_GEMM), "match"), "exact");
    assert_true(hone_json_flag(hone_json("best gemm m=32 n=64 k=64 --device sim:910b2"), "pinned"));
    expect_hone(0, "best gemm m=48 n=64 k=64 --device sim:910b2"); /* a miss, to be stored at the end */
    expect_hone(0, "stop");
    assert_string_equal(store_bytes(), before);
    assert_contains(expect_hone(3, "gc")->err, "damaged");
    assert_refused_untouched("move it away");
}

static void a_damaged_backup_is_not_made_a_store(void **state)
{
    char page[PAGE_BYTES] = "garbage";
    make_store();
    long samples = root_page("sample_sets");
    expect_hone(0, "backup copy.db");
    assert_true(remove("hone.db-wal") == 0 && remove("hone.db-shm") == 0 && rename("copy.db", "hone.db") == 0);
    swap_page(samples, page);
    assert_refused_untouched("move it away");
    const char *refusal = expect_hone(2, "backup again.db")->err;
    assert_contains(refusal, "it is damaged");
    assert_string_equal(strchr(refusal, '\n'), "\n");
}

static void a_store_that_was_cut_short_keeps_its_log(void **state)
{
    static const long pages_left[] = { 40, 1, 0 };
    static const char *const readers[] = { "jobs", "report --out page.html", "backup copy.db" };
    make_store();
    leave_a_log();
    for (size_t i = 0; i < HONE_COUNT(pages_left); i++) {
        assert_int_equal(truncate("hone.db", pages_left[i] * PAGE_BYTES), 0);
        assert_refused_untouched("move it away");
    }
    const char *before = store_bytes();
    for (size_t i = 0; i < HONE_COUNT(readers); i++) {
        assert_contains(expect_hone(3, "%s", readers[i])->err, "move it away");
        assert_string_equal(store_bytes(), before);
    }
}

static void damage_under_the_daemon_stops_writes_until_it_is_mended(void **state)
{
    char page[PAGE_BYTES] = "garbage";
    make_store();
    long results = root_page("job_results");
    expect_hone(0, "pin gemm m=32 n=64 k=64 --device sim:910b2");
    swap_page(results, page);
    assert_contains(expect_hone(3, "watch 1")->err, "malformed");
    const char *before = store_bytes();
    assert_contains(expect_hone(3, SUBMIT)->err, "move it away");
    assert_contains(expect_hone(0, "status")->out, "move it away");
    assert_string_equal(text_at(hone_json("best " TUNED_GEMM), "match"), "exact");
    assert_string_equal(store_bytes(), before);

    swap_page(results, page);
    expect_hone(0, "watch 1");
    wait_until(run_hone(SUBMIT)->status == 0);
    expect_hone(0, "watch 2");
    assert_nothing_doubled();
}

static void no_job_is_acknowledged_into_a_file_that_is_gone(void **state)
{
    expect_hone(0, "tune " TUNED_GEMM " --trials 2");
    assert_int_equal(rename("hone.db", "elsewhere.db"), 0);
    assert_contains(expect_hone(3, SUBMIT)->err, "deleted or replaced");
    assert_int_equal(rename("elsewhere.db", "hone.db"), 0);
    expect_hone(0, "watch %lld", integer_at(hone_json(SUBMIT), "job"));
}

/* Its version stands only in the log, and its schema has SQL from the future. */
static void a_newer_store_is_refused_untouched(void **state)
{
    make_store();
    open_other_program("PRAGMA user_version = 1000; CREATE TABLE later (x); PRAGMA writable_schema = ON;"
                       "UPDATE sqlite_schema SET sql = sql || ' WITH NEW POWERS' WHERE name = 'later'");
    close_other_program();
    assert_refused_untouched("has version 1000, but this hone knows up to");
    const char *before = store_bytes();
    assert_contains(expect_hone(2, "backup copy.db")->err, "upgrade hone");
    assert_string_equal(store_bytes(), before);
}

static void a_disk_too_full_for_the_log_is_named(void **state)
{
    write_file("hone.db", "No daemon starts on this, and none can say so.");
    assert_int_equal(symlink("/dev/full", "hone.log"), 0);
    assert_refused_untouched("hone.log: No space left on device");
}

static void protect(const char *name, mode_t mode)
{
    assert_int_equal(chmod(at_home(name), mode), 0);
}

static const char *match_without_a_daemon(void)
{
    struct hone_catalog catalog;
    struct hone_error err;
    const cJSON *request =
        parse_json(quoted("{'op': 'gemm', 'device': 'sim:910b2', 'shape': {'m': 64, 'n': 64, 'k': 64}}"));
    cJSON *answer = hone_reader_open(&catalog, at_home("hone.db"), &err) == HONE_OK
                        ? hone_answer_look_up(&catalog, request, &err)
                        : NULL;
    hone_reader_close(&catalog);
    return answer ? text_at(keep_json(answer), "match") : format("%s", err.message);
}

static void protect_files(mode_t mode)
{
    static const char *const files[] = {
        "hone.db", "hone.db-wal", "hone.db-shm", "hone.lock", "hone.board", "hone.log"
    };
    for (size_t i = 0; i < HONE_COUNT(files); i++)
        protect(files[i], mode);
}

static void a_read_only_directory_answers_queries_and_refuses_the_rest(void **state)
{
    static const char *const queries[] = {
        ("best " TUNED_GEMM),
        "best gemm m=32 n=64 k=64",
        "jobs",
        "trials 1",
        "watch 1",
        "misses",
        ("history " TUNED_GEMM),
        "nightly list",
        "ops",
        "devices",
        "export",
    };
    static const char *const refused[] = { SUBMIT, ("pin " TUNED_GEMM), "misses --clear", "gc", "cancel 1", "status" };
    const char *replies[HONE_COUNT(queries)];
    expect_hone(0, "tune " TUNED_GEMM " --trials 2");
    for (size_t i = 0; i < HONE_COUNT(queries); i++)
        replies[i] = expect_hone(0, "%s --json", queries[i])->out;
    kill_daemon(); /* which leaves commits in the log */
    assert_true(mkdir("outputs", 0700) == 0 && chdir("outputs") == 0);
    protect(".", 0500);
    protect_files(0400);
    const char *before = store_bytes();
    for (size_t i = 0; i < HONE_COUNT(queries); i++)
        assert_string_equal(expect_hone(0, "%s --json", queries[i])->out, replies[i]);
    for (size_t i = 0; i < HONE_COUNT(refused); i++)
        assert_contains(expect_hone(3, "%s", refused[i])->err, "Permission denied");
    assert_string_equal(match_without_a_daemon(), "exact");
    expect_hone(0, "report --out page.html");
    expect_hone(0, "backup copy.db");
    assert_string_equal(store_bytes(), before);

    protect_files(0600);
    assert_contains(expect_hone(3, SUBMIT)->err, "hone.sock: Permission denied");
    assert_string_equal(expect_hone(0, "%s --json", queries[0])->out, replies[0]);
    protect(".", 0700);
    expect_hone(0, "watch %lld", integer_at(hone_json(SUBMIT), "job"));
}

static void a_backup_answers_from_a_read_only_directory(void **state)
{
    set_variable("POCL_CACHE_DIR", NULL);
    const char *answer = print_json(hone_json("best gemm m=32 n=64 k=64"));
    assert_int_equal(mkdir("shelf", 0700), 0);
    expect_hone(0, "backup shelf/hone.db");
    protect("shelf", 0500);
    set_variable("HONE_HOME", at_home("shelf"));
    assert_string_equal(print_json(hone_json("best gemm m=32 n=64 k=64")), answer);
    assert_contains(expect_hone(0, "stop")->out, "no daemon is running");
    protect("shelf", 0700);
}

static void a_job_waits_out_a_read_only_store(void **state)
{
    make_store();
    open_other_program("UPDATE jobs SET state = 'running'; DELETE FROM job_results");
    close_other_program();
    protect("hone.db", 0400);
    assert_refused_untouched("hone.db: Permission denied; check its permissions");
    assert_contains(expect_hone(3, "watch 1")->err, "hone.db: Permission denied");
    assert_string_equal(text_at(hone_json("best " TUNED_GEMM), "match"), "exact");
    write_file("plan.json", quoted("{'window': '1h', 'suites': [{'operations': 'gemm', 'shapes': {'m': 8}}]}"));
    assert_contains(expect_hone(3, "nightly run plan.json --slurm --work-dir work")->err, "hone.db: Permission denied");
    protect("hone.db-shm", 0400);
    protect("hone.db", 0600);
    assert_string_equal(text_at(hone_json("watch 1"), "state"), "done");
}

/* Root then meets a file's mode as any owner does, and so does every program that it starts. */
static int give_up_overriding_permissions(void **state)
{
    struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    if (syscall(SYS_capget, &header, sets) != 0)
        return -1;
    sets[0].effective &= ~CAP_TO_MASK(CAP_DAC_OVERRIDE);
    sets[0].permitted &= ~CAP_TO_MASK(CAP_DAC_OVERRIDE);
    sets[0].inheritable &= ~CAP_TO_MASK(CAP_DAC_OVERRIDE);
    return syscall(SYS_capset, &header, sets) == 0 ? prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) : -1;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fault_test(a_damaged_store_answers_but_is_not_written),
        fault_test(a_damaged_backup_is_not_made_a_store),
        fault_test(a_store_that_was_cut_short_keeps_its_log),
        fault_test(damage_under_the_daemon_stops_writes_until_it_is_mended),
        fault_test(no_job_is_acknowledged_into_a_file_that_is_gone),
        fault_test(a_newer_store_is_refused_untouched),
        fault_test(a_disk_too_full_for_the_log_is_named),
        fault_test(a_read_only_directory_answers_queries_and_refuses_the_rest),
        fault_test(a_backup_answers_from_a_read_only_directory),
        fault_test(a_job_waits_out_a_read_only_store),
    };
    return cmocka_run_group_tests(tests, give_up_overriding_permissions, NULL);
}
