/* daemon/venues.h: the subkinds and devices that the rows of one export or import belong to. One thread per set. */
#ifndef HONE_DAEMON_VENUES_H
#define HONE_DAEMON_VENUES_H

#include "daemon/daemon.h"

/* One subkind on one device. */
struct hone_venue {
    cJSON *key;
    cJSON *request; /* the "op", "operations" and "device" that it was opened with */
    struct hone_catalog catalog;
    struct hone_device_info remembered; /* a device that is no longer here */
    struct hone_pool pool;
    struct hone_error failure; /* its code is HONE_OK if the pool is open */
    struct hone_venue *next;
};

struct hone_venues {
    const struct hone_daemon *daemon;
    const cJSON *params;
    cJSON *named; /* the subkinds of the request's "op" and "operations", each once */
    struct hone_operation *sent[HONE_MAX_COMPETITORS];
    size_t sent_count;
    struct hone_venue *first;
    size_t count;
};

/* Borrows `params`. Clear the set afterwards, even on failure. */
enum hone_status hone_venues_open(struct hone_venues *venues, const struct hone_daemon *daemon, const cJSON *params,
                                  struct hone_error *err);
void hone_venues_clear(struct hone_venues *venues);

bool hone_venues_name(const struct hone_venues *venues, const char *op);

/* `device` is an id, or NULL for the usual device, or an object that describes a model. A model that is not here will
 * do if the object is a whole description, with a "fingerprint". Blocks. On failure, returns NULL. */
struct hone_venue *hone_venue_find(struct hone_venues *venues, const char *op, const cJSON *device,
                                   struct hone_error *err);

/* {"backend", "vendor", "name", "compute_units"} of a device's description. */
cJSON *hone_model_of(const cJSON *device);
bool hone_same_model(const cJSON *a, const cJSON *b);

/* A problem with the sizes, tensors and attributes of `first`, and those of `second` that it lacks. */
cJSON *hone_problem_overlay(const cJSON *first, const cJSON *second);

/* Whether the problem `json` stays the same when the request's sizes, tensors and attributes replace its own. If not,
 * `why` says so. */
bool hone_venue_agrees(struct hone_venue *venue, const cJSON *json, const cJSON *params, struct hone_error *why);

#endif
