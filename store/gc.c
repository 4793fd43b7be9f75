/* Drops what old jobs left behind. What remains grows with the problems and their history, not with the nights. */
#include "store/upkeep.h"

#include "store/sql.h"

/* Below this share of free pages, new rows soon fill them, and rewriting the file would gain nothing. */
#define WORTH_COMPACTING 0.1

/* clang-format off */
#define STANDING "claims WHERE trial_id IS NOT NULL"
#define RECORDING "r.request ->> '$.operations[0].recording.device'"

/* A job is spent once it is old and no answer is its work. A recording is found through the latest job that replayed
 * it, and a plan finds the misses that it has adopted through their jobs' results. */
static const char choose_jobs[] =
    "CREATE TABLE scratch.old AS SELECT id FROM jobs WHERE state NOT IN ('queued', 'running')"
    " AND unixepoch(coalesce(ended, submitted)) <= unixepoch() - %.0f;"
    "CREATE TABLE scratch.spent AS SELECT id FROM old EXCEPT SELECT job_id FROM claims"
    " EXCEPT SELECT max(j.id) FROM job_requests r JOIN jobs j ON j.id = r.job_id WHERE " RECORDING " IS NOT NULL"
    " GROUP BY j.op, " RECORDING;

/* A running job holds the ids of trials that it has not listed, so those of its subkinds wait for the next time. */
#define IDLE_AND_OLD(trial)                                                                                            \
    trial ".job_id IN old AND " trial ".id NOT IN (SELECT trial_id FROM job_trials UNION ALL SELECT trial_id FROM "    \
    STANDING ") AND " trial ".problem_id NOT IN (SELECT p.id FROM jobs j, problems p WHERE j.state = 'running'"        \
    " AND instr(j.op, p.op))"

static const struct sweep {
    const char *count, *sql; /* the member of the result that the last statement's rows add to, or NULL */
} sweeps[] = {
    { "requests", "DELETE FROM job_requests WHERE job_id IN spent" },
    { NULL,
      "DELETE FROM job_trials WHERE job_id IN spent;"
      "DELETE FROM job_results WHERE job_id IN spent AND job_id NOT IN (SELECT job_id FROM night_jobs WHERE phase = 'miss');"
      "UPDATE jobs SET message = 'hone gc has dropped its results' WHERE id IN spent AND message IS NULL" },
    /* Measured again since. Wrong results and crashes stay, for a merge weighs them against answers. */
    { "trials",
      "DELETE FROM trials AS t WHERE t.status NOT IN ('wrong', 'crash') AND " IDLE_AND_OLD("t") " AND EXISTS"
      " (SELECT 1 FROM trials u INDEXED BY trial_identity WHERE (u.problem_id, u.device_id, u.operation_id, u.config,"
      "  u.method) = (t.problem_id, t.device_id, t.operation_id, t.config, t.method) AND u.stamp > t.stamp)" },
    /* Correct, but under a driver or source that a later one has replaced, and that no answer rests on. */
    { "trials",
      "WITH eras AS (SELECT t.problem_id, t.device_id, t.operation_id, min(t.job_id IN old) AS past,"
      "  rank() OVER (PARTITION BY t.problem_id, d.model_id, o.name ORDER BY max(t.stamp) DESC) AS age"
      "  FROM trials t JOIN devices d ON d.id = t.device_id JOIN operations o ON o.id = t.operation_id"
      "  WHERE t.method != 'imported' GROUP BY 1, 2, 3)"
      " DELETE FROM trials AS t WHERE t.status = 'ok' AND " IDLE_AND_OLD("t")
      " AND (t.problem_id, t.device_id, t.operation_id) IN (SELECT problem_id, device_id, operation_id FROM eras"
      "  WHERE past AND age > 1 EXCEPT SELECT problem_id, device_id, operation_id FROM trials"
      "  WHERE id IN (SELECT trial_id FROM " STANDING "))" },
    { "sample_sets",
      "DELETE FROM sample_sets WHERE trial_id NOT IN (SELECT id FROM trials) OR (job_id IN old"
      " AND id NOT IN (SELECT s.id FROM claims c JOIN trials t ON t.id = c.trial_id"
      "  JOIN sample_sets s ON s.trial_id = t.id AND s.job_id IN (c.job_id, t.job_id)))" },
    { "jobs",
      "DELETE FROM jobs WHERE id IN (SELECT id FROM spent EXCEPT SELECT job_id FROM trials"
      " EXCEPT SELECT job_id FROM sample_sets EXCEPT SELECT job_id FROM history EXCEPT SELECT job_id FROM night_jobs)" },
};

