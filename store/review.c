/* What a review covers. */
#include "store/review.h"

#include "store/sql.h"

#include <inttypes.h>

cJSON *hone_review_night(struct hone_store *store, int64_t night, struct hone_error *err)
{
    cJSON *row = hone_sql_row(&store->reader, err,
                              "SELECT id AS night, name, state, started, ended, window_seconds AS \"window\","
                              " summary -> 'phases' AS \"phases:json\""
                              " FROM nights WHERE id = ?1 OR ?1 < 0 ORDER BY started DESC, id DESC LIMIT 1",
                              "i", night);
    if (!cJSON_IsNull(row))
        return row;
    cJSON_Delete(row);
    if (night < 0)
        hone_error_set(err, HONE_NOT_FOUND, "there has been no night yet; `hone nightly run PLAN` runs one");
    else
        hone_error_set(err, HONE_NOT_FOUND, "there is no night %" PRId64 "; `--night last` gives the latest", night);
    return NULL;
}

cJSON *hone_review_job(struct hone_store *store, int64_t job, struct hone_error *err)
{
    cJSON *known = hone_store_job(store, job, err);
    if (!known)
        return NULL;
    cJSON_Delete(known);
    return hone_sql_row(&store->reader, err,
                        "SELECT id AS job, state, op, device, submitted AS started, ended, seconds"
                        " FROM jobs WHERE id = ?",
                        "i", job);
}

/* A job that failed only for want of a correct config has a result that says so. Within a night, one that was cancelled
 * or ran out of time is as planned. */
cJSON *hone_review_mishaps(const struct hone_review *review, struct hone_error *err)
{
    return hone_sql_rows(
        &review->store->reader, err,
        "WITH shown AS (SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY plan ORDER BY started DESC, id DESC)"
        "   AS age FROM nights) WHERE id = ?1 OR (?1 = 0 AND ?2 = 0 AND age = 1))"
        " SELECT 'suite' AS what, f.value ->> 'suite' AS name, f.value ->> 'device' AS device, 'failed' AS state,"
        "   f.value ->> 'message' AS message FROM shown n, json_each(n.summary, '$.failed_suites') f"
        " UNION ALL SELECT 'night', id, NULL, state, NULL FROM shown WHERE state != 'done'"
        " UNION ALL SELECT 'job', job, device, state,"
        "   coalesce(message || '; ', '') || problems_done || ' of its ' || problems || ' problems finished'"
        "   FROM job_list WHERE job = ?2 AND problems_done < problems AND state != 'done'",
        "ii", review->night, review->job);
}

struct tour {
    bool (*visit)(void *context, const struct hone_review_site *site);
    void *context;
};

static bool read_site(void *context, sqlite3_stmt *row)
{
    const struct tour *tour = context;
    struct hone_review_site site = { { sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1) },
                                     sqlite3_column_int64(row, 2),
                                     sqlite3_column_int64(row, 3) };
    return tour->visit(tour->context, &site);
}

/* A result names its device by id alone. Its model is that of the job's trials or checks, or else of the device that
 * has this id now. */
#define WITH_JOB_MODELS(jobs)                                                                                          \
    "WITH job_models AS MATERIALIZED (SELECT j.id AS job, coalesce("                                                   \
    "  (SELECT d.model_id FROM job_trials l CROSS JOIN trials t CROSS JOIN devices d"                                  \
    "    WHERE l.job_id = j.id AND t.id = l.trial_id AND d.id = t.device_id),"                                         \
    "  (SELECT d.model_id FROM history h CROSS JOIN devices d WHERE h.job_id = j.id AND d.id = h.device_id),"          \
    "  (SELECT m.id FROM device_listing, json_each(listing, '$.devices') e, device_models m"                           \
    "    WHERE e.value ->> 'id' = j.device AND (m.backend, m.vendor, m.name, m.compute_units) ="                       \
    "      (e.value ->> 'backend', e.value ->> 'vendor', e.value ->> 'name', e.value ->> 'compute_units')),"           \
    "  0) AS model FROM jobs j WHERE " jobs ")"

enum hone_status hone_review_sites(const struct hone_review *review,
                                   bool (*visit)(void *context, const struct hone_review_site *site), void *context,
                                   struct hone_error *err)
{
    /* clang-format off */
    static const char everywhere[] =
        WITH_JOB_MODELS("true")
        " SELECT problem, model, max(result), 0 FROM ("
        "   SELECT r.problem_id AS problem, j.model, r.rowid AS result"
        "     FROM job_models j CROSS JOIN job_results r WHERE r.job_id = j.job"
        "   UNION ALL SELECT problem_id, model_id, 0"
        "     FROM (SELECT DISTINCT problem_id, device_id FROM trials) JOIN devices ON id = device_id"
        "   UNION ALL SELECT problem_id, model_id, 0 FROM pins"
        " ) GROUP BY problem, model";
    static const char in_jobs[] =
        WITH_JOB_MODELS("j.id = ?2 OR j.id IN (SELECT job_id FROM night_jobs WHERE night_id = ?1)")
        " SELECT problem, model, max(result), max(winner) FROM ("
        "   SELECT r.problem_id AS problem, j.model, r.rowid AS result,"
        "       iif(r.result ->> 'operation' IS NULL, 0, r.rowid) AS winner"
        "     FROM job_models j CROSS JOIN job_results r WHERE r.job_id = j.job"
        "   UNION ALL SELECT DISTINCT l.problem_id, d.model_id, 0, 0"
        "     FROM job_models j CROSS JOIN job_trials l CROSS JOIN trials t CROSS JOIN devices d"
        "     WHERE l.job_id = j.job AND t.id = l.trial_id AND d.id = t.device_id"
        "   UNION ALL SELECT h.problem_id, d.model_id, 0, 0"
        "     FROM job_models j CROSS JOIN history h CROSS JOIN devices d WHERE h.job_id = j.job AND d.id = h.device_id"
        " ) GROUP BY problem, model";
    /* clang-format on */
    bool whole = !review->night && !review->job;
    return hone_sql_each(read_site, &(struct tour){ visit, context }, &review->store->reader, err,
                         whole ? everywhere : in_jobs, whole ? "" : "ii", review->night, review->job);
}

cJSON *hone_review_result(const struct hone_review *review, int64_t result, struct hone_error *err)
{
    return hone_sql_row(&review->store->reader, err,
                        "SELECT result AS \"result:json\" FROM job_results WHERE rowid = ?", "i", result);
}
