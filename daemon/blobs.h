/* daemon/blobs.h: users' data files, kept under their hashes. These functions block, and are thread-safe. */
#ifndef HONE_DAEMON_BLOBS_H
#define HONE_DAEMON_BLOBS_H

#include "daemon/daemon.h"

#include <stdio.h>

/* The `blob` method. A blob appears under its name only once it is whole, matches its hash and is on disk. */
cJSON *hone_blobs_receive(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err);

/* Fails, naming the field, if `op` needs a blob that has not been sent. */
enum hone_status hone_blobs_require(const struct hone_daemon *daemon, const struct hone_operation *op,
                                    struct hone_error *err);

/* Opens a blob that serves once, and deletes it. It must begin with `start`, which keeps an operation's data safe. */
FILE *hone_blobs_take(const struct hone_daemon *daemon, const char *hash, const char *start, struct hone_error *err);

#endif
