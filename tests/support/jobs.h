/* tests/support/jobs.h: cheap jobs, and questions about them, for tests of everything but GEMM itself. */
#ifndef HONE_TESTS_SUPPORT_JOBS_H
#define HONE_TESTS_SUPPORT_JOBS_H

#include "tests/support/process.h"

/* Arguments of `tune` and `submit`. Tests that use the same ones share compiled kernels. */
#define SHORT_JOB "twice.json n=64 --strategy exhaustive --param VARIANT=1,2"
#define ENDLESS_JOB "twice.json n=32 --strategy exhaustive --time 10m"
#define QUICK_GEMM "--kernels direct --trials 1"

/* A home_test() with twice.json, the operation twice/basic, whose configs are right for VARIANT of 1 or more. With
 * -1 or -2 it does not compile, and puts an escape sequence into the log; with 0 its results are wrong. */
#define job_test(function) cmocka_unit_test_setup_teardown(function, job_setup, home_teardown)
int job_setup(void **state);

/* Returns the job's id. */
long long submit(const char *arguments);

const char *job_state(long long job);

/* What `hone trials --json` prints, as a list. */
const cJSON *job_trials(long long job);

/* Waits until the job is running and has a trial. */
void await_trial(long long job);

pid_t daemon_pid(void); /* Starts one if none runs. */
void kill_daemon(void); /* With SIGKILL. Returns once it is gone. */

#endif
