/* Nights on a real Slurm cluster. */
#include "tests/slurm/cluster.h"
#include "tests/support/stores.h"

#include <glob.h>
#include <math.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#define ODD "it's 100%A \"$HOME\" `x`"
#define RUN "nightly run plan.json --slurm"
#define TASK "$SLURM_ARRAY_TASK_ID"

static const char *only_file(const char *pattern)
{
    glob_t found = { 0 };
    const char *path =
        glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1 ? format("%s", found.gl_pathv[0]) : "";
    globfree(&found);
    return path;
}

static void set_prolog(const char *script)
{
    write_file("prolog", format("cd \"$HONE_HOME\"\n%s\n", script));
    set_variable("TEST_PROLOG", at_home("prolog"));
}

static void write_plan(const char *members, const char *suite)
{
    write_file("plan.json", format("{%s%s}", members, quoted(format("'window': '10m', 'suites': [%s]", suite))));
    mkdir("local", 0700);
    set_variable("SLURM_TMPDIR", at_home("local"));
}

/* Six problems of two configs each, so that a night ends as soon as it has tried them all. */
static void write_short_plan(const char *members, const char *device)
{
    write_file("shapes.csv", "m,n,k\n64,64,64\n128,64,64\n192,64,64\n64,128,64\n64,192,64\n64,64,128\n");
    write_plan(members, format("{'name': 'small', 'operations': 'gemm', 'shapes': 'shapes.csv', 'devices': '%s',"
                               " 'params': {'l1_m': [64, 128], 'l1_n': [128], 'l1_k': [256], 'l0_k': [64],"
                               "            'swizzle_offset': [3], 'swizzle_dir': [0]}}",
                               device));
}

static void expect_shard(const cJSON *summary, int number, const char *state, int attempts)
{
    const cJSON *shard = json_at(summary, format("shards.%d", number - 1));
    if (strcmp(text_at(shard, "state"), state) != 0 || integer_at(shard, "attempts") != attempts)
        give_up("shard %d is not %s after %d attempts: %s", number, state, attempts, print_json(summary));
}

static void expect_nothing_left(void)
{
    assert_string_equal(slurm("squeue --noheader --name=hone-plan"), "");
    assert_int_equal(count_files("local/*") + count_files("hone-night-*"), 0);
}

static void shards_are_merged_into_one_night_and_the_next_is_seeded(void **state)
{
    write_short_plan("\"slurm\": {\"shards\": 2, \"partition\": \"night\", \"sbatch\": [\"--comment=a b; $(c)\"],"
                     " \"work_dir\": \"it's 100%A \\\"$HOME\\\" `x`\"},",
                     "sim:910b2");
    set_prolog("squeue --noheader --jobs=${SLURM_ARRAY_JOB_ID}_" TASK " --format='%P|%b|%k|%l' > asked-" TASK);
    const cJSON *summary =
        hone_json(RUN " --shards 3 --partition spare --gres widget:1 --sbatch=--time=7 --junit night.xml");
    assert_int_equal(size_at(summary, "shards"), 3);
    for (int i = 1; i <= 3; i++) {
        expect_shard(summary, i, "done", 1);
        assert_int_equal(integer_at(summary, format("shards.%d.problems", i - 1)), 2);
        assert_contains(read_file(format("asked-%d", i)), "spare|gres");
        assert_contains(read_file(format("asked-%d", i)), "widget:1|a b; $(c)|7:00\n");
    }
    assert_int_equal(integer_at(summary, "suites.0.tuned"), 6);
    assert_contains(read_file("night.xml"), "failures=\"0\"");
    assert_string_equal(text_at(hone_json("best gemm m=192 n=64 k=64 --device sim:910b2"), "match"), "exact");
    assert_string_equal(query("SELECT count(*) || ' ' || min(state) FROM nights"), "1 done");
    const char *trials = query("SELECT count(*) FROM trials");
    assert_true(strtol(trials, NULL, 10) >= 12);
    assert_int_equal(rmdir(ODD), 0);
    expect_nothing_left();

    summary = hone_json("nightly run plan.json");
    assert_int_equal(size_at(summary, "shards"), 2);
    assert_int_equal(integer_at(summary, "suites.0.checked"), 6);
    assert_string_equal(query("SELECT count(*) FROM trials"), trials);
    assert_string_equal(query("SELECT count(*) FROM nights"), "2");
}

