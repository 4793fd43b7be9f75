/* Works out what has become of a problem's answer, by comparing it with the last that the history knows. */
#include "store/history_sql.h"

#include <stdio.h>
#include <string.h>

/* `was` and `now` are rows that start with these columns, or JSON null. */
#define WINNER(row) row ".device_id AS device, " row ".operation_id AS version, o.name, " row ".config"

struct change {
    struct connection *writer;
    int64_t job, problem, model;
    cJSON *was, *now;
    bool failed; /* the old winner has, just now */
};

static int64_t id_of(const cJSON *row, const char *key)
{
    return (int64_t)hone_json_number(row, key, 0);
}

static bool same_config(const cJSON *a, const cJSON *b)
{
    return hone_json_same(a, b, "name") && hone_json_same(a, b, "config");
}

/* An import does not say which driver measured it. */
static unsigned cause_between(const cJSON *before, const cJSON *after)
{
    bool driver = !hone_json_same(before, after, "device") && !hone_json_flag(before, "imported") &&
                  !hone_json_flag(after, "imported");
    bool source = hone_json_same(before, after, "name") && !hone_json_same(before, after, "version");
    return (driver ? HONE_CAUSE_DRIVER : 0) | (source ? HONE_CAUSE_SOURCE : 0);
}

static struct history_entry entry_of(const struct change *change, const cJSON *winner, const char *event)
{
    return (struct history_entry){ .job = change->job,
                                   .problem = change->problem,
                                   .device = id_of(winner, "device"),
                                   .operation = id_of(winner, "version"),
                                   .config = hone_json_text(winner, "config", ""),
                                   .event = event };
}

/* The old winner was withdrawn if nothing has taken its place, or if its latest trial is a failure. */
static enum hone_status note_withdrawal(struct change *change, struct hone_error *err)
{
    const cJSON *was = change->was;
    cJSON *trial = hone_sql_row(
        change->writer, err,
        "SELECT " WINNER("t") ", t.status NOT IN ('ok', 'timeout') AS \"failed:bool\","
                              " t.status || coalesce(': ' || t.message, '') AS message"
                              " FROM devices d CROSS JOIN operations o CROSS JOIN trials t INDEXED BY trial_identity"
                              " WHERE d.model_id = ? AND t.problem_id = ? AND t.device_id = d.id"
                              " AND o.op = (SELECT op FROM problems WHERE id = ?2) AND o.name = ?"
                              " AND t.operation_id = o.id AND t.config = ? ORDER BY t.id DESC LIMIT 1",
        "iitt", change->model, change->problem, hone_json_text(was, "name", ""), hone_json_text(was, "config", ""));
    if (!trial)
        return hone_failure(err);
    enum hone_status status = HONE_OK;
    bool failed = change->failed = hone_json_flag(trial, "failed");
    struct history_entry entry = entry_of(change, failed ? trial : was, "withdrawn");
    entry.cause = hone_cause_names[failed ? cause_between(was, trial) : HONE_CAUSE_UNKNOWN];
    entry.message = failed ? hone_json_text(trial, "message", NULL) : NULL;
    if (failed || cJSON_IsNull(change->now))
        status = hone_sql_add_history(change->writer, &entry, err);
    cJSON_Delete(trial);
    return status;
}

/* Whether the old winner's operation or the new one's has had a new version tried here since the old one won. */
static enum hone_status was_edited(const struct change *change, int64_t *edited, struct hone_error *err)
{
    return hone_sql_integer(edited, change->writer, err,
                            "SELECT 1 FROM (SELECT t.operation_id, min(t.job_id) AS first_job FROM devices d"
                            "  CROSS JOIN trials t WHERE d.model_id = ? AND t.problem_id = ? AND t.device_id = d.id"
                            "  GROUP BY 1) JOIN operations o ON o.id = operation_id WHERE o.name IN (?, ?)"
                            " GROUP BY o.name HAVING count(*) > 1 AND max(first_job) > ?",
                            "iitti", change->model, change->problem, hone_json_text(change->was, "name", ""),
                            hone_json_text(change->now, "name", ""), id_of(change->was, "job"));
}

static const char *event_of(const cJSON *was, const cJSON *now)
{
    if (hone_json_flag(now, "imported"))
        return "imported";
    if (cJSON_IsNull(was) || !same_config(was, now))
        return cJSON_IsNull(was) ? "tuned" : "replaced";
    return hone_json_flag(was, "gone") || hone_json_flag(was, "imported") ? "tuned" : "renewed";
}

