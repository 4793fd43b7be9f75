/* daemon/daemon.h: what all parts of honed share. The members are set at start-up and are thread-safe. */
#ifndef HONE_DAEMON_H
#define HONE_DAEMON_H

#include "answers/pool.h"
#include "daemon/log.h"
#include "proto/board.h"
#include "proto/paths.h"

struct hone_daemon {
    struct hone_paths paths;
    struct hone_settings settings;
    char worker_program[PATH_MAX];
    struct hone_store *store;
    struct hone_board *board;
    struct hone_misses *misses;
    struct hone_devices *devices;
    struct hone_scheduler *scheduler;
    struct hone_schedule *schedule; /* of nightly plans */
    struct hone_catalog catalog;    /* of the store and the devices */
};

#endif
