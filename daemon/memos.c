#include "daemon/memos.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define LONGEST_TEXT 4096
#define WAYS HONE_COUNT(((struct hone_memos *)NULL)->sets[0])

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, seed);
}

/* The members of `valueless` count by their names alone. */
static uint64_t hash_json(const cJSON *json, const cJSON *valueless)
{
    struct {
        uint64_t members, text;
        double number;
    } content = { .text = hash_text(json->valuestring, (uint64_t)json->type), .number = json->valuedouble };
    uint64_t position = 0;
    for (const cJSON *item = json->child; item; item = item->next) {
        uint64_t value = json == valueless ? 0 : hash_json(item, valueless);
        content.members +=
            item->string ? hash_text(item->string, value) : XXH3_64bits_withSeed(&value, sizeof value, ++position);
    }
    return XXH3_64bits(&content, sizeof content);
}

struct hone_memo_key hone_memo_key(const cJSON *params, uint64_t generation)
{
    const cJSON *shape = hone_json_get(params, "shape");
    uint64_t family = hash_json(params, shape);
    return (struct hone_memo_key){ family + (shape ? hash_json(shape, NULL) : 0), family, generation };
}

struct hone_memo *hone_memo_new(struct hone_memo_key key, const cJSON *answer, struct hone_miss *miss)
{
    size_t length = 0;
    char *text = hone_json_print(answer, &length);
    struct hone_memo *memo = text && length <= LONGEST_TEXT ? malloc(sizeof *memo + length + 1) : NULL;
    if (memo) {
        *memo = (struct hone_memo){ .key = key, .miss = miss };
        memcpy(memo->text, text, length + 1);
    } else {
        free(miss);
    }
    free(text);
    return memo;
}

static void free_memo(struct hone_memo *memo)
{
    if (memo)
        free(memo->miss);
    free(memo);
}

/* The way that holds the request, or else the last. */
static size_t way_of(const struct hone_memo_way *set, uint64_t request)
{
    size_t way = 0;
    while (way + 1 < WAYS && set[way].request != request)
        way++;
    return way;
}

static void promote(struct hone_memo_way *set, size_t way)
{
    struct hone_memo_way used = set[way];
    memmove(set + 1, set, way * sizeof *set);
    set[0] = used;
}

const struct hone_memo *hone_memos_find(struct hone_memos *memos, struct hone_memo_key key)
{
    struct hone_memo_way *set = memos->sets[key.request % HONE_COUNT(memos->sets)];
    size_t way = way_of(set, key.request);
    const struct hone_memo *memo = set[way].request == key.request ? set[way].memo : NULL;
    if (!memo || memo->key.generation != key.generation)
        return NULL;
    promote(set, way);
    return memo;
}

void hone_memos_add(struct hone_memos *memos, struct hone_memo *memo, bool cheap)
{
    struct hone_memo_way *set = memos->sets[memo->key.request % HONE_COUNT(memos->sets)];
    size_t way = way_of(set, memo->key.request);
    free_memo(set[way].memo);
    set[way] = (struct hone_memo_way){ memo->key.request, memo };
    if (!cheap)
        promote(set, way);
}

void hone_memos_clear(struct hone_memos *memos)
{
    for (size_t set = 0; set < HONE_COUNT(memos->sets); set++)
        for (size_t way = 0; way < WAYS; way++)
            free_memo(memos->sets[set][way].memo);
    memset(memos, 0, sizeof *memos);
}
