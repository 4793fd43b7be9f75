/* proto/board_layout.h: the board's file. Private to proto/board*.c.
 *
 * Zeros are an empty board, so whoever comes first creates one by giving the file its size. A file of another layout
 * needs another name, since programs built against this one would take it for damaged and wipe it. */
#ifndef HONE_PROTO_BOARD_LAYOUT_H
#define HONE_PROTO_BOARD_LAYOUT_H

#include "proto/board.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "processes can share only atomics that need no lock");

#define BOARD_MAGIC UINT64_C(0x31647262656e6f68) /* "honebrd1" */
#define SHORT_SLOTS ((size_t)2 * HONE_BOARD_SHORT_CAPACITY)
#define LONG_SLOTS ((size_t)2 * HONE_BOARD_LONG_CAPACITY)

struct board_slot {
    _Atomic uint64_t state, hash;
    _Atomic uint32_t length, first, last, unused;
};

struct board_file {
    _Atomic uint64_t magic, generation;
    uint64_t gap[14]; /* Every lookup reads the generation, so what misses write is kept off its cache line. */
    _Atomic uint64_t dropped;
    _Atomic uint64_t pressure; /* slots claimed since the last drain, a long one counting for many */
    _Atomic uint64_t daemon_called;
    uint64_t second_gap[13];
    struct board_slot slots[SHORT_SLOTS + LONG_SLOTS];
    char short_texts[SHORT_SLOTS][HONE_BOARD_SHORT];
    char long_texts[LONG_SLOTS][HONE_BOARD_LONG];
};

/* Where a board is mapped, for the handler of SIGBUS. Guards are used again but never freed. */
struct board_guard {
    _Atomic(struct board_file *) file; /* or NULL */
    atomic_bool cut_off;               /* zeros of our own have taken the file's place */
    struct board_guard *next;
};

/* board_guard.c. NULL when memory runs out. Setting its `file` to NULL gives a guard back. */
struct board_guard *hone_board_guard(struct board_file *file);

struct hone_board {
    struct board_file *file; /* at one address for good, whichever file is mapped there */
    struct board_guard *guard;
    bool writable;
    pthread_mutex_t tending; /* guards what follows */
    dev_t device;
    ino_t inode;
    char path[PATH_MAX];
};

#endif
