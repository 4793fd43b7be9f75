/* proto/settings.h: the daemon's config file, lines of `name = value`, which docs/service.md describes. */
#ifndef HONE_PROTO_SETTINGS_H
#define HONE_PROTO_SETTINGS_H

#include "core/error.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

enum hone_log_level { HONE_LOG_ERROR, HONE_LOG_WARNING, HONE_LOG_INFO, HONE_LOG_DEBUG, HONE_LOG_LEVEL_COUNT };
extern const char *const hone_log_level_names[HONE_LOG_LEVEL_COUNT];

/* Zeroed, it is no group. */
struct hone_group {
    bool named;
    gid_t id;
};

struct hone_settings {
    enum hone_log_level log_level; /* the least important that is logged */
    double cache_bytes;            /* for compiled kernels */
    double keep_seconds;           /* how long `hone gc` keeps everything, unless it is told otherwise */
    struct hone_group query_group, submit_group;
    double worker_memory_bytes, worker_file_bytes; /* infinite for no limit */
};

/* The defaults, overridden by the file and then by HONE_CACHE_MIB. A file that is not `required` may be missing. An
 * error names the file and the line. */
enum hone_status hone_settings_read(struct hone_settings *settings, const char *path, bool required,
                                    struct hone_error *err);

/* Every setting, as a file would give it. */
void hone_settings_print(const struct hone_settings *settings, FILE *out);

/* Reads "30d", "30 days", "2 weeks" or "36h". A number alone is refused, and so is "6m", which could be months. */
enum hone_status hone_parse_age(const char *text, double *seconds, struct hone_error *err);

#endif
