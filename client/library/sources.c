#include "client/library/sources.h"

#include "client/library/host.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* By their hashes' first two digits. */
static LIST_HEAD(chain, hone_source) chains[256];
static atomic_size_t total_bytes;

static struct chain *chain_of(struct hone_hash hash)
{
    hash.text[2] = '\0';
    return &chains[strtoul(hash.text, NULL, 16)];
}

static struct hone_source *add(struct hone_hash hash, const char *text, const char *options)
{
    size_t length = strlen(text) + 1, options_length = strlen(options) + 1;
    size_t bytes = sizeof(struct hone_source) + length + options_length;
    struct hone_source *source = malloc(bytes);
    if (!source)
        return NULL;
    *source = (struct hone_source){ .bytes = bytes, .hash = hash };
    memcpy(source->text, text, length);
    source->options = memcpy(source->text + length, options, options_length);
    LIST_INSERT_HEAD(chain_of(hash), source, link);
    total_bytes += bytes;
    return source;
}

struct hone_source *hone_source_share(const char *text, const char *options)
{
    struct hone_hash hash = hone_hash_chain(hone_hash_bytes(text, strlen(text)), options);
    hone_lock(HONE_LOCK_SOURCES);
    struct hone_source *source = LIST_FIRST(chain_of(hash));
    while (source && strcmp(source->hash.text, hash.text) != 0)
        source = LIST_NEXT(source, link);
    if (!source)
        source = add(hash, text, options);
    if (source)
        source->users++;
    hone_unlock(HONE_LOCK_SOURCES);
    return source;
}

void hone_source_release(struct hone_source *source)
{
    if (!source)
        return;
    hone_lock(HONE_LOCK_SOURCES);
    if (--source->users == 0) {
        LIST_REMOVE(source, link);
        total_bytes -= source->bytes;
        free(source);
    }
    hone_unlock(HONE_LOCK_SOURCES);
}

size_t hone_sources_bytes(void)
{
    return total_bytes;
}
