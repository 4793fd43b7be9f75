#include "store/metrics.h"

#include "store/sql.h"

#include <string.h>

/* Each of a list of words as `label`, so that a series exists before its first count. */
#define EACH(label, words) " FROM (SELECT value AS " label " FROM json_each('" words "')) each"

#define LAST_NIGHTS                                                                                                    \
    " night_list WHERE night IN (SELECT id FROM"                                                                       \
    " (SELECT id, max(started || printf('%20d', id)) FROM nights WHERE ended IS NOT NULL GROUP BY name))"

/* A device model that this machine lacks has no present driver to differ from. */
static const char stale_answers[] =
    "WITH present AS MATERIALIZED ("
    "  SELECT m.id AS model, value ->> 'fingerprint' AS fingerprint"
    "  FROM device_listing, json_each(listing, '$.devices') JOIN device_models m"
    "    ON (m.backend, m.vendor, m.name, m.compute_units) ="
    "      (value ->> 'backend', value ->> 'vendor', value ->> 'name', value ->> 'compute_units')),"
    " current AS (SELECT operation_id FROM registrations"
    "  UNION SELECT id FROM operations WHERE identity IN (SELECT value FROM json_each(?))),"
    " outdated AS (SELECT id FROM devices WHERE model_id IN (SELECT model FROM present)"
    "  AND (model_id, fingerprint) NOT IN present)"
    " SELECT count(*) AS value FROM answers a JOIN trials t ON t.id = a.trial_id"
    " WHERE t.operation_id NOT IN current OR (t.method <> 'imported' AND t.device_id IN outdated)";

/* clang-format off */
static const struct {
    const char *name, *help, *sql;
} metrics[] = {
    { "jobs", "Jobs in the store.",
      "SELECT state, (SELECT count(*) FROM jobs WHERE jobs.state = each.state) AS value"
      EACH("state", "[\"queued\", \"running\", \"done\", \"failed\", \"cancelled\"]") },
    { "trials", "Trials in the store.",
      "SELECT status, coalesce(n, 0) AS value"
      EACH("status", "[\"ok\", \"wrong\", \"compile\", \"launch\", \"crash\", \"timeout\"]")
      " LEFT JOIN (SELECT status, count(*) AS n FROM trials GROUP BY status) USING (status)" },
    { "answers", "Tuned answers.", "SELECT count(*) AS value FROM answers" },
    { "stale_answers", "Answers whose driver or operation has changed since they were tuned.", stale_answers },
    { "misses", "Problems that were asked for and had no exact answer.", "SELECT count(*) AS value FROM misses" },
    { "night_start_timestamp_seconds", "When the last night of a plan began.",
      "SELECT name AS plan, unixepoch(started) AS value FROM" LAST_NIGHTS },
    { "night_end_timestamp_seconds", "When the last night of a plan ended.",
      "SELECT name AS plan, unixepoch(ended) AS value FROM" LAST_NIGHTS },
    { "night_regressions", "Regressions that the last night of a plan found.",
      "SELECT name AS plan, coalesce(regressions, 0) AS value FROM" LAST_NIGHTS },
    { "night_failed_suites", "Suites that could not run in the last night of a plan.",
      "SELECT name AS plan, coalesce(failed_suites, 0) AS value FROM" LAST_NIGHTS },
    { "night_outcome", "1 for the outcome of the last night of a plan.",
      "SELECT name AS plan, outcome, outcome = CASE WHEN state = 'interrupted' THEN state"
      "  WHEN regressions > 0 OR failed_suites > 0 THEN 'failed' ELSE 'passed' END AS value"
      EACH("outcome", "[\"passed\", \"failed\", \"interrupted\"]") "," LAST_NIGHTS " ORDER BY name" },
    { "schedule_next_timestamp_seconds", "When a scheduled plan is next due.",
      "SELECT name AS plan, unixepoch(next_start) AS value FROM schedule WHERE next_start IS NOT NULL" },
    { "schedule_outcome", "1 for the outcome of the last run that the daemon started for a plan.",
      "SELECT name AS plan, each.outcome, each.outcome IS schedule.outcome AS value"
      EACH("outcome", "[\"running\", \"passed\", \"failed\", \"error\", \"interrupted\"]") ", schedule ORDER BY name" },
};
/* clang-format on */

cJSON *hone_store_metrics(struct hone_store *store, const cJSON *builtins, struct hone_error *err)
{
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < HONE_COUNT(metrics); i++) {
        const char *sql = metrics[i].sql;
        cJSON *samples = hone_sql_rows(&store->scanner, err, sql, strchr(sql, '?') ? "j" : "", builtins);
        if (!samples) {
            cJSON_Delete(list);
            return NULL;
        }
        cJSON *metric = hone_json_push_object(list);
        cJSON_AddStringToObject(metric, "name", metrics[i].name);
        cJSON_AddStringToObject(metric, "help", metrics[i].help);
        hone_json_put(metric, "samples", samples);
    }
    return list;
}

cJSON *hone_store_answered_subjects(struct hone_store *store, struct hone_error *err)
{
    return hone_sql_rows(&store->scanner, err,
                         "SELECT DISTINCT op, json_object('expr', attributes ->> 'expr', 'epilogue',"
                         " attributes ->> 'epilogue') AS \"attributes:json\""
                         " FROM problems WHERE id IN (SELECT problem_id FROM answers)",
                         "");
}
