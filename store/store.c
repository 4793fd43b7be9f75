/* Opens, upgrades and closes the database. */
#include "store/copies.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define OLDEST_SQLITE 3038000 /* the first with ->> and unixepoch() */

/* Another would take the schema for damage. */
static enum hone_status check_library(struct hone_error *err)
{
    if (sqlite3_libversion_number() >= OLDEST_SQLITE && sqlite3_threadsafe() &&
        sqlite3_compileoption_used("ENABLE_MATH_FUNCTIONS") && !sqlite3_compileoption_used("OMIT_JSON"))
        return HONE_OK;
    return hone_fail(err, HONE_IO, "hone needs SQLite 3.38 or later with threads, JSON and math functions, and has %s",
                     sqlite3_libversion());
}

static off_t size_of(const char *path, const char *suffix)
{
    char name[PATH_MAX + 8];
    struct stat info;
    snprintf(name, sizeof name, "%s%s", path, suffix);
    return stat(name, &info) == 0 ? info.st_size : -1;
}

enum hone_status hone_sql_check_log(const char *path, struct hone_error *err)
{
    if (size_of(path, "") == 0 && size_of(path, "-wal") > 0)
        return hone_fail(err, HONE_IO, "the store is damaged: it is empty, but its log is not; " HONE_DAMAGE_REMEDY);
    return HONE_OK;
}

static bool is_protected(const char *name)
{
    return access(name, R_OK | W_OK) != 0 && errno != ENOENT;
}

/* SQLite would quietly open a protected file for reading, for good. Its readers give the log's files the mode of the
 * database, so a protection that has been lifted from that is lifted from them. */
static enum hone_status check_files(const char *path, struct hone_error *err)
{
    static const char *const suffixes[] = { "", "-wal", "-shm" };
    struct stat database;
    for (size_t i = 0; i < HONE_COUNT(suffixes); i++) {
        char name[PATH_MAX + 8];
        snprintf(name, sizeof name, "%s%s", path, suffixes[i]);
        if (i > 0 && is_protected(name) && stat(path, &database) == 0)
            fchmodat(AT_FDCWD, name, database.st_mode & DEFFILEMODE, AT_SYMLINK_NOFOLLOW);
        if (is_protected(name))
            return hone_fail(err, HONE_IO, "cannot write to %s: %m; check its permissions, or set HONE_HOME elsewhere",
                             name);
    }
    return hone_sql_check_log(path, err);
}

/* The schema is read last: a newer one may hold SQL that this SQLite would call malformed. */
static enum hone_status read_version(struct connection *connection, int64_t *version, struct hone_error *err)
{
    int64_t application, objects;
    HONE_TRY(hone_sql_integer(version, connection, err, "PRAGMA user_version", ""));
    HONE_TRY(hone_sql_integer(&application, connection, err, "PRAGMA application_id", ""));
    if (application == HONE_APPLICATION_ID && *version > (int64_t)hone_schema_version)
        return hone_fail(err, HONE_IO, "the store has version %" PRId64 ", but this hone knows up to %zu; upgrade hone",
                         *version, hone_schema_version);
    HONE_TRY(hone_sql_integer(&objects, connection, err, "SELECT count(*) FROM sqlite_schema", ""));
    if (*version < 0 || (application != HONE_APPLICATION_ID && (objects || *version)))
        return hone_fail(err, HONE_IO, "it is another program's database; move it, or set HONE_HOME elsewhere");
    return HONE_OK;
}

enum hone_status hone_sql_migrate(struct connection *connection, size_t from, size_t to, struct hone_error *err)
{
    for (size_t step = from; step < to; step++)
        for (const char *const *script = hone_migrations[step]; *script; script++)
            HONE_TRY(hone_sql_script(connection, *script, err));
    return hone_sql_compose(connection, err, "PRAGMA user_version = %d; PRAGMA application_id = %d", (int)to,
                            HONE_APPLICATION_ID);
}

static enum hone_status migrate(struct connection *writer, void *version, struct hone_error *err)
{
    return hone_sql_migrate(writer, (size_t) * (int64_t *)version, hone_schema_version, err);
}

/* A backup that has been put in the store's place still holds its data files. */
static enum hone_status unpack_blobs(struct hone_store *store, const char *path, struct hone_error *err)
{
    struct connection *writer = &store->writer;
    int64_t packed;
    HONE_TRY(hone_sql_integer(&packed, writer, err, "SELECT count(*) FROM packed_blobs", ""));
    if (!packed)
        return HONE_OK;
    HONE_TRY(hone_sql_check_soundness(writer, &store->health, err));
    HONE_TRY(hone_sql_unpack(writer, hone_blobs_beside(path).path, err));
    return hone_sql_script(writer, "DELETE FROM packed_blobs", err);
}

static enum hone_status ask_for_wal(struct connection *writer, const char *pragma, bool *enabled,
                                    struct hone_error *err)
{
    cJSON *row = hone_sql_row(writer, err, pragma, "");
    if (!row)
        return hone_failure(err);
    *enabled = hone_json_is(row, "journal_mode", "wal");
    cJSON_Delete(row);
    return HONE_OK;
}

static enum hone_status enable_wal(struct hone_store *store, struct hone_error *err)
{
    bool enabled;
    HONE_TRY(ask_for_wal(&store->writer, "PRAGMA journal_mode", &enabled, err));
    if (enabled)
        return HONE_OK;
    HONE_TRY(hone_sql_check_soundness(&store->writer, &store->health, err));
    HONE_TRY(ask_for_wal(&store->writer, "PRAGMA journal_mode = WAL", &enabled, err));
    return enabled ? HONE_OK
                   : hone_fail(err, HONE_IO,
                               "this file system cannot hold a write-ahead log; set HONE_HOME to a "
                               "directory on a local disk");
}

