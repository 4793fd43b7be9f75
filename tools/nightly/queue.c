/* A tournament: node 1 is the root, node i sums up nodes 2i and 2i + 1, and the places are the leaves. A running total
 * beside a heap would lose the small claims to rounding once a large one had come and gone. */
#include "tools/nightly/queue.h"

#include <stdlib.h>

bool night_queue_open(struct night_queue *queue, size_t count,
                      bool (*precedes)(const struct night_item *a, const struct night_item *b))
{
    *queue = (struct night_queue){ .precedes = precedes, .places = count ? count : 1 };
    queue->nodes = calloc(2 * queue->places, sizeof *queue->nodes);
    return queue->nodes != NULL;
}

void night_queue_close(struct night_queue *queue)
{
    free(queue->nodes);
}

void night_queue_put(struct night_queue *queue, size_t place, struct night_item *item, double claim)
{
    size_t node = queue->places + place;
    if (!item && !queue->nodes[node].first)
        return;
    queue->nodes[node] = item ? (struct night_waiting){ item, 1, claim } : (struct night_waiting){ 0 };
    for (node /= 2; node > 0; node /= 2) {
        const struct night_waiting *a = &queue->nodes[2 * node], *b = a + 1;
        bool a_wins = !b->first || (a->first && queue->precedes(a->first, b->first));
        queue->nodes[node] =
            (struct night_waiting){ a_wins ? a->first : b->first, a->count + b->count, a->claims + b->claims };
    }
}

struct night_waiting night_queue_peek(const struct night_queue *queue)
{
    return queue->nodes[1];
}
