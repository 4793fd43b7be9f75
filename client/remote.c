#include "client/remote.h"

#include "core/clock.h"
#include "proto/rpc.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define GRACE_SECONDS 5
#define MAX_REOPENINGS 8

enum hone_status hone_remote_open(struct hone_remote *remote, const struct hone_paths *paths, struct hone_error *err)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return hone_fail(err, HONE_IO, "cannot create a socket: %m");
    if (TEMP_FAILURE_RETRY(hone_socket_attach(fd, paths->socket, false)) != 0) {
        enum hone_status status = errno == ENOENT || errno == ECONNREFUSED ? HONE_NOT_FOUND : HONE_IO;
        hone_error_set(err, status, "cannot connect to %s: %m", paths->socket);
        close(fd);
        return status;
    }
    *remote =
        (struct hone_remote){ .open = true, .fd = fd, .reopen = hone_remote_open, .paths = malloc(sizeof *paths) };
    if (remote->paths)
        *remote->paths = *paths;
    return HONE_OK;
}

static void forget_first(struct hone_remote *remote)
{
    cJSON_Delete(remote->first);
    free(remote->paths);
    remote->first = NULL;
    remote->paths = NULL;
}

void hone_remote_close(struct hone_remote *remote)
{
    forget_first(remote);
    if (remote->open)
        close(remote->fd);
    remote->open = false;
    hone_lines_clear(&remote->lines);
}

static enum hone_status lose(struct hone_remote *remote, struct hone_error *err)
{
    hone_remote_close(remote);
    return hone_fail(err, HONE_IO, "the daemon has gone away");
}

/* Takes `request`. A first one that cannot be sent is no failure yet: the daemon may have left word why it hung up. */
static enum hone_status transmit(struct hone_remote *remote, cJSON *request, struct hone_error *err)
{
    enum hone_status status = hone_line_send(remote->fd, request, err);
    if (remote->paths && !remote->first && status != HONE_NOMEM) {
        remote->first = request;
        remote->unsent = status != HONE_OK;
        if (remote->unsent)
            shutdown(remote->fd, SHUT_RD); /* Whatever the cause, reading must not wait. */
        return HONE_OK;
    }
    forget_first(remote);
    cJSON_Delete(request);
    return status == HONE_IO ? lose(remote, err) : status;
}

static enum hone_status send_first_again(struct hone_remote *remote, struct hone_error *err)
{
    struct hone_remote fresh = { 0 };
    enum hone_status status =
        remote->reopenings < MAX_REOPENINGS ? remote->reopen(&fresh, remote->paths, err) : HONE_NOT_FOUND;
    if (status == HONE_NOT_FOUND)
        return lose(remote, err);
    cJSON *request = remote->first;
    fresh.last_id = remote->last_id;
    fresh.reopenings = remote->reopenings + 1;
    remote->first = NULL;
    hone_remote_close(remote);
    *remote = fresh;
    if (status == HONE_OK)
        return transmit(remote, request, err);
    cJSON_Delete(request);
    return status;
}

/* The kernel resets a connection whose other end is closed with bytes unread, and otherwise just ends it. */
static enum hone_status read_more(struct hone_remote *remote, struct hone_error *err)
{
    ssize_t got = TEMP_FAILURE_RETRY(hone_lines_read(&remote->lines, remote->fd));
    if (got > 0) {
        forget_first(remote);
        return HONE_OK;
    }
    bool unread = remote->first && (remote->unsent || (got < 0 && errno == ECONNRESET));
    return unread ? send_first_again(remote, err) : lose(remote, err);
}

enum hone_status hone_remote_send(struct hone_remote *remote, const char *method, const cJSON *params,
                                  struct hone_error *err)
{
    if (!remote->open)
        return lose(remote, err);
    cJSON *request = cJSON_CreateObject(), *members = params ? cJSON_Duplicate(params, true) : cJSON_CreateObject();
    enum hone_status status = request && members ? HONE_OK : hone_no_memory(err);
    if (!hone_json_get(members, "protocol"))
        cJSON_AddNumberToObject(members, "protocol", HONE_PROTOCOL_VERSION);
    cJSON_AddStringToObject(request, "jsonrpc", "2.0");
    cJSON_AddNumberToObject(request, "id", (double)++remote->last_id);
    cJSON_AddStringToObject(request, "method", method);
    hone_json_put(request, "params", members);
    if (status == HONE_OK)
        return transmit(remote, request, err);
    cJSON_Delete(request);
    return status;
}

enum hone_status hone_remote_receive(struct hone_remote *remote, int timeout_ms, cJSON **message,
                                     struct hone_error *err)
{
    const char *line;
    size_t length;
    *message = NULL;
    while (!(line = hone_lines_next(&remote->lines, &length))) {
        struct pollfd watched = { .fd = remote->fd, .events = POLLIN };
        int ready = poll(&watched, 1, timeout_ms);
        if (ready == 0 || (ready < 0 && errno == EINTR))
            return HONE_OK;
        HONE_TRY(ready < 0 ? lose(remote, err) : read_more(remote, err));
    }
    *message = hone_json_parse_own(line, length, err);
    if (!*message && err->code != HONE_NOMEM)
        return hone_fail(err, HONE_IO, "the daemon sent a line that is not JSON");
    return *message ? HONE_OK : HONE_NOMEM;
}

bool hone_remote_is_reply(const cJSON *message, int64_t id)
{
    if (!hone_json_get(message, "id"))
        return hone_json_get(message, "error") != NULL;
    return hone_json_number(message, "id", 0) == (double)id;
}

enum hone_status hone_remote_take_result(cJSON *reply, cJSON **result, struct hone_error *err)
{
    *result = cJSON_DetachItemFromObjectCaseSensitive(reply, "result");
    return *result ? HONE_OK : hone_error_from_json(hone_json_get(reply, "error"), err);
}

enum hone_status hone_remote_call_within(struct hone_remote *remote, const char *method, const cJSON *params,
                                         double seconds, cJSON **result, struct hone_error *err)
{
    double deadline = seconds < 0 ? INFINITY : hone_now() + seconds;
    cJSON *message = NULL;
    *result = NULL;
    HONE_TRY(hone_remote_send(remote, method, params, err));
    for (bool heard = false; !hone_remote_is_reply(message, remote->last_id);) {
        heard |= message != NULL;
        double left_ms = ceil(1e3 * (deadline + (heard ? 0 : GRACE_SECONDS) - hone_now()));
        cJSON_Delete(message);
        if (left_ms <= 0)
            return HONE_OK;
        HONE_TRY(hone_remote_receive(remote, left_ms < INT_MAX ? (int)left_ms : -1, &message, err));
    }
    enum hone_status status = hone_remote_take_result(message, result, err);
    cJSON_Delete(message);
    return status;
}

enum hone_status hone_remote_call(struct hone_remote *remote, const char *method, const cJSON *params, cJSON **result,
                                  struct hone_error *err)
{
    return hone_remote_call_within(remote, method, params, -1, result, err);
}
