/* tools/merge.h: sending another store to the daemon. */
#ifndef HONE_TOOLS_MERGE_H
#define HONE_TOOLS_MERGE_H

#include "client/remote.h"

/* Has the daemon at the end of an open connection merge the store at `path`: a backup, a seed or a live store. The
 * caller deletes `*tally`, which is what hone_store_merge() gives. HONE_INVALID, with the path and the cause, if the
 * file is at fault; nothing of it has then been taken. Merging a file again does no harm. */
enum hone_status cli_merge_file(struct hone_remote *remote, const char *path, cJSON **tally, struct hone_error *err);

#endif
