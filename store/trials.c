/* Trials, their samples, and their place in jobs. */
#include "store/history_sql.h"
#include "store/interchange.h"

#include <math.h>
#include <sys/param.h>

#define TRIALS_PER_PAGE 1024

struct entry {
    const struct hone_trial_place *place;
    const struct hone_trial_key *key;
    const struct hone_outcome *outcome;
    bool listed;
    int64_t trial;
};

enum hone_status hone_store_find_trial(struct hone_store *store, const struct hone_trial_place *place,
                                       const struct hone_trial_key *key, struct hone_trial_row *row,
                                       struct hone_error *err)
{
    struct hone_outcome outcome;
    cJSON *found =
        hone_sql_row(&store->reader, err,
                     "SELECT id, job_id, status, verified, time_ns, build_deadline, launch_deadline FROM trials"
                     " WHERE problem_id = ? AND device_id = ? AND operation_id = ? AND config = ?"
                     " AND method = ? ORDER BY stamp DESC LIMIT 1",
                     "iiitt", place->problem, place->device, key->operation, key->config, key->method);
    if (!found)
        return hone_failure(err);
    hone_outcome_from_json(found, &outcome);
    *row = (struct hone_trial_row){ .id = (int64_t)hone_json_number(found, "id", 0),
                                    .job = (int64_t)hone_json_number(found, "job_id", 0),
                                    .status = outcome.status,
                                    .verified = outcome.verified,
                                    .time_ns = hone_json_number(found, "time_ns", 0),
                                    .build_deadline = hone_json_number(found, "build_deadline", 0),
                                    .launch_deadline = hone_json_number(found, "launch_deadline", 0) };
    cJSON_Delete(found);
    return HONE_OK;
}

static enum hone_status add_samples(struct connection *writer, const struct entry *entry, const char *stage,
                                    struct hone_error *err)
{
    const struct hone_samples *samples = &entry->outcome->samples;
    if (samples->count == 0)
        return HONE_OK;
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; list && i < samples->count; i++)
        cJSON_AddItemToArray(list, hone_json_ns(samples->ns[i]));
    enum hone_status status =
        hone_sql_run(writer, err, "INSERT INTO sample_sets (trial_id, job_id, stage, ns) VALUES (?, ?, ?, ?)", "iitj",
                     entry->trial, entry->place->job, stage, list);
    cJSON_Delete(list);
    return status;
}

