/* What a review shows of one problem on one device model. */
#include "store/review.h"
#include "store/sql.h"

/* clang-format off */
/* These take the problem, the model, the night, the job and the end as their first parameters. */
#define PARAMETER_TYPES "iiiit"
#define PARAMETERS site.problem, site.model, review->night, review->job, review->until
#define SITE_HISTORY                                                                                                   \
    "history h CROSS JOIN devices d ON h.problem_id = ?1 AND d.id = h.device_id AND d.model_id = ?2"
#define IS_OURS "(h.job_id = ?4 OR EXISTS (SELECT 1 FROM night_jobs WHERE job_id = h.job_id AND night_id = ?3))"
/* A review ends in whole seconds, so its own last row is the sharper limit. '~' sorts after any date. */
#define HISTORY_END                                                                                                    \
    "iif(?5 IS NULL, '~', coalesce((SELECT h.at FROM " SITE_HISTORY " WHERE " IS_OURS " ORDER BY h.at DESC), ?5))"
/* clang-format on */

cJSON *hone_review_problem(const struct hone_review *review, struct hone_site site, struct hone_error *err)
{
    return hone_sql_row(&review->store->reader, err,
                        "SELECT p.op, p.key, p.shape AS \"shape:json\", p.tensors AS \"tensors:json\","
                        " p.attributes AS \"attributes:json\", m.name AS device,"
                        " json_array(m.backend, m.vendor, m.name, m.compute_units) AS model,"
                        " m.simulated AS \"simulated:bool\", m.backend = 'replay' AS \"replayed:bool\""
                        " FROM problems p LEFT JOIN device_models m ON m.id = ?2 WHERE p.id = ?1",
                        "ii", site.problem, site.model);
}

/* A model that this machine lacks has no driver to compare with. */
cJSON *hone_review_answer(const struct hone_review *review, struct hone_site site, struct hone_error *err)
{
    return hone_sql_row(
        &review->store->reader, err,
        "SELECT o.name AS operation, t.config AS \"config:json\", a.time_ns, a.default_time_ns, t.verified,"
        " t.method = 'imported' AS \"imported:bool\", t.detail AS \"detail:json\", o.identity,"
        " (SELECT n.identity FROM registrations r JOIN operations n ON n.id = r.operation_id"
        "   WHERE r.op = o.op AND r.name = o.name) AS registered_identity,"
        " t.method != 'imported' AND (SELECT min(e.value ->> 'fingerprint' != d.fingerprint)"
        "   FROM device_listing, json_each(listing, '$.devices') e"
        "   WHERE (m.backend, m.vendor, m.name, m.compute_units) ="
        "     (e.value ->> 'backend', e.value ->> 'vendor', e.value ->> 'name', e.value ->> 'compute_units'))"
        "   AS \"new_driver:bool\""
        " FROM answers a JOIN trials t ON t.id = a.trial_id JOIN operations o ON o.id = t.operation_id"
        " JOIN devices d ON d.id = t.device_id JOIN device_models m ON m.id = a.model_id"
        " WHERE a.problem_id = ? AND a.model_id = ?",
        "ii", site.problem, site.model);
}

cJSON *hone_review_history(const struct hone_review *review, struct hone_site site, int64_t most,
                           struct hone_error *err)
{
    /* clang-format off */
    return hone_sql_rows(
        &review->store->reader, err,
        "SELECT h.at, h.event, h.verdict, h.cause, h.change, h.time_ns, h.low_ns, h.high_ns, o.name AS operation,"
        " h.config AS \"config:json\", h.message,"
        " iif(?3 OR ?4, " IS_OURS ", h.at >= coalesce((SELECT h.at FROM " SITE_HISTORY
        "   WHERE h.event = 'checked' ORDER BY h.at DESC), '')) AS \"news:bool\""
        " FROM (SELECT h.* FROM " SITE_HISTORY " WHERE h.at <= " HISTORY_END " ORDER BY h.at DESC, h.id DESC LIMIT ?6) h"
        " JOIN operations o ON o.id = h.operation_id ORDER BY h.at, h.id",
        PARAMETER_TYPES "i", PARAMETERS, most);
    /* clang-format on */
}