/* A program that may not write to the store's directory can read the store only while the log's files exist. With a
 * limit on its size, the log is emptied at the close. */
static enum hone_status keep_log_files(struct connection *writer, struct hone_error *err)
{
    sqlite3_file_control(writer->db, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){ 1 });
    return hone_sql_script(writer, "PRAGMA journal_size_limit = 16777216", err);
}

static enum hone_status open_readers(struct hone_store *store, const char *path, struct hone_error *err)
{
    HONE_TRY(hone_sql_open(&store->reader, path, SQLITE_OPEN_READONLY, err));
    HONE_TRY(hone_sql_add_shape_search(&store->reader, err));
    return hone_sql_open(&store->scanner, path, SQLITE_OPEN_READONLY, err);
}

/* A store that is up to date opens without a write, and so on a full disk and under another program's lock. */
static enum hone_status open_to_write(struct hone_store *store, const char *path, struct hone_error *err)
{
    int64_t version;
    HONE_TRY(check_files(path, err));
    HONE_TRY(hone_sql_open(&store->writer, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, err));
    sqlite3_db_config(store->writer.db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    HONE_TRY(read_version(&store->writer, &version, err));
    HONE_TRY(enable_wal(store, err));
    HONE_TRY(keep_log_files(&store->writer, err));
    /* NORMAL loses nothing when the daemon dies; a power cut may cost the last commits, never consistency. */
    HONE_TRY(hone_sql_script(&store->writer, "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL", err));
    if (version < (int64_t)hone_schema_version) {
        HONE_TRY(hone_sql_check_soundness(&store->writer, &store->health, err));
        HONE_TRY(hone_sql_transaction(store, migrate, &version, err));
    }
    HONE_TRY(unpack_blobs(store, path, err));
    HONE_TRY(hone_sql_watch_changes(&store->writer, err));
    HONE_TRY(open_readers(store, path, err));
    hone_sql_guard(store);
    return HONE_OK;
}

static enum hone_status open_to_read(struct hone_store *store, const char *path, struct hone_error *err)
{
    int64_t version = 0;
    if (access(path, F_OK) == 0 || errno != ENOENT) {
        HONE_TRY(hone_sql_check_log(path, err));
        HONE_TRY(open_readers(store, path, err));
        HONE_TRY(read_version(&store->reader, &version, err));
    }
    if (version == 0)
        return hone_fail(err, HONE_NOT_FOUND, "there is no store yet; `hone devices` makes one");
    if (version < (int64_t)hone_schema_version)
        return hone_fail(err, HONE_IO, "an earlier hone made the store; the daemon upgrades it when it next starts");
    return HONE_OK;
}

static struct hone_store *open_store(enum hone_status (*connect)(struct hone_store *, const char *,
                                                                 struct hone_error *),
                                     const char *path, struct hone_error *err)
{
    struct hone_store *store = calloc(1, sizeof *store);
    if (store)
        pthread_mutex_init(&store->health.lock, NULL);
    if (check_library(err) == HONE_OK && (store ? connect(store, path, err) : hone_no_memory(err)) == HONE_OK)
        return store;
    hone_error_prefix(err, "cannot open %s", path);
    hone_store_close(store);
    return NULL;
}

struct hone_store *hone_store_open(const char *path, struct hone_error *err)
{
    return open_store(open_to_write, path, err);
}

struct hone_store *hone_store_open_read_only(const char *path, struct hone_error *err)
{
    return open_store(open_to_read, path, err);
}

struct hone_store *hone_store_open_refusing_writes(const char *path, const char *reason, struct hone_error *err)
{
    struct hone_store *store = hone_store_open_read_only(path, err);
    if (!store || hone_sql_open(&store->writer, path, SQLITE_OPEN_READONLY, err) != HONE_OK) {
        hone_store_close(store);
        return NULL;
    }
    hone_error_set(&store->health.refusal, HONE_IO, "%s", reason);
    hone_sql_guard(store);
    return store;
}

/* Closing moves the log into the file, which only a sound store may undergo. */
static void allow_last_checkpoint(struct hone_store *store)
{
    struct health *health = &store->health;
    struct hone_error ignored; /* The log keeps its commits for the next daemon. */
    if (!health->writer)
        return;
    if (health->soundness == UNCHECKED && size_of(sqlite3_db_filename(store->writer.db, "main"), "-wal") > 0)
        (void)hone_sql_admit(&store->writer, &ignored);
    sqlite3_db_config(store->writer.db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, health->soundness != SOUND, NULL);
}

void hone_store_close(struct hone_store *store)
{
    if (!store)
        return;
    hone_sql_forget_operations(store);
    hone_sql_close(&store->scanner);
    hone_sql_close(&store->reader);
    allow_last_checkpoint(store);
    hone_sql_close(&store->writer);
    pthread_mutex_destroy(&store->health.lock);
    free(store);
}

enum hone_status hone_store_begin_reading(struct hone_store *store, struct hone_error *err)
{
    pthread_mutex_lock(&store->reader.lock);
    enum hone_status status = hone_sql_run(&store->reader, err, "BEGIN", "");
    if (status != HONE_OK)
        pthread_mutex_unlock(&store->reader.lock);
    return status;
}

void hone_store_end_reading(struct hone_store *store)
{
    struct hone_error ignored; /* An error that ended the transaction early has been reported by its query. */
    hone_sql_run(&store->reader, &ignored, "ROLLBACK", "");
    pthread_mutex_unlock(&store->reader.lock);
}
