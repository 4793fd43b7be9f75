/* client/launch.h: starting the daemon on demand, and waiting for it to go. Both block. */
#ifndef HONE_CLIENT_LAUNCH_H
#define HONE_CLIENT_LAUNCH_H

#include "client/remote.h"

/* Connects, first starting honed if none listens. Clients may race to do so. honed is sought beside the running
 * program, beside the library, then on PATH. If it exits instead of listening, the error quotes its log. */
enum hone_status hone_remote_open_or_launch(struct hone_remote *remote, struct hone_error *err);
enum hone_status hone_remote_open_or_launch_at(struct hone_remote *remote, const struct hone_paths *paths,
                                               struct hone_error *err);

/* The same for a short-lived program. If no daemon can start but the store can be read, it connects to a stand-in of
 * its own, which answers queries and refuses the rest with the cause. */
enum hone_status hone_remote_open_or_stand_in(struct hone_remote *remote, struct hone_error *err);

/* Whether the daemon at `paths` started this process for a scheduled night. Such a process never starts that daemon. */
bool hone_remote_is_scheduled(const struct hone_paths *paths);

/* Waits for a daemon that was told to stop, which need not be our child. */
enum hone_status hone_remote_await_exit(pid_t pid, struct hone_error *err);

#endif