enum hone_status hone_review_outdated(const struct hone_review *review, struct hone_site site, bool *outdated,
                                      struct hone_error *err)
{
    int64_t found = 0;
    enum hone_status status = hone_sql_integer(&found, &review->store->reader, err,
                                               "SELECT EXISTS (SELECT 1 FROM " SITE_HISTORY
                                               " WHERE h.event != 'checked' AND h.at > " HISTORY_END ")",
                                               PARAMETER_TYPES, PARAMETERS);
    *outdated = found != 0;
    return status;
}

struct tour {
    bool (*visit)(void *context, const struct hone_review_trial *trial);
    void *context;
    bool visited;
};

static const char *text_in(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

static bool read_trial(void *context, sqlite3_stmt *row)
{
    struct tour *tour = context;
    struct hone_review_trial trial = { .operation = text_in(row, 0),
                                       .config = text_in(row, 1),
                                       .status = text_in(row, 2),
                                       .message = text_in(row, 3),
                                       .time_ns = sqlite3_column_double(row, 4),
                                       .imported = sqlite3_column_int(row, 5) != 0 };
    tour->visited = true;
    return tour->visit(tour->context, &trial);
}

#define TRIAL_COLUMNS "o.name, t.config, t.status, t.message, t.time_ns, t.method = 'imported'"

enum hone_status hone_review_trials(const struct hone_review *review, struct hone_site site,
                                    bool (*visit)(void *context, const struct hone_review_trial *trial), void *context,
                                    struct hone_error *err)
{
    struct connection *reader = &review->store->reader;
    struct tour tour = { visit, context, false };
    if (review->job)
        HONE_TRY(hone_sql_each(read_trial, &tour, reader, err,
                               "SELECT " TRIAL_COLUMNS " FROM job_trials l CROSS JOIN trials t CROSS JOIN devices d"
                               " JOIN operations o ON o.id = t.operation_id WHERE l.job_id = ? AND l.problem_id = ?"
                               " AND t.id = l.trial_id AND d.id = t.device_id AND d.model_id = ? ORDER BY l.id",
                               "iii", review->job, site.problem, site.model));
    if (tour.visited)
        return HONE_OK;
    /* Merged stores number their trials in the order merged, so the date leads. */
    return hone_sql_each(
        read_trial, &tour, reader, err,
        "WITH known AS MATERIALIZED (SELECT t.id, t.device_id, t.operation_id, t.config, t.method = 'imported' AS "
        "imported,"
        "    printf('%s%020d', t.measured, t.id) AS moment FROM devices d CROSS JOIN trials t"
        "    WHERE d.model_id = ?2 AND t.problem_id = ?1 AND t.device_id = d.id AND t.measured <= coalesce(?3, '~')),"
        "  driven AS (SELECT * FROM known WHERE device_id ="
        "    (SELECT device_id FROM known ORDER BY imported, moment DESC LIMIT 1)),"
        "  versions AS (SELECT operation_id, max(moment) FROM driven JOIN operations o ON o.id = operation_id"
        "    GROUP BY o.name),"
        "  configs AS (SELECT min(moment) AS first, CAST(substr(max(moment), -20) AS INTEGER) AS trial FROM driven"
        "    WHERE operation_id IN (SELECT operation_id FROM versions) GROUP BY operation_id, config)"
        " SELECT " TRIAL_COLUMNS " FROM configs c CROSS JOIN trials t CROSS JOIN operations o"
        " WHERE t.id = c.trial AND o.id = t.operation_id ORDER BY c.first",
        "iit", site.problem, site.model, review->until);
}
