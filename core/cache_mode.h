/* core/cache_mode.h: whether a problem is timed with warm or cold caches. It is a pair of attributes that every OpenCL
 * operation has, so the two kinds of time belong to different problems and are stored apart. */
#ifndef HONE_CORE_CACHE_MODE_H
#define HONE_CORE_CACHE_MODE_H

#include "core/problem.h"

struct hone_cache_mode {
    bool cold;
    size_t flush_bytes; /* or 0 to go by the device */
};

/* Adds the attributes to an operation's document, unless it uses their names for something else. */
void hone_cache_mode_declare(cJSON *document);

enum hone_status hone_cache_mode_read(const struct hone_problem *problem, struct hone_cache_mode *mode,
                                      struct hone_error *err);

#endif
