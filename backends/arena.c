#include "backends/arena.h"

static void empty(struct hone_arena *arena, size_t slot)
{
    arena->device->calls->release(arena->slots[slot]);
    arena->slots[slot] = NULL;
    arena->capacities[slot] = 0;
}

static enum hone_status grow(struct hone_arena *arena, const size_t needs[HONE_ARENA_SLOTS], struct hone_error *err)
{
    struct hone_device *device = arena->device;
    for (size_t slot = 0; slot < HONE_ARENA_SLOTS; slot++) {
        size_t bytes;
        if (needs[slot] <= arena->capacities[slot])
            continue;
        if (__builtin_add_overflow(needs[slot], 2 * HONE_GUARD_BYTES, &bytes))
            return hone_fail(err, HONE_UNSUPPORTED, "a buffer of %zu bytes is too large", needs[slot]);
        empty(arena, slot);
        arena->slots[slot] = arena->shifts[slot]
                                 ? device->calls->allocate_unaligned(device, bytes, arena->shifts[slot], err)
                                 : device->calls->allocate(device, bytes, err);
        if (!arena->slots[slot])
            return hone_failure(err);
        arena->capacities[slot] = needs[slot];
    }
    return HONE_OK;
}

enum hone_status hone_arena_reserve(struct hone_arena *arena, const size_t needs[HONE_ARENA_SLOTS],
                                    struct hone_error *err)
{
    if (grow(arena, needs, err) == HONE_OK)
        return HONE_OK;
    for (size_t slot = 0; slot < HONE_ARENA_SLOTS; slot++)
        if (slot >= HONE_FIRST_WORKSPACE_SLOT || needs[slot] == 0)
            empty(arena, slot);
    return grow(arena, needs, err);
}

void hone_arena_shift(struct hone_arena *arena, size_t slot, size_t shift)
{
    if (arena->shifts[slot] != shift)
        empty(arena, slot);
    arena->shifts[slot] = shift;
}

void hone_arena_clear(struct hone_arena *arena)
{
    for (size_t slot = 0; slot < HONE_ARENA_SLOTS; slot++)
        empty(arena, slot);
}
