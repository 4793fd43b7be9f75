#include "answers/filing.h"

#include "core/problem.h"
#include "ops/generated.h"

#include <string.h>

/* Takes `op`, which is NULL after a failure. */
static const struct hone_operation *adopt(struct hone_pool *pool, struct hone_operation *op, struct hone_error *err)
{
    if (op && !hone_grow(&pool->owned, pool->owned_count, sizeof(struct hone_operation *))) {
        hone_store_release_operation(pool->store, op);
        hone_error_set(err, HONE_NOMEM, "out of memory");
        return NULL;
    }
    if (op)
        pool->owned[pool->owned_count++] = op;
    return op;
}

static const struct hone_operation *named(const struct hone_operation *const *ops, size_t count, const char *op,
                                          const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(ops[i]->op, op) == 0 && strcmp(ops[i]->name, name) == 0)
            return ops[i];
    return NULL;
}

static enum hone_status check_compatible(const struct hone_operation *op, const struct hone_operation *signature,
                                         struct hone_error *err)
{
    int partner[HONE_MAX_ARGS];
    char names[256] = "";
    bool same = op->shape_count == signature->shape_count;
    for (size_t i = 0; i < signature->shape_count; i++) {
        bool found = false;
        for (size_t j = 0; j < op->shape_count; j++)
            found |= strcasecmp(op->shape[j], signature->shape[i]) == 0;
        same &= found;
        hone_append_item(names, sizeof names, signature->shape[i]);
    }
    if (!same)
        return hone_fail(err, HONE_INVALID, "%s: the shape of %s is %s; use those names, or another kind or subkind",
                         op->name, op->op, names);
    return hone_args_pair(op, signature, partner, err);
}

/* The one after the last if there is none. */
static struct hone_op_config *entry_of(const struct hone_pool *pool, const char *op)
{
    struct hone_op_config *entry = pool->entries;
    while (entry < pool->entries + pool->count && strcmp(entry->signature->op, op) != 0)
        entry++;
    return entry;
}

static enum hone_status refuse_twin(const struct hone_operation *op, struct hone_error *err)
{
    return hone_fail(err, HONE_INVALID, "%s has a built-in operation called '%s'; give yours another \"name\"", op->op,
                     op->name);
}

/* `builtins` are those that the operation competes with, if it is the first of its subkind. */
static enum hone_status file_operation(struct hone_pool *pool, const struct hone_operation *op,
                                       struct hone_builtins builtins, struct hone_error *err)
{
    struct hone_op_config *entry = entry_of(pool, op->op);
    if (entry == pool->entries + HONE_MAX_SUBKINDS || entry->operations.count == HONE_MAX_COMPETITORS)
        return hone_fail(err, HONE_INVALID, "a job takes at most %d subkinds of %d operations each", HONE_MAX_SUBKINDS,
                         HONE_MAX_COMPETITORS);
    if (!entry->signature)
        *entry = (struct hone_op_config){ .signature = builtins.count ? builtins.items[0] : op,
                                          .builtins = builtins,
                                          .position = pool->count++ };
    if (!op->builtin && named(entry->builtins.items, entry->builtins.count, op->op, op->name))
        return refuse_twin(op, err);
    const struct hone_operation *twin = named(entry->operations.items, entry->operations.count, op->op, op->name);
    if (twin)
        return strcmp(twin->identity.text, op->identity.text) == 0
                   ? HONE_OK
                   : hone_fail(err, HONE_INVALID, "two operations of %s are called '%s'; give one another \"name\"",
                               op->op, op->name);
    if (!op->builtin && !hone_needs_expression(entry->signature))
        HONE_TRY(check_compatible(op, entry->signature, err));
    entry->operations.items[entry->operations.count++] = op;
    return HONE_OK;
}

/* The built-in operations that a user's one is pooled with, though the request does not name them. */
static struct hone_builtins rivals_of(const struct hone_operation *op)
{
    return hone_joins_builtins(op) ? hone_builtins_of(op->op, op->backend) : (struct hone_builtins){ 0 };
}

/* The latest registration leads; older ones that no longer match it, or that the request replaces, are left out. */
static enum hone_status file_registered(struct hone_pool *pool, const char *subkind, const cJSON *rows,
                                        struct hone_error *err)
{
    const struct hone_operation *latest = NULL;
    const cJSON *row;
    cJSON_ArrayForEach (row, rows) {
        const struct hone_operation *op = adopt(pool, hone_store_share_operation(pool->store, subkind, row, err), err);
        if (!op)
            return hone_failure(err);
        if (hone_builtins_yield(op->op, op->backend) && hone_joins_builtins(op))
            continue;
        latest = latest ? latest : op;
        if (!named((const struct hone_operation *const *)pool->owned, pool->sent_count, op->op, op->name) &&
            check_compatible(op, latest, err) == HONE_OK)
            HONE_TRY(file_operation(pool, op, rivals_of(op), err));
    }
    return HONE_OK;
}

