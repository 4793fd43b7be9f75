/* tools/nightly/queue.h: some of a lane's items, in order. A change takes logarithmic time. */
#ifndef HONE_TOOLS_NIGHTLY_QUEUE_H
#define HONE_TOOLS_NIGHTLY_QUEUE_H

#include <stdbool.h>
#include <stddef.h>

struct night_item;

/* What a queue, or a part of one, holds. */
struct night_waiting {
    struct night_item *first;
    size_t count;
    double claims;
};

struct night_queue {
    bool (*precedes)(const struct night_item *a, const struct night_item *b);
    struct night_waiting *nodes;
    size_t places;
};

/* An empty queue with a place for each of `count` items. False when memory runs out. */
bool night_queue_open(struct night_queue *queue, size_t count,
                      bool (*precedes)(const struct night_item *a, const struct night_item *b));
void night_queue_close(struct night_queue *queue); /* Accepts a zeroed one. */

/* Puts an item in its place, or empties the place if `item` is NULL. Several items may change their order at once, if
 * each is put again before the queue is next read. */
void night_queue_put(struct night_queue *queue, size_t place, struct night_item *item, double claim);

struct night_waiting night_queue_peek(const struct night_queue *queue);

#endif
