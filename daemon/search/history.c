#include "daemon/search/history.h"

#include <stdlib.h>
#include <string.h>

bool hone_history_add(struct hone_history *history, const struct hone_config *config, double time_ns)
{
    if (!hone_grow(&history->items, history->count, sizeof *history->items) ||
        !hone_grow(&history->ranked, history->count, sizeof *history->ranked))
        return false;
    size_t rank = time_ns > 0 ? 0 : history->count;
    for (size_t end = history->correct; rank < end;) {
        size_t middle = (rank + end) / 2;
        if (hone_history_rank(history, middle)->time_ns <= time_ns)
            rank = middle + 1;
        else
            end = middle;
    }
    memmove(&history->ranked[rank + 1], &history->ranked[rank], (history->count - rank) * sizeof *history->ranked);
    history->ranked[rank] = history->count;
    history->items[history->count++] = (struct hone_observation){ *config, time_ns };
    history->correct += time_ns > 0;
    return true;
}

void hone_history_clear(struct hone_history *history)
{
    free(history->items);
    free(history->ranked);
    *history = (struct hone_history){ 0 };
}
