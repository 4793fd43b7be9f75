/* daemon/access.h: who may do what, as docs/security.md tells it. Files' permissions decide who can connect, and the
 * credentials of a connection what it may ask. */
#ifndef HONE_DAEMON_ACCESS_H
#define HONE_DAEMON_ACCESS_H

#include "daemon/daemon.h"

enum hone_right {
    HONE_RIGHT_NONE,
    HONE_RIGHT_QUERY,  /* to what runs none of the caller's code, and changes nothing but the count of misses */
    HONE_RIGHT_SUBMIT, /* to everything, since a job's code can do whatever the daemon can */
};

struct hone_peer {
    enum hone_right right;
    uid_t user;
};

/* Refuses to admit groups on the word of a `config` file that others could have written, or to another's directory.
 * Logs a warning if others can put files into the daemon's. */
enum hone_status hone_access_check(const struct hone_daemon *daemon, const char *config, struct hone_error *err);

/* Lets the configured groups reach the socket and read the board, which exist by now, and shuts earlier ones out. */
enum hone_status hone_access_open(const struct hone_daemon *daemon, struct hone_error *err);

/* Judges the process at the other end of `socket` by its ids when it connected. `unit_group` is the one that a service
 * manager's socket admits: it submits unless the settings say otherwise. Never blocks. */
struct hone_peer hone_access_peer(const struct hone_settings *settings, struct hone_group unit_group, int socket);

#endif
