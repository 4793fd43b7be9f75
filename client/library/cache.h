/* client/library/cache.h: a client's answers, by query and sizes. Bounded; finding one takes no lock. */
#ifndef HONE_CLIENT_LIBRARY_CACHE_H
#define HONE_CLIENT_LIBRARY_CACHE_H

#include "client/library/holds.h"

#define HONE_CACHE_ENTRIES 16384
#define HONE_CACHE_BYTES ((size_t)64 << 20)

struct hone_cache;

/* NULL if memory ran out. */
struct hone_cache *hone_cache_new(void);
void hone_cache_free(struct hone_cache *cache); /* Entries that are held live on. */

/* The entry for `key`, of whatever generation, held; or NULL. */
struct hone_entry *hone_cache_find(struct hone_cache *cache, struct hone_holder *holder,
                                   const struct hone_entry_key *key);

/* Adds a new entry in place of any with its key. To stay within bounds, others are dropped at random. */
void hone_cache_add(struct hone_cache *cache, struct hone_entry *entry, const struct hone_entry_key *key);

#endif
