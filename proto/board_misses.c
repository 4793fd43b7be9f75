/* The board's table of misses: open addressing, in which one word decides who owns a slot.
 *
 *   free      0
 *   claimed   tag | the time     one writer is filling it in
 *   ready     tag | READY | count
 *
 * Only compare-and-swap changes the word, and the tag is part of the request's hash, so a count cannot land on a slot
 * that has passed to another request. Nobody waits for a claimed slot: a second writer of the same request takes
 * another. The drain frees a claim whose writer seems dead. Should that writer wake and scribble on the next owner's
 * text, the text no longer matches the tag, and is dropped. */
#include "proto/board_layout.h"

#include <string.h>
#include <time.h>
#include <xxhash.h>

#define READY (UINT64_C(1) << 39)
#define NUMBER_MASK (READY - 1)
#define TAG_MASK (~(READY | NUMBER_MASK))

/* In a table that is half full, the chance of finding no room is 2^-32. */
#define PROBES 32
#define ABANDONED_SECONDS 10

static char *text_of(struct board_file *file, size_t slot)
{
    return slot < SHORT_SLOTS ? file->short_texts[slot] : file->long_texts[slot - SHORT_SLOTS];
}

struct hone_board_key hone_board_key(const char *text, size_t length)
{
    return (struct hone_board_key){ text, length, XXH3_64bits(text, length) };
}

static bool add_one(struct board_slot *slot, uint64_t state, uint64_t hash, uint32_t now)
{
    while ((state & ~NUMBER_MASK) == ((hash & TAG_MASK) | READY) && (state & NUMBER_MASK) != NUMBER_MASK &&
           atomic_load(&slot->hash) == hash) {
        if (atomic_load_explicit(&slot->last, memory_order_relaxed) != now)
            atomic_store_explicit(&slot->last, now, memory_order_relaxed);
        if (atomic_compare_exchange_weak(&slot->state, &state, state + 1))
            return true;
    }
    return false;
}

static bool claim(struct board_file *file, size_t index, const struct hone_board_key *key, uint32_t now)
{
    struct board_slot *slot = &file->slots[index];
    uint64_t vacant = 0, tag = key->hash & TAG_MASK, claimed = tag | now;
    if (!atomic_compare_exchange_strong(&slot->state, &vacant, claimed))
        return false;
    atomic_fetch_add(&file->pressure, index < SHORT_SLOTS ? 1 : SHORT_SLOTS / LONG_SLOTS);
    memcpy(text_of(file, index), key->text, key->length);
    atomic_store(&slot->hash, key->hash);
    atomic_store(&slot->length, (uint32_t)key->length);
    atomic_store(&slot->first, now);
    atomic_store(&slot->last, now);
    /* This fails only if the drain has given up on us, and counted the miss as dropped. */
    atomic_compare_exchange_strong(&slot->state, &claimed, tag | READY | 1);
    return true;
}

bool hone_board_try_count(struct hone_board *board, const struct hone_board_key *key)
{
    if (!board->writable || key->length > HONE_BOARD_LONG)
        return false;
    bool is_short = key->length <= HONE_BOARD_SHORT;
    size_t base = is_short ? 0 : SHORT_SLOTS, mask = (is_short ? SHORT_SLOTS : LONG_SLOTS) - 1;
    size_t stride = (size_t)(key->hash >> 20) | 1;
    uint32_t now = (uint32_t)time(NULL); /* The kernel maps this clock into every process. */
    for (size_t probe = 0; probe < PROBES; probe++) {
        size_t index = base + (((size_t)key->hash + probe * stride) & mask);
        struct board_slot *slot = &board->file->slots[index];
        uint64_t state = atomic_load(&slot->state);
        if (state == 0 ? claim(board->file, index, key, now) : add_one(slot, state, key->hash, now))
            return true;
    }
    return false;
}

bool hone_board_count(struct hone_board *board, const struct hone_board_key *key)
{
    if (hone_board_try_count(board, key))
        return true;
    if (board->writable)
        atomic_fetch_add(&board->file->dropped, 1);
    return false;
}

bool hone_board_is_crowded(const struct hone_board *board)
{
    return atomic_load_explicit(&board->file->pressure, memory_order_relaxed) >= HONE_BOARD_SHORT_CAPACITY / 2;
}

static bool free_if_abandoned(struct board_slot *slot, uint64_t state, int64_t now)
{
    int64_t age = now - (int64_t)(state & NUMBER_MASK);
    return (age > ABANDONED_SECONDS || age < -ABANDONED_SECONDS) &&
           atomic_compare_exchange_strong(&slot->state, &state, 0);
}

/* Copies a ready slot and frees it. The copy is what is checked, since the file can change at any moment. */
static bool empty_slot(struct board_file *file, size_t index, int64_t now, char text[HONE_BOARD_LONG + 1],
                       struct hone_board_miss *miss)
{
    struct board_slot *slot = &file->slots[index];
    size_t length = atomic_load(&slot->length);
    if (length > (index < SHORT_SLOTS ? HONE_BOARD_SHORT : HONE_BOARD_LONG))
        length = 0;
    memcpy(text, text_of(file, index), length);
    text[length] = '\0';
    uint64_t hash = atomic_load(&slot->hash);
    int64_t first = atomic_load(&slot->first), last = atomic_load(&slot->last);
    uint64_t state = atomic_exchange(&slot->state, 0);
    last = last < now ? last : now;
    *miss = (struct hone_board_miss){ text, length, state & NUMBER_MASK, first < last ? first : last, last };
    return hash == XXH3_64bits(text, length) && (state & ~NUMBER_MASK) == ((hash & TAG_MASK) | READY) &&
           miss->count > 0;
}

uint64_t hone_board_drain(struct hone_board *board, int64_t now,
                          void (*take)(void *context, const struct hone_board_miss *miss), void *context)
{
    struct board_file *file = board->file;
    char text[HONE_BOARD_LONG + 1];
    uint64_t dropped = 0;
    if (!board->writable)
        return 0;
    /* Left unwritten, the pages of an idle board never go back to the disk. */
    if (atomic_load(&file->pressure) || atomic_load(&file->daemon_called)) {
        atomic_store(&file->pressure, 0);
        atomic_store(&file->daemon_called, 0);
    }
    for (size_t i = 0; i < HONE_COUNT(file->slots); i++) {
        struct hone_board_miss miss;
        uint64_t state = atomic_load(&file->slots[i].state);
        if (!(state & READY))
            dropped += state != 0 && free_if_abandoned(&file->slots[i], state, now);
        else if (empty_slot(file, i, now, text, &miss))
            take(context, &miss);
        else
            dropped++; /* Its count is no more credible than its text. */
    }
    return dropped + (atomic_load(&file->dropped) ? atomic_exchange(&file->dropped, 0) & NUMBER_MASK : 0);
}