static void a_failed_shard_is_retried_then_reported_and_the_others_are_kept(void **state)
{
    write_short_plan(quoted("'slurm': {'shards': 3, 'retries': 1},"), "sim:910b2");
    set_prolog("if [ " TASK " = 2 ] || { [ " TASK " = 1 ] && mkdir failed-once; }; then\n"
               "    echo 'print the node is on fire'; exit 1\nfi");
    const struct process *night = expect_hone(1, RUN " --json --junit night.xml");
    const cJSON *summary = parse_json(night->out);
    expect_shard(summary, 1, "done", 2);
    expect_shard(summary, 2, "failed", 2);
    expect_shard(summary, 3, "done", 1);
    assert_contains(night->err, "shard 1 will be retried");
    assert_contains(read_file(text_at(summary, "shards.1.log")), "the node is on fire");
    assert_contains(text_at(summary, "failed_suites.0.message"), "the node is on fire");
    assert_contains(read_file("night.xml"), "shard 2 did not finish in 2 attempts");
    assert_string_equal(query("SELECT count(*) FROM answers"), "4");
    assert_int_equal(count_files("hone-night-*/*"), count_files("hone-night-*/*.log"));
}

static void a_regression_fails_the_night_but_not_its_shard(void **state)
{
    set_chip("");
    write_short_plan("", "sim:lab");
    expect_hone(0, "nightly run plan.json");
    set_chip("'conditions': {'faults': [{'shape': {'m': 192}, 'slowdown': 1.5}]}");
    const cJSON *summary = parse_json(expect_hone(1, RUN " --shards 2 --json")->out);
    expect_shard(summary, 1, "done", 1);
    expect_shard(summary, 2, "done", 1);
    assert_int_equal(integer_at(summary, "regressions"), 1);
    assert_string_equal(text_at(summary, "findings.0.kind"), "slower");
    assert_int_equal(integer_at(summary, "findings.0.shape.m"), 192);
    assert_int_equal(size_at(summary, "failed_suites"), 0);
    expect_nothing_left();
}

