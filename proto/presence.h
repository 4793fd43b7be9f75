/* proto/presence.h: the lock that gives a store one daemon, and lets others see it without connecting. Under socket
 * activation, connecting would start one. */
#ifndef HONE_PROTO_PRESENCE_H
#define HONE_PROTO_PRESENCE_H

#include "proto/paths.h"

enum hone_presence {
    HONE_DAEMON_ABSENT,
    HONE_DAEMON_ON_CALL, /* none runs, and the last one was given its socket by a service manager */
    HONE_DAEMON_RUNNING,
};

/* Takes the lock until the process ends, however it ends. `*taken` says whether a failure is due to another daemon. */
enum hone_status hone_presence_claim(const struct hone_paths *paths, bool activated, bool *taken,
                                     struct hone_error *err);

/* Fails where the last daemon was another user's: ours would run that store's jobs and plans with our rights. */
enum hone_status hone_presence_may_start(const struct hone_paths *paths, struct hone_error *err);

/* Takes no lock and creates nothing. */
enum hone_status hone_presence_find(const struct hone_paths *paths, enum hone_presence *presence,
                                    struct hone_error *err);

#endif
