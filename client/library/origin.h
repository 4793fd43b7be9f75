/* client/library/origin.h: where a client's answers come from: the store, or else a running daemon. */
#ifndef HONE_CLIENT_LIBRARY_ORIGIN_H
#define HONE_CLIENT_LIBRARY_ORIGIN_H

#include "answers/pool.h"
#include "proto/board.h"
#include "proto/paths.h"

#include <sys/queue.h>
#include <sys/stat.h>

/* Zeroed apart from its paths, it has nothing open. */
struct hone_origin {
    struct hone_paths paths;
    _Atomic(struct hone_board *) board; /* once set, it stays until the origin is closed */
    struct hone_catalog catalog;
    struct stat file;             /* of the catalog's store */
    LIST_ENTRY(hone_origin) link; /* among those with a catalog */
};

void hone_origin_close(struct hone_origin *origin);

/* These three need HONE_LOCK_STORES. The first gives the board, or NULL if there is none to be had. */
struct hone_board *hone_origin_tend_board(struct hone_origin *origin);
cJSON *hone_origin_read(struct hone_origin *origin, const cJSON *request, struct hone_error *err);
void hone_origins_close_stores(void); /* Each is opened again when it is next read. */

/* After hone_origin_read() has failed with `err`: asks the daemon, if one runs and might do better. */
cJSON *hone_origin_ask(const struct hone_origin *origin, const cJSON *request, struct hone_error *err);

#endif
