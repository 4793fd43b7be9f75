/* daemon/memos.h: recent replies to `best`, as text. One thread at a time; nothing here blocks. */
#ifndef HONE_DAEMON_MEMOS_H
#define HONE_DAEMON_MEMOS_H

#include "core/json.h"

/* Neither hash depends on the order of members. */
struct hone_memo_key {
    uint64_t request;    /* of the params */
    uint64_t family;     /* of the params without the values in their shape */
    uint64_t generation; /* how often answers had changed when it was asked */
};
struct hone_memo_key hone_memo_key(const cJSON *params, uint64_t generation);

struct hone_memo {
    struct hone_memo_key key;
    struct hone_miss *miss; /* to count each time, or NULL */
    char text[];
};

/* Takes `miss`. NULL if the answer is too long to keep. */
struct hone_memo *hone_memo_new(struct hone_memo_key key, const cJSON *answer, struct hone_miss *miss);

/* Zeroed, it is empty. */
struct hone_memos {
    struct hone_memo_way {
        uint64_t request; /* here too, so that a search reads one cache line */
        struct hone_memo *memo;
    } sets[1024][4]; /* each with the most recently used first */
};

/* One of the same request and generation, or NULL. */
const struct hone_memo *hone_memos_find(struct hone_memos *memos, struct hone_memo_key key);

/* Takes `memo`. One that was `cheap` to make is the first to go, unless it is used again. */
void hone_memos_add(struct hone_memos *memos, struct hone_memo *memo, bool cheap);
void hone_memos_clear(struct hone_memos *memos);

#endif
