/* answers/pool.h: a request's operations, filed by (kind, subkind). One thread per pool. */
#ifndef HONE_ANSWERS_POOL_H
#define HONE_ANSWERS_POOL_H

#include "core/binding.h"
#include "ops/builtin.h"
#include "store/store.h"

#define HONE_MAX_COMPETITORS 64
#define HONE_MAX_SUBKINDS 64
#define HONE_MAX_EXPRESSIONS 1024

/* Where operations, answers and devices come from: the daemon, or a program that reads the store itself. */
struct hone_catalog {
    struct hone_store *store;
    /* `id` is a device's id, or a back end's name for its usual device. */
    enum hone_status (*find_device)(void *context, const char *id, struct hone_device_info *device,
                                    struct hone_error *err);
    void *context;
};

struct hone_operations {
    const struct hone_operation *items[HONE_MAX_COMPETITORS];
    size_t count;
};

/* The operations that compete for one subkind's problems. */
struct hone_op_config {
    const struct hone_operation *signature; /* which names the problem's sizes and tensors */
    struct hone_operations operations;      /* in order of preference */
    struct hone_builtins builtins;          /* competing or not; none if the subkind is a user's own */
    size_t position;                        /* of the subkind in the request */
};

struct hone_pool {
    struct hone_store *store;
    char backend[16]; /* that the request asks for, or that its files need */
    struct hone_device_info device;
    struct hone_op_config *entries; /* in key order */
    size_t count;
    struct hone_op_config **variants; /* that take an entry's place for some problems; see hone_pool_read() */
    size_t variant_count;
    struct hone_operation **owned; /* those that the request sent come first */
    size_t owned_count, sent_count;
    bool hasty; /* Its answers borrow the first config that may be lent, without a vote: for judging misses. */
};

/* Reads the request's "op", "operations" and "device", and leaves out the subkinds that have no operation matching
 * its "kernels". Blocks. Clear the pool afterwards, even on failure. */
enum hone_status hone_pool_open(struct hone_pool *pool, const struct hone_catalog *catalog, const cJSON *request,
                                struct hone_error *err);
void hone_pool_clear(struct hone_pool *pool);

/* The current version of the entry's operation called `name`, in the pool or not; NULL if there is none. */
enum hone_status hone_pool_find(struct hone_pool *pool, const struct hone_op_config *entry, const char *name,
                                const struct hone_operation **op, struct hone_error *err);

/* variants.c */

/* Fails for a name in the problem that no subkind of the pool has. */
enum hone_status hone_pool_check_names(struct hone_pool *pool, const cJSON *problem, struct hone_error *err);

/* Reads a problem of an entry's subkind. One with an expression gets a variant of the entry, whose operations are
 * generated for it. So does one that fits the built-in operations but not those of a user who has taken their name. */
enum hone_status hone_pool_read(struct hone_pool *pool, const struct hone_op_config *entry, const cJSON *json,
                                struct hone_problem *problem, struct hone_error *err);

/* The entry or variant of a problem that was read so. */
const struct hone_op_config *hone_pool_entry(const struct hone_pool *pool, const struct hone_problem *problem);

/* naming.c */

/* Whether a user's operation shares the arguments and reference of built-in ones. */
bool hone_joins_builtins(const struct hone_operation *op);

/* The same for a row of hone_store_registrations(). One that cannot be read does not. */
bool hone_registration_joins(struct hone_store *store, const char *op, const cJSON *row);

/* What the subkind `op` stands for in a request for `backend`: its built-in operations, or if those come back empty,
 * the registrations of hone_store_registrations() in `*rows`. The caller deletes these. */
enum hone_status hone_name_meaning(struct hone_store *store, const char *op, const char *backend,
                                   struct hone_builtins *builtins, cJSON **rows, struct hone_error *err);

/* Says why the subkind `op`, which was typed as `name`, stands for nothing on `backend`. */
enum hone_status hone_name_refuse(struct hone_store *store, const char *name, const char *op, const char *backend,
                                  struct hone_error *err);

/* lineup.c */

/* What an OpConfig makes of one problem. */
struct hone_lineup {
    struct hone_operations accepted; /* at least one; those that suit the problem come first */
    size_t suited;
    const struct hone_operation *lead; /* whose inputs, outputs and reference all of them share */
    double flops, bytes;               /* of the problem; flops may be 0 */
};

/* Filters by dtype, layout, device, and by name if `kernels` is not NULL. The error says why each was left out. */
enum hone_status hone_op_config_filter(const struct hone_op_config *entry, const struct hone_problem *problem,
                                       const struct hone_device_info *device, const char *kernels,
                                       struct hone_lineup *lineup, struct hone_error *err);

#endif
