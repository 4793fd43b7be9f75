#include "tools/slurm/folder.h"

#include <sqlite3.h>
#include <stdlib.h>

enum hone_status slurm_parcel_add_outcome(const char *path, const cJSON *outcome, struct hone_error *err)
{
    sqlite3 *db = NULL;
    char *text = hone_json_print(outcome, NULL);
    char *sql = text ? sqlite3_mprintf("INSERT INTO shard_outcome VALUES (%Q)", text) : NULL;
    enum hone_status status = sql ? HONE_OK : hone_no_memory(err);
    if (sql && (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK ||
                sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK))
        status = hone_fail(err, HONE_IO, "cannot write %s: %s", path, sqlite3_errmsg(db));
    sqlite3_close(db);
    sqlite3_free(sql);
    free(text);
    return status;
}

cJSON *slurm_parcel_outcome(const char *path, struct hone_error *err)
{
    sqlite3 *db = NULL;
    sqlite3_stmt *row = NULL;
    cJSON *outcome = NULL;
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
        sqlite3_prepare_v2(db, "SELECT outcome FROM shard_outcome", -1, &row, NULL) == SQLITE_OK &&
        sqlite3_step(row) == SQLITE_ROW) {
        const char *text = (const char *)sqlite3_column_text(row, 0);
        outcome = hone_json_parse_own(text ? text : "", (size_t)sqlite3_column_bytes(row, 0), err);
    } else {
        hone_error_set(err, HONE_INVALID, "it holds no outcome: %s", sqlite3_errmsg(db));
    }
    sqlite3_finalize(row);
    sqlite3_close(db);
    return outcome;
}
