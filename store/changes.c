/* Notices the writes that could change an answer. The triggers are temporary: they belong to the daemon's connection,
 * and leave the file usable by programs that lack their function. */
#include "store/sql.h"

#include <stdio.h>

static const struct change {
    const char *event, *problem;
} changes[] = {
    { "INSERT ON answers", "new.problem_id" },
    { "UPDATE ON answers", "new.problem_id" },
    { "DELETE ON answers", "old.problem_id" },
    { "INSERT ON job_results", "new.problem_id" },
    { "INSERT ON trials WHEN new.status IN ('wrong', 'crash')", "new.problem_id" },
    { "UPDATE ON trials WHEN new.status != old.status OR new.verified != old.verified", "new.problem_id" },
    { "UPDATE OF state ON jobs WHEN new.state IN ('cancelled', 'failed')", "0" }, /* which may leave failed trials */
    { "INSERT ON pins", "0" },
    { "DELETE ON pins", "0" },
    { "INSERT ON registrations", "0" },
    { "INSERT ON device_listing", "0" },
    { "UPDATE ON device_listing", "0" },
};

static void note_change(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct connection *writer = sqlite3_user_data(call);
    int64_t problem = sqlite3_value_int64(arguments[0]);
    writer->changed_problem = writer->answers_changed && writer->changed_problem != problem ? 0 : problem;
    writer->answers_changed = true;
}

enum hone_status hone_sql_watch_changes(struct connection *writer, struct hone_error *err)
{
    if (sqlite3_create_function(writer->db, "note_change", 1, SQLITE_UTF8, writer, note_change, NULL, NULL) !=
        SQLITE_OK)
        return hone_sql_failure(writer, err);
    for (size_t i = 0; i < HONE_COUNT(changes); i++) {
        char sql[256];
        snprintf(sql, sizeof sql, "CREATE TEMP TRIGGER change_%zu AFTER %s BEGIN SELECT note_change(%s); END", i,
                 changes[i].event, changes[i].problem);
        HONE_TRY(hone_sql_script(writer, sql, err));
    }
    return HONE_OK;
}

void hone_store_on_change(struct hone_store *store, void (*changed)(void *context, int64_t problem), void *context)
{
    store->writer.on_change = changed;
    store->writer.on_change_context = context;
}
