/* tests/support/worker_link.h: a real hone-worker, driven as the daemon drives it. JSON text may have ' in place of ".
 */
#ifndef HONE_TESTS_SUPPORT_WORKER_LINK_H
#define HONE_TESTS_SUPPORT_WORKER_LINK_H

#include "proto/line.h"
#include "tests/support/test.h"

#define WORKER_PROGRAM HONE_BUILD_DIR "/hone-worker"

struct worker_link {
    pid_t pid;
    int socket;
    struct hone_lines lines;
    char phases[256]; /* the initials of the latest request's notices, without repeats */
};

/* `folder` takes its caches and holds its blobs. */
void worker_start(struct worker_link *worker, const char *folder, int shared_fd);
void worker_start_program(struct worker_link *worker, const char *program, const char *folder, int shared_fd);
void worker_kill(struct worker_link *worker); /* Accepts one that is not running. */

void worker_send(struct worker_link *worker, const cJSON *request);

/* The reply, which is kept; or NULL after `seconds` without a message, or when the worker has died. */
const cJSON *worker_await(struct worker_link *worker, double seconds);

/* A request and its whole reply. */
const cJSON *worker_exchange(struct worker_link *worker, const cJSON *request);
__attribute__((format(printf, 2, 3))) const cJSON *worker_call(struct worker_link *worker, const char *fmt, ...);

/* Fails the test if the reply is an error. */
const cJSON *worker_result(const cJSON *reply);

#endif
