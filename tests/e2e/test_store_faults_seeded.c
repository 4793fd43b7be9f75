/* Random faults of the disk, and random damage. HONE_FAULT_ROUNDS and HONE_FAULT_SEED make a longer or another run. A
 * seed fixes the faults' kinds, rates and draws, though not which thread meets each. */
#include "core/clock.h"
#include "core/random.h"
#include "tests/support/store_faults.h"

#include <signal.h>
#include <stdio.h>

#define JOBS_PER_ROUND 3
#define TRIALS 8
#define MOST_UNFINISHED 12

static uint64_t seed;
static long rounds;

static struct acknowledged {
    long long job;
    const cJSON *reported;
} * jobs;
static size_t job_count, refusals;

static int draw(int bound)
{
    return (int)hone_random_below(&seed, (uint64_t)bound);
}

/* NULL after an error, which must be the store's and name its cause. */
static const cJSON *call(struct wire *wire, const char *method, const char *params)
{
    const cJSON *reply = wire_call(wire, method, params);
    if (!hone_json_get(reply, "error"))
        return json_at(reply, "result");
    const char *message = text_at(reply, "error.message");
    if (integer_at(reply, "error.code") != HONE_IO || !(strstr(message, "I/O error") || strstr(message, "is full")))
        give_up("%s: %s", method, print_json(reply));
    refusals++;
    return NULL;
}

static void submit_one(struct wire *wire, long serial)
{
    const cJSON *result = call(wire, "submit",
                               format("{'op': 'gemm', 'device': 'sim:910b%d', 'trials': %d, 'strategy': 'random',"
                                      " 'problems': [{'shape': {'m': %ld, 'n': 64, 'k': 64}}]}",
                                      1 + draw(4), TRIALS, 16 + serial));
    if (result)
        jobs[job_count++].job = integer_at(result, "job");
}

static void read_latest_trials(struct wire *wire)
{
    for (size_t i = job_count > JOBS_PER_ROUND ? job_count - JOBS_PER_ROUND : 0; i < job_count; i++) {
        const cJSON *result = call(wire, "trials", format("{'job': %lld}", jobs[i].job));
        jobs[i].reported = result ? json_at(result, "trials") : jobs[i].reported;
    }
}

static long unfinished(void)
{
    return strtol(query("SELECT count(*) FROM jobs WHERE state IN ('queued', 'running')"), NULL, 10);
}

/* Syncs and truncations are rare, and a commit has many writes. */
static void draw_faults(void)
{
    static const int highest[DISK_SEEDED_COUNT] = {
        [DISK_FULL] = 30, [DISK_TORN_WRITE] = 30, [DISK_SYNC] = ALWAYS, [DISK_TRUNCATE] = ALWAYS, [DISK_READ] = 10
    };
    for (size_t fault = 0; fault < DISK_SEEDED_COUNT; fault++)
        disk->per_mille[fault] = draw(2) ? 1 + (unsigned)draw(highest[fault]) : 0;
}

static unsigned injected(void)
{
    unsigned total = 0;
    for (size_t fault = 0; fault < DISK_SEEDED_COUNT; fault++)
        total += disk->injected[fault];
    return total;
}

static void no_job_or_trial_is_lost_or_doubled(void **state)
{
    struct process *daemon = start_faulty_daemon();
    struct wire *wire = wire_open();
    long round = 0, endings = 0;
    jobs = kept_memory((size_t)(rounds + 100) * JOBS_PER_ROUND * sizeof *jobs);
    disk->seed = hone_random(&seed);
    for (; round < rounds || (injected() == 0 && round < rounds + 100); round++) {
        draw_faults();
        for (long i = 0; i < JOBS_PER_ROUND; i++)
            submit_one(wire, round * JOBS_PER_ROUND + i);
        hone_sleep(0.001 * draw(200));
        read_latest_trials(wire);
        if (draw(4) == 0) {
            bool killed = draw(2);
            kill(daemon->pid, killed ? SIGKILL : SIGTERM);
            expect_exit(killed ? 128 + SIGKILL : 0, daemon);
            endings++;
            disk->per_mille[DISK_READ] = 0; /* A store that cannot be read is not opened. */
            daemon = start_faulty_daemon();
            close_wires();
            wire = wire_open();
        }
        heal_disk();
        wait_until(unfinished() <= MOST_UNFINISHED);
    }
    wait_until(unfinished() == 0);

    assert_true(injected() > 0);
    assert_string_equal(query("SELECT job || ': ' || state || ', ' || trials || ' trials, ' || ifnull(message, '')"
                              " FROM job_list WHERE state != 'done' OR trials != %d",
                              TRIALS),
                        "");
    assert_string_equal(query("SELECT count(*) FROM jobs"), format("%zu", job_count));
    assert_string_equal(query("SELECT count(*) FROM answers"), format("%zu", job_count));
    for (size_t i = 0; i < job_count; i++) {
        assert_true(i == 0 || jobs[i].job > jobs[i - 1].job);
        assert_trials_kept(wire, jobs[i].job, jobs[i].reported);
    }
    assert_nothing_doubled();
    printf("%ld rounds, %ld restarts, %zu jobs done, %zu requests refused; %u full, %u torn writes, %u syncs,"
           " %u truncations and %u reads failed\n",
           round, endings, job_count, refusals, disk->injected[DISK_FULL], disk->injected[DISK_TORN_WRITE],
           disk->injected[DISK_SYNC], disk->injected[DISK_TRUNCATE], disk->injected[DISK_READ]);
}

static void a_damaged_table_or_index_is_never_written_over(void **state)
{
    expect_hone(0, "tune " TUNED_GEMM " --trials 4");
    expect_hone(0, "stop");
    const cJSON *roots = parse_json(query("SELECT json_group_array(rootpage) FROM sqlite_schema WHERE rootpage > 0"));
    for (long round = 0; round < rounds / 2; round++) {
        char page[PAGE_BYTES];
        long number = cJSON_GetArrayItem(roots, draw(cJSON_GetArraySize(roots)))->valueint;
        for (size_t i = 0; i < sizeof page; i++)
            page[i] = (char)draw(256);
        swap_page(number, page);
        const char *before = store_bytes();
        const struct process *best = run_hone("best " TUNED_GEMM);
        if (best->status != 0)
            assert_contains(best->err, "move it away");
        assert_contains(expect_hone(3, "submit " TUNED_GEMM)->err, "move it away");
        expect_hone(0, "stop");
        assert_string_equal(store_bytes(), before);
        swap_page(number, page);
    }
}

static long setting(const char *name, long usual)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : usual;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fault_test(no_job_or_trial_is_lost_or_doubled),
        fault_test(a_damaged_table_or_index_is_never_written_over),
    };
    rounds = setting("HONE_FAULT_ROUNDS", 6);
    seed = (uint64_t)setting("HONE_FAULT_SEED", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
