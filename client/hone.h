/* hone.h: calls to the hone daemon from C. Link with -lhone. docs/protocol.md lists the methods. */
#ifndef HONE_H
#define HONE_H

#ifdef __cplusplus
extern "C" {
#endif

/* A connection. One thread may use it at a time. */
struct hone_client;

struct hone_fault {
    int code; /* one of the protocol's error codes from 1 up; a malformed request is 1 */
    char message[1024];
};

/* Connects to the daemon, starting it if none runs. Blocks. On failure, returns NULL and fills `fault`, which may be
 * NULL here and below. */
struct hone_client *hone_connect(struct hone_fault *fault);

/* Calls `method` with `params`, a JSON object or NULL, and blocks until the reply; notifications are dropped.
 * Returns the result as JSON text that is valid until the client's next use. On failure, returns NULL. */
const char *hone_call(struct hone_client *client, const char *method, const char *params, struct hone_fault *fault);

void hone_close(struct hone_client *client); /* Accepts NULL. The daemon and its jobs go on. */

#ifdef __cplusplus
}
#endif

#endif
