/* Jobs: their order, their budgets, and what ends or interrupts them. */
#include "client/launch.h"
#include "tests/support/jobs.h"

#include <signal.h>

static int count_reused(const cJSON *trials)
{
    const cJSON *trial;
    int count = 0;
    cJSON_ArrayForEach (trial, trials)
        count += hone_json_flag(trial, "reused");
    return count;
}

static void a_higher_priority_interrupts_and_a_lower_one_waits(void **state)
{
    long long endless = submit(ENDLESS_JOB);
    await_trial(endless);
    long long low = submit(SHORT_JOB " --priority -1"), equal = submit(ENDLESS_JOB);
    long long high = submit(SHORT_JOB " --priority 5");
    assert_string_equal(text_at(hone_json("watch %lld", high), "state"), "done");
    wait_until(strcmp(job_state(endless), "running") == 0);
    assert_string_equal(job_state(equal), "queued");

    expect_hone(0, "cancel %lld", endless);
    await_trial(equal);
    assert_string_equal(job_state(low), "queued");
    expect_hone(0, "cancel %lld", equal);
    expect_hone(0, "watch %lld", low);
}

static void cancelling_keeps_the_trials(void **state)
{
    long long running = submit(ENDLESS_JOB), queued = submit(SHORT_JOB);
    struct process *watch = start("hone", "watch %lld --json", running);
    await_trial(running);
    assert_contains(expect_hone(0, "cancel %lld", queued)->out, "cancelled");
    assert_string_equal(text_at(hone_json("cancel %lld", running), "state"), "cancelled");
    assert_string_equal(text_at(parse_json(expect_exit(1, watch)->out), "state"), "cancelled");
    assert_true(size_at(job_trials(running), "") > 0);
    assert_int_equal(size_at(job_trials(queued), ""), 0);

    expect_hone(0, "stop");
    assert_string_equal(job_state(running), "cancelled");
    assert_string_equal(job_state(queued), "cancelled");
}

static void cancelling_leaves_a_finished_job_done(void **state)
{
    long long job = integer_at(hone_json("tune " SHORT_JOB), "job");
    assert_contains(expect_hone(0, "cancel %lld", job)->out, "already ended: done");
    assert_string_equal(job_state(job), "done");
}

static void survive(int signal)
{
    long long running = submit(ENDLESS_JOB), queued = submit(SHORT_JOB);
    struct process *watch = start("hone", "watch %lld", running);
    await_output(watch, "trial");
    int tried = size_at(job_trials(running), "");
    pid_t daemon = daemon_pid();
    if (signal)
        assert_int_equal(kill(daemon, signal), 0);
    else
        expect_hone(0, "stop");
    assert_contains(expect_exit(3, watch)->err, "resumes at its next start");
    assert_int_equal(hone_remote_await_exit(daemon, &(struct hone_error){ 0 }), HONE_OK);

    assert_true(size_at(job_trials(running), "") >= tried);
    wait_until(size_at(job_trials(running), "") > tried);
    assert_string_equal(job_state(queued), "queued");
    expect_hone(0, "cancel %lld", running);
    assert_string_equal(text_at(hone_json("watch %lld", queued), "state"), "done");
    assert_string_equal(query("PRAGMA integrity_check"), "ok");
}

static void the_queue_survives_a_stop(void **state)
{
    survive(0);
}

static void the_queue_survives_sigterm(void **state)
{
    survive(SIGTERM);
}

static void the_queue_survives_sigkill(void **state)
{
    survive(SIGKILL);
}

static void trials_are_reused_unless_remeasured(void **state)
{
    const cJSON *first = job_trials(integer_at(hone_json("tune " SHORT_JOB), "job"));
    const cJSON *second = job_trials(integer_at(hone_json("tune " SHORT_JOB), "job"));
    const cJSON *third = job_trials(integer_at(hone_json("tune " SHORT_JOB " --remeasure"), "job"));
    assert_int_equal(size_at(first, ""), 2);
    assert_int_equal(count_reused(first), 0);
    assert_int_equal(count_reused(second), 2);
    assert_int_equal(size_at(third, ""), 2);
    assert_int_equal(count_reused(third), 0);
}

static void every_strategy_keeps_to_its_budget(void **state)
{
    static const char *const strategies[] = { "auto", "exhaustive", "random", "local" };
    for (size_t i = 0; i < HONE_COUNT(strategies); i++) {
        const cJSON *result =
            hone_json("tune twice.json n=%zu --param VARIANT=1,2,3,4 --trials 3 --strategy %s", i + 1, strategies[i]);
        assert_int_equal(size_at(job_trials(integer_at(result, "job")), ""), 3);
    }
    assert_string_equal(text_at(hone_json("tune " ENDLESS_JOB " --time 1s"), "state"), "done");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        job_test(a_higher_priority_interrupts_and_a_lower_one_waits),
        job_test(cancelling_keeps_the_trials),
        job_test(cancelling_leaves_a_finished_job_done),
        job_test(the_queue_survives_a_stop),
        job_test(the_queue_survives_sigterm),
        job_test(the_queue_survives_sigkill),
        job_test(trials_are_reused_unless_remeasured),
        job_test(every_strategy_keeps_to_its_budget),
    };
    return cmocka_run_group_tests_name("queue", tests, NULL, NULL);
}