static enum hone_status file_name(struct hone_pool *pool, const char *name, struct hone_error *err)
{
    char op[256];
    struct hone_builtins builtins;
    cJSON *rows;
    hone_subkind_named(name, op, sizeof op);
    HONE_TRY(hone_name_meaning(pool->store, op, pool->backend, &builtins, &rows, err));
    enum hone_status status = builtins.count ? HONE_OK
                              : rows->child  ? file_registered(pool, op, rows, err)
                                             : hone_name_refuse(pool->store, name, op, pool->backend, err);
    cJSON_Delete(rows);
    for (size_t i = 0; i < builtins.count; i++)
        HONE_TRY(file_operation(pool, builtins.items[i], builtins, err));
    return status;
}

/* A file that has once been pooled with built-in operations that would yield to it goes on competing with them, which
 * its registered document records. */
static enum hone_status file_sent(struct hone_pool *pool, struct hone_operation *op, struct hone_error *err)
{
    const struct hone_op_config *entry = entry_of(pool, op->op);
    bool filed = entry < pool->entries + pool->count, competes = filed && entry->builtins.count > 0;
    if (!hone_builtins_yield(op->op, op->backend) || hone_json_get(op->document, "competes"))
        return file_operation(pool, op, rivals_of(op), err);
    const cJSON *row;
    cJSON *rows = hone_store_registrations(pool->store, op->op, err);
    if (!rows)
        return hone_failure(err);
    const cJSON *earlier = filed ? NULL : rows;
    cJSON_ArrayForEach (row, earlier)
        competes |= hone_json_is(row, "name", op->name) && hone_registration_joins(pool->store, op->op, row);
    cJSON_Delete(rows);
    if (competes)
        hone_json_put(op->document, "competes", cJSON_CreateTrue());
    return file_operation(pool, op, rivals_of(op), err);
}

enum hone_status hone_pool_adopt_sent(struct hone_pool *pool, const cJSON *documents, struct hone_error *err)
{
    const cJSON *document;
    cJSON_ArrayForEach (document, documents) {
        const struct hone_operation *op = adopt(pool, hone_operation_parse(document, err), err);
        if (!op) {
            hone_error_prefix(err, "operations[%zu]", pool->sent_count);
            return hone_failure(err);
        }
        if (++pool->sent_count > HONE_MAX_COMPETITORS)
            return hone_fail(err, HONE_INVALID, "a job takes at most %d operation files", HONE_MAX_COMPETITORS);
        if (op->language)
            return hone_fail(err, HONE_UNSUPPORTED,
                             "%s is a %s kernel, and hone builds only OpenCL itself. `hone space` works on it; to tune "
                             "it, give its toolchain in the \"command\" of an operation file",
                             op->name, op->language);
    }
    return HONE_OK;
}

enum hone_status hone_pool_file(struct hone_pool *pool, const char *names, struct hone_error *err)
{
    for (char name[220]; hone_next_item(&names, name, sizeof name);)
        HONE_TRY(file_name(pool, name, err));
    for (size_t i = 0; i < pool->sent_count; i++)
        HONE_TRY(file_sent(pool, pool->owned[i], err));
    return HONE_OK;
}

enum hone_status hone_pool_find(struct hone_pool *pool, const struct hone_op_config *entry, const char *name,
                                const struct hone_operation **op, struct hone_error *err)
{
    const char *subkind = entry->signature->op;
    const cJSON *row;
    *op = named(entry->builtins.items, entry->builtins.count, subkind, name);
    *op = *op ? *op : named((const struct hone_operation *const *)pool->owned, pool->owned_count, subkind, name);
    if (*op)
        return HONE_OK;
    cJSON *rows = hone_store_registrations(pool->store, subkind, err);
    enum hone_status status = rows ? HONE_OK : hone_failure(err);
    cJSON_ArrayForEach (row, rows)
        if (hone_json_is(row, "name", name) &&
            !(*op = adopt(pool, hone_store_share_operation(pool->store, subkind, row, err), err)))
            status = hone_failure(err);
    cJSON_Delete(rows);
    return status;
}
