#include "store/nights.h"

#include "store/sql.h"

struct recording {
    const struct hone_night_record *night;
    int64_t id;
};

static enum hone_status record(struct connection *writer, void *context, struct hone_error *err)
{
    struct recording *recording = context;
    const struct hone_night_record *night = recording->night;
    HONE_TRY(hone_sql_run(writer, err,
                          "UPDATE nights SET state = 'interrupted' WHERE state = 'running' AND plan = ? AND key != ?",
                          "tt", night->plan, night->key));
    HONE_TRY(hone_sql_run(writer, err,
                          "INSERT INTO nights (key, plan, name, window_seconds, state, started)"
                          " SELECT ?1, ?, ?, ?, 'running', ? WHERE NOT EXISTS (SELECT 1 FROM nights WHERE key = ?1)",
                          "tttdt", night->key, night->plan, night->name, night->window, night->started));
    HONE_TRY(hone_sql_integer(&recording->id, writer, err, "SELECT id FROM nights WHERE key = ?", "t", night->key));
    if (night->job)
        HONE_TRY(hone_sql_run(writer, err, "INSERT INTO night_jobs VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", "iitt",
                              night->job, recording->id, night->suite, night->phase));
    if (!night->summary)
        return HONE_OK;
    return hone_sql_run(writer, err,
                        "UPDATE nights SET summary = ?1, state = ?1 ->> 'state', window_seconds = ?2,"
                        " ended = strftime('%Y-%m-%dT%H:%M:%SZ') WHERE id = ?3",
                        "jdi", night->summary, night->window, recording->id);
}

cJSON *hone_store_record_night(struct hone_store *store, const struct hone_night_record *night, struct hone_error *err)
{
    struct recording recording = { .night = night };
    if (hone_sql_transaction(store, record, &recording, err) != HONE_OK)
        return NULL;
    return hone_sql_row(&store->scanner, err,
                        "SELECT ?1 AS night, (SELECT seconds FROM jobs WHERE id = ?2) AS seconds,"
                        " (SELECT count(*) FROM job_trials l JOIN trials t ON t.id = l.trial_id"
                        "  WHERE l.job_id = ?2 AND t.job_id = ?2) AS trials",
                        "ii", recording.id, night->job);
}

cJSON *hone_store_adopted_misses(struct hone_store *store, const char *plan, struct hone_error *err)
{
    return hone_sql_rows(&store->scanner, err,
                         "SELECT p.op, p.shape AS \"shape:json\", p.tensors AS \"tensors:json\","
                         " p.attributes AS \"attributes:json\", j.device"
                         " FROM night_jobs f JOIN nights n ON n.id = f.night_id JOIN jobs j ON j.id = f.job_id"
                         " JOIN job_results r ON r.job_id = j.id JOIN problems p ON p.id = r.problem_id"
                         " WHERE n.plan = ? AND f.phase = 'miss' AND r.result ->> 'config' IS NOT NULL"
                         " GROUP BY p.id, j.device",
                         "t", plan);
}

cJSON *hone_store_site_past(struct hone_store *store, struct hone_site site, struct hone_error *err)
{
    return hone_sql_row(&store->reader, err,
                        "SELECT max(iif(h.event = 'checked', h.at, NULL)) AS checked,"
                        " total(h.event = 'withdrawn') > 0 AS \"withdrawn:bool\""
                        " FROM history h JOIN devices d ON d.id = h.device_id"
                        " WHERE h.problem_id = ? AND d.model_id = ?",
                        "ii", site.problem, site.model);
}

cJSON *hone_store_site_configs(struct hone_store *store, struct hone_site site, const char *fingerprint,
                               struct hone_error *err)
{
    return hone_sql_rows(&store->scanner, err,
                         "SELECT o.identity, t.config AS \"config:json\", min(t.time_ns) AS time_ns"
                         " FROM trials t JOIN operations o ON o.id = t.operation_id WHERE t.problem_id = ?"
                         " AND t.device_id = (SELECT id FROM devices WHERE model_id = ? AND fingerprint = ?)"
                         " GROUP BY t.operation_id, t.config ORDER BY min(t.id)",
                         "iit", site.problem, site.model, fingerprint);
}
