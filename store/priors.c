/* What earlier trials can tell the search of another problem or device. */
#include "store/sql.h"

/* Bounds the work for each problem of a long job. */
#define LATEST_PROBLEMS 1000

cJSON *hone_store_prior_sources(struct hone_store *store, const struct hone_trial_place *place, const cJSON *names,
                                struct hone_error *err)
{
    return hone_sql_rows(
        &store->scanner, err,
        "SELECT p.id AS problem, d.id AS device, p.shape AS \"shape:json\","
        " p.tensors = own.tensors AS \"same_tensors:bool\", p.attributes = own.attributes AS \"same_attributes:bool\","
        " d.model_id = (SELECT model_id FROM devices WHERE id = ?2) AS \"same_model:bool\""
        " FROM problems own CROSS JOIN problems p CROSS JOIN devices d"
        " WHERE own.id = ?1 AND NOT (p.id = ?1 AND d.id = ?2) AND p.id IN (SELECT ?1 UNION SELECT * FROM"
        "  (SELECT id FROM problems WHERE +op = (SELECT op FROM problems WHERE id = ?1) ORDER BY id DESC LIMIT ?4))"
        " AND EXISTS (SELECT 1 FROM trials t CROSS JOIN operations o ON o.id = t.operation_id"
        "  WHERE t.problem_id = p.id AND t.device_id = d.id AND t.status = 'ok'"
        "  AND o.name IN (SELECT value FROM json_each(?3)))"
        " ORDER BY p.id DESC, d.id DESC",
        "iiji", place->problem, place->device, names, (int64_t)LATEST_PROBLEMS);
}

/* Times taken by different methods do not compare, so only the commonest is used. */
cJSON *hone_store_prior_trials(struct hone_store *store, int64_t problem, int64_t device, int64_t leaders,
                               struct hone_error *err)
{
    return hone_sql_rows(
        &store->scanner, err,
        "WITH latest AS (SELECT o.name, t.config, t.time_ns, t.id, max(t.stamp)"
        "  FROM trials t JOIN operations o ON o.id = t.operation_id"
        "  WHERE t.problem_id = ?1 AND t.device_id = ?2 AND t.method = (SELECT method FROM trials"
        "   WHERE problem_id = ?1 AND device_id = ?2 GROUP BY method ORDER BY count(time_ns) DESC, max(id) DESC)"
        "  GROUP BY o.name, t.config),"
        " ranked AS (SELECT *, row_number() OVER (PARTITION BY name ORDER BY time_ns, id) AS place,"
        "  count(*) OVER (PARTITION BY name) AS total FROM latest WHERE time_ns IS NOT NULL)"
        " SELECT name AS operation, config AS \"config:json\", time_ns FROM ranked"
        " WHERE place <= ?3 OR place % max(1, total / ?3) = 0 ORDER BY time_ns, id",
        "iii", problem, device, leaders);
}
