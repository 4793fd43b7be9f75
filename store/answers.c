/* The config to use for each problem and device model. */
#include "store/history_sql.h"

struct finish {
    const struct hone_trial_place *place;
    int64_t position;
    const cJSON *result;
    struct hone_new_answer answer;
};

enum hone_status hone_sql_save_result(struct connection *writer, const struct hone_trial_place *place, int64_t position,
                                      const cJSON *result, struct hone_error *err)
{
    HONE_TRY(hone_sql_run(writer, err, "REPLACE INTO job_results VALUES (?, ?, ?, ?)", "iiij", place->job, position,
                          place->problem, result));
    return hone_sql_save_seconds(writer, place, err);
}

static enum hone_status finish_problem(struct connection *writer, void *context, struct hone_error *err)
{
    const struct finish *finish = context;
    const struct hone_trial_place *place = finish->place;
    if (finish->answer.withdraw)
        HONE_TRY(hone_sql_run(writer, err,
                              "DELETE FROM answers WHERE problem_id = ?"
                              " AND model_id = (SELECT model_id FROM devices WHERE id = ?)",
                              "ii", place->problem, place->device));
    if (finish->answer.trial)
        HONE_TRY(hone_sql_run(writer, err,
                              "REPLACE INTO answers (problem_id, model_id, trial_id, job_id, time_ns, default_time_ns)"
                              " SELECT ?, model_id, ?, ?, ?, ? FROM devices WHERE id = ?",
                              "iiinni", place->problem, finish->answer.trial, place->job, finish->answer.time_ns,
                              finish->answer.default_time_ns, place->device));
    if (finish->answer.withdraw || finish->answer.trial)
        HONE_TRY(hone_sql_note_place(writer, place, &finish->answer.reading, err));
    return hone_sql_save_result(writer, place, finish->position, finish->result, err);
}

enum hone_status hone_store_finish_problem(struct hone_store *store, const struct hone_trial_place *place,
                                           int64_t position, const cJSON *result, struct hone_new_answer answer,
                                           struct hone_error *err)
{
    return hone_sql_transaction(store, finish_problem, &(struct finish){ place, position, result, answer }, err);
}

static bool read_site(void *context, sqlite3_stmt *row)
{
    *(struct hone_site *)context = (struct hone_site){ sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1) };
    return false;
}

enum hone_status hone_store_site(struct hone_store *store, const struct hone_problem *problem,
                                 const struct hone_device_info *device, struct hone_site *site, struct hone_error *err)
{
    return hone_sql_each(read_site, site, &store->reader, err,
                         "SELECT (SELECT id FROM problems WHERE op = ? AND key = ?), (SELECT id FROM device_models"
                         " WHERE backend = ? AND vendor = ? AND name = ? AND compute_units = ?)",
                         "ttttti", problem->signature->op, hone_problem_key(problem).text, device->backend,
                         device->vendor, device->name, device->compute_units);
}

cJSON *hone_store_answer_at(struct hone_store *store, struct hone_site site, struct hone_error *err)
{
    return hone_sql_row(&store->reader, err,
                        "SELECT o.name AS operation, o.identity, t.config AS \"config:json\", d.fingerprint,"
                        " t.verified, a.time_ns, a.default_time_ns, t.method = 'imported' AS \"imported:bool\""
                        " FROM answers a JOIN trials t ON t.id = a.trial_id JOIN operations o ON o.id = t.operation_id"
                        " JOIN devices d ON d.id = t.device_id WHERE a.problem_id = ? AND a.model_id = ?",
                        "ii", site.problem, site.model);
}

cJSON *hone_store_answer(struct hone_store *store, const struct hone_problem *problem,
                         const struct hone_device_info *device, struct hone_error *err)
{
    struct hone_site site = { 0 };
    return hone_store_site(store, problem, device, &site, err) == HONE_OK ? hone_store_answer_at(store, site, err)
                                                                          : NULL;
}
