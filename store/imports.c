/* Trials, answers and pins that come from a file. */
#include "store/history_sql.h"
#include "store/interchange.h"

#include <stdio.h>
#include <stdlib.h>

struct place {
    int64_t problem, device, model;
    int64_t favourite; /* the trial that the file gives as the answer, or 0 */
    double default_time_ns;
    bool measured; /* hone has an answer of its own here */
};

struct importing {
    struct hone_store *store;
    const struct hone_import *import;
    struct hone_import_tally *tally;
    struct place *places;
    const struct hone_operation *op; /* of the latest row */
    int64_t operation;
};

static enum hone_status add_device(struct connection *writer, struct hone_device_info device, struct place *place,
                                   struct hone_error *err)
{
    snprintf(device.fingerprint, sizeof device.fingerprint, "imported");
    HONE_TRY(hone_sql_device(writer, &device, &place->device, err));
    return hone_sql_integer(&place->model, writer, err, "SELECT model_id FROM devices WHERE id = ?", "i",
                            place->device);
}

static enum hone_status add_place(struct importing *importing, size_t at, struct hone_error *err)
{
    struct connection *writer = &importing->store->writer;
    const struct hone_import_place *given = &importing->import->places[at];
    struct place *place = &importing->places[at];
    int64_t measured;
    if (at > 0 && given->device == given[-1].device)
        *place = place[-1];
    else
        HONE_TRY(add_device(writer, *given->device, place, err));
    HONE_TRY(hone_sql_problem(writer, &given->problem, &place->problem, err));
    HONE_TRY(hone_sql_integer(&measured, writer, err,
                              "SELECT t.method != 'imported' FROM answers a JOIN trials t ON t.id = a.trial_id"
                              " WHERE a.problem_id = ? AND a.model_id = ?",
                              "ii", place->problem, place->model));
    place->measured = measured;
    importing->tally->kept += measured;
    return HONE_OK;
}

/* A row that an earlier import brought is listed in the job, but not stored again. */
static enum hone_status add_trial(struct importing *importing, const struct hone_import_row *row,
                                  struct hone_error *err)
{
    struct connection *writer = &importing->store->writer;
    struct place *place = &importing->places[row->place];
    const char *status = hone_trial_status_names[row->status];
    int64_t trial, job = importing->tally->job;
    HONE_TRY(hone_sql_integer(&trial, writer, err,
                              "SELECT id FROM trials INDEXED BY trial_identity WHERE problem_id = ? AND device_id = ?"
                              " AND operation_id = ? AND config = ? AND status = ? AND time_ns IS ?",
                              "iiittn", place->problem, place->device, importing->operation, row->config, status,
                              row->time_ns));
    ++*(trial ? &importing->tally->known : &importing->tally->trials);
    if (!trial) {
        HONE_TRY(hone_sql_run(writer, err,
                              "INSERT INTO trials (problem_id, device_id, operation_id, config, status, time_ns,"
                              " job_id, method, verified) VALUES (?, ?, ?, ?, ?, ?, ?, 'imported', 'none')",
                              "iiittni", place->problem, place->device, importing->operation, row->config, status,
                              row->time_ns, job));
        trial = sqlite3_last_insert_rowid(writer->db);
    }
    place->favourite = row->answer ? trial : place->favourite;
    place->default_time_ns = row->default_time_ns > 0 ? row->default_time_ns : place->default_time_ns;
    return hone_store_list_trial(importing->store, &(struct hone_trial_place){ .job = job, .problem = place->problem },
                                 trial, err);
}

static enum hone_status add_row(struct importing *importing, const struct hone_import_row *row, struct hone_error *err)
{
    struct connection *writer = &importing->store->writer;
    const struct place *place = &importing->places[row->place];
    if (importing->op != row->op)
        HONE_TRY(hone_sql_operation(writer, importing->op = row->op, &importing->operation, err));
    if (row->pinned && !place->measured) {
        HONE_TRY(hone_sql_run(writer, err,
                              "INSERT INTO pins (problem_id, model_id, operation_id, config) VALUES (?, ?, ?, ?)"
                              " ON CONFLICT DO NOTHING",
                              "iiit", place->problem, place->model, importing->operation, row->config));
        importing->tally->pins += sqlite3_changes(writer->db);
    }
    return row->status == HONE_TRIAL_OK && row->time_ns == 0 ? HONE_OK : add_trial(importing, row, err);
}