static enum hone_status note_winner(const struct change *change, const struct hone_reading *reading,
                                    struct hone_error *err)
{
    const cJSON *was = change->was, *now = change->now;
    struct history_entry entry = entry_of(change, now, event_of(was, now));
    double time_ns = hone_json_number(now, "time_ns", 0);
    char message[1024];
    int64_t edited = 0;
    if (reading && reading->time.median > 0)
        entry.reading = *reading;
    else
        entry.reading.time.median = time_ns;
    if (!cJSON_IsNull(was) && !same_config(was, now)) {
        cJSON *config = cJSON_Parse(hone_json_text(was, "config", "{}"));
        snprintf(message, sizeof message, "in place of %s %s", hone_json_text(was, "name", ""),
                 hone_json_pairs(config).text);
        hone_mend_utf8(message);
        cJSON_Delete(config);
        entry.message = message;
        if (!hone_json_same(was, now, "name"))
            HONE_TRY(was_edited(change, &edited, err));
    }
    if (!cJSON_IsNull(was)) {
        unsigned cause = cause_between(was, now) | (edited ? HONE_CAUSE_SOURCE : 0);
        bool outdone = strcmp(entry.event, "replaced") == 0 && !change->failed && !hone_json_flag(was, "gone");
        entry.cause = outdone && !cause ? "search" : hone_cause_names[cause];
        entry.change = time_ns / hone_json_number(was, "time_ns", time_ns);
    }
    return hone_sql_add_history(change->writer, &entry, err);
}

static enum hone_status note(struct change *change, const struct hone_reading *reading, struct hone_error *err)
{
    const cJSON *was = change->was, *now = change->now;
    bool stood = !cJSON_IsNull(was) && !hone_json_flag(was, "gone");
    if (stood && same_config(was, now) && hone_json_same(was, now, "device") && hone_json_same(was, now, "version"))
        return HONE_OK;
    if (stood && !same_config(was, now))
        HONE_TRY(note_withdrawal(change, err));
    return cJSON_IsNull(now) ? HONE_OK : note_winner(change, reading, err);
}

enum hone_status hone_sql_note_answer(struct connection *writer, int64_t job, int64_t problem, int64_t model,
                                      const struct hone_reading *reading, struct hone_error *err)
{
    struct change change = { .writer = writer, .job = job, .problem = problem, .model = model };
    change.was = hone_sql_row(
        writer, err,
        "SELECT " WINNER("h") ", h.job_id AS job, h.time_ns,"
                              " h.event = 'imported' AS \"imported:bool\", EXISTS (SELECT 1 FROM history w"
                              "  JOIN devices e ON e.id = w.device_id WHERE w.problem_id = ?1 AND e.model_id = ?2"
                              "  AND w.at > h.at AND w.event = 'withdrawn') AS \"gone:bool\""
                              " FROM history h JOIN devices d ON d.id = h.device_id"
                              " JOIN operations o ON o.id = h.operation_id WHERE h.problem_id = ?1 AND d.model_id = ?2"
                              " AND h.event NOT IN ('checked', 'withdrawn') ORDER BY h.at DESC, h.id DESC LIMIT 1",
        "ii", problem, model);
    if (change.was)
        change.now = hone_sql_row(writer, err,
                                  "SELECT " WINNER("t") ", a.time_ns, t.method = 'imported' AS \"imported:bool\""
                                                        " FROM answers a JOIN trials t ON t.id = a.trial_id"
                                                        " JOIN operations o ON o.id = t.operation_id"
                                                        " WHERE a.problem_id = ? AND a.model_id = ?",
                                  "ii", problem, model);
    enum hone_status status = change.now ? note(&change, reading, err) : hone_failure(err);
    cJSON_Delete(change.was);
    cJSON_Delete(change.now);
    return status;
}

enum hone_status hone_sql_note_place(struct connection *writer, const struct hone_trial_place *place,
                                     const struct hone_reading *reading, struct hone_error *err)
{
    int64_t model;
    HONE_TRY(hone_sql_integer(&model, writer, err, "SELECT model_id FROM devices WHERE id = ?", "i", place->device));
    return hone_sql_note_answer(writer, place->job, place->problem, model, reading, err);
}
