/* tests/support/process.h: running the built programs inside a home_test(). Arguments are one printf format, split at
 * spaces. A process and its output live until the end of the test. */
#ifndef HONE_TESTS_SUPPORT_PROCESS_H
#define HONE_TESTS_SUPPORT_PROCESS_H

#include "tests/support/home.h"

#include <sys/types.h>

struct process {
    pid_t pid;
    bool ended;
    int status;            /* once ended: the exit status, or 128 plus the signal */
    const char *out, *err; /* as of the last has_ended(); all that a terminal shows is in `out` */
    const char *command;
    int terminal; /* the master side, or -1 */
    struct process *earlier;
};

/* `program` is one in the build directory, or an absolute path. */
__attribute__((format(printf, 2, 3))) struct process *start(const char *program, const char *fmt, ...);
__attribute__((format(printf, 2, 3))) struct process *start_hone_on_terminal(unsigned short columns, const char *fmt,
                                                                             ...);

/* Collects the output so far, without blocking. */
bool has_ended(struct process *process);
struct process *finish(struct process *process);

/* Of any process, a child or not. A zombie is dead. */
bool is_alive(pid_t pid);

/* Waits for `text` on either stream. */
void await_output(struct process *process, const char *text);
void type_keys(struct process *process, const char *keys);

/* Runs hone to its end. */
__attribute__((format(printf, 1, 2))) struct process *run_hone(const char *fmt, ...);

/* The same, failing the test unless it exits with `status`. */
__attribute__((format(printf, 2, 3))) struct process *expect_hone(int status, const char *fmt, ...);
struct process *expect_exit(int status, struct process *process);

/* Adds --json, expects success, and gives the one document printed. */
__attribute__((format(printf, 1, 2))) const cJSON *hone_json(const char *fmt, ...);

/* Kills those that this test started and that still run. */
void end_processes(void);

#endif
