#include "store/schedule.h"

#include "store/sql.h"

#define DATE(seconds) "strftime('%Y-%m-%dT%H:%M:%SZ', " seconds ", 'unixepoch')"
#define TIME_OF_DAY(seconds) "strftime('%H:%M', " seconds ", 'unixepoch')"
#define NOW "strftime('%Y-%m-%dT%H:%M:%SZ')"

/* clang-format off */
static const char put_entry[] =
    "INSERT INTO schedule (plan, name, start, options, served) VALUES (?, ?, " TIME_OF_DAY("?") ", ?, " DATE("?") ")"
    " ON CONFLICT (plan) DO UPDATE SET name = excluded.name, start = excluded.start,"
    "  options = excluded.options, served = iif(start = excluded.start, served, excluded.served)";

static const char edit_entry[] =
    "UPDATE schedule SET name = ?2, start = " TIME_OF_DAY("?3") ","
    " served = iif(start = " TIME_OF_DAY("?3") ", served, max(served, " DATE("?4") ")) WHERE plan = ?1 RETURNING 1";

static const char begin_run[] =
    "UPDATE schedule SET served = " DATE("?") ", last_start = " NOW ", last_end = NULL,"
    " outcome = 'running', exit_status = NULL, message = NULL WHERE plan = ?";
/* clang-format on */

static enum hone_status check_room(struct connection *writer, const struct hone_new_entry *entry,
                                   struct hone_error *err)
{
    int64_t others;
    HONE_TRY(hone_sql_integer(&others, writer, err, "SELECT count(*) FROM schedule WHERE plan <> ?", "t", entry->plan));
    if (others >= HONE_MAX_SCHEDULED)
        return hone_fail(err, HONE_INVALID, "%d plans are scheduled, which is the limit; a plan may hold many suites",
                         HONE_MAX_SCHEDULED);
    cJSON *namesake = hone_sql_row(writer, err, "SELECT plan FROM schedule WHERE name = ? AND plan <> ?", "tt",
                                   entry->name, entry->plan);
    if (!namesake)
        return hone_failure(err);
    enum hone_status status = HONE_OK;
    if (!cJSON_IsNull(namesake))
        status = hone_fail(err, HONE_INVALID, "name: '%s' is taken by %s; choose another, or remove that plan first",
                           entry->name, hone_json_text(namesake, "plan", ""));
    cJSON_Delete(namesake);
    return status;
}

static enum hone_status follow_edit(struct connection *writer, const struct hone_new_entry *entry,
                                    struct hone_error *err)
{
    int64_t found;
    HONE_TRY(
        hone_sql_integer(&found, writer, err, edit_entry, "ttii", entry->plan, entry->name, entry->start, entry->now));
    return found ? HONE_OK : hone_fail(err, HONE_NOT_FOUND, "%s is not scheduled", entry->plan);
}

static enum hone_status schedule_plan(struct connection *writer, void *context, struct hone_error *err)
{
    const struct hone_new_entry *entry = context;
    HONE_TRY(check_room(writer, entry, err));
    if (!entry->options)
        return follow_edit(writer, entry, err);
    return hone_sql_run(writer, err, put_entry, "ttiji", entry->plan, entry->name, entry->start, entry->options,
                        entry->now);
}

enum hone_status hone_store_schedule_plan(struct hone_store *store, struct hone_new_entry entry, struct hone_error *err)
{
    return hone_sql_transaction(store, schedule_plan, &entry, err);
}

cJSON *hone_store_unschedule(struct hone_store *store, const char *name, struct hone_error *err)
{
    return hone_sql_row(&store->writer, err,
                        "DELETE FROM schedule WHERE name = ?"
                        " RETURNING name, outcome IS 'running' AS \"running:bool\"",
                        "t", name);
}

cJSON *hone_store_schedule(struct hone_store *store, struct hone_error *err)
{
    return hone_sql_rows(&store->reader, err,
                         "SELECT name, plan, start, options AS \"options:json\", next_start, last_start, last_end,"
                         " outcome, exit_status, message FROM schedule ORDER BY name",
                         "");
}

cJSON *hone_store_timetable(struct hone_store *store, struct hone_error *err)
{
    return hone_sql_rows(&store->reader, err,
                         "SELECT plan, name, options AS \"options:json\", unixepoch('1970-01-01 ' || start) AS start,"
                         " unixepoch(served) AS served, unixepoch(next_start) AS next_start"
                         " FROM schedule ORDER BY name",
                         "");
}

enum hone_status hone_store_set_next_start(struct hone_store *store, const char *plan, int64_t next_start,
                                           struct hone_error *err)
{
    return hone_sql_run(&store->writer, err, "UPDATE schedule SET next_start = " DATE("?") " WHERE plan = ?", "it",
                        next_start, plan);
}

enum hone_status hone_store_set_served(struct hone_store *store, const char *plan, int64_t served,
                                       struct hone_error *err)
{
    return hone_sql_run(&store->writer, err, "UPDATE schedule SET served = " DATE("?") " WHERE plan = ?", "it", served,
                        plan);
}

enum hone_status hone_store_begin_run(struct hone_store *store, const char *plan, int64_t served,
                                      struct hone_error *err)
{
    return hone_sql_run(&store->writer, err, begin_run, "it", served, plan);
}

enum hone_status hone_store_end_run(struct hone_store *store, const char *plan, struct hone_run_end end,
                                    struct hone_error *err)
{
    return hone_sql_run(&store->writer, err,
                        "UPDATE schedule SET last_end = " NOW ", outcome = ?, exit_status = nullif(?, -1),"
                        " message = nullif(?, '') WHERE plan = ? AND outcome = 'running'",
                        "titt", end.outcome, end.exit_status, end.message, plan);
}

enum hone_status hone_store_abandon_runs(struct hone_store *store, struct hone_error *err)
{
    int64_t running;
    HONE_TRY(
        hone_sql_integer(&running, &store->reader, err, "SELECT count(*) FROM schedule WHERE outcome = 'running'", ""));
    if (!running)
        return HONE_OK;
    return hone_sql_run(&store->writer, err,
                        "UPDATE schedule SET outcome = 'interrupted', message = 'the daemon died'"
                        " WHERE outcome = 'running'",
                        "");
}
