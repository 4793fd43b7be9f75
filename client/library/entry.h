/* client/library/entry.h: an answer as C structs, with what the cache and the launcher need of it. */
#ifndef HONE_CLIENT_LIBRARY_ENTRY_H
#define HONE_CLIENT_LIBRARY_ENTRY_H

#include "client/hone.h"
#include "client/library/sources.h"
#include "core/device.h"
#include "core/operation.h"
#include "proto/board.h"

#include <stdatomic.h>

struct hone_entry_key {
    uint64_t question[2]; /* a hash of all but the sizes */
    const int64_t *sizes;
    size_t size_count;
};

/* What a repeated lookup reads comes first, and the count that it seldom writes comes last. */
struct hone_entry {
    _Alignas(64) uint64_t generation;
    uint64_t question[2];
    const struct hone_board_key *miss; /* NULL if the answer is exact */
    int64_t sizes[HONE_MAX_DIMS];

    struct hone_answer answer;
    struct hone_source *source;
    const char *model;   /* as hone_model_spell() spells it */
    size_t divisibility; /* of aligned addresses */
    struct hone_piece *pieces;
    size_t bytes; /* of memory, apart from the source */
    bool incomplete;
    _Atomic int64_t references;
};

/* Makes an entry with one reference from the reply to `request`, and takes the plan out of `reply`. */
struct hone_entry *hone_entry_new(const cJSON *request, cJSON *reply, struct hone_error *err);
void hone_entry_free(struct hone_entry *entry);

/* Zeroed memory and text that live as long as the entry. When memory runs out they mark it incomplete, and give NULL
 * and "". */
void *hone_entry_room(struct hone_entry *entry, size_t count, size_t size);
const char *hone_entry_text(struct hone_entry *entry, const char *text);

/* A step of hone_entry_new(). */
enum hone_status hone_entry_read_plan(struct hone_entry *entry, const cJSON *plan, struct hone_error *err);

/* What answers belong to, as text. */
struct hone_model {
    char text[384];
};
struct hone_model hone_model_spell(const struct hone_device_info *device);

#endif
