#include "answers/pool.h"

#include "answers/filing.h"
#include "core/replay.h"
#include "ops/generated.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void drop_unmatched(struct hone_pool *pool, const char *kernels)
{
    size_t kept = 0;
    for (size_t e = 0; e < pool->count; e++) {
        bool matches = false;
        for (size_t i = 0; i < pool->entries[e].operations.count; i++)
            matches |= strstr(pool->entries[e].operations.items[i]->name, kernels) != NULL;
        if (matches) {
            pool->entries[kept] = pool->entries[e];
            pool->entries[kept].position = kept;
            kept++;
        }
    }
    pool->count = kept ? kept : pool->count; /* With no match at all, the filter explains. */
}

/* A recording brings its own device, which no worker lists. */
static enum hone_status find_device(struct hone_pool *pool, const struct hone_catalog *catalog,
                                    const struct hone_operation *first, const char *id, struct hone_error *err)
{
    if (!first || !first->replay)
        return catalog->find_device(catalog->context, id, &pool->device, err);
    pool->device = first->replay->device;
    if (pool->owned_count > 1)
        return hone_fail(err, HONE_INVALID, "%s is a recording, which is replayed alone", first->name);
    if (strcmp(id, pool->device.id) != 0 && strcmp(id, pool->device.backend) != 0)
        return hone_fail(err, HONE_INVALID, "%s is a recording of %s, not of '%s'", first->name, pool->device.id, id);
    return HONE_OK;
}

/* A device that does not exist is a better explanation than the operations that its back end lacks. */
static enum hone_status choose_backend(struct hone_pool *pool, const struct hone_catalog *catalog, const cJSON *request,
                                       struct hone_error *err)
{
    const char *device = hone_json_text(request, "device", NULL);
    if (device && strncmp(device, HONE_REPLAY_BACKEND ":", strlen(HONE_REPLAY_BACKEND ":")) == 0)
        pool->device = (struct hone_device_info){ .backend = HONE_REPLAY_BACKEND }; /* until its recording is found */
    else if (device)
        HONE_TRY(find_device(pool, catalog, pool->sent_count ? pool->owned[0] : NULL, device, err));
    snprintf(pool->backend, sizeof pool->backend, "%s",
             device                                       ? pool->device.backend
             : pool->sent_count && pool->owned[0]->native ? "sim"
                                                          : "opencl");
    return HONE_OK;
}

static int by_key(const void *left, const void *right)
{
    const struct hone_operation *a = ((const struct hone_op_config *)left)->signature;
    const struct hone_operation *b = ((const struct hone_op_config *)right)->signature;
    int kinds = strcmp(a->kind, b->kind);
    return kinds ? kinds : strcmp(a->subkind, b->subkind);
}

enum hone_status hone_pool_open(struct hone_pool *pool, const struct hone_catalog *catalog, const cJSON *request,
                                struct hone_error *err)
{
    *pool = (struct hone_pool){ .store = catalog->store, .entries = calloc(HONE_MAX_SUBKINDS, sizeof *pool->entries) };
    if (!pool->entries)
        return hone_no_memory(err);
    HONE_TRY(hone_pool_adopt_sent(pool, hone_json_get(request, "operations"), err));
    HONE_TRY(choose_backend(pool, catalog, request, err));
    HONE_TRY(hone_pool_file(pool, hone_json_text(request, "op", ""), err));
    if (pool->count == 0)
        return hone_fail(err, HONE_INVALID, "no operation is named; give 'op', such as \"gemm\"");
    const char *device = hone_json_text(request, "device", pool->entries[0].operations.items[0]->backend);
    drop_unmatched(pool, hone_json_text(request, "kernels", ""));
    qsort(pool->entries, pool->count, sizeof *pool->entries, by_key);
    return find_device(pool, catalog, pool->entries[0].operations.items[0], device, err);
}

void hone_pool_clear(struct hone_pool *pool)
{
    for (size_t i = 0; i < pool->owned_count; i++)
        hone_store_release_operation(pool->store, pool->owned[i]);
    for (size_t i = 0; i < pool->variant_count; i++) {
        hone_generated_release(pool->variants[i]->builtins);
        free(pool->variants[i]);
    }
    free(pool->variants);
    free(pool->owned);
    free(pool->entries);
    *pool = (struct hone_pool){ 0 };
}
