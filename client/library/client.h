/* client/library/client.h: what a struct hone_client holds. */
#ifndef HONE_CLIENT_LIBRARY_CLIENT_H
#define HONE_CLIENT_LIBRARY_CLIENT_H

#include "client/library/cache.h"
#include "client/library/origin.h"

struct hone_client {
    struct hone_cache *cache;
    struct hone_origin origin;
    atomic_bool reached_daemon;
    struct hone_reply *replies; /* the last that each thread got */
};

/* Prints `result` as the calling thread's reply, in place of its last one. NULL if memory ran out. */
const char *hone_client_keep_reply(struct hone_client *client, const cJSON *result);

#endif
