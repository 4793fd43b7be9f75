/* A store that cannot be written for a while: the cause is named, queries go on, and so does the work afterwards. */
#include "tests/support/store_faults.h"

#include <signal.h>
#include <sys/resource.h>

#define OTHER_GEMM "gemm m=96 n=64 k=64 --device sim:910b2 --trials 2"

static struct process *honed;

static const struct obstacle {
    const char *name, *cause;
    enum { INJECTED, SIZE_LIMIT, LOCK } kind;
    enum disk_fault fault;
} obstacles[] = {
    { "a full disk", "disk is full; free some space", INJECTED, DISK_FULL },
    { "torn writes", "disk I/O error: Input/output error", INJECTED, DISK_TORN_WRITE },
    { "a shared file system", "locking protocol; its file system must have locks", INJECTED, DISK_LOCK_PROTOCOL },
    { "a limit on the size of files", "disk I/O error: File too large", SIZE_LIMIT, 0 },
    { "another program's lock", "locked; another program holds a transaction", LOCK, 0 },
};

static void set_obstacle(const struct obstacle *obstacle, bool present)
{
    struct rlimit limit;
    switch (obstacle->kind) {
    case INJECTED:
        disk->per_mille[obstacle->fault] = present ? ALWAYS : 0;
        break;
    case SIZE_LIMIT:
        getrlimit(RLIMIT_FSIZE, &limit);
        limit.rlim_cur = present ? 0 : limit.rlim_cur;
        assert_int_equal(prlimit(honed->pid, RLIMIT_FSIZE, &limit, NULL), 0);
        break;
    case LOCK:
        present ? open_other_program("BEGIN IMMEDIATE") : close_other_program();
    }
}

static long long submit_endless_job(struct wire *wire)
{
    const char *problems = "{'shape': {'m': 16, 'n': 256, 'k': 256}}";
    for (int m = 32; m < 4000; m += 16)
        problems = format("%s, {'shape': {'m': %d, 'n': 256, 'k': 256}}", problems, m);
    const char *params = "{'op': 'gemm', 'device': 'sim:910b2', 'strategy': 'exhaustive', 'time': '10h', 'problems': [";
    return integer_at(wire_call(wire, "submit", format("%s%s]}", params, problems)), "result.job");
}

static long count_trials(long long job)
{
    return strtol(query("SELECT count(*) FROM trials WHERE job_id = %lld", job), NULL, 10);
}

static void assert_queries_go_on(const cJSON *answer)
{
    assert_string_equal(print_json(hone_json("best " TUNED_GEMM)), print_json(answer));
    assert_int_equal(size_at(hone_json("jobs"), "jobs"), 3);
}

static void jobs_outlast(void **state)
{
    const struct obstacle *obstacle = *state;
    honed = start_faulty_daemon();
    struct wire *wire = wire_open();
    expect_hone(0, "tune " TUNED_GEMM " --trials 2");
    const cJSON *answer = hone_json("best " TUNED_GEMM);
    long long running = submit_endless_job(wire), queued = submit(OTHER_GEMM);
    struct process *watcher = start("hone", "watch %lld", running);
    wait_until(count_trials(running) > 0);

    set_obstacle(obstacle, true);
    await_output(watcher, obstacle->cause);
    assert_contains(expect_hone(3, "submit " OTHER_GEMM)->err, obstacle->cause);
    assert_contains(text_at(hone_json("status"), "store_error"), obstacle->cause);
    assert_queries_go_on(answer);
    const cJSON *reported = json_at(wire_call(wire, "trials", format("{'job': %lld}", running)), "result.trials");

    set_obstacle(obstacle, false);
    wait_until(count_trials(running) > cJSON_GetArraySize(reported));
    assert_string_equal(text_at(hone_json("cancel %lld", running), "state"), "cancelled");
    assert_string_equal(text_at(hone_json("watch %lld", queued), "state"), "done");
    assert_true(cJSON_IsNull(json_at(hone_json("status"), "store_error")));
    await_output(honed, "the store works again");
    assert_trials_kept(wire, running, reported);
    assert_queries_go_on(answer);
    assert_nothing_doubled();
}

static void a_daemon_starts_and_answers_without_writing(void **state)
{
    expect_hone(0, "tune " TUNED_GEMM " --trials 2");
    const cJSON *answer = hone_json("best " TUNED_GEMM);
    long long running = submit_endless_job(wire_open()), queued = submit(OTHER_GEMM);
    wait_until(count_trials(running) > 0);
    kill_daemon();
    long trials = count_trials(running);

    disk->per_mille[DISK_FULL] = ALWAYS;
    open_other_program("BEGIN IMMEDIATE");
    honed = start_faulty_daemon();
    assert_queries_go_on(answer);
    close_other_program();
    await_output(honed, "disk is full");
    assert_contains(expect_hone(3, "cancel %lld", queued)->err, "disk is full");
    heal_disk();
    wait_until(count_trials(running) > trials);
    assert_string_equal(job_state(queued), "queued");
}

