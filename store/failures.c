/* Puts SQLite's errors into words that name the cause and the cure. */
#include "store/sql.h"

#include <string.h>

#define USE_A_LOCAL_DISK "its file system must have locks and shared memory; set HONE_HOME to a local disk"
#define CHECK_PERMISSIONS "check its permissions and its directory's, or set HONE_HOME elsewhere"

/* The errors that say nothing against the statement. An extended code comes before its primary one. */
static const struct trouble {
    int code;
    const char *remedy;
} troubles[] = {
    { SQLITE_NOTADB, HONE_DAMAGE_REMEDY },     { SQLITE_CORRUPT, HONE_DAMAGE_REMEDY },
    { SQLITE_FULL, "free some space" },        { SQLITE_BUSY, "another program holds a transaction open on it" },
    { SQLITE_READONLY, CHECK_PERMISSIONS },    { SQLITE_CANTOPEN, CHECK_PERMISSIONS },
    { SQLITE_PERM, CHECK_PERMISSIONS },        { SQLITE_PROTOCOL, USE_A_LOCAL_DISK },
    { SQLITE_IOERR_LOCK, USE_A_LOCAL_DISK },   { SQLITE_IOERR_SHMLOCK, USE_A_LOCAL_DISK },
    { SQLITE_IOERR_SHMMAP, USE_A_LOCAL_DISK }, { SQLITE_IOERR, "check the disk, its free space and your quota" },
};

static const struct trouble *find_trouble(sqlite3 *db)
{
    for (const struct trouble *trouble = troubles; trouble < troubles + HONE_COUNT(troubles); trouble++)
        if (trouble->code == sqlite3_extended_errcode(db) || trouble->code == sqlite3_errcode(db))
            return trouble;
    return NULL;
}

/* sqlite3_system_errno() is not set by a commit that fails, but the log's file remembers. */
static int system_error(sqlite3 *db)
{
    sqlite3_file *log = NULL;
    int number = 0;
    if (sqlite3_errcode(db) != SQLITE_IOERR && sqlite3_errcode(db) != SQLITE_CANTOPEN)
        return 0;
    if (sqlite3_extended_errcode(db) == SQLITE_IOERR_WRITE || sqlite3_extended_errcode(db) == SQLITE_IOERR_FSYNC)
        sqlite3_file_control(db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (log && log->pMethods)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &number);
    return number ? number : sqlite3_system_errno(db);
}

enum hone_status hone_sql_failure(struct connection *connection, struct hone_error *err)
{
    sqlite3 *db = connection->db;
    int code = sqlite3_errcode(db);
    if (code == SQLITE_NOMEM)
        return hone_no_memory(err);
    const struct trouble *trouble = find_trouble(db);
    int number = system_error(db);
    hone_error_set(err, HONE_IO, "the store: %.400s%s%s%s%s", sqlite3_errmsg(db), number ? ": " : "",
                   number ? strerror(number) : "", trouble ? "; " : "", trouble ? trouble->remedy : "");
    hone_mend_utf8(err->message); /* It may quote a damaged schema. */
    if (trouble)
        hone_sql_note_trouble(connection, code, err);
    return HONE_IO;
}
