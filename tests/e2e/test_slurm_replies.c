/* What Slurm's commands may print, by their manuals, that the private cluster of tests/slurm/ does not. */
#include "tests/support/process.h"

#include <signal.h>
#include <sys/stat.h>

#define RUN "nightly run plan.json --slurm --shards 2"

static void write_command(const char *name, const char *script)
{
    write_file(format("bin/%s", name), format("#!/bin/sh\ncd \"$HONE_HOME\"\n%s\n", script));
    assert_int_equal(chmod(format("bin/%s", name), 0700), 0);
}

static int setup(void **state)
{
    if (home_setup(state) != 0)
        return -1;
    write_file("shapes.csv", "m,n,k\n64,64,64\n128,64,64\n");
    write_file("plan.json", quoted("{'window': '10m', 'slurm': {'retries': 0},"
                                   " 'suites': [{'operations': 'gemm', 'shapes': 'shapes.csv', 'devices': 'sim'}]}"));
    write_command("sbatch", "exit 1");
    write_command("squeue", "exit 1");
    write_command("scancel", "echo \"$@\" > cancelled");
    set_variable("PATH", format("%s:%s", at_home("bin"), getenv("PATH")));
    set_variable("SBATCH_CLUSTERS", NULL);
    set_variable("SLURM_CLUSTERS", NULL);
    return 0;
}

static void an_id_is_found_in_a_sites_banner_and_a_held_task_is_waiting(void **state)
{
    write_command("sbatch", "echo '2 days to the maintenance'; echo '77;east'; echo; echo '-- 100 hours left --'");
    write_command("squeue", "echo 'CLUSTER: east'; echo '78 N/A RUNNING None'; test -e cancelled && exit\n"
                            "echo '77 1 RESV_DEL_HOLD ReservationDeleted'; echo '77 2 REVOKED None'");
    struct process *night = start("hone", RUN " --json");
    await_output(night, "shard 1 waits in the queue: ReservationDeleted");
    assert_int_equal(kill(night->pid, SIGINT), 0);
    const cJSON *summary = parse_json(finish(night)->out);
    assert_int_equal(integer_at(summary, "shards.0.slurm_job"), 77);
    assert_contains(text_at(summary, "shards.1.message"), "ended as REVOKED");
    assert_string_equal(read_file("cancelled"), "--quiet 77\n");
}

static void each_refusal_names_its_cause(void **state)
{
    static const char *const cases[][2] = {
        { "echo 'Batch job submission failed: Invalid job array specification' >&2; exit 1", "MaxArraySize" },
        { "exit 9", "sbatch failed with exit status 9" },
        { "kill -KILL $$", "sbatch failed with signal 9" },
        { "true", "sbatch printed no job id" },
        { "echo '22.05.8 is the version'", "sbatch printed no job id" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        write_command("sbatch", cases[i][0]);
        assert_contains(expect_hone(2, RUN)->err, cases[i][1]);
    }
}

static void an_array_goes_only_where_it_can_be_followed(void **state)
{
    assert_contains(expect_hone(2, RUN " --sbatch=-vW")->err, "'-vW' cannot be passed on");
    expect_hone(0, RUN " --dry-run --sbatch=-Hv --sbatch=-Ca100 --sbatch=--wait-all-nodes=1");
    set_variable("SBATCH_CLUSTERS", "east");
    assert_contains(expect_hone(2, RUN)->err, "name the cluster in SLURM_CLUSTERS");
    set_variable("SLURM_CLUSTERS", "east");
    expect_hone(0, RUN " --dry-run");
    set_variable("SBATCH_CLUSTERS", NULL);
    set_variable("SLURM_CLUSTERS", "east,west");
    assert_contains(expect_hone(2, RUN)->err, "must name one cluster");
}

#define replies_test(function) cmocka_unit_test_setup_teardown(function, setup, home_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        replies_test(an_id_is_found_in_a_sites_banner_and_a_held_task_is_waiting),
        replies_test(each_refusal_names_its_cause),
        replies_test(an_array_goes_only_where_it_can_be_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
