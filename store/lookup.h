/* store/lookup.h: what a lookup asks of the store: answers, pins, the nearest tuned shapes and their trials. The rules
 * of store/store.h hold. */
#ifndef HONE_STORE_LOOKUP_H
#define HONE_STORE_LOOKUP_H

#include "store/store.h"

/* answers.c */

/* What an answer belongs to: the ids of a problem and a device model, each 0 if the store has none. */
struct hone_site {
    int64_t problem, model;
};

enum hone_status hone_store_site(struct hone_store *store, const struct hone_problem *problem,
                                 const struct hone_device_info *device, struct hone_site *site, struct hone_error *err);

/* As hone_store_answer(). */
cJSON *hone_store_answer_at(struct hone_store *store, struct hone_site site, struct hone_error *err);

/* pins.c */

struct hone_new_pin {
    const struct hone_problem *problem;
    const struct hone_device_info *device;
    const struct hone_operation *op;
    const cJSON *config;
    bool registering; /* `op` comes from a user's file */
};

enum hone_status hone_store_pin(struct hone_store *store, struct hone_new_pin pin, struct hone_error *err);

/* HONE_NOT_FOUND if there is no pin. */
enum hone_status hone_store_unpin(struct hone_store *store, struct hone_site site, struct hone_error *err);

/* {"operation", "identity", "config"}, or JSON null. */
cJSON *hone_store_pin_at(struct hone_store *store, struct hone_site site, struct hone_error *err);

/* registrations.c */

/* Whether the version `identity` of an operation classes its argument `name` as do_not_specialise. */
enum hone_status hone_store_is_unspecialised(struct hone_store *store, const char *identity, const char *name,
                                             bool *unspecialised, struct hone_error *err);

/* shapes.c: a family is the tuned shapes of one subkind, tensors, attributes and device model. */

/* [{"family", "model", "device", "kin", "shape", "tensors", "attributes"}…], each with one of its problems: the
 * families that differ from the problem's own in alignment at most, which are its kin. */
cJSON *hone_store_kin(struct hone_store *store, const struct hone_problem *problem, int64_t model,
                      struct hone_error *err);

/* The same for the families that differ from its kin, and only in attributes that its signature calls incidental. */
cJSON *hone_store_cousins(struct hone_store *store, const struct hone_problem *problem, int64_t model,
                          struct hone_error *err);

/* The same for up to `most` of the subkind's families, those that have most in common with the problem first. */
cJSON *hone_store_families(struct hone_store *store, const struct hone_problem *problem, int64_t model, int64_t most,
                           struct hone_error *err);

/* Sizes are in the order of the problem's signature, and both ends count. */
struct hone_shape_range {
    int64_t least[HONE_MAX_DIMS], most[HONE_MAX_DIMS];
    bool (*admits)(void *context, const int64_t *shape); /* a further test, or NULL */
    void *context;
};

#define HONE_MAX_NEIGHBOURS 8
#define HONE_MOST_UNADMITTED 1024 /* shapes that fail that test before a search gives up */

/* The nearest first; among equals, the problem that was stored first. */
struct hone_neighbours {
    struct hone_neighbour {
        struct hone_site site;
        int64_t shape[HONE_MAX_DIMS];
        double distance; /* the sum over the sizes of |log2(tuned / asked)| */
    } items[HONE_MAX_NEIGHBOURS];
    size_t count;
};

/* Merges the family's shapes within `range` into `nearest`. It reads little more than it keeps. */
enum hone_status hone_store_nearest(struct hone_store *store, int64_t family, const struct hone_problem *problem,
                                    const struct hone_shape_range *range, struct hone_neighbours *nearest,
                                    struct hone_error *err);

/* {"shape", "tensors", "attributes"} */
cJSON *hone_store_problem_at(struct hone_store *store, struct hone_site site, struct hone_error *err);

/* lenders.c */

struct hone_history_row {
    const char *operation, *identity, *config; /* valid during the visit */
    double time_ns;                            /* from the search */
};

/* Visits the trial behind the site's answer, and then the fastest of the correct trials that were timed as it was, up
 * to `most` and until `visit` returns false. It may ask the store anything but another history. */
enum hone_status hone_store_history(struct hone_store *store, struct hone_site site, int64_t most,
                                    bool (*visit)(void *context, const struct hone_history_row *row), void *context,
                                    struct hone_error *err);

/* The trial that says most of a config at a site, under any driver, as {"status", "message"} with the members of an
 * answer; JSON null if it has none. The current version of `op` counts before others, then a trial that was checked
 * before one that was not, and then the latest. `config` is JSON as trials have it. */
cJSON *hone_store_verdict(struct hone_store *store, struct hone_site site, const struct hone_operation *op,
                          const char *config, struct hone_error *err);

#endif
