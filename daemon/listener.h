/* daemon/listener.h: the socket that the daemon listens on: its own, or one that a service manager passed to it. */
#ifndef HONE_DAEMON_LISTENER_H
#define HONE_DAEMON_LISTENER_H

#include "daemon/access.h"

#include <sys/stat.h>

struct hone_listener {
    const struct hone_daemon *daemon;
    const char *path;
    int fd; /* or -1 */
    bool passed;
    struct stat file;        /* at `path`, once bound */
    struct hone_group group; /* that may write to a socket that was passed */
};

/* Takes the socket that was passed, if any. Call it before other threads exist: it changes the environment. */
enum hone_status hone_listener_init(struct hone_listener *listener, const struct hone_daemon *daemon,
                                    struct hone_error *err);

/* Binds a socket unless one was passed, and opens it to the configured groups. The caller holds the store's lock, and
 * closes `fd`. */
enum hone_status hone_listener_bind(struct hone_listener *listener, struct hone_error *err);

/* Who is at the other end of an accepted socket. */
struct hone_peer hone_listener_peer(const struct hone_listener *listener, int accepted);

/* Removes the file that hone_listener_bind() made, unless another has taken its place. */
void hone_listener_unlink(const struct hone_listener *listener);

#endif
