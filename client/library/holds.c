#include "client/library/holds.h"

#include "client/library/host.h"

#include <pthread.h>
#include <stdlib.h>

#define SLOTS 6

/* A table's reference. It is so large that releasing holds which are still notes cannot bring the count to zero. */
#define TABLE_REFERENCE (INT64_C(1) << 62)

/* Never freed, so there are as many as there have been threads at one time. Only its thread fills a slot. */
struct hone_holder {
    _Alignas(64) _Atomic(struct hone_entry *) slots[SLOTS];
    struct hone_holder *next;
    atomic_bool taken;
};

static struct hone_holder *holders;
static _Thread_local struct hone_holder *mine;
static pthread_key_t thread_end;

static void give_back(void *holder)
{
    mine = NULL;
    ((struct hone_holder *)holder)->taken = false;
}

static struct hone_holder *take_holder(void)
{
    struct hone_holder *holder = holders;
    while (holder && holder->taken)
        holder = holder->next;
    if (!holder) {
        holder = aligned_alloc(_Alignof(struct hone_holder), sizeof *holder);
        if (!holder || (!holders && pthread_key_create(&thread_end, give_back) != 0)) {
            free(holder);
            return NULL;
        }
        *holder = (struct hone_holder){ .next = holders };
        holders = holder;
    }
    holder->taken = true;
    pthread_setspecific(thread_end, holder);
    return holder;
}

struct hone_holder *hone_holder(void)
{
    if (!mine) {
        hone_lock(HONE_LOCK_TABLES);
        mine = take_holder();
        hone_unlock(HONE_LOCK_TABLES);
    }
    return mine;
}

static bool erase_note(_Atomic(struct hone_entry *) *slot, struct hone_entry *entry)
{
    return *slot == entry && atomic_compare_exchange_strong(slot, &entry, NULL);
}

static void drop(struct hone_entry *entry, int64_t references)
{
    if (atomic_fetch_sub(&entry->references, references) == references)
        hone_entry_free(entry);
}

/* The last slot is for the moment between finding an entry and counting it, when the others are in use. */
struct hone_entry *hone_hold(struct hone_holder *holder, _Atomic(struct hone_entry *) *cell)
{
    struct hone_entry *entry = *cell;
    size_t slot = 0;
    if (!entry)
        return NULL;
    while (slot < SLOTS - 1 && atomic_load_explicit(&holder->slots[slot], memory_order_relaxed))
        slot++;
    holder->slots[slot] = entry;
    /* Either this sees the replacement, or the replacer sees the note. */
    bool held = *cell == entry;
    if (held && slot < SLOTS - 1)
        return entry;
    if (held)
        entry->references++;
    if (!erase_note(&holder->slots[slot], entry))
        drop(entry, 1);
    return held ? entry : NULL;
}

void hone_unhold(struct hone_entry *entry)
{
    struct hone_holder *holder = mine;
    for (size_t slot = 0; holder && slot < SLOTS; slot++)
        if (erase_note(&holder->slots[slot], entry))
            return;
    drop(entry, 1);
}

void hone_cell_replace(_Atomic(struct hone_entry *) *cell, struct hone_entry *entry)
{
    if (entry)
        entry->references += TABLE_REFERENCE;
    struct hone_entry *old = atomic_exchange(cell, entry);
    if (!old)
        return;
    int64_t notes = 0;
    for (struct hone_holder *holder = holders; holder; holder = holder->next)
        for (size_t slot = 0; slot < SLOTS; slot++)
            notes += erase_note(&holder->slots[slot], old);
    drop(old, TABLE_REFERENCE - notes);
}
