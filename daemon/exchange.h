/* daemon/exchange.h: one JSON-RPC request on its way from a line to a reply. It knows nothing of the event loop. */
#ifndef HONE_DAEMON_EXCHANGE_H
#define HONE_DAEMON_EXCHANGE_H

#include "daemon/methods.h"

/* Zeroed, it is empty. */
struct hone_exchange {
    cJSON *request, *params;
    const struct hone_method *method; /* NULL if the request was refused */
    bool answered;                    /* after which only the method and the reply remain */
    bool queued;                      /* the job that it waits for was queued at the last look */
    char *reply;                      /* a line; NULL if the request asked for none */
    size_t reply_length;
};

/* Reads a line, which is not retained. A malformed request is answered at once. */
void hone_exchange_read(struct hone_exchange *exchange, const char *line, size_t length);

/* Whether a request that has been read, and not answered, changes nothing. */
bool hone_exchange_is_query(const struct hone_exchange *exchange);

/* Refuses a request that has been read, unless `peer` has the right to it. */
void hone_exchange_authorise(struct hone_exchange *exchange, struct hone_peer peer);

/* Carries out a request that has been read, unless it must wait for a job that has not ended. Blocks. */
void hone_exchange_begin(struct hone_exchange *exchange, const struct hone_daemon *daemon);

/* Answers a waiting request if its job has ended by now. Blocks. */
void hone_exchange_resume(struct hone_exchange *exchange, const struct hone_daemon *daemon);

/* Answers with `result`, which it takes; or with `err` if that is NULL. */
void hone_exchange_answer(struct hone_exchange *exchange, cJSON *result, const struct hone_error *err);

/* Answers with an error, whose code may be one of JSON-RPC's own. */
void hone_exchange_refuse(struct hone_exchange *exchange, int code, const char *message);
void hone_exchange_clear(struct hone_exchange *exchange);

/* An error that answers whichever request the client is waiting on, as a line for the caller to free. */
char *hone_farewell_line(const struct hone_error *why, size_t *length);

/* A `progress` notification as a line, for the caller to free. Takes `progress`. */
char *hone_progress_line(cJSON *progress, size_t *length);

#endif
