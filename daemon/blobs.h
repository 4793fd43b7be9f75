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

/* blob_disposal.c */

/* Opens a blob that serves once, and deletes it. It must begin with `start`, which keeps an operation's data safe. */
FILE *hone_blobs_take(const struct hone_daemon *daemon, const char *hash, const char *start, struct hone_error *err);

struct hone_blob_path {
    char text[PATH_MAX + 64];
};

/* The same, but moves the blob to a path of this thread's own, where the caller may change it and then removes it. */
enum hone_status hone_blobs_claim(const struct hone_daemon *daemon, const char *hash, const char *start,
                                  struct hone_blob_path *own, struct hone_error *err);

struct hone_blob_sweep {
    const char *needed; /* holds the hashes to keep */
    double keep_seconds;
    bool dry_run;
    size_t count; /* these two are added to */
    double bytes;
};

/* Deletes the blobs that are not needed and that nobody has sent for `keep_seconds`. */
enum hone_status hone_blobs_sweep(const struct hone_daemon *daemon, struct hone_blob_sweep *sweep,
                                  struct hone_error *err);

#endif
