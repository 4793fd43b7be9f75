/* The job queue. */
#include "store/interchange.h"
#include "store/sql.h"

#include <inttypes.h>

const char *const hone_job_state_names[HONE_JOB_STATE_COUNT] = { "queued", "running", "done", "failed", "cancelled" };

struct submission {
    struct hone_store *store;
    const struct hone_new_job *job;
    int64_t id;
};

enum hone_status hone_sql_register_all(struct connection *writer, const struct hone_new_job *job,
                                       struct hone_error *err)
{
    /* The latest registration leads its subkind, as the first of a job's operations does. */
    for (size_t i = job->registering_count; i-- > 0;)
        HONE_TRY(hone_sql_register(writer, job->registering[i], err));
    return HONE_OK;
}

enum hone_status hone_sql_add_job(struct connection *writer, const struct hone_new_job *job, int64_t *id,
                                  struct hone_error *err)
{
    HONE_TRY(hone_sql_integer(id, writer, err,
                              "INSERT INTO jobs (state, op, device, priority, problems)"
                              " VALUES ('queued', ?, ?, ?, ?) RETURNING id",
                              "ttii", job->op, job->device, job->priority, job->problems));
    return hone_sql_run(writer, err, "INSERT INTO job_requests VALUES (?, ?)", "ij", *id, job->request);
}

/* Counts the queue only when the room that the last count found is used up, so that filling it takes linear time. */
static enum hone_status take_queue_room(struct hone_store *store, struct hone_error *err)
{
    if (store->queue_room <= 0)
        HONE_TRY(hone_sql_integer(&store->queue_room, &store->writer, err,
                                  "SELECT ? - count(*) FROM jobs WHERE state IN ('queued', 'running')", "i",
                                  (int64_t)HONE_MAX_QUEUE));
    if (store->queue_room-- <= 0)
        return hone_fail(err, HONE_UNSUPPORTED,
                         "the queue is at its limit of %d jobs; wait, cancel some, or put many shapes in one job",
                         HONE_MAX_QUEUE);
    return HONE_OK;
}

static enum hone_status add_job(struct connection *writer, void *context, struct hone_error *err)
{
    struct submission *submission = context;
    HONE_TRY(take_queue_room(submission->store, err));
    HONE_TRY(hone_sql_register_all(writer, submission->job, err));
    return hone_sql_add_job(writer, submission->job, &submission->id, err);
}

enum hone_status hone_store_add_job(struct hone_store *store, const struct hone_new_job *job, int64_t *id,
                                    struct hone_error *err)
{
    struct submission submission = { .store = store, .job = job };
    HONE_TRY(hone_sql_transaction(store, add_job, &submission, err));
    *id = submission.id;
    return HONE_OK;
}

cJSON *hone_store_next_job(struct hone_store *store, const char *device, struct hone_error *err)
{
    return hone_sql_row(&store->reader, err,
                        "SELECT id AS job, priority FROM jobs WHERE state IN ('queued', 'running') AND device = ?"
                        " ORDER BY priority DESC, id LIMIT 1",
                        "t", device);
}

enum hone_status hone_store_set_state(struct hone_store *store, int64_t job, enum hone_job_state state,
                                      const char *message, struct hone_error *err)
{
    return hone_sql_run(
        &store->writer, err,
        "UPDATE jobs SET state = ?2, message = ?3, ended = iif(?4, strftime('%Y-%m-%dT%H:%M:%SZ'), NULL)"
        " WHERE id = ?1 AND state IN ('queued', 'running')",
        "itti", job, hone_job_state_names[state], message, (int64_t)(state >= HONE_DONE));
}

enum hone_status hone_sql_save_seconds(struct connection *writer, const struct hone_trial_place *place,
                                       struct hone_error *err)
{
    return hone_sql_run(writer, err, "UPDATE jobs SET seconds = ? WHERE id = ?", "di", place->job_seconds, place->job);
}

cJSON *hone_store_busy_devices(struct hone_store *store, struct hone_error *err)
{
    return hone_sql_rows(&store->reader, err, "SELECT DISTINCT device FROM jobs WHERE state IN ('queued', 'running')",
                         "");
}

enum hone_status hone_store_requeue(struct hone_store *store, const char *device, struct hone_error *err)
{
    return hone_sql_run(&store->writer, err, "UPDATE jobs SET state = 'queued' WHERE state = 'running' AND device = ?",
                        "t", device);
}

cJSON *hone_store_jobs(struct hone_store *store, struct hone_error *err)
{
    return hone_sql_rows(&store->scanner, err, "SELECT * FROM job_list ORDER BY job", "");
}

cJSON *hone_store_job_counts(struct hone_store *store, struct hone_error *err)
{
    return hone_sql_row(&store->reader, err,
                        "SELECT (SELECT count(*) FROM jobs WHERE state = 'queued') AS queued,"
                        " (SELECT count(*) FROM jobs WHERE state = 'running') AS running",
                        "");
}

static cJSON *existing(cJSON *row, int64_t job, struct hone_error *err)
{
    if (!cJSON_IsNull(row))
        return row;
    cJSON_Delete(row);
    hone_error_set(err, HONE_NOT_FOUND, "there is no job %" PRId64 "; `hone jobs` lists them", job);
    return NULL;
}

cJSON *hone_store_job(struct hone_store *store, int64_t job, struct hone_error *err)
{
    static const char sql[] = "SELECT id AS job, state, message, seconds, priority, problems FROM jobs WHERE id = ?";
    return existing(hone_sql_row(&store->reader, err, sql, "i", job), job, err);
}

cJSON *hone_store_job_request(struct hone_store *store, int64_t job, struct hone_error *err)
{
    static const char sql[] = "SELECT request AS \"request:json\" FROM job_requests WHERE job_id = ?";
    cJSON *row = existing(hone_sql_row(&store->scanner, err, sql, "i", job), job, err);
    cJSON *request = cJSON_DetachItemFromObject(row, "request");
    cJSON_Delete(row);
    return request;
}

enum hone_status hone_store_job_progress(struct hone_store *store, int64_t job, int64_t *count, struct hone_error *err)
{
    return hone_sql_integer(count, &store->scanner, err, "SELECT trials + problems_done FROM job_list WHERE job = ?",
                            "i", job);
}

cJSON *hone_store_job_results(struct hone_store *store, int64_t job, struct hone_error *err)
{
    return hone_sql_rows(
        &store->scanner, err,
        "SELECT position, result AS \"result:json\" FROM job_results WHERE job_id = ? ORDER BY position", "i", job);
}
