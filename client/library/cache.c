#include "client/library/cache.h"

#include "client/library/host.h"
#include "core/random.h"

#include <stdlib.h>
#include <string.h>

/* An entry lies within WINDOW cells of its hash. At a quarter full, a window is as good as never used up. */
#define CELLS (4 * (size_t)HONE_CACHE_ENTRIES)
#define WINDOW 32

/* Sources count against the budget but are shared by all clients, so others' must not leave this one empty. */
#define FEWEST_ENTRIES 8

struct cell {
    _Atomic uint64_t hash; /* only a hint: the entry's own key decides */
    _Atomic(struct hone_entry *) entry;
};

struct hone_cache {
    struct cell cells[CELLS + WINDOW];
    size_t count, bytes;
    uint64_t random;
};

struct hone_cache *hone_cache_new(void)
{
    return calloc(1, sizeof(struct hone_cache));
}

static uint64_t hash_of(const struct hone_entry_key *key)
{
    uint64_t hash = key->question[0];
    for (size_t i = 0; i < key->size_count; i++) {
        hash = (hash ^ (uint64_t)key->sizes[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

static bool has_key(const struct hone_entry *entry, const struct hone_entry_key *key)
{
    bool same = entry->question[0] == key->question[0] && entry->question[1] == key->question[1];
    for (size_t i = 0; i < key->size_count; i++)
        same &= entry->sizes[i] == key->sizes[i];
    return same;
}

struct hone_entry *hone_cache_find(struct hone_cache *cache, struct hone_holder *holder,
                                   const struct hone_entry_key *key)
{
    uint64_t hash = hash_of(key);
    struct cell *first = &cache->cells[hash % CELLS];
    for (struct cell *cell = first; cell < first + WINDOW; cell++) {
        if (atomic_load_explicit(&cell->hash, memory_order_relaxed) != hash)
            continue;
        struct hone_entry *entry = hone_hold(holder, &cell->entry);
        if (entry && has_key(entry, key))
            return entry;
        if (entry)
            hone_unhold(entry);
    }
    return NULL;
}

static void put(struct hone_cache *cache, struct cell *cell, struct hone_entry *entry)
{
    const struct hone_entry *old = cell->entry;
    cache->count += (entry != NULL) - (old != NULL);
    cache->bytes += (entry ? entry->bytes : 0) - (old ? old->bytes : 0);
    hone_cell_replace(&cell->entry, entry);
}

/* Unlike dropping the least recently used, this needs no write on a hit, and still serves part of a cycle of shapes
 * that is longer than the cache. */
static void drop_any(struct hone_cache *cache)
{
    size_t at = hone_random_below(&cache->random, HONE_COUNT(cache->cells));
    while (!cache->cells[at].entry)
        at = (at + 1) % HONE_COUNT(cache->cells);
    put(cache, &cache->cells[at], NULL);
}

static struct cell *cell_for(struct hone_cache *cache, const struct hone_entry_key *key, uint64_t hash)
{
    struct cell *first = &cache->cells[hash % CELLS], *empty = NULL;
    for (struct cell *cell = first; cell < first + WINDOW; cell++) {
        const struct hone_entry *entry = cell->entry;
        if (entry && cell->hash == hash && has_key(entry, key))
            return cell;
        empty = empty || entry ? empty : cell;
    }
    return empty ? empty : first;
}

void hone_cache_add(struct hone_cache *cache, struct hone_entry *entry, const struct hone_entry_key *key)
{
    uint64_t hash = hash_of(key);
    memcpy(entry->question, key->question, sizeof entry->question);
    for (size_t i = 0; i < key->size_count; i++)
        entry->sizes[i] = key->sizes[i];
    hone_lock(HONE_LOCK_TABLES);
    struct cell *cell = cell_for(cache, key, hash);
    while ((!cell->entry && cache->count >= HONE_CACHE_ENTRIES) ||
           (cache->count > FEWEST_ENTRIES && cache->bytes + hone_sources_bytes() > HONE_CACHE_BYTES))
        drop_any(cache);
    put(cache, cell, entry);
    cell->hash = hash;
    hone_unlock(HONE_LOCK_TABLES);
}

void hone_cache_free(struct hone_cache *cache)
{
    if (!cache)
        return;
    hone_lock(HONE_LOCK_TABLES);
    for (size_t at = 0; cache->count > 0; at++)
        if (cache->cells[at].entry)
            put(cache, &cache->cells[at], NULL);
    hone_unlock(HONE_LOCK_TABLES);
    free(cache);
}
