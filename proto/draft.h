/* proto/draft.h: a file that is written under another name, so that it appears whole or not at all. */
#ifndef HONE_PROTO_DRAFT_H
#define HONE_PROTO_DRAFT_H

#include "core/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct hone_draft {
    char path[PATH_MAX + 80];
    FILE *file;
};

/* Creates a file whose name is `name` and six random characters, in the folder of `target`. On failure, sets errno. */
bool hone_draft_open(struct hone_draft *draft, const char *target, const char *name);

/* Closes it. If `status` is HONE_OK, the draft is synced and takes the place of `target`, with `mode`. Otherwise, or if
 * that fails, it is removed. Gives `status` or the new failure. */
enum hone_status hone_draft_finish(struct hone_draft *draft, enum hone_status status, const char *target, mode_t mode,
                                   struct hone_error *err);

#endif
