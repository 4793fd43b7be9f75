/* The config to use for each problem and device model. */
#include "store/sql.h"

struct finish {
    const struct hone_trial_place *place;
    int64_t position;
    const cJSON *result;
    struct hone_new_answer answer;
};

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
    HONE_TRY(hone_sql_run(writer, err, "REPLACE INTO job_results VALUES (?, ?, ?, ?)", "iiij", place->job,
                          finish->position, place->problem, finish->result));
    return hone_sql_save_seconds(writer, place, err);
}

enum hone_status hone_store_finish_problem(struct hone_store *store, const struct hone_trial_place *place,
                                           int64_t position, const cJSON *result, struct hone_new_answer answer,
                                           struct hone_error *err)
{
    return hone_sql_transaction(store, finish_problem, &(struct finish){ place, position, result, answer }, err);
}

cJSON *hone_store_answer(struct hone_store *store, const struct hone_problem *problem,
                         const struct hone_device_info *device, struct hone_error *err)
{
    return hone_sql_row(
        &store->reader, err,
        "SELECT o.name AS operation, o.identity, t.config AS \"config:json\", d.fingerprint, t.verified,"
        " a.time_ns, a.default_time_ns"
        " FROM problems p, device_models m JOIN answers a ON a.problem_id = p.id AND a.model_id = m.id"
        " JOIN trials t ON t.id = a.trial_id JOIN operations o ON o.id = t.operation_id"
        " JOIN devices d ON d.id = t.device_id"
        " WHERE p.op = ? AND p.key = ?"
        " AND m.backend = ? AND m.vendor = ? AND m.name = ? AND m.compute_units = ?",
        "ttttti", problem->signature->op, hone_problem_key(problem).text, device->backend, device->vendor, device->name,
        device->compute_units);
}
