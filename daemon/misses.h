/* daemon/misses.h: counts the answers that were not exact, and moves the counts from the board to the store.
 * Thread-safe. */
#ifndef HONE_DAEMON_MISSES_H
#define HONE_DAEMON_MISSES_H

#include "daemon/daemon.h"

/* Starts a thread that drains the board at once, and then whenever it is due. On failure, returns NULL. */
struct hone_misses *hone_misses_start(const struct hone_daemon *daemon, struct hone_error *err);
void hone_misses_stop(struct hone_misses *misses); /* Drains a last time. Accepts NULL. */

/* Counts the answer to a `best` request, unless it is exact or NULL. Off the event loop only: it waits for the store
 * when misses come faster than they are stored. */
void hone_misses_note(struct hone_misses *misses, const cJSON *params, const cJSON *answer);

/* For an answer that is given again and again: what to count each time, in one block that the caller frees. NULL if
 * there is nothing to count. */
struct hone_miss *hone_miss_new(const cJSON *params, const cJSON *answer);

/* Never blocks, and as a rule costs one compare-and-swap. Accepts a NULL `miss`. */
void hone_misses_count(struct hone_misses *misses, const struct hone_miss *miss);

/* Stores all that has been counted so far, and keeps other drains and listings waiting until the release. Release it
 * even on failure. Blocks. */
enum hone_status hone_misses_hold(struct hone_misses *misses, struct hone_error *err);
void hone_misses_release(struct hone_misses *misses);

/* How many have been dropped that the store does not know of yet. */
uint64_t hone_misses_dropped(const struct hone_misses *misses);

#endif