static const char needed_blobs[] =
    "SELECT coalesce(group_concat(DISTINCT t.atom), '') AS blobs FROM (SELECT request AS document FROM job_requests"
    " UNION ALL SELECT document FROM operations WHERE id IN (SELECT operation_id FROM registrations"
    "  UNION SELECT operation_id FROM pins UNION SELECT operation_id FROM trials WHERE id IN"
    "  (SELECT trial_id FROM " STANDING "))) d, json_tree(d.document) t"
    " WHERE instr(d.document, '\"blob\"') AND t.key = 'blob'";
/* clang-format on */

struct collection {
    double keep_seconds;
    bool dry_run;
    cJSON *result;
    int64_t free_bytes;
};

static enum hone_status measure(struct connection *writer, int64_t *bytes, int64_t *free_bytes, struct hone_error *err)
{
    HONE_TRY(hone_sql_integer(bytes, writer, err,
                              "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", ""));
    return hone_sql_integer(free_bytes, writer, err,
                            "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size", "");
}

static enum hone_status sweep_all(struct connection *writer, void *context, struct hone_error *err)
{
    struct collection *collection = context;
    cJSON *result = collection->result;
    int64_t bytes;
    HONE_TRY(hone_sql_compose(writer, err, choose_jobs, collection->keep_seconds));
    for (const struct sweep *sweep = sweeps; sweep < sweeps + HONE_COUNT(sweeps); sweep++) {
        HONE_TRY(hone_sql_script(writer, sweep->sql, err));
        if (sweep->count)
            hone_json_put(result, sweep->count,
                          cJSON_CreateNumber(hone_json_number(result, sweep->count, 0) + sqlite3_changes(writer->db)));
    }
    HONE_TRY(measure(writer, &bytes, &collection->free_bytes, err));
    cJSON_AddNumberToObject(result, "bytes_before", (double)bytes);
    cJSON *row = hone_sql_row(writer, err, needed_blobs, "");
    if (!row)
        return hone_failure(err);
    hone_json_put_copy(result, "needed_blobs", hone_json_get(row, "blobs"));
    cJSON_Delete(row);
    writer->answers_changed = !collection->dry_run && hone_json_number(result, "trials", 0) > 0;
    writer->changed_problem = 0;
    return collection->dry_run ? hone_sql_script(writer, "ROLLBACK; BEGIN", err) : HONE_OK;
}

/* The log holds the whole of the rewritten file until it is truncated. */
static enum hone_status compact(struct connection *writer, const struct collection *collection, struct hone_error *err)
{
    int64_t bytes = (int64_t)hone_json_number(collection->result, "bytes_before", 0), free_bytes;
    bool worthwhile = (double)collection->free_bytes >= WORTH_COMPACTING * (double)bytes;
    if (worthwhile && collection->dry_run) {
        bytes -= collection->free_bytes;
    } else if (worthwhile) {
        HONE_TRY_IN(hone_sql_script(writer, "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)", err), err,
                    "the old rows are gone, but the file cannot be made smaller");
        HONE_TRY(measure(writer, &bytes, &free_bytes, err));
    }
    cJSON_AddNumberToObject(collection->result, "bytes_after", (double)bytes);
    return HONE_OK;
}

/* The sweeps leave out whatever is referred to. SQLite's own check of that would scan a table for each row. */
cJSON *hone_store_gc(struct hone_store *store, double keep_seconds, bool dry_run, struct hone_error *err)
{
    struct connection *writer = &store->writer;
    struct collection collection = { keep_seconds, dry_run, cJSON_CreateObject(), 0 };
    pthread_mutex_lock(&writer->lock);
    enum hone_status status = hone_sql_script(writer, "PRAGMA foreign_keys = OFF; ATTACH '' AS scratch", err);
    if (status == HONE_OK)
        status = hone_sql_transaction(store, sweep_all, &collection, err);
    sqlite3_exec(writer->db, "PRAGMA foreign_keys = ON; DETACH scratch", NULL, NULL, NULL);
    if (status == HONE_OK)
        status = compact(writer, &collection, err);
    pthread_mutex_unlock(&writer->lock);
    if (status == HONE_OK)
        return collection.result;
    cJSON_Delete(collection.result);
    return NULL;
}