/* In the private store of the one task that runs. */
static int trials_on_node(void)
{
    sqlite3 *db = NULL;
    sqlite3_stmt *row = NULL;
    int count = 0;
    if (sqlite3_open_v2(only_file("local/*/hone.db"), &db, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
        sqlite3_prepare_v2(db, "SELECT count(*) FROM trials", -1, &row, NULL) == SQLITE_OK &&
        sqlite3_step(row) == SQLITE_ROW)
        count = sqlite3_column_int(row, 0);
    sqlite3_finalize(row);
    sqlite3_close(db);
    return count;
}

static long trials_here(void)
{
    return strtol(query("SELECT count(*) FROM trials"), NULL, 10);
}

/* A user's kernel, with a data file, and more configs than any test will wait for. */
static void write_endless_plan(void)
{
    write_file("twice.cl", "__kernel void twice(__global float *out, __global const float *src)\n"
                           "{ out[get_global_id(0)] = 2 * src[get_global_id(0)]; }\n");
    write_file("src.bin", "AAAABBBBCCCCDDDD");
    write_file("twice.json",
               quoted("{'kind': 'twice', 'source': 'twice.cl', 'shape': ['n'], 'params': {'V': {'range': [1, 50000]}},"
                      " 'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write'},"
                      "  {'name': 'src', 'dtype': 'fp32', 'size': 'n', 'access': 'read', 'fill': {'file': 'src.bin'}}],"
                      " 'launches': [{'kernel': 'twice', 'global': ['n'], 'local': [1]}]}"));
    write_plan("", "{'operations': 'twice.json', 'shapes': {'n': 4}, 'strategy': 'exhaustive', 'trials': 50000}");
}

static void what_a_task_has_survives_preemption_and_ctrl_c(void **state)
{
    write_endless_plan();
    struct process *night = start("hone", RUN " --sbatch=--time=5 --json");
    wait_until(has_ended(night) || trials_on_node() >= 3);
    assert_contains(read_file(only_file("hone-night-*/*.log")), "for up to 4m");
    slurm("sbatch --partition=urgent --exclusive --output=/dev/null --wrap=true");
    await_output(night, "will be retried");
    assert_contains(night->err, "PREEMPTED");
    long kept = trials_here();
    assert_true(kept >= 3);

    const char *other = slurm("sbatch --parsable --hold --job-name=hone-plan --output=/dev/null --wrap=true");
    wait_until(has_ended(night) || trials_on_node() > kept);
    kill(-night->pid, SIGINT);
    const cJSON *summary = parse_json(expect_exit(130, night)->out);
    expect_shard(summary, 1, "cancelled", 2);
    assert_string_equal(text_at(summary, "state"), "interrupted");
    assert_true(trials_here() > kept);
    assert_string_equal(query("SELECT count(*) - count(DISTINCT config) + sum(status != 'ok') FROM trials"), "0");
    assert_string_equal(query("SELECT count(*) FROM jobs WHERE state IN ('queued', 'running')"), "0");
    assert_string_equal(slurm("squeue --noheader --format=%%i"), other);
    assert_int_equal(count_files("local/*") + count_files("hone-night-*"), 0);
}

static void a_night_outlasts_a_restart_of_the_controller(void **state)
{
    write_short_plan("", "sim:910b2");
    set_variable("SQUEUE_PARTITION", "urgent");
    struct process *night = start("hone", RUN " --shards 1 --sbatch=--hold --json");
    set_variable("SQUEUE_PARTITION", NULL);
    await_output(night, "waits in the queue: JobHeldUser");
    long job = strtol(slurm("squeue --noheader --format=%%F"), NULL, 10);
    stop_controller();
    await_output(night, "trying again");
    start_controller();
    slurm("scontrol release %ld", job);
    expect_shard(parse_json(expect_exit(0, night)->out), 1, "done", 1);
}

static void the_window_includes_the_wait_in_the_queue(void **state)
{
    write_short_plan("", "sim:910b2");
    const cJSON *summary = parse_json(expect_hone(1, RUN " --shards 2 --window 5s --sbatch=--hold --json")->out);
    expect_shard(summary, 1, "late", 1);
    expect_shard(summary, 2, "late", 1);
    assert_contains(text_at(summary, "failed_suites.0.message"), "the window ended while it waited in the queue");
    expect_nothing_left();
}

static void a_dry_run_prints_a_command_that_a_shell_takes(void **state)
{
    write_short_plan("\"slurm\": {\"sbatch\": [\"--comment=it's $HOME\"]},", "sim:910b2");
    const cJSON *preview = hone_json(RUN " --dry-run --gres widget:2");
    assert_int_equal(size_at(preview, "shards"), 4);
    assert_true(fabs(json_at(preview, "shards.0.share")->valuedouble - 0.25) < 0.1);
    write_file("command", format("printf '<%%s>' %s", text_at(preview, "command")));
    const char *words = expect_exit(0, start("/bin/sh", "command"))->out;
    assert_contains(words, "<--array=1-4>");
    assert_contains(words, "<--time=10><--gres=widget:2><--comment=it's $HOME>");
    assert_contains(expect_hone(0, RUN " --dry-run")->out, "sbatch --parsable");
    assert_string_equal(query("SELECT count(*) FROM nights"), "0");
    expect_nothing_left();
}

static void refusals_name_their_cause_and_leave_nothing(void **state)
{
    write_short_plan("", "sim:910b2");
    assert_contains(expect_hone(2, RUN " --partition nowhere")->err, "invalid partition specified: nowhere");
    assert_contains(expect_hone(2, RUN " --sbatch=--colour=red")->err, "--colour");
    assert_contains(expect_hone(2, RUN " --sbatch=--arr=1")->err, "'--arr=1' cannot be passed on");
    assert_contains(expect_hone(2, RUN " --sbatch=low")->err, "'low' is not an option");
    assert_contains(expect_hone(2, RUN " --work-dir shapes.csv")->err, "cannot make a folder in");
    assert_contains(expect_hone(2, RUN " --work-dir a\\b")->err, "backslash");
    assert_contains(expect_hone(2, "nightly shard .")->err, "Slurm runs this");
    const char *path = format("%s", getenv("PATH"));
    set_variable("PATH", at_home("local"));
    const char *said = expect_hone(2, RUN)->err;
    set_variable("PATH", path);
    assert_contains(said, "cannot find sbatch");
    write_short_plan(quoted("'start': '02:00', 'slurm': {'shards': 0},"), "sim:910b2");
    assert_contains(expect_hone(2, "nightly add plan.json")->err, "slurm: 'shards' must be");
    assert_string_equal(query("SELECT count(*) FROM nights WHERE state = 'running'"), "0");
    expect_nothing_left();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cluster_test(shards_are_merged_into_one_night_and_the_next_is_seeded),
        cluster_test(a_failed_shard_is_retried_then_reported_and_the_others_are_kept),
        cluster_test(a_regression_fails_the_night_but_not_its_shard),
        cluster_test(what_a_task_has_survives_preemption_and_ctrl_c),
        cluster_test(a_night_outlasts_a_restart_of_the_controller),
        cluster_test(the_window_includes_the_wait_in_the_queue),
        cluster_test(a_dry_run_prints_a_command_that_a_shell_takes),
        cluster_test(refusals_name_their_cause_and_leave_nothing),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, cluster_setup, cluster_teardown) != 0 || !cluster_left_nothing();
}
