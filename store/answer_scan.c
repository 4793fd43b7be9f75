#include "store/answer_scan.h"

#include "store/lookup.h"
#include "store/sql.h"

#include <xxhash.h>

enum { PROBLEM, SHAPE, CONFIG, TIME, DEFAULT_TIME, OPERATION, DEVICE, METHOD, VERIFIED };

struct scan {
    bool (*visit)(void *context, const struct hone_answer_row *row);
    void *context;
};

static uint64_t hash_text(sqlite3_stmt *row, int column, uint64_t seed)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    return XXH3_64bits_withSeed(text, (size_t)sqlite3_column_bytes(row, column), seed);
}

static bool read_answer(void *context, sqlite3_stmt *row)
{
    const struct scan *scan = context;
    const int64_t ids[] = { sqlite3_column_int64(row, OPERATION), sqlite3_column_int64(row, DEVICE) };
    struct hone_answer_row answer = {
        .problem = sqlite3_column_int64(row, PROBLEM),
        .shape = (const char *)sqlite3_column_text(row, SHAPE),
        .config = (const char *)sqlite3_column_text(row, CONFIG),
        .time_ns = sqlite3_column_int64(row, TIME),
        .default_time_ns = sqlite3_column_int64(row, DEFAULT_TIME),
        .origin = hash_text(row, METHOD, hash_text(row, VERIFIED, XXH3_64bits(ids, sizeof ids))),
    };
    return answer.shape && answer.config && scan->visit(scan->context, &answer);
}

enum hone_status hone_store_scan_answers(struct hone_store *store, const struct hone_problem *problem,
                                         const struct hone_device_info *device,
                                         bool (*visit)(void *context, const struct hone_answer_row *row), void *context,
                                         struct hone_error *err)
{
    struct hone_site site = { 0 };
    HONE_TRY(hone_store_site(store, problem, device, &site, err));
    cJSON *json = hone_problem_to_json(problem);
    enum hone_status status = hone_sql_each(
        read_answer, &(struct scan){ visit, context }, &store->scanner, err,
        "SELECT a.problem_id, p.shape, t.config, a.time_ns, a.default_time_ns, t.operation_id, t.device_id, t.method,"
        " t.verified FROM answers a CROSS JOIN problems p CROSS JOIN trials t"
        " WHERE a.model_id = ?1 AND p.id = a.problem_id AND p.op = ?2 AND p.tensors = ?3 AND p.attributes = ?4"
        " AND t.id = a.trial_id AND a.problem_id NOT IN (SELECT problem_id FROM pins WHERE model_id = ?1)"
        " AND NOT EXISTS (SELECT 1 FROM devices d CROSS JOIN operations o CROSS JOIN trials u INDEXED BY trial_identity"
        "  WHERE d.model_id = ?1 AND d.fingerprint = ?5 AND o.op = ?2 AND u.problem_id = a.problem_id"
        "  AND u.device_id = d.id AND u.operation_id = o.id AND u.config = t.config AND u.status IN ('wrong', 'crash'))"
        " ORDER BY a.problem_id",
        "itjjt", site.model, problem->signature->op, hone_json_get(json, "tensors"), hone_json_get(json, "attributes"),
        device->fingerprint);
    cJSON_Delete(json);
    return status;
}

bool hone_store_has_document(struct hone_store *store, const struct hone_operation *op)
{
    struct hone_error ignored;
    int64_t same = 0;
    hone_sql_integer(&same, &store->reader, &ignored, "SELECT document = ? FROM operations WHERE identity = ?", "jt",
                     op->document, op->identity.text);
    return same != 0;
}
