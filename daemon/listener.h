/* daemon/listener.h: the socket that the daemon listens on: its own, or one that a service manager passed to it. */
#ifndef HONE_DAEMON_LISTENER_H
#define HONE_DAEMON_LISTENER_H

#include "core/error.h"

#include <stdbool.h>
#include <sys/stat.h>

struct hone_listener {
    const char *path;
    int fd; /* or -1 */
    bool passed;
    struct stat file; /* at `path`, once bound */
};

/* Takes the socket that was passed, if any. Call it before other threads exist: it changes the environment. */
enum hone_status hone_listener_init(struct hone_listener *listener, const char *path, struct hone_error *err);

/* Binds a socket unless one was passed. The caller holds the store's lock, and closes `fd`. */
enum hone_status hone_listener_bind(struct hone_listener *listener, struct hone_error *err);

/* Removes the file that hone_listener_bind() made, unless another has taken its place. */
void hone_listener_unlink(const struct hone_listener *listener);

#endif
