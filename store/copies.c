/* Reading a store without touching it, and writing a copy that appears whole or not at all. */
#include "store/copies.h"
#include "proto/draft.h"
#include "store/schema.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct blob_folder hone_blobs_beside(const char *store)
{
    struct blob_folder folder;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", store);
    snprintf(folder.path, sizeof folder.path, "%s/blobs", dirname(path));
    return folder;
}

static bool has_log(const char *path)
{
    char wal[PATH_MAX + 16], journal[PATH_MAX + 16];
    snprintf(wal, sizeof wal, "%s-wal", path);
    snprintf(journal, sizeof journal, "%s-journal", path);
    return access(wal, F_OK) == 0 || access(journal, F_OK) == 0;
}

/* A database without a log has no writer. Calling it immutable keeps SQLite from making one beside it. */
enum hone_status hone_sql_find_original(const char *from, struct original *original, struct stat *about,
                                        struct hone_error *err)
{
    char path[PATH_MAX];
    if (!realpath(from, path) || stat(path, about) != 0 || access(path, R_OK) != 0)
        return hone_fail(err, HONE_INVALID, "cannot read it: %m");
    if (!S_ISREG(about->st_mode))
        return hone_fail(err, HONE_INVALID, "it is not a regular file; name a hone.db, or a backup of one");
    HONE_TRY(hone_sql_check_log(path, err));
    char *end = stpcpy(original->uri, "file:");
    for (const char *at = path; *at; at++)
        end += snprintf(end, 4, strchr("%?#", *at) ? "%%%02x" : "%c", *at);
    stpcpy(end, has_log(path) ? "?mode=ro" : "?mode=ro&immutable=1");
    original->blobs = hone_blobs_beside(from);
    return HONE_OK;
}

enum hone_status hone_sql_write_copy(const char *from, const char *to,
                                     enum hone_status (*fill)(struct connection *, const struct original *,
                                                              const void *, struct hone_error *),
                                     const void *context, struct hone_error *err)
{
    struct original original;
    struct connection copy = { 0 };
    struct stat source, target;
    struct hone_draft draft;
    HONE_TRY(hone_sql_find_original(from, &original, &source, err));
    bool replacing = stat(to, &target) == 0;
    /* SQLite would apply a log that lies beside the new file to it. */
    if (has_log(to) || (replacing && target.st_dev == source.st_dev && target.st_ino == source.st_ino))
        return hone_fail(err, HONE_INVALID, "%s is a live store, or has a log beside it; give another name", to);
    if (!hone_draft_open(&draft, to, ".hone-"))
        return hone_fail(err, HONE_IO, "cannot write beside %s: %m", to);

    enum hone_status status = hone_sql_open(&copy, draft.path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, err);
    if (status == HONE_OK)
        status = hone_sql_script(
            &copy, "PRAGMA main.locking_mode = EXCLUSIVE; PRAGMA main.journal_mode = OFF; PRAGMA synchronous = OFF",
            err);
    if (status == HONE_OK && fill(&copy, &original, context, err) != HONE_OK)
        status = hone_sql_blame_file(&copy, err);
    hone_sql_close(&copy);
    mode_t mode = ((replacing ? target : source).st_mode & DEFFILEMODE) | S_IWUSR;
    return hone_draft_finish(&draft, status, to, mode, err);
}

enum hone_status hone_sql_copy_version(struct connection *copy, int64_t *version, struct hone_error *err)
{
    int64_t application;
    HONE_TRY(hone_sql_integer(version, copy, err, "PRAGMA user_version", ""));
    HONE_TRY(hone_sql_integer(&application, copy, err, "PRAGMA application_id", ""));
    if (application != HONE_APPLICATION_ID || *version < 1)
        return hone_fail(err, HONE_INVALID, "it is not a hone store: it is empty, or another program's database");
    if (*version > (int64_t)hone_schema_version)
        return hone_fail(err, HONE_INVALID, "it has version %" PRId64 ", but this hone knows up to %zu; upgrade hone",
                         *version, hone_schema_version);
    return HONE_OK;
}

enum hone_status hone_sql_expect_none(struct connection *connection, const char *sql, const char *what,
                                      struct hone_error *err)
{
    sqlite3_stmt *query = NULL;
    enum hone_status status = HONE_OK;
    int code = sqlite3_prepare_v2(connection->db, sql, -1, &query, NULL);
    code = code == SQLITE_OK ? sqlite3_step(query) : code;
    if (code == SQLITE_ROW) {
        status = hone_fail(err, HONE_INVALID, "%s: %.200s", what, sqlite3_column_text(query, 0));
        hone_mend_utf8(err->message);
    } else if (code != SQLITE_DONE) {
        status = hone_sql_failure(connection, err);
    }
    sqlite3_finalize(query);
    return status;
}

enum hone_status hone_sql_blame_file(struct connection *connection, struct hone_error *err)
{
    int code = sqlite3_errcode(connection->db);
    if (code == SQLITE_NOTADB)
        return hone_fail(err, HONE_INVALID, "it is not a hone store, nor any SQLite database");
    if (code != SQLITE_CORRUPT && code != SQLITE_CONSTRAINT && code != SQLITE_ERROR)
        return hone_failure(err);
    hone_error_set(err, HONE_INVALID, "it is damaged: %.200s", sqlite3_errmsg(connection->db));
    hone_mend_utf8(err->message);
    return HONE_INVALID;
}