/* Whether the trial t has been overtaken by a later import of its config, or has failed when hone tried it. */
#define DISCREDITED                                                                                                    \
    "EXISTS (SELECT 1 FROM devices d CROSS JOIN trials u INDEXED BY trial_identity WHERE d.model_id = ?2"              \
    " AND u.problem_id = ?1 AND u.device_id = d.id AND u.operation_id = t.operation_id AND u.config = t.config"        \
    " AND iif(u.method = 'imported', u.stamp > t.stamp, u.status NOT IN ('ok', 'timeout')))"

/* The file's best takes the place of an imported answer that is slower, or that is of an older version. */
static enum hone_status choose_answer(struct importing *importing, const struct place *place, struct hone_error *err)
{
    struct connection *writer = &importing->store->writer;
    int64_t trial, job = importing->tally->job;
    HONE_TRY(hone_sql_integer(&trial, writer, err,
                              "SELECT t.id FROM job_trials l JOIN trials t ON t.id = l.trial_id"
                              " WHERE l.job_id = ?3 AND l.problem_id = ?1 AND t.device_id = ?4 AND t.status = 'ok'"
                              " AND NOT " DISCREDITED " ORDER BY t.id != ?5, t.time_ns, t.id LIMIT 1",
                              "iiiii", place->problem, place->model, job, place->device, place->favourite));
    HONE_TRY(hone_sql_run(writer, err,
                          "DELETE FROM answers WHERE problem_id = ?1 AND model_id = ?2 AND EXISTS (SELECT 1"
                          " FROM trials t WHERE t.id = answers.trial_id AND (" DISCREDITED " OR EXISTS (SELECT 1"
                          "  FROM trials n, operations was, operations now WHERE n.id = ?3"
                          "  AND was.id = t.operation_id AND now.id = n.operation_id"
                          "  AND (n.time_ns < t.time_ns OR (was.name = now.name AND was.id != now.id)))))",
                          "iii", place->problem, place->model, trial));
    bool withdrawn = sqlite3_changes(writer->db) > 0;
    HONE_TRY(hone_sql_run(writer, err,
                          "INSERT INTO answers (problem_id, model_id, trial_id, job_id, time_ns, default_time_ns)"
                          " SELECT ?, ?, id, ?, time_ns, ? FROM trials WHERE id = ?"
                          " ON CONFLICT DO NOTHING",
                          "iiini", place->problem, place->model, job, place->default_time_ns, trial));
    if (!withdrawn && sqlite3_changes(writer->db) == 0)
        return HONE_OK;
    importing->tally->answers++;
    return hone_sql_note_answer(writer, job, place->problem, place->model, NULL, err);
}

static enum hone_status import_all(struct connection *writer, void *context, struct hone_error *err)
{
    struct importing *importing = context;
    const struct hone_import *import = importing->import;
    struct hone_import_tally *tally = importing->tally;
    HONE_TRY(hone_sql_add_job(writer, import->job, &tally->job, err));
    HONE_TRY(hone_store_set_state(importing->store, tally->job, HONE_DONE, import->message, err));
    for (size_t i = 0; i < import->place_count; i++)
        HONE_TRY(add_place(importing, i, err));
    for (size_t i = 0; i < import->row_count; i++)
        HONE_TRY(add_row(importing, &import->rows[i], err));
    for (size_t i = 0; i < import->place_count; i++)
        if (!importing->places[i].measured)
            HONE_TRY(choose_answer(importing, &importing->places[i], err));
    if (!tally->trials && !tally->answers && !tally->pins) {
        tally->job = 0;
        /* A savepoint would do this too, but would have every page that changes journalled. */
        HONE_TRY(hone_sql_script(writer, "ROLLBACK; BEGIN IMMEDIATE", err));
    }
    return hone_sql_register_all(writer, import->job, err);
}

enum hone_status hone_store_import(struct hone_store *store, const struct hone_import *import,
                                   struct hone_import_tally *tally, struct hone_error *err)
{
    struct importing importing = { .store = store, .import = import, .tally = tally };
    *tally = (struct hone_import_tally){ 0 };
    importing.places = calloc(import->place_count + 1, sizeof *importing.places);
    enum hone_status status =
        importing.places ? hone_sql_transaction(store, import_all, &importing, err) : hone_no_memory(err);
    free(importing.places);
    return status;
}
