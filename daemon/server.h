/* daemon/server.h: the event loop. server.c starts and stops it, admission.c takes connections, connection.c moves
 * lines, hoards.c bounds what slow clients hold, and calls.c sees requests through. Apart from hone_server_notify(),
 * everything runs on the loop's thread and never blocks. */
#ifndef HONE_DAEMON_SERVER_H
#define HONE_DAEMON_SERVER_H

#include "daemon/listener.h"
#include "daemon/recall.h"
#include "proto/line.h"

#include <sys/queue.h>
#include <uv.h>

struct hone_connection {
    uv_pipe_t pipe;
    struct hone_server *server;
    LIST_ENTRY(hone_connection) link;
    struct hone_peer peer;
    struct hone_lines lines;
    size_t calls, writes; /* in flight; the connection is freed once it is closed and has no calls */
    bool held;            /* a request must be answered before the next is read */
    bool lent;            /* that request is still in `lines`, which must not move */
    bool reading, ended, discarding, closed;
    size_t unsent; /* the size of the lines in `writes` */
    size_t hoard;  /* what it counts for among the server's `hoarders`, or 0 */
    TAILQ_ENTRY(hone_connection) hoarding;
};

struct hone_server {
    const struct hone_daemon *daemon;
    uv_loop_t loop;
    struct hone_listener *socket;
    uv_poll_t listener;
    uv_timer_t listen_again;
    bool turning_away; /* and has logged it */
    uv_signal_t signals[3];
    uv_async_t news;
    uv_timer_t pace, sweep;
    struct hone_recall *recall;
    LIST_HEAD(, hone_connection) connections;
    size_t connection_count;
    TAILQ_HEAD(, hone_connection) hoarders; /* the one that has stood still for longest first */
    size_t hoarded;
    LIST_HEAD(, hone_pending) waiting; /* requests whose job has not ended */
    uv_work_t ending_runs;
    bool told_to_stop, stopping; /* between the two, scheduled runs end */
};

enum hone_status hone_server_init(struct hone_server *server, const struct hone_daemon *daemon, struct hone_error *err);

/* Serves until told to stop, and then stops the scheduler. The caller holds the store's lock. */
enum hone_status hone_server_run(struct hone_server *server, struct hone_listener *socket, struct hone_error *err);
void hone_server_stop(struct hone_server *server);

/* After hone_server_run() and once no other thread can notify. */
void hone_server_clear(struct hone_server *server);

/* From any thread: a job has made progress or ended. */
void hone_server_notify(void *server);

/* admission.c */

/* Listens on the server's socket, which it binds first, until hone_admission_stop() closes it. */
enum hone_status hone_admission_start(struct hone_server *server, struct hone_error *err);
void hone_admission_stop(struct hone_server *server);

/* hoards.c */

/* Notes what the connection now holds for its client's sake. If all hold too much, closes others. */
void hone_hoard_note(struct hone_connection *connection);

/* connection.c */

/* Takes `fd`. */
void hone_connection_open(struct hone_server *server, int fd, struct hone_peer peer);

/* Takes `line`, which may be NULL. */
void hone_connection_send(struct hone_connection *connection, char *line, size_t length);

/* Does whatever can now be done: starts the next requests, reads on, closes or frees. */
void hone_connection_advance(struct hone_connection *connection);
void hone_connection_close(struct hone_connection *connection);

/* calls.c */

/* Answers at once, or else holds the connection until the next request may start. `line` is borrowed from it. */
void hone_calls_start(struct hone_connection *connection, const char *line, size_t length);

/* Sends progress, and answers the requests whose jobs have ended. */
void hone_calls_review(struct hone_server *server);

/* Forgets the connection's waiting requests. */
void hone_calls_drop(struct hone_connection *connection);

#endif
