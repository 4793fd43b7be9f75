/* client/remote.h: a blocking JSON-RPC connection to the daemon. Zeroed, it is closed. */
#ifndef HONE_CLIENT_REMOTE_H
#define HONE_CLIENT_REMOTE_H

#include "proto/line.h"
#include "proto/paths.h"

struct hone_remote {
    bool open;
    int fd;
    int64_t last_id; /* of the request sent last */
    struct hone_lines lines;

    /* A daemon that is dying still takes connections. If it leaves the first request unread, that is sent again over a
     * connection from `reopen`. One that it may have read never is, since it may have been carried out. */
    enum hone_status (*reopen)(struct hone_remote *remote, const struct hone_paths *paths, struct hone_error *err);
    struct hone_paths *paths;
    cJSON *first; /* until anything else is sent or received */
    bool unsent;
    unsigned reopenings;
};

/* HONE_NOT_FOUND if no daemon listens. */
enum hone_status hone_remote_open(struct hone_remote *remote, const struct hone_paths *paths, struct hone_error *err);
void hone_remote_close(struct hone_remote *remote);

/* Sends a request and waits for its result, which the caller deletes. `params` is an object or NULL. Other messages
 * are dropped. Here and below, losing the daemon closes the connection. */
enum hone_status hone_remote_call(struct hone_remote *remote, const char *method, const cJSON *params, cJSON **result,
                                  struct hone_error *err);

/* The same, but gives HONE_OK and no result once `seconds` have passed, unless that is negative. A daemon that has
 * not spoken yet gets a few more, so that however short the wait, a reply that is ready is not missed. */
enum hone_status hone_remote_call_within(struct hone_remote *remote, const char *method, const cJSON *params,
                                         double seconds, cJSON **result, struct hone_error *err);

/* The steps of a call, for those who want its notifications. */
enum hone_status hone_remote_send(struct hone_remote *remote, const char *method, const cJSON *params,
                                  struct hone_error *err);

/* The next message, for the caller to delete; NULL if a signal or the timeout came first. -1 waits for ever. */
enum hone_status hone_remote_receive(struct hone_remote *remote, int timeout_ms, cJSON **message,
                                     struct hone_error *err);

/* Whether `message` answers request `id`. So does an error about a request that the daemon could not read. */
bool hone_remote_is_reply(const cJSON *message, int64_t id);

/* Moves the result out of `reply`, or gives its error. */
enum hone_status hone_remote_take_result(cJSON *reply, cJSON **result, struct hone_error *err);

#endif
