/* One client can make the daemon hold a request that it has not finished, or a reply that it has not read. This bounds
 * what all of them hold together, at the expense of those that have stood still for longest. */
#include "daemon/exchange.h"
#include "daemon/server.h"
#include "proto/rpc.h"

/* Every connection may hold this much, so that large hoards never cost an ordinary client its connection. */
#define FREE_BYTES (32 << 10)

static size_t hoard_of(const struct hone_connection *connection)
{
    size_t bytes = connection->unsent + connection->lines.end;
    bool waits_for_us = connection->lent || uv_is_closing((const uv_handle_t *)&connection->pipe);
    return waits_for_us || bytes <= FREE_BYTES ? 0 : bytes;
}

static void evict(struct hone_connection *connection)
{
    struct hone_error why;
    size_t length = 0;
    hone_error_set(&why, HONE_NOMEM,
                   "closing a connection that holds %s: unfinished requests and unread replies may take %d MiB in all",
                   hone_format_bytes((double)connection->hoard).text, HONE_MAX_HOARDED_BYTES >> 20);
    hone_log_warning("%s", why.message);
    char *line = hone_farewell_line(&why, &length);
    hone_connection_send(connection, line, length);
    hone_connection_close(connection);
}

void hone_hoard_note(struct hone_connection *connection)
{
    struct hone_server *server = connection->server;
    size_t hoard = hoard_of(connection);
    if (hoard == connection->hoard)
        return;
    if (connection->hoard)
        TAILQ_REMOVE(&server->hoarders, connection, hoarding);
    if (hoard)
        TAILQ_INSERT_TAIL(&server->hoarders, connection, hoarding);
    server->hoarded += hoard - connection->hoard;
    connection->hoard = hoard;
    while (hoard && server->hoarded > HONE_MAX_HOARDED_BYTES && TAILQ_FIRST(&server->hoarders) != connection)
        evict(TAILQ_FIRST(&server->hoarders));
}
