/* tests/support/wire.h: the test's daemon through its bare socket, as another program would use it. Text may have '
 * in place of ". Connections and messages live until the end of the test. */
#ifndef HONE_TESTS_SUPPORT_WIRE_H
#define HONE_TESTS_SUPPORT_WIRE_H

#include "proto/line.h"
#include "tests/support/home.h"

struct wire {
    int fd;
    struct hone_lines lines;
    struct wire *earlier;
};

/* Waits for a daemon to listen, but starts none. */
struct wire *wire_open(void);

/* Adds no newline. */
__attribute__((format(printf, 2, 3))) void wire_send(struct wire *wire, const char *fmt, ...);
void wire_request(struct wire *wire, int id, const char *method, const char *params);

/* The next message, or NULL if the daemon has closed the connection. */
const cJSON *wire_receive(struct wire *wire);

/* The next message that is not a notification. */
const cJSON *wire_reply(struct wire *wire);

/* A request and its whole reply. */
const cJSON *wire_call(struct wire *wire, const char *method, const char *params);

void close_wires(void);

#endif
