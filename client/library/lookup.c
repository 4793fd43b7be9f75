/* A lookup: from the cache while the board's generation stands, and otherwise from the origin. */
#include "client/library/host.h"
#include "client/library/query.h"
#include "core/alignment.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static struct hone_entry *find_current(struct hone_client *client, struct hone_holder *holder,
                                       const struct hone_entry_key *key)
{
    struct hone_entry *entry = hone_cache_find(client->cache, holder, key);
    if (!entry || entry->generation == hone_board_generation(client->origin.board))
        return entry;
    hone_unhold(entry);
    return NULL;
}

static enum hone_status add_unaligned(cJSON *request, const char *names, struct hone_error *err)
{
    char *all;
    if (!hone_json_get(request, "attributes"))
        hone_json_put(request, "attributes", cJSON_CreateObject());
    cJSON *attributes = hone_json_get(request, "attributes");
    const char *stated = hone_json_text(attributes, HONE_UNALIGNED, "");
    if (asprintf(&all, "%s%s%s", stated, stated[0] ? "," : "", names) < 0)
        return hone_no_memory(err);
    hone_json_put(attributes, HONE_UNALIGNED, cJSON_CreateString(all));
    free(all);
    return hone_json_get(attributes, HONE_UNALIGNED) ? HONE_OK : hone_no_memory(err);
}

static enum hone_status complete(cJSON *request, const struct hone_circumstances *circumstances,
                                 const struct hone_entry_key *key, struct hone_error *err)
{
    if (!request)
        return hone_no_memory(err);
    cJSON *size = hone_json_get(request, "shape")->child;
    for (size_t i = 0; i < key->size_count; i++, size = size->next) {
        if (key->sizes[i] > HONE_JSON_MAX_INT)
            return hone_fail(err, HONE_INVALID, "%s=%" PRId64 " is too large", size->string, key->sizes[i]);
        size->type = cJSON_Number;
        cJSON_SetNumberValue(size, (double)key->sizes[i]);
    }
    if (!circumstances)
        return HONE_OK;
    if (!hone_json_get(request, "device"))
        hone_json_put(request, "device", cJSON_CreateString(circumstances->device));
    return circumstances->unaligned ? add_unaligned(request, circumstances->unaligned, err) : HONE_OK;
}

/* Takes `reply`. Without a sound board nothing would say when the answer changes, so it is not cached. */
static struct hone_entry *enter(struct hone_client *client, const struct hone_entry_key *key, const cJSON *request,
                                cJSON *reply, const uint64_t *generation, struct hone_error *err)
{
    struct hone_entry *entry = reply ? hone_entry_new(request, reply, err) : NULL;
    cJSON_Delete(reply);
    if (entry && generation) {
        entry->generation = *generation;
        hone_cache_add(client->cache, entry, key);
    }
    return entry;
}

/* Threads that miss together wait for the first to read the store. None waits while another asks the daemon. */
static struct hone_found fetch(struct hone_client *client, struct hone_holder *holder, const struct hone_entry_key *key,
                               const cJSON *request, struct hone_error *err)
{
    hone_lock(HONE_LOCK_STORES);
    const struct hone_board *board = hone_origin_tend_board(&client->origin);
    uint64_t current = board ? hone_board_generation(board) : 0;
    const uint64_t *generation = board && hone_board_is_sound(board) ? &current : NULL;
    struct hone_entry *entry = find_current(client, holder, key);
    if (!entry)
        entry = enter(client, key, request, hone_origin_read(&client->origin, request, err), generation, err);
    hone_unlock(HONE_LOCK_STORES);
    if (entry)
        return (struct hone_found){ entry, false };
    entry = enter(client, key, request, hone_origin_ask(&client->origin, request, err), generation, err);
    return (struct hone_found){ entry, true };
}

/* Out of line, to keep its stack frame out of a repeated lookup. */
__attribute__((noinline)) static struct hone_found find_slowly(const struct hone_query *query,
                                                               const struct hone_circumstances *circumstances,
                                                               const struct hone_entry_key *key,
                                                               struct hone_fault *fault)
{
    struct hone_error err = { .code = HONE_OK };
    struct hone_found found = { 0 };
    struct hone_holder *holder = hone_holder();
    locale_t locale = hone_use_c_locale();
    cJSON *request = holder ? cJSON_Duplicate(query->request, true) : NULL;
    if (complete(request, circumstances, key, &err) == HONE_OK)
        found = fetch(query->client, holder, key, request, &err);
    cJSON_Delete(request);
    uselocale(locale);
    hone_report(found.entry ? HONE_OK : hone_failure(&err), &err, fault);
    return found;
}

struct hone_found hone_query_find(const struct hone_query *query, const struct hone_circumstances *circumstances,
                                  const int64_t *sizes, struct hone_fault *fault)
{
    if (!query || (!sizes && query->size_count > 0)) {
        static const struct hone_error absent = { HONE_INVALID, "the query or its sizes are NULL" };
        hone_report(absent.code, &absent, fault);
        return (struct hone_found){ 0 };
    }
    struct hone_entry_key key = {
        { query->question[0] ^ (circumstances ? circumstances->hash : 0), query->question[1] }, sizes, query->size_count
    };
    struct hone_holder *holder = hone_holder();
    struct hone_entry *entry = holder ? find_current(query->client, holder, &key) : NULL;
    return entry ? (struct hone_found){ entry, false } : find_slowly(query, circumstances, &key, fault);
}

void hone_query_count(const struct hone_query *query, struct hone_found found)
{
    struct hone_board *board = query->client->origin.board;
    if (found.entry->miss && !found.counted && board)
        hone_board_count(board, found.entry->miss);
}

const struct hone_answer *hone_look_up(const struct hone_query *query, const int64_t *sizes, struct hone_fault *fault)
{
    struct hone_found found = hone_query_find(query, NULL, sizes, fault);
    if (!found.entry)
        return NULL;
    hone_query_count(query, found);
    return &found.entry->answer;
}

void hone_answer_release(const struct hone_answer *answer)
{
    if (answer)
        hone_unhold((struct hone_entry *)((char *)answer - offsetof(struct hone_entry, answer)));
}
