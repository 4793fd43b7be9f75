/* Stands between the daemon's writes and a file that is damaged, gone or locked, and remembers what went wrong. */
#include "core/clock.h"
#include "store/copies.h"

#include <math.h>
#include <string.h>

#define CHECKPOINT_PAGES 1000
/* A lock that has outlasted one wait is not waited for again by each writer in turn. */
#define LOCKED_SECONDS 2
#define LOCKED_MILLISECONDS 20
/* Looking again at a damaged store takes no more than this share of the time, and is put off no longer than this. */
#define RECHECK_SHARE 0.02
#define RECHECK_SECONDS 60

static const char quick_check[] = FINDINGS_OF("quick_check");
static const char full_check[] = FINDINGS_OF("integrity_check") " UNION ALL SELECT finding FROM"
                                                                " (SELECT rtreecheck('shape_index') AS finding)"
                                                                " WHERE finding != 'ok'";

/* `trouble` is NULL once a write has worked. */
static void tell(struct health *health, const struct hone_error *trouble)
{
    const char *message = trouble ? trouble->message : "";
    health->troubles += trouble != NULL;
    pthread_mutex_lock(&health->lock);
    if (strcmp(health->trouble.message, message) != 0) {
        health->trouble = trouble ? *trouble : (struct hone_error){ 0 };
        if (health->on_trouble)
            health->on_trouble(trouble);
    }
    pthread_mutex_unlock(&health->lock);
}

void hone_sql_note_trouble(struct connection *connection, int code, const struct hone_error *err)
{
    struct health *health = connection->health;
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    if (damaged)
        sqlite3_db_release_memory(connection->db); /* The bad page would outlive a repair in the cache. */
    if (!health)
        return;
    if (damaged)
        health->soundness = SUSPECT;
    if (code == SQLITE_BUSY && connection == health->writer)
        health->locked_until = hone_now() + LOCKED_SECONDS;
    tell(health, err);
}

/* The checks report a read that failed as one more finding, though the file may be sound. */
static void advise(struct hone_error *finding)
{
    if (strstr(finding->message, "unable to get the page") || strstr(finding->message, "failed to get page"))
        hone_error_set(finding, HONE_IO, "the store: disk I/O error: a page cannot be read; check the disk");
    else
        hone_append(finding->message, sizeof finding->message, "; " HONE_DAMAGE_REMEDY);
}

/* Damage that a statement has met may lie between a table and its index, which only the full check compares. */
enum hone_status hone_sql_check_soundness(struct connection *writer, struct health *health, struct hone_error *err)
{
    int before = health->soundness;
    double started = hone_now();
    if (before == SOUND)
        return HONE_OK;
    if (started < health->recheck_at) {
        *err = health->verdict;
        return HONE_IO;
    }
    sqlite3_db_release_memory(writer->db);
    if (hone_sql_expect_none(writer, before == SUSPECT ? full_check : quick_check, "the store is damaged", err) ==
        HONE_OK) {
        atomic_compare_exchange_strong(&health->soundness, &before, SOUND);
        return HONE_OK;
    }
    if (err->code == HONE_INVALID)
        advise(err);
    err->code = HONE_IO;
    health->verdict = *err;
    health->recheck_at = hone_now() + fmin((hone_now() - started) / RECHECK_SHARE, RECHECK_SECONDS);
    return HONE_IO;
}

/* With a write-ahead log SQLite does not look, and would go on committing to a file that nobody can find. */
static enum hone_status check_in_place(struct connection *writer, struct hone_error *err)
{
    int moved = 0;
    sqlite3_file_control(writer->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved ? hone_fail(err, HONE_IO,
                             "the store has been deleted or replaced under the daemon; put it back, or run `hone stop`")
                 : HONE_OK;
}

enum hone_status hone_sql_admit(struct connection *connection, struct hone_error *err)
{
    struct health *health = connection->health;
    if (!health || connection != health->writer || !sqlite3_get_autocommit(connection->db))
        return HONE_OK;
    sqlite3_busy_timeout(connection->db,
                         hone_now() < health->locked_until ? LOCKED_MILLISECONDS : HONE_BUSY_MILLISECONDS);
    if (health->refusal.code != HONE_OK)
        *err = health->refusal;
    else if (check_in_place(connection, err) == HONE_OK && hone_sql_check_soundness(connection, health, err) == HONE_OK)
        return HONE_OK;
    tell(health, err);
    return HONE_IO;
}

/* In place of SQLite's automatic checkpoint, which keeps quiet about a failure and lets the log grow. The commit
 * stands either way. */
static int after_commit(void *context, sqlite3 *db, const char *schema, int pages)
{
    struct health *health = context;
    struct hone_error err;
    if (health->soundness != SOUND)
        return SQLITE_OK;
    health->locked_until = 0;
    int code = pages < CHECKPOINT_PAGES ? SQLITE_OK : sqlite3_wal_checkpoint(db, schema);
    if (code == SQLITE_OK || code == SQLITE_BUSY)
        tell(health, NULL);
    else
        (void)hone_sql_failure(health->writer, &err);
    return SQLITE_OK;
}

void hone_sql_guard(struct hone_store *store)
{
    store->health.writer = &store->writer;
    store->writer.health = store->reader.health = store->scanner.health = &store->health;
    sqlite3_wal_hook(store->writer.db, after_commit, &store->health);
}

void hone_store_on_trouble(struct hone_store *store, void (*changed)(const struct hone_error *trouble))
{
    store->health.on_trouble = changed;
}

enum hone_status hone_store_trouble(struct hone_store *store, struct hone_error *trouble)
{
    pthread_mutex_lock(&store->health.lock);
    *trouble = store->health.trouble;
    pthread_mutex_unlock(&store->health.lock);
    return trouble->code;
}

uint64_t hone_store_trouble_count(struct hone_store *store)
{
    return store->health.troubles;
}
