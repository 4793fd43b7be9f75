#include "tests/support/wire.h"

#include "client/remote.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

static struct wire *latest;

struct wire *wire_open(void)
{
    struct hone_paths paths;
    struct hone_remote remote = { 0 };
    struct hone_error err;
    struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
    assert_int_equal(hone_paths_prepare(&paths, &err), HONE_OK);
    wait_until(hone_remote_open(&remote, &paths, &err) == HONE_OK);
    free(remote.paths); /* Only the descriptor is kept. */
    setsockopt(remote.fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    struct wire *wire = kept_memory(sizeof *wire);
    *wire = (struct wire){ .fd = remote.fd, .earlier = latest };
    return latest = wire;
}

void wire_send(struct wire *wire, const char *fmt, ...)
{
    const char *text;
    FORMAT_ARGUMENTS(text, fmt);
    assert_int_equal(send(wire->fd, quoted(text), strlen(text), MSG_NOSIGNAL), strlen(text));
}

void wire_request(struct wire *wire, int id, const char *method, const char *params)
{
    wire_send(wire, "{'jsonrpc':'2.0','id':%d,'method':'%s','params':%s}\n", id, method, params);
}

const cJSON *wire_receive(struct wire *wire)
{
    struct hone_error err;
    errno = 0;
    cJSON *message = hone_line_receive(&wire->lines, wire->fd, &err);
    if (!message && (err.code != HONE_IO || errno == EAGAIN))
        give_up("no message from the daemon: %s", err.message);
    return message ? keep_json(message) : NULL;
}

const cJSON *wire_reply(struct wire *wire)
{
    for (const cJSON *message; (message = wire_receive(wire));)
        if (!hone_json_get(message, "method"))
            return message;
    give_up("the daemon closed the connection; its log:\n%s", read_file("hone.log"));
}

const cJSON *wire_call(struct wire *wire, const char *method, const char *params)
{
    wire_request(wire, 1, method, params);
    return wire_reply(wire);
}

void close_wires(void)
{
    for (; latest; latest = latest->earlier) {
        close(latest->fd);
        hone_lines_clear(&latest->lines);
    }
}
