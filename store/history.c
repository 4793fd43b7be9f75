/* Writes checks to the history, and reads it. */
#include "store/history_sql.h"

const char *const hone_cause_names[HONE_CAUSE_COUNT] = { "unknown", "driver", "source", "driver and source" };

/* A row never comes before the problem's last, even after the clock has been set back. */
enum hone_status hone_sql_add_history(struct connection *writer, const struct history_entry *entry,
                                      struct hone_error *err)
{
    const struct hone_reading *reading = &entry->reading;
    return hone_sql_run(
        writer, err,
        "INSERT INTO history (problem_id, device_id, operation_id, job_id, config, event, verdict, cause, message,"
        " time_ns, low_ns, high_ns, canary_ns, canary_size, ratio, ratio_low, ratio_high, change, at)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, nullif(?, 0), nullif(?, 0), nullif(?, 0),"
        " nullif(?, 0), nullif(round(?, 4), 0), max(strftime('%Y-%m-%dT%H:%M:%fZ'), coalesce((SELECT"
        "  strftime('%Y-%m-%dT%H:%M:%fZ', max(at), '+0.001 seconds') FROM history WHERE problem_id = ?1), '')))",
        "iiiitttttnnnnidddd", entry->problem, entry->device, entry->operation, entry->job, entry->config, entry->event,
        entry->verdict, entry->cause, entry->message, reading->time.median, reading->time.low, reading->time.high,
        reading->canary_ns, reading->canary_size, reading->ratio.median, reading->ratio.low, reading->ratio.high,
        entry->change);
}

struct finish {
    const struct hone_trial_place *place;
    int64_t position;
    const cJSON *result;
    const struct hone_new_check *check;
};

static enum hone_status withdraw(struct connection *writer, const struct hone_trial_place *place,
                                 const struct hone_trial_key *key, struct hone_error *err)
{
    HONE_TRY(hone_sql_run(writer, err,
                          "DELETE FROM answers WHERE problem_id = ? AND model_id = (SELECT model_id FROM devices"
                          " WHERE id = ?) AND EXISTS (SELECT 1 FROM trials t, operations was, operations now"
                          "  WHERE t.id = trial_id AND was.id = t.operation_id AND now.id = ? AND was.name = now.name"
                          "  AND t.config = ?)",
                          "iiit", place->problem, place->device, key->operation, key->config));
    return hone_sql_note_place(writer, place, NULL, err);
}

static enum hone_status finish_check(struct connection *writer, void *context, struct hone_error *err)
{
    const struct finish *finish = context;
    const struct hone_trial_place *place = finish->place;
    const struct hone_new_check *check = finish->check;
    struct history_entry entry = { .job = place->job,
                                   .problem = place->problem,
                                   .device = place->device,
                                   .operation = check->key.operation,
                                   .config = check->key.config,
                                   .event = "checked",
                                   .verdict = check->verdict,
                                   .cause = check->cause,
                                   .message = check->message,
                                   .change = check->change,
                                   .reading = check->reading };
    HONE_TRY(hone_sql_add_history(writer, &entry, err));
    if (check->trial)
        HONE_TRY(hone_sql_add_trial(writer, place, &check->key, check->trial, err));
    if (check->withdraw)
        HONE_TRY(withdraw(writer, place, &check->key, err));
    return hone_sql_save_result(writer, place, finish->position, finish->result, err);
}

enum hone_status hone_store_finish_check(struct hone_store *store, const struct hone_trial_place *place,
                                         int64_t position, const cJSON *result, const struct hone_new_check *check,
                                         struct hone_error *err)
{
    return hone_sql_transaction(store, finish_check, &(struct finish){ place, position, result, check }, err);
}

/* clang-format off */
#define SITE_ROWS                                                                                                      \
    "WITH site AS (SELECT h.*, o.name FROM history h JOIN devices d ON d.id = h.device_id"                             \
    " JOIN operations o ON o.id = h.operation_id"                                                                      \
    " WHERE h.problem_id = ?1 AND d.model_id = (SELECT model_id FROM devices WHERE id = ?2))"

static const char own_readings[] =
    SITE_ROWS " SELECT at, device_id AS device, operation_id AS operation, verdict, change, time_ns, low_ns, high_ns,"
    " canary_size, canary_ns, ratio, ratio_low, ratio_high FROM site"
    " WHERE name = ?3 AND config = ?4 AND time_ns IS NOT NULL AND event IN ('tuned', 'replaced', 'checked')"
    " ORDER BY at, id";

/* Versions of two operations say nothing of an edit, so the old winner's is given only if the history blames one. */
static const char inherited_reading[] =
    SITE_ROWS ", takeover AS (SELECT * FROM site WHERE verdict IS NOT 'noisy' ORDER BY at DESC, id DESC LIMIT 1),"
    " old AS (SELECT s.* FROM site s, takeover t WHERE s.at < t.at AND s.verdict IS NOT 'noisy'"
    "  ORDER BY s.at DESC, s.id DESC LIMIT 1)"
    " SELECT o.at, o.device_id AS device, iif(instr(t.cause, 'source'), o.operation_id, t.operation_id) AS operation,"
    " o.time_ns, o.low_ns, o.high_ns FROM takeover t, old o"
    " WHERE t.event = 'replaced' AND t.name = ?3 AND t.config = ?4 AND o.time_ns IS NOT NULL AND o.event != 'imported'"
    " AND (o.device_id != t.device_id OR (o.name = t.name AND o.operation_id != t.operation_id))";
/* clang-format on */

cJSON *hone_store_readings(struct hone_store *store, const struct hone_trial_place *place, const char *operation,
                           const char *config, struct hone_error *err)
{
    cJSON *rows = hone_sql_rows(&store->scanner, err, inherited_reading, "iitt", place->problem, place->device,
                                operation, config);
    if (!rows || rows->child)
        return rows;
    cJSON_Delete(rows);
    return hone_sql_rows(&store->scanner, err, own_readings, "iitt", place->problem, place->device, operation, config);
}

#define HISTORY_ROWS                                                                                                   \
    "SELECT h.at, h.job_id AS job, p.op, p.shape AS \"shape:json\", p.tensors AS \"tensors:json\","                    \
    " p.attributes AS \"attributes:json\", m.name AS device, m.simulated AS \"simulated:bool\", d.fingerprint,"        \
    " o.name AS operation, o.identity, h.config AS \"config:json\", h.event, h.verdict, h.cause, h.change,"            \
    " h.time_ns, h.low_ns, h.high_ns, h.canary_ns, h.ratio, h.message"                                                 \
    " FROM history h JOIN problems p ON p.id = h.problem_id JOIN operations o ON o.id = h.operation_id"                \
    " JOIN devices d ON d.id = h.device_id JOIN device_models m ON m.id = d.model_id"

cJSON *hone_store_site_history(struct hone_store *store, struct hone_site site, struct hone_error *err)
{
    return hone_sql_rows(&store->scanner, err, HISTORY_ROWS " WHERE h.problem_id = ? AND m.id = ? ORDER BY h.at, h.id",
                         "ii", site.problem, site.model);
}

cJSON *hone_store_job_history(struct hone_store *store, int64_t job, struct hone_error *err)
{
    return hone_sql_rows(&store->scanner, err, HISTORY_ROWS " WHERE h.job_id = ? ORDER BY h.id", "i", job);
}
