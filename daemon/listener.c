#include "daemon/listener.h"

#include "daemon/acl.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static bool is_same_file(const char *path, const struct stat *file)
{
    struct stat found;
    return stat(path, &found) == 0 && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

/* Whoever can connect can run code, so the socket must be a file, with a file's permissions. */
enum hone_status hone_listener_init(struct hone_listener *listener, const struct hone_daemon *daemon,
                                    struct hone_error *err)
{
    const char *path = daemon->paths.socket;
    struct sockaddr_un address = { 0 };
    struct stat file = { 0 };
    int count = sd_listen_fds(true);
    *listener = (struct hone_listener){ daemon, path, .fd = count > 0 ? SD_LISTEN_FDS_START : -1, .passed = count > 0 };
    if (count == 0)
        return HONE_OK;
    if (count < 0)
        return hone_fail(err, HONE_INVALID, "cannot take the sockets of LISTEN_FDS: %s", strerror(-count));
    if (count > 1 || sd_is_socket_unix(listener->fd, SOCK_STREAM, true, NULL, 0) <= 0 ||
        getsockname(listener->fd, (struct sockaddr *)&address, &(socklen_t){ sizeof address - 1 }) != 0 ||
        !address.sun_path[0])
        return hone_fail(err, HONE_INVALID, "the socket unit must have Accept=no and only ListenStream=%s", path);
    if (stat(address.sun_path, &file) != 0 || !is_same_file(path, &file)) {
        hone_log_warning("the socket unit listens on %s, but clients and scheduled runs look for %s", address.sun_path,
                         path);
    }
    listener->group = (struct hone_group){ hone_acl_owning_group(address.sun_path) & W_OK, file.st_gid };
    return HONE_OK;
}

/* With the lock held, a socket that is already there is stale, unless something answers on it. */
static enum hone_status bind_own(struct hone_listener *listener, struct hone_error *err)
{
    const char *path = listener->path;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool answered = hone_socket_attach(probe, path, false) == 0;
    close(probe);
    if (answered)
        return hone_fail(err, HONE_IO,
                         "a daemon with another store listens on %s, or a socket unit does; stop it, or set HONE_HOME",
                         path);
    if (unlink(path) != 0 && errno != ENOENT)
        return hone_fail(err, HONE_IO, "cannot listen on %s: %m", path);
    listener->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener->fd >= 0 && fchmod(listener->fd, 0600) == 0 && hone_socket_attach(listener->fd, path, true) == 0 &&
        stat(path, &listener->file) == 0)
        return HONE_OK;
    hone_error_set(err, HONE_IO, "cannot listen on %s: %m", path);
    close(listener->fd);
    return HONE_IO;
}

enum hone_status hone_listener_bind(struct hone_listener *listener, struct hone_error *err)
{
    if (!listener->passed)
        HONE_TRY(bind_own(listener, err));
    if (hone_access_open(listener->daemon, err) == HONE_OK)
        return HONE_OK;
    hone_listener_unlink(listener);
    close(listener->fd);
    return hone_failure(err);
}

struct hone_peer hone_listener_peer(const struct hone_listener *listener, int accepted)
{
    return hone_access_peer(&listener->daemon->settings, listener->group, accepted);
}

void hone_listener_unlink(const struct hone_listener *listener)
{
    if (!listener->passed && is_same_file(listener->path, &listener->file))
        unlink(listener->path);
}
