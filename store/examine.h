/* store/examine.h: whether a store is sound, found without changing it. Blocks for as long as it takes to read it. */
#ifndef HONE_STORE_EXAMINE_H
#define HONE_STORE_EXAMINE_H

#include "core/error.h"

#include <stdbool.h>
#include <sys/types.h>

struct hone_examination {
    bool is_newer; /* a later hone made it, which is a failure */
    pid_t writer;  /* the process that has a write transaction open, or 0 */
};

/* Fails if the daemon could not open the file, or if it is damaged. This process must have no connection to it. */
enum hone_status hone_store_examine(const char *path, struct hone_examination *found, struct hone_error *err);

#endif
