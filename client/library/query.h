/* client/library/query.h: prepared queries, and the lookups that the launcher makes through them. */
#ifndef HONE_CLIENT_LIBRARY_QUERY_H
#define HONE_CLIENT_LIBRARY_QUERY_H

#include "client/library/client.h"

struct hone_query {
    struct hone_client *client;
    uint64_t question[2]; /* a hash of `request` */
    size_t size_count;
    cJSON *request; /* params of `best`, whose shape begins with the sizes that lookups give, as nulls */
};

/* What the launcher adds to a query. */
struct hone_circumstances {
    const char *device;    /* unless the query names one */
    const char *unaligned; /* names with commas between, or NULL */
    uint64_t hash;         /* of both */
};

/* A held entry, and whether its miss has been counted already. */
struct hone_found {
    struct hone_entry *entry;
    bool counted;
};

/* `circumstances` may be NULL. On failure, there is no entry. */
struct hone_found hone_query_find(const struct hone_query *query, const struct hone_circumstances *circumstances,
                                  const int64_t *sizes, struct hone_fault *fault);

/* Reports the miss, if it was one. */
void hone_query_count(const struct hone_query *query, struct hone_found found);

#endif
