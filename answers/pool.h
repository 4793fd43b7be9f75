/* answers/pool.h: a request's operations, filed by (kind, subkind). One thread per pool. */
#ifndef HONE_ANSWERS_POOL_H
#define HONE_ANSWERS_POOL_H

#include "core/binding.h"
#include "store/store.h"

#define HONE_MAX_COMPETITORS 64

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
    size_t position;                        /* of the subkind in the request */
};

struct hone_pool {
    struct hone_store *store;
    char backend[16]; /* that the request asks for, or that its files need */
    struct hone_device_info device;
    struct hone_op_config *entries; /* in key order */
    size_t count;
    struct hone_operation **owned; /* those that the request sent come first */
    size_t owned_count, sent_count;
    bool hasty; /* Its answers borrow the first config that may be lent, without a vote: for judging misses. */
};

/* Reads the request's "op", "operations" and "device", and leaves out the subkinds that have no operation matching
 * its "kernels". Blocks. Clear the pool afterwards, even on failure. */
enum hone_status hone_pool_open(struct hone_pool *pool, const struct hone_catalog *catalog, const cJSON *request,
                                struct hone_error *err);
void hone_pool_clear(struct hone_pool *pool);

/* Fails for a name in the problem that no subkind of the pool has. */
enum hone_status hone_pool_check_names(const struct hone_pool *pool, const cJSON *problem, struct hone_error *err);

/* The current version of the subkind's operation called `name`, in the pool or not; NULL if there is none. */
enum hone_status hone_pool_find(struct hone_pool *pool, const struct hone_op_config *entry, const char *name,
                                const struct hone_operation **op, struct hone_error *err);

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
