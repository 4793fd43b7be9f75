/* The queries behind `hone export`. Each page goes on from an id, so none costs more than its own rows. */
#include "store/interchange.h"
#include "store/sql.h"

cJSON *hone_store_places(struct hone_store *store, const struct hone_place_query *query, struct hone_error *err)
{
    return hone_sql_rows(
        &store->scanner, err,
        "SELECT p.id AS problem, m.id AS model, p.op, p.shape AS \"shape:json\", p.tensors AS \"tensors:json\","
        " p.attributes AS \"attributes:json\", (SELECT description FROM devices WHERE model_id = m.id"
        "  ORDER BY fingerprint = 'imported', id DESC) AS \"device:json\""
        " FROM problems p CROSS JOIN device_models m"
        " WHERE p.id >= ?1 AND (p.id > ?1 OR m.id > ?2) AND (?3 = '[]' OR +p.op IN (SELECT value FROM json_each(?3)))"
        " AND iif(?4, EXISTS (SELECT 1 FROM devices d CROSS JOIN trials t"
        "   WHERE d.model_id = m.id AND t.problem_id = p.id AND t.device_id = d.id),"
        "  EXISTS (SELECT 1 FROM answers WHERE problem_id = p.id AND model_id = m.id)"
        "  OR EXISTS (SELECT 1 FROM pins WHERE problem_id = p.id AND model_id = m.id))"
        " ORDER BY p.id, m.id LIMIT ?5",
        "iijii", query->after_problem, query->after_model, query->ops, (int64_t)query->by_trials, query->limit);
}

cJSON *hone_store_tried_operations(struct hone_store *store, int64_t problem, int64_t model, struct hone_error *err)
{
    return hone_sql_rows(
        &store->scanner, err,
        "WITH runs AS (SELECT t.operation_id, t.device_id, d.fingerprint = 'imported' AS imported,"
        "  min(t.id) AS first, max(t.id) AS last, max(t.stamp) AS stamp FROM devices d CROSS JOIN trials t"
        "  WHERE d.model_id = ?2 AND t.problem_id = ?1 AND t.device_id = d.id GROUP BY 1, 2),"
        " ranked AS (SELECT r.*, o.name, row_number() OVER (PARTITION BY o.name ORDER BY imported, stamp DESC) AS place"
        "  FROM runs r JOIN operations o ON o.id = r.operation_id)"
        " SELECT r.name, o.document AS \"document:json\", json_object('problem', ?1, 'operation', r.operation_id,"
        "  'device', r.device_id, 'imports', coalesce(i.device_id, 0),"
        "  'after', min(r.first, coalesce(i.first, r.first)) - 1, 'last', max(r.last, coalesce(i.last, 0)))"
        "  AS \"trials:json\""
        " FROM ranked r JOIN operations o ON o.id = r.operation_id"
        " LEFT JOIN runs i ON i.operation_id = r.operation_id AND i.imported WHERE r.place = 1 ORDER BY r.name",
        "ii", problem, model);
}

cJSON *hone_store_recording(struct hone_store *store, const char *op, const char *device_name, struct hone_error *err)
{
    return hone_sql_row(&store->scanner, err,
                        "SELECT r.request -> '$.operations[0]' AS \"document:json\""
                        " FROM jobs j CROSS JOIN job_requests r ON r.job_id = j.id"
                        " WHERE j.op = ? AND r.request ->> '$.operations[0].recording.device' = ?"
                        " ORDER BY j.id DESC LIMIT 1",
                        "tt", op, device_name);
}

int64_t hone_store_id(const cJSON *row, const char *key)
{
    const cJSON *id = hone_json_get(row, key);
    return hone_json_is_integer(id) ? (int64_t)id->valuedouble : 0;
}

cJSON *hone_store_trial_page(struct hone_store *store, const cJSON *cursor, int64_t limit, struct hone_error *err)
{
    return hone_sql_rows(
        &store->scanner, err,
        "SELECT t.id AS trial, t.config AS \"config:json\", t.status, t.verified,"
        " t.method = 'imported' AS \"imported:bool\", t.time_ns, t.measured,"
        " (SELECT ns FROM sample_sets WHERE trial_id = t.id AND t.status = 'ok' ORDER BY id DESC) AS \"samples:json\""
        " FROM trials t NOT INDEXED"
        " WHERE t.id > ?5 AND t.id <= ?6 AND t.problem_id = ?1 AND t.operation_id = ?2 AND t.device_id IN (?3, ?4)"
        " AND t.id = (SELECT id FROM trials INDEXED BY trial_identity WHERE problem_id = ?1 AND device_id IN (?3, ?4)"
        "  AND operation_id = ?2 AND config = t.config AND +id <= ?6 ORDER BY method = 'imported', stamp DESC)"
        " ORDER BY t.id LIMIT ?7",
        "iiiiiii", hone_store_id(cursor, "problem"), hone_store_id(cursor, "operation"),
        hone_store_id(cursor, "device"), hone_store_id(cursor, "imports"), hone_store_id(cursor, "after"),
        hone_store_id(cursor, "last"), limit);
}
