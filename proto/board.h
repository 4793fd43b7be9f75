/* proto/board.h: a mapped file beside the store, shared by the daemon and the programs that read the store themselves.
 *
 * It holds a generation, which changes whenever an answer could have, and a lossy table of misses that the daemon
 * drains. Any thread of any process may use it at any time, or die while doing so. It needs no daemon to exist. */
#ifndef HONE_PROTO_BOARD_H
#define HONE_PROTO_BOARD_H

#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Distinct requests that the table holds between drains before it may drop any: of up to HONE_BOARD_SHORT bytes, and
 * of up to HONE_BOARD_LONG. A longer one is always dropped. */
#define HONE_BOARD_SHORT 320
#define HONE_BOARD_SHORT_CAPACITY 4096
#define HONE_BOARD_LONG 16384
#define HONE_BOARD_LONG_CAPACITY 32

struct hone_board;

/* Maps the file, creating or repairing it if need be. One that may only be read is mapped for its generation alone.
 * With a NULL `path`, the board is this process's alone. Blocks on disk. On failure, returns NULL. */
struct hone_board *hone_board_open(const char *path, struct hone_error *err);
void hone_board_close(struct hone_board *board); /* Accepts NULL. */

/* Handles SIGBUS from now on, unless something else does. For the daemon: libhone installs no handler. */
void hone_board_survive_truncation(void);

bool hone_board_is_writable(const struct hone_board *board);

/* False after damage that has not been repaired, and then the generation says nothing. Ask after reading that. */
bool hone_board_is_sound(const struct hone_board *board);

/* Follows the path if the file has been deleted, replaced or damaged, which changes the generation; and wakes the
 * daemon if the table is filling up. A system call or two: for wherever the store is read anyway. */
void hone_board_tend(struct hone_board *board);

/* One load from memory. Read it before the store, and trust what was read for as long as it stays equal. It also
 * changes when a daemon starts, perhaps on a new store. */
uint64_t hone_board_generation(const struct hone_board *board);
void hone_board_advance(struct hone_board *board);

/* The params of a `best` request as JSON text, which is borrowed. The daemon reads "op", "shape", "tensors",
 * "attributes" and "device", and merges the spellings of one problem. */
struct hone_board_key {
    const char *text;
    size_t length;
    uint64_t hash;
};
struct hone_board_key hone_board_key(const char *text, size_t length);

/* Counts one miss with no lock, allocation or system call. Where there is no room, the first counts it as dropped
 * and the second leaves that to its caller. Both return false then, and on a read-only board. */
bool hone_board_count(struct hone_board *board, const struct hone_board_key *key);
bool hone_board_try_count(struct hone_board *board, const struct hone_board_key *key);

/* Whether so many requests have been entered since the last drain that another is due. */
bool hone_board_is_crowded(const struct hone_board *board);

struct hone_board_miss {
    const char *text; /* as some program wrote it, so not to be trusted; ends in a zero byte */
    size_t length;
    uint64_t count;
    int64_t first, last; /* seconds since 1970, no later than the drain */
};

/* Empties the table into `take`, which may see one request more than once, and returns how many misses have been
 * dropped since the last drain. `now` is in seconds since 1970. One drain at a time. */
uint64_t hone_board_drain(struct hone_board *board, int64_t now,
                          void (*take)(void *context, const struct hone_board_miss *miss), void *context);

#endif
