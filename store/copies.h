/* store/copies.h: what snapshots, seeds and merges share. Private to store/. */
#ifndef HONE_STORE_COPIES_H
#define HONE_STORE_COPIES_H

#include "store/sql.h"
#include "store/upkeep.h"

#include <limits.h>
#include <sys/stat.h>

/* Makes a copy's unfinished work harmless. Having no `ended`, such a row gives way to the finished one. */
#define SET_UNFINISHED_ASIDE                                                                                           \
    "UPDATE main.jobs SET state = 'cancelled', message = 'unfinished in the store that it came from'"                  \
    " WHERE state IN ('queued', 'running');"                                                                           \
    "UPDATE main.nights SET state = 'interrupted' WHERE state = 'running';"

/* A query for the first finding of "quick_check" or "integrity_check", as one line. */
/* clang-format off */
#define FINDINGS_OF(check)                                                                                             \
    "SELECT replace(" check ", '*** in database main ***' || char(10), '') FROM pragma_" check "(1) WHERE " check " != 'ok'"
/* clang-format on */

/* copies.c */

struct blob_folder {
    char path[PATH_MAX + sizeof "/blobs"];
};
struct blob_folder hone_blobs_beside(const char *store);

/* A store that is only read. */
struct original {
    char uri[3 * PATH_MAX + 32];
    struct blob_folder blobs;
};
enum hone_status hone_sql_find_original(const char *from, struct original *original, struct stat *about,
                                        struct hone_error *err);

/* Has `fill` write a new database beside `to`, which then takes its place. */
enum hone_status hone_sql_write_copy(const char *from, const char *to,
                                     enum hone_status (*fill)(struct connection *copy, const struct original *original,
                                                              const void *context, struct hone_error *err),
                                     const void *context, struct hone_error *err);

/* HONE_INVALID unless the database is a store that this hone can read or upgrade. */
enum hone_status hone_sql_copy_version(struct connection *copy, int64_t *version, struct hone_error *err);

/* HONE_INVALID, as "`what`: <first column>", if the query gives a row. It is not kept, so it may be composed. */
enum hone_status hone_sql_expect_none(struct connection *connection, const char *sql, const char *what,
                                      struct hone_error *err);

/* Rewords the connection's latest failure, if its file is to blame, for a file that is not the daemon's own. */
enum hone_status hone_sql_blame_file(struct connection *connection, struct hone_error *err);

/* packing.c: data files, between a folder and the table packed_blobs. */

/* Packs those that the database's operations name, as far as the folder has them. */
enum hone_status hone_sql_pack(struct connection *copy, const char *folder, struct hone_error *err);

/* Adds those that the folder lacks. HONE_INVALID if one does not match its hash. */
enum hone_status hone_sql_unpack(struct connection *copy, const char *folder, struct hone_error *err);

#endif
