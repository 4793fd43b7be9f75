/* What the trials of a tuned problem say of configs that might be lent to another. */
#include "store/lookup.h"
#include "store/sql.h"

struct reading {
    bool (*visit)(void *context, const struct hone_history_row *row);
    void *context;
    bool going;
};

static bool read_trial(void *context, sqlite3_stmt *row)
{
    struct reading *reading = context;
    struct hone_history_row trial = { (const char *)sqlite3_column_text(row, 0),
                                      (const char *)sqlite3_column_text(row, 1),
                                      (const char *)sqlite3_column_text(row, 2), sqlite3_column_double(row, 3) };
    reading->going = trial.operation && trial.identity && trial.config && reading->visit(reading->context, &trial);
    return reading->going;
}

enum hone_status hone_store_history(struct hone_store *store, struct hone_site site, int64_t most,
                                    bool (*visit)(void *context, const struct hone_history_row *row), void *context,
                                    struct hone_error *err)
{
    struct reading reading = { visit, context, false };
    HONE_TRY(hone_sql_each(read_trial, &reading, &store->reader, err,
                           "SELECT o.name, o.identity, t.config, t.time_ns FROM answers a"
                           " JOIN trials t ON t.id = a.trial_id JOIN operations o ON o.id = t.operation_id"
                           " WHERE a.problem_id = ? AND a.model_id = ?",
                           "ii", site.problem, site.model));
    if (!reading.going)
        return HONE_OK;
    return hone_sql_each(read_trial, &reading, &store->reader, err,
                         "SELECT o.name, o.identity, t.config, t.time_ns FROM trials w"
                         " CROSS JOIN trials t INDEXED BY trial_by_time CROSS JOIN operations o"
                         " WHERE w.id = (SELECT trial_id FROM answers WHERE problem_id = ?1 AND model_id = ?2)"
                         " AND t.problem_id = ?1 AND t.device_id = w.device_id AND t.time_ns IS NOT NULL"
                         " AND t.method = w.method AND t.id != w.id AND o.id = t.operation_id"
                         " ORDER BY t.time_ns LIMIT ?3",
                         "iii", site.problem, site.model, most);
}

cJSON *hone_store_verdict(struct hone_store *store, struct hone_site site, const struct hone_operation *op,
                          const char *config, struct hone_error *err)
{
    return hone_sql_row(
        &store->reader, err,
        "SELECT t.status, t.message, t.verified, t.time_ns, o.identity, d.fingerprint,"
        " t.method = 'imported' AS \"imported:bool\""
        " FROM devices d CROSS JOIN operations o CROSS JOIN trials t INDEXED BY trial_identity"
        " WHERE d.model_id = ?2 AND o.op = ?3 AND o.name = ?4"
        " AND t.problem_id = ?1 AND t.device_id = d.id AND t.operation_id = o.id AND t.config = ?6"
        " ORDER BY o.identity = ?5 DESC, t.verified != 'none' OR t.status NOT IN ('ok', 'timeout') DESC,"
        " t.stamp DESC LIMIT 1",
        "iitttt", site.problem, site.model, op->op, op->name, op->identity.text, config);
}
