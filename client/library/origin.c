#include "client/library/origin.h"

#include "answers/answer.h"
#include "answers/reader.h"
#include "client/library/host.h"
#include "client/remote.h"

#include <unistd.h>

/* The daemon may first have to list its devices. */
#define PATIENCE_SECONDS 60

static LIST_HEAD(, hone_origin) reading;

static void close_store(struct hone_origin *origin)
{
    if (origin->catalog.store)
        LIST_REMOVE(origin, link);
    hone_reader_close(&origin->catalog);
}

void hone_origins_close_stores(void)
{
    while (!LIST_EMPTY(&reading))
        close_store(LIST_FIRST(&reading));
}

void hone_origin_close(struct hone_origin *origin)
{
    hone_lock(HONE_LOCK_STORES);
    close_store(origin);
    hone_unlock(HONE_LOCK_STORES);
    hone_board_close(origin->board);
}

struct hone_board *hone_origin_tend_board(struct hone_origin *origin)
{
    struct hone_error ignored;
    if (origin->board)
        hone_board_tend(origin->board);
    else if (access(origin->paths.store, F_OK) == 0) /* Opening creates it, which a mistaken directory is spared. */
        origin->board = hone_board_open(origin->paths.board, &ignored);
    return origin->board;
}

/* The file is examined before it is opened, so a store that is replaced in between is only opened once more. */
static enum hone_status open_store(struct hone_origin *origin, struct hone_error *err)
{
    struct stat file = { 0 };
    if (stat(origin->paths.store, &file) != 0 || file.st_dev != origin->file.st_dev ||
        file.st_ino != origin->file.st_ino)
        close_store(origin);
    if (origin->catalog.store)
        return HONE_OK;
    origin->file = file;
    HONE_TRY(hone_reader_open(&origin->catalog, origin->paths.store, err));
    LIST_INSERT_HEAD(&reading, origin, link);
    return HONE_OK;
}

cJSON *hone_origin_read(struct hone_origin *origin, const cJSON *request, struct hone_error *err)
{
    cJSON *reply = open_store(origin, err) == HONE_OK ? hone_answer_look_up(&origin->catalog, request, err) : NULL;
    if (!reply && err->code == HONE_IO)
        close_store(origin);
    return reply;
}

cJSON *hone_origin_ask(const struct hone_origin *origin, const cJSON *request, struct hone_error *err)
{
    struct hone_remote remote = { 0 };
    struct hone_error absence;
    cJSON *reply = NULL;
    if (err->code == HONE_INVALID || err->code == HONE_UNSUPPORTED)
        return NULL;
    if (hone_remote_open(&remote, &origin->paths, &absence) != HONE_OK) {
        if (err->code == HONE_IO)
            hone_append(err->message, sizeof err->message, "; and no daemon can be asked: %s", absence.message);
        return NULL;
    }
    if (hone_remote_call_within(&remote, "best", request, PATIENCE_SECONDS, &reply, err) == HONE_OK && !reply)
        hone_error_set(err, HONE_IO, "the daemon gave no answer in %d s", PATIENCE_SECONDS);
    hone_remote_close(&remote);
    return reply;
}
