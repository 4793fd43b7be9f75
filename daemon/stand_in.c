#include "daemon/stand_in.h"

#include "daemon/devices.h"
#include "daemon/exchange.h"
#include "daemon/misses.h"
#include "proto/line.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void answer(struct hone_exchange *exchange, const struct hone_daemon *daemon, const char *obstacle)
{
    if (hone_exchange_is_query(exchange) && !(exchange->method->flags & HONE_DESCRIBES_DAEMON))
        hone_exchange_begin(exchange, daemon);
    if (!exchange->answered) /* It may also be waiting for a job, which nothing runs. */
        hone_exchange_refuse(exchange, HONE_IO, obstacle);
}

static enum hone_status reply_to(const char *line, size_t length, const struct hone_daemon *daemon, int fd,
                                 const char *obstacle, struct hone_error *err)
{
    struct hone_exchange exchange = { 0 };
    hone_exchange_read(&exchange, line, length);
    if (!exchange.answered)
        answer(&exchange, daemon, obstacle);
    enum hone_status status = exchange.reply ? hone_send_all(fd, exchange.reply, exchange.reply_length, err) : HONE_OK;
    hone_exchange_clear(&exchange);
    return status;
}

static enum hone_status serve(const struct hone_daemon *daemon, int fd, const char *obstacle, struct hone_error *err)
{
    struct hone_lines lines = { 0 };
    enum hone_status status = hone_send_all(fd, "{}\n", 3, err);
    while (status == HONE_OK) {
        size_t length;
        const char *line = hone_lines_next(&lines, &length);
        if (line)
            status = reply_to(line, length, daemon, fd, obstacle, err);
        else if (TEMP_FAILURE_RETRY(hone_lines_read(&lines, fd)) <= 0)
            break;
    }
    hone_lines_clear(&lines);
    return status;
}

/* The board is its own, since draining the real one would lose the misses that wait there for a daemon. */
static enum hone_status open_parts(struct hone_daemon *daemon, const char *obstacle, struct hone_error *err)
{
    if (!(daemon->devices = hone_devices_new(daemon)))
        return hone_no_memory(err);
    daemon->store = hone_store_open_refusing_writes(daemon->paths.store, obstacle, err);
    daemon->board = daemon->store ? hone_board_open(NULL, err) : NULL;
    if (!daemon->board)
        return hone_failure(err);
    daemon->catalog = hone_devices_catalog(daemon->devices);
    daemon->misses = hone_misses_start(daemon, err);
    return daemon->misses ? HONE_OK : hone_failure(err);
}

/* PoCL lists no device unless it can make its cache. */
static bool borrow_cache(struct hone_paths *paths)
{
    char folder[PATH_MAX];
    if (access(paths->cache, W_OK) == 0 || !hone_make_temporary(folder))
        return false;
    memcpy(paths->cache, folder, sizeof folder);
    return true;
}

enum hone_status hone_stand_in(struct hone_daemon *daemon, int fd, const char *obstacle, struct hone_error *err)
{
    bool borrowed = borrow_cache(&daemon->paths);
    enum hone_status status = open_parts(daemon, obstacle, err);
    if (status == HONE_OK)
        status = serve(daemon, fd, obstacle, err);
    hone_misses_stop(daemon->misses);
    hone_devices_free(daemon->devices);
    hone_store_close(daemon->store);
    hone_board_close(daemon->board);
    if (borrowed)
        hone_remove_tree(daemon->paths.cache);
    return status;
}
