/* answers/reader.h: a catalog for a program that reads the store itself, whether or not the daemon runs.
 *
 * Threads may share it, and each lookup sees what has been committed by then. Its devices are those that the daemon
 * last listed, with the fingerprints that they had then. Until the daemon has listed any, which it does for its first
 * request that involves a device, a lookup fails with HONE_DEVICE. It stays with the file that it opened: after the
 * store has been deleted or replaced, open it again. */
#ifndef HONE_ANSWERS_READER_H
#define HONE_ANSWERS_READER_H

#include "answers/pool.h"

/* HONE_NOT_FOUND if there is no store at `path` yet; HONE_IO if this process cannot read it. On failure `catalog` is
 * zeroed. */
enum hone_status hone_reader_open(struct hone_catalog *catalog, const char *path, struct hone_error *err);
void hone_reader_close(struct hone_catalog *catalog); /* Accepts a zeroed one, and leaves it so. */

#endif
