/* store/misses.h: the problems that were asked for and have no exact answer, by problem and device model. The rules
 * of store/store.h apply. None of this changes an answer. */
#ifndef HONE_STORE_MISSES_H
#define HONE_STORE_MISSES_H

#include "store/store.h"

#define HONE_MAX_MISSES 20000

/* Applies a list of changes in one transaction, and adds `dropped` to the misses that went uncounted. A change is
 *
 *   {"op", "key", "shape", "tensors", "attributes", "device", "device_row", "count", "first", "last",
 *    "match", "distance", "estimated_time_ns", "saving_ns", "provisional"}
 *                      to count a miss, as rated at `generation` unless provisional; times are seconds since 1970
 *   {"id", "match"…}   to give a listed miss a new rating
 *   {"id", "message"}  to say why it cannot be tuned
 *   {"id"}             to forget it
 *
 * Past HONE_MAX_MISSES, those not asked for in a month go first and then the least valuable, counted as dropped. */
enum hone_status hone_store_change_misses(struct hone_store *store, const cJSON *changes, uint64_t generation,
                                          uint64_t dropped, struct hone_error *err);

struct hone_miss_filter {
    const cJSON *ops;                      /* a list of subkinds, or NULL for all */
    const struct hone_device_info *device; /* whose model is meant and whose id is then listed, or NULL for all */
};

/* The misses as the protocol gives them, most valuable first, each with "id", "model" (in the members of a device) and
 * "outdated": whether it has a message or was rated at another generation. */
cJSON *hone_store_misses(struct hone_store *store, struct hone_miss_filter filter, uint64_t generation,
                         struct hone_error *err);

enum hone_status hone_store_dropped_misses(struct hone_store *store, int64_t *count, struct hone_error *err);

/* A filter that selects all also resets the count of dropped misses. */
enum hone_status hone_store_clear_misses(struct hone_store *store, struct hone_miss_filter filter, int64_t *cleared,
                                         struct hone_error *err);

#endif