static void misses_are_listed_while_none_can_be_stored(void **state)
{
    start_faulty_daemon();
    expect_hone(0, "best " TUNED_GEMM);
    expect_hone(0, "best gemm m=32 n=64 k=64 --device sim:910b2");
    assert_int_equal(size_at(hone_json("misses"), "misses"), 2);
    expect_hone(0, "tune " TUNED_GEMM " --trials 1");

    disk->per_mille[DISK_FULL] = ALWAYS;
    expect_hone(0, "best gemm m=48 n=64 k=64 --device sim:910b2");
    assert_contains(expect_hone(3, "misses --clear")->err, "disk is full");
    for (int look = 0; look < 2; look++, heal_disk()) {
        const cJSON *listing = hone_json("misses");
        assert_int_equal(size_at(listing, "misses"), 1);
        assert_int_equal(integer_at(listing, "misses.0.shape.m"), 32);
        assert_null(hone_json_get(json_at(listing, "misses.0"), "message"));
        assert_int_equal(integer_at(listing, "dropped"), 1);
    }
}

static bool pin_another(struct wire *wire)
{
    static int m;
    const char *params = format("{'op': 'gemm', 'device': 'sim:910b2', 'shape': {'m': %d, 'n': 64, 'k': 64}}", ++m);
    return hone_json_get(wire_call(wire, "pin", params), "result");
}

static const char *store_error(struct wire *wire)
{
    return hone_json_text(json_at(wire_call(wire, "status", "{}"), "result"), "store_error", "");
}

/* SQLite syncs when it begins a log and at a checkpoint, and would tell nobody of the second. */
static void failing_syncs_are_named(void **state)
{
    expect_hone(0, "devices");
    expect_hone(0, "stop");
    start_faulty_daemon();
    struct wire *wire = wire_open();
    disk->per_mille[DISK_SYNC] = ALWAYS;
    assert_false(pin_another(wire));
    assert_contains(store_error(wire), "disk I/O error: Input/output error");
    heal_disk();
    assert_true(pin_another(wire));

    int pins = 1;
    for (disk->per_mille[DISK_SYNC] = ALWAYS; !store_error(wire)[0]; pins++)
        assert_true(pins < 1000 && pin_another(wire));
    assert_contains(store_error(wire), "disk I/O error: Input/output error");
    heal_disk();
    assert_true(pin_another(wire));
    assert_string_equal(store_error(wire), "");
    kill_daemon();
    assert_string_equal(query("SELECT count(*) FROM pins"), format("%d", pins + 1));
    assert_nothing_doubled();
}

static void a_failing_read_is_not_taken_for_damage(void **state)
{
    expect_hone(0, "devices");
    expect_hone(0, "stop");
    honed = start_faulty_daemon();
    struct wire *wire = wire_open();
    disk->per_mille[DISK_READ] = ALWAYS / 5;
    wait_until(!pin_another(wire) && !has_ended(honed) && strstr(honed->err, "a page cannot be read"));
    assert_lacks(honed->err, "damaged");
    heal_disk();
    wait_until(pin_another(wire));
}

/* The log is written over and over, so the store may go on working when a compiler no longer can. */
static void a_full_disk_is_not_held_against_configs(void **state)
{
    start_faulty_daemon();
    disk->per_mille[DISK_NO_ROOM_TO_BUILD] = ALWAYS;
    struct process *tune = start("hone", "tune " SHORT_JOB);
    await_output(tune, "waiting: the disk is full");
    expect_hone(0, "tune " TUNED_GEMM " --trials 1");
    assert_int_equal(count_trials(1), 0);
    heal_disk();
    expect_exit(0, tune);
    assert_string_equal(query("SELECT group_concat(status) FROM trials WHERE job_id = 1"), "ok,ok");
}

static void an_unfit_file_system_or_library_is_named(void **state)
{
    disk->per_mille[DISK_OLD_SQLITE] = ALWAYS;
    assert_contains(expect_exit(3, launch_faulty_daemon())->err, "needs SQLite 3.38");
    heal_disk();
    disk->per_mille[DISK_NO_SHARED_MEMORY] = ALWAYS;
    assert_contains(expect_exit(3, launch_faulty_daemon())->err, "cannot hold a write-ahead log; set HONE_HOME");
    heal_disk();
    disk->per_mille[DISK_FULL] = ALWAYS;
    assert_contains(expect_exit(3, launch_faulty_daemon())->err, "disk is full");
    expect_hone(0, "tune " TUNED_GEMM " --trials 1");
}

int main(void)
{
    struct CMUnitTest tests[6 + HONE_COUNT(obstacles)] = {
        fault_test(a_daemon_starts_and_answers_without_writing), fault_test(failing_syncs_are_named),
        fault_test(a_failing_read_is_not_taken_for_damage),      fault_test(a_full_disk_is_not_held_against_configs),
        fault_test(an_unfit_file_system_or_library_is_named),    fault_test(misses_are_listed_while_none_can_be_stored),
    };
    for (size_t i = 0; i < HONE_COUNT(obstacles); i++)
        tests[6 + i] =
            (struct CMUnitTest){ obstacles[i].name, jobs_outlast, fault_setup, fault_teardown, (void *)&obstacles[i] };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
