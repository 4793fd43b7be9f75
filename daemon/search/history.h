/* daemon/search/history.h: one operation's trials on one problem and device, in order of time. */
#ifndef HONE_DAEMON_SEARCH_HISTORY_H
#define HONE_DAEMON_SEARCH_HISTORY_H

#include "core/space.h"

struct hone_observation {
    struct hone_config config;
    double time_ns; /* 0 for a failure */
};

/* Empty when zeroed. */
struct hone_history {
    struct hone_observation *items; /* as they were added */
    size_t *ranked;                 /* their positions: the fastest first, and failures last */
    size_t count, correct;
};

/* False, with nothing added, when memory runs out. */
bool hone_history_add(struct hone_history *history, const struct hone_config *config, double time_ns);
void hone_history_clear(struct hone_history *history);

static inline const struct hone_observation *hone_history_rank(const struct hone_history *history, size_t rank)
{
    return &history->items[history->ranked[rank]];
}

#endif
