/* daemon/build_cache.h: keeps the compiler's cache, which all shapes and jobs share, within its size. */
#ifndef HONE_DAEMON_BUILD_CACHE_H
#define HONE_DAEMON_BUILD_CACHE_H

#include "core/error.h"

/* Call it before other threads exist. */
void hone_build_cache_set_size(double bytes);

/* Removes the least recently used programs under `cache_dir` until they take no more than that size. Blocks on disk.
 * What cannot be removed is left. */
void hone_build_cache_trim(const char *cache_dir);

/* Fails if the disk has too little room left for a compiler's files. */
enum hone_status hone_build_cache_check_room(const char *cache_dir, struct hone_error *err);

#endif
