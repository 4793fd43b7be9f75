/* client/library/sources.h: one copy of each kernel source, however many answers have it. Any thread may call. */
#ifndef HONE_CLIENT_LIBRARY_SOURCES_H
#define HONE_CLIENT_LIBRARY_SOURCES_H

#include "core/text.h"

#include <sys/queue.h>

struct hone_source {
    LIST_ENTRY(hone_source) link;
    size_t users, bytes;
    struct hone_hash hash; /* of the text and the options: what a build depends on */
    const char *options;
    char text[];
};

/* NULL if memory ran out. */
struct hone_source *hone_source_share(const char *text, const char *options);
void hone_source_release(struct hone_source *source); /* Accepts NULL. */

size_t hone_sources_bytes(void);

#endif
