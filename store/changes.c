/* Notices the writes that could change an answer. The triggers are temporary: they belong to the daemon's connection,
 * and leave the file usable by programs that lack their function. */
#include "store/sql.h"

#include <stdio.h>

static const char *const changes[] = {
    "INSERT ON answers",
    "UPDATE ON answers",
    "DELETE ON answers",
    "INSERT ON pins",
    "DELETE ON pins",
    "INSERT ON registrations",
    "INSERT ON device_listing",
    "UPDATE ON device_listing",
    "INSERT ON job_results",
    "INSERT ON trials WHEN new.status IN ('wrong', 'crash')",
    "UPDATE OF status ON trials",
};

static void note_change(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct connection *writer = sqlite3_user_data(call);
    writer->answers_changed = true;
}

enum hone_status hone_sql_watch_changes(struct connection *writer, struct hone_error *err)
{
    if (sqlite3_create_function(writer->db, "note_change", 0, SQLITE_UTF8, writer, note_change, NULL, NULL) !=
        SQLITE_OK)
        return hone_sql_failure(writer->db, err);
    for (size_t i = 0; i < HONE_COUNT(changes); i++) {
        char sql[256];
        snprintf(sql, sizeof sql, "CREATE TEMP TRIGGER change_%zu AFTER %s BEGIN SELECT note_change(); END", i,
                 changes[i]);
        HONE_TRY(hone_sql_script(writer, sql, err));
    }
    return HONE_OK;
}

void hone_store_on_change(struct hone_store *store, void (*changed)(void *context), void *context)
{
    store->writer.on_change = changed;
    store->writer.on_change_context = context;
}