static enum hone_status list_trial(struct connection *writer, const struct hone_trial_place *place, int64_t trial,
                                   struct hone_error *err)
{
    return hone_sql_run(writer, err,
                        "INSERT INTO job_trials (job_id, problem_id, trial_id) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                        "iii", place->job, place->problem, trial);
}

static enum hone_status add_trial(struct connection *writer, void *context, struct hone_error *err)
{
    struct entry *entry = context;
    const struct hone_trial_place *place = entry->place;
    const struct hone_outcome *outcome = entry->outcome;
    HONE_TRY(hone_sql_integer(
        &entry->trial, writer, err,
        "INSERT INTO trials (problem_id, device_id, operation_id, config, method, job_id, status, verified, time_ns,"
        " message, build_deadline, launch_deadline, detail)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), nullif(?, 0), nullif(?, 0),"
        " iif(json_valid(?13), ?13, NULL)) RETURNING id",
        "iiittittntddt", place->problem, place->device, entry->key->operation, entry->key->config, entry->key->method,
        place->job, hone_trial_status_names[outcome->status], hone_verified_names[outcome->verified],
        hone_median(&outcome->samples), outcome->message, outcome->build_deadline, outcome->launch_deadline,
        outcome->detail));
    HONE_TRY(add_samples(writer, entry, "search", err));
    if (entry->listed)
        HONE_TRY(list_trial(writer, place, entry->trial, err));
    return hone_sql_save_seconds(writer, place, err);
}

enum hone_status hone_sql_add_trial(struct connection *writer, const struct hone_trial_place *place,
                                    const struct hone_trial_key *key, const struct hone_outcome *outcome,
                                    struct hone_error *err)
{
    return add_trial(writer, &(struct entry){ place, key, outcome, true, 0 }, err);
}

enum hone_status hone_store_add_trial(struct hone_store *store, const struct hone_trial_place *place,
                                      const struct hone_trial_key *key, const struct hone_outcome *outcome, bool listed,
                                      struct hone_trial_row *row, struct hone_error *err)
{
    struct entry entry = { place, key, outcome, listed, 0 };
    HONE_TRY(hone_sql_transaction(store, add_trial, &entry, err));
    *row = (struct hone_trial_row){ .id = entry.trial,
                                    .job = place->job,
                                    .status = outcome->status,
                                    .verified = outcome->verified,
                                    .time_ns = ceil(hone_median(&outcome->samples)),
                                    .build_deadline = outcome->build_deadline,
                                    .launch_deadline = outcome->launch_deadline };
    return HONE_OK;
}

enum hone_status hone_store_list_trial(struct hone_store *store, const struct hone_trial_place *place, int64_t trial,
                                       struct hone_error *err)
{
    return list_trial(&store->writer, place, trial, err);
}

static enum hone_status add_finals(struct connection *writer, void *context, struct hone_error *err)
{
    const struct entry *entry = context;
    const struct hone_outcome *outcome = entry->outcome;
    const char *verified = hone_verified_names[outcome->verified];
    HONE_TRY(hone_sql_run(writer, err,
                          "UPDATE job_trials SET finals_ns = ? WHERE job_id = ? AND problem_id = ?"
                          " AND trial_id = ?",
                          "niii", hone_median(&outcome->samples), entry->place->job, entry->place->problem,
                          entry->trial));
    if (outcome->status == HONE_TRIAL_OK) {
        HONE_TRY(
            hone_sql_run(writer, err, "UPDATE trials SET verified = ? WHERE id = ?", "ti", verified, entry->trial));
        return add_samples(writer, entry, "finals", err);
    }
    HONE_TRY(hone_sql_run(writer, err, "DELETE FROM answers WHERE problem_id = ? AND trial_id = ?", "ii",
                          entry->place->problem, entry->trial));
    bool withdrawn = sqlite3_changes(writer->db) > 0;
    HONE_TRY(hone_sql_run(writer, err,
                          "UPDATE trials SET status = ?, verified = ?, time_ns = NULL, message = ?,"
                          " build_deadline = nullif(?, 0), launch_deadline = nullif(?, 0) WHERE id = ?",
                          "tttddi", hone_trial_status_names[outcome->status], verified, outcome->message,
                          outcome->build_deadline, outcome->launch_deadline, entry->trial));
    return withdrawn ? hone_sql_note_place(writer, entry->place, NULL, err) : HONE_OK;
}

enum hone_status hone_store_add_finals(struct hone_store *store, const struct hone_trial_place *place, int64_t trial,
                                       const struct hone_outcome *outcome, struct hone_error *err)
{
    struct entry entry = { .place = place, .outcome = outcome, .trial = trial };
    return hone_sql_transaction(store, add_finals, &entry, err);
}

cJSON *hone_store_trial_detail(struct hone_store *store, int64_t trial, struct hone_error *err)
{
    return hone_sql_row(&store->reader, err, "SELECT detail AS \"detail:json\" FROM trials WHERE id = ?", "i", trial);
}

/* clang-format off */
#define LISTED_TRIALS(listing, condition)                                                                              \
    "SELECT p.op, p.shape AS \"shape:json\", p.tensors AS \"tensors:json\", o.name AS operation,"                      \
    " t.config AS \"config:json\", t.status, t.verified,"                                                              \
    " iif(t.status = 'ok', coalesce(l.finals_ns, t.time_ns), NULL) AS time_ns, t.message,"                             \
    " t.job_id != l.job_id AS \"reused:bool\", m.simulated AS \"simulated:bool\","                                     \
    " m.backend = 'replay' AS \"replayed:bool\", t.method = 'imported' AS \"imported:bool\","                          \
    " p.attributes AS \"attributes:json\", t.detail AS \"detail:json\""                                                \
    " FROM " listing " CROSS JOIN trials t ON t.id = l.trial_id JOIN problems p ON p.id = l.problem_id"                \
    " JOIN operations o ON o.id = t.operation_id"                                                                      \
    " JOIN devices d ON d.id = t.device_id JOIN device_models m ON m.id = d.model_id"                                  \
    " WHERE l.job_id = ? AND " condition " ORDER BY l.id"
/* clang-format on */

cJSON *hone_store_job_trials(struct hone_store *store, int64_t job, int64_t problem, struct hone_error *err)
{
    return hone_sql_rows(&store->scanner, err, LISTED_TRIALS("job_trials l", "l.problem_id BETWEEN ? AND ?"), "iii",
                         job, problem, problem ? problem : INT64_MAX);
}

/* A page is a stretch of the listing's ids, so none needs a sort, and it has fewer rows where jobs took turns. */
cJSON *hone_store_job_trial_page(struct hone_store *store, int64_t job, cJSON *cursor, struct hone_error *err)
{
    int64_t after = hone_store_id(cursor, "after"), last = hone_store_id(cursor, "last");
    if (!last && (hone_sql_integer(&after, &store->scanner, err, "SELECT min(+id) - 1 FROM job_trials WHERE job_id = ?",
                                   "i", job) != HONE_OK ||
                  hone_sql_integer(&last, &store->scanner, err, "SELECT max(+id) FROM job_trials WHERE job_id = ?", "i",
                                   job) != HONE_OK))
        return NULL;
    int64_t end = MIN(last, after + TRIALS_PER_PAGE);
    hone_json_put(cursor, "after", end < last ? cJSON_CreateNumber((double)end) : NULL);
    hone_json_put(cursor, "last", cJSON_CreateNumber((double)last));
    return hone_sql_rows(&store->scanner, err, LISTED_TRIALS("job_trials l NOT INDEXED", "l.id > ? AND l.id <= ?"),
                         "iii", job, after, end);
}
