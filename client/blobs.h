/* client/blobs.h: sending an operation's data files to the daemon. */
#ifndef HONE_CLIENT_BLOBS_H
#define HONE_CLIENT_BLOBS_H

#include "client/remote.h"
#include "proto/formats/data_file.h"

/* Sends those that the daemon lacks, a chunk at a time, over an open connection. Blocks. */
enum hone_status hone_blobs_send(struct hone_remote *remote, const struct hone_data_files *files,
                                 struct hone_error *err);

/* The same for the whole of an open file, of which only a chunk is in memory at a time. */
enum hone_status hone_blobs_send_file(struct hone_remote *remote, int fd, struct hone_hash *hash,
                                      struct hone_error *err);

#endif
