/* daemon/stand_in.h: answers one client's queries where no daemon can start, as in a read-only directory. It takes no
 * lock, runs no job and changes no store, so a daemon may start beside it at any time. */
#ifndef HONE_DAEMON_STAND_IN_H
#define HONE_DAEMON_STAND_IN_H

#include "daemon/daemon.h"

/* Sends an empty object over the socket `fd` once the store is open, and then replies until the client hangs up.
 * Whatever needs a real daemon is refused with `obstacle`. `daemon` has only its paths and settings so far. */
enum hone_status hone_stand_in(struct hone_daemon *daemon, int fd, const char *obstacle, struct hone_error *err);

#endif
