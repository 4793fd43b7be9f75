/* What people see, on a terminal and in a pipe, and what Ctrl-C does. */
#include "tests/support/jobs.h"

#define CTRL_C "\003"

/* Of the lines that the progress display drew, which end by erasing the rest of the row. */
static size_t widest_progress_line(const char *screen)
{
    size_t widest = 0, width = 0;
    for (const char *at = screen; *at; at++) {
        if (*at == '\033') {
            at += 2 + strspn(at + 2, "0123456789");
            widest = *at == 'K' && width > widest ? width : widest;
        } else {
            width = *at == '\r' || *at == '\n' ? 0 : width + 1;
        }
    }
    return widest;
}

static void a_terminal_shows_progress_and_ctrl_c_cancels(void **state)
{
    struct process *tune = start_hone_on_terminal(100, "tune " ENDLESS_JOB);
    await_output(tune, "GFLOP/s");
    await_output(tune, "s left");
    await_output(tune, "trying  twice VARIANT=");
    assert_contains(tune->out, "....] ");
    type_keys(tune, CTRL_C);
    assert_contains(expect_exit(1, tune)->out, "job 1 was cancelled; its trials are kept");
    assert_string_equal(job_state(1), "cancelled");
    assert_true(size_at(job_trials(1), "") > 0);
}

static void progress_fits_and_ctrl_c_leaves_a_watched_job(void **state)
{
    long long job = submit(ENDLESS_JOB);
    struct process *watch = start_hone_on_terminal(32, "watch %lld", job);
    await_output(watch, "twice/basic n=32");
    type_keys(watch, CTRL_C);
    assert_contains(expect_exit(130, watch)->out, "job 1 goes on; 'hone cancel 1'");
    assert_in_range(widest_progress_line(watch->out), 20, 31);
    assert_string_equal(job_state(job), "running");
}

static void a_pipe_gets_plain_lines_and_the_top_ten(void **state)
{
    const struct process *tune =
        expect_hone(0, "tune twice.json n=64 --strategy exhaustive --param VARIANT=1,2,3,4,5,6,7,8,9,10,11");
    assert_null(strpbrk(tune->out, "\033\r"));
    assert_null(strpbrk(tune->err, "\033\r"));
    assert_contains(tune->out, "twice/basic n=64 on opencl:");
    assert_contains(tune->out, "time  GFLOP/s");
    assert_contains(tune->out, "gain  operation  config\n 1 ");
    assert_contains(tune->out, "\n10 ");
    assert_lacks(tune->out, "\n11 ");
    assert_contains(expect_hone(0, "jobs")->out, "done   twice/basic");
    assert_contains(expect_hone(0, "ops")->out, "twice/basic twice (opencl, from a file)");
}

static void failures_are_counted_and_their_logs_made_safe(void **state)
{
    const struct process *tune = expect_hone(0, "tune twice.json n=64 --param VARIANT=1,0,-1,-2");
    assert_contains(tune->err, "3 of 4 trials failed (1 wrong, 2 compile); 'hone trials 1'");
    const char *listing = expect_hone(0, "trials 1")->out;
    assert_contains(listing, "\nwrong: 1 trial\n  twice VARIANT=0 at n=64\n  | ");
    assert_contains(listing, "\ncompile: 2 trials\n");
    assert_contains(listing, "negative ");
    assert_lacks(listing, "\033");

    write_file("shapes.csv", "n,\033[2J\xC2\x9B\x9B\xE0\x80\x9Bgr\xC3\xB6\xC3\x9F"
                             "e\n64,1\n");
    assert_contains(expect_hone(0, "submit " SHORT_JOB " --shapes shapes.csv")->err, ": ?[2J??????gr\xC3\xB6\xC3\x9F");
}

static void the_daemon_describes_itself(void **state)
{
    const char *device = text_at(hone_json("devices"), "default");
    assert_contains(expect_hone(0, "devices")->out, device);
    const char *operations = expect_hone(0, "ops")->out;
    assert_contains(operations, "A=fp32:row,fp32:column,fp16:row,");
    assert_contains(operations, "C=fp16,bf16,fp32,int32:row,column,zN");
    assert_contains(expect_hone(0, "status")->out, text_at(hone_json("status"), "socket"));
    assert_string_equal(expect_hone(0, "--device %s submit " SHORT_JOB, device)->out, "1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        job_test(a_terminal_shows_progress_and_ctrl_c_cancels),
        job_test(progress_fits_and_ctrl_c_leaves_a_watched_job),
        job_test(a_pipe_gets_plain_lines_and_the_top_ten),
        job_test(failures_are_counted_and_their_logs_made_safe),
        job_test(the_daemon_describes_itself),
    };
    return cmocka_run_group_tests_name("output", tests, NULL, NULL);
}
