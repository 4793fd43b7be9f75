/* daemon/miss_rating.h: one pass that turns requests into stored misses, with what tuning each would be worth. It
 * blocks, and belongs to one thread. */
#ifndef HONE_DAEMON_MISS_RATING_H
#define HONE_DAEMON_MISS_RATING_H

#include "daemon/daemon.h"

struct hone_rating {
    const struct hone_daemon *daemon;
    struct hone_catalog catalog; /* the daemon's, but finding each device once: that can take a worker */
    struct found_device *devices;
    size_t device_count;
    uint64_t generation; /* of the board when the pass began */
    cJSON *changes;      /* not stored yet */
    uint64_t dropped;    /* misses that could not be counted, not stored yet */
    struct hone_error failure;
};

/* The members of `object` that name a problem and a device, as the params of a `best` request; NULL if their types
 * are wrong. */
cJSON *hone_miss_request(const cJSON *object);

/* The pass must stay at its address until it ends. */
void hone_rating_begin(struct hone_rating *rating, const struct hone_daemon *daemon);

/* Stores what remains, and gives the first failure of the store. `dropped` then holds what that failure cost. */
enum hone_status hone_rating_end(struct hone_rating *rating, struct hone_error *err);

/* Adds to the count of the problem in the params of a `best` request, unless its answer is exact by now. One that is
 * NULL or has no answer at all is dropped. */
void hone_rating_count(struct hone_rating *rating, const cJSON *request, uint64_t count, int64_t first, int64_t last);

/* Brings a row of hone_store_misses() up to date: rates it again, forgets it, or says why it cannot be tuned.
 * Returns whether it is still a miss. */
bool hone_rating_renew(struct hone_rating *rating, const cJSON *row);

#endif
