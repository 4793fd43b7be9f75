/* backends/arena.h: device memory that is reused by every trial and only ever grows. */
#ifndef HONE_BACKENDS_ARENA_H
#define HONE_BACKENDS_ARENA_H

#include "backends/device.h"

/* The size of the zone before and after each storage. A multiple of any device's alignment. */
#define HONE_GUARD_BYTES ((size_t)16 << 10)

/* A problem's shared storages use the slots of their own numbers. A config's workspaces use those that follow. */
enum { HONE_FIRST_WORKSPACE_SLOT = HONE_MAX_ARGS, HONE_ARENA_SLOTS = 2 * HONE_MAX_ARGS };

/* Zeroed but for its device, it is empty. */
struct hone_arena {
    struct hone_device *device;
    struct hone_memory *slots[HONE_ARENA_SLOTS]; /* a guard zone, a storage, a guard zone, and perhaps slack */
    size_t capacities[HONE_ARENA_SLOTS];         /* guards excluded */
    size_t shifts[HONE_ARENA_SLOTS];             /* how far past an aligned address each lies */
};

/* Gives each slot room for `needs` bytes between its guards. A slot that grows loses its content, as may any
 * workspace or unneeded slot, so no views may exist. */
enum hone_status hone_arena_reserve(struct hone_arena *arena, const size_t needs[HONE_ARENA_SLOTS],
                                    struct hone_error *err);

/* Has a slot lie `shift` bytes past an aligned address. One that must move is empty until the next reservation. */
void hone_arena_shift(struct hone_arena *arena, size_t slot, size_t shift);
void hone_arena_clear(struct hone_arena *arena);

#endif
