/* Answers, pins and registrations are not merged, but worked out from rows that are. */
#include "store/claims.h"
#include "store/merge.h"

/* clang-format off */
#define AT_MERGED_PROBLEMS "problem_id IN (SELECT here FROM scratch.problems_ids)"
#define SITE "PARTITION BY problem_id, model_id"
#define ANSWER "problem_id, model_id, trial_id, job_id, time_ns, default_time_ns, updated"
#define PIN "problem_id, model_id, operation_id, config, pinned"

#define FAILED_SINCE_CLAIM                                                                                             \
    "EXISTS (SELECT 1 FROM trials w CROSS JOIN devices d CROSS JOIN trials f INDEXED BY trial_identity"                \
    " WHERE w.id = claims.trial_id AND d.model_id = claims.model_id AND f.problem_id = w.problem_id"                   \
    " AND f.device_id = d.id AND f.operation_id = w.operation_id AND f.config = w.config"                              \
    " AND f.status IN ('wrong', 'crash') AND f.stamp > claims.stamp)"

/* A claim outlasts only the failures of its config that its own store had seen, and then overruled by measuring;
 * under other drivers, only earlier ones. */
static const char withdraw_refuted[] =
    RETIRE_CLAIMS " AND " AT_MERGED_PROBLEMS
    " AND ((SELECT status FROM trials WHERE id = trial_id) != 'ok' OR failures < " FAILURES_OF("claims")
    " OR " FAILED_SINCE_CLAIM ");"
    "DELETE FROM answers WHERE " AT_MERGED_PROBLEMS " AND NOT EXISTS (SELECT 1 FROM claims c"
    " WHERE c.problem_id = answers.problem_id AND c.model_id = answers.model_id AND c.trial_id IS NOT NULL)";

/* Each step narrows the standing claims: to the most trusted, to each operation's latest version, and to each
 * fingerprint's fastest. Drivers and machines differ by a few percent, so among those the latest near-best wins. */
static const char choose_answers[] =
    "WITH standing AS (SELECT c.*, t.device_id, t.operation_id, o.name,"
    "  rank() OVER (PARTITION BY c.problem_id, c.model_id ORDER BY t.method = 'imported', t.verified = 'none') AS trust"
    "  FROM claims c CROSS JOIN trials t ON t.id = c.trial_id CROSS JOIN operations o ON o.id = t.operation_id"
    "  WHERE c." AT_MERGED_PROBLEMS "),"
    " trusted AS (SELECT *, first_value(operation_id) OVER (" SITE ", name ORDER BY stamp DESC) AS latest_version"
    "  FROM standing WHERE trust = 1),"
    " fresh AS (SELECT *, row_number() OVER (" SITE ", device_id ORDER BY time_ns, stamp) AS place,"
    "  min(time_ns) OVER (" SITE ") AS best_ns FROM trusted WHERE operation_id = latest_version),"
    " near_best AS (SELECT *, row_number() OVER (" SITE " ORDER BY stamp DESC) AS age"
    "  FROM fresh WHERE place = 1 AND time_ns <= 1.05 * best_ns)"
    " REPLACE INTO answers (" ANSWER ") SELECT " ANSWER " FROM near_best WHERE age = 1"
    " EXCEPT SELECT " ANSWER " FROM answers WHERE " AT_MERGED_PROBLEMS;

static const char follow_pins[] =
    "DELETE FROM pins WHERE (problem_id, model_id) IN"
    " (SELECT problem_id, model_id FROM pin_states WHERE operation_id IS NULL);"
    "REPLACE INTO pins (" PIN ") SELECT " PIN " FROM pin_states WHERE operation_id IS NOT NULL"
    " EXCEPT SELECT " PIN " FROM pins";

/* All get new ids, in the order in which they were made: the latest leads, and what was parsed is parsed again. */
static const char follow_registrations[] =
    "REPLACE INTO registrations (op, name, operation_id) SELECT op, name, id FROM"
    " (SELECT id, op, name, identity, registered,"
    "  row_number() OVER (PARTITION BY op, name ORDER BY registered DESC, identity DESC) AS age"
    "  FROM operations WHERE registered > 0)"
    " WHERE age = 1 ORDER BY registered, identity";
/* clang-format on */

enum hone_status hone_merge_settle(struct connection *writer, cJSON *tally, struct hone_error *err)
{
    HONE_TRY(hone_sql_script(writer, withdraw_refuted, err));
    cJSON_AddNumberToObject(tally, "withdrawn", sqlite3_changes(writer->db));
    HONE_TRY(hone_sql_script(writer, choose_answers, err));
    cJSON_AddNumberToObject(tally, "answers", sqlite3_changes(writer->db));
    if (hone_json_number(tally, "pin_states", 0) > 0)
        HONE_TRY(hone_sql_script(writer, follow_pins, err));
    return hone_json_number(tally, "operations", 0) > 0 ? hone_sql_script(writer, follow_registrations, err) : HONE_OK;
}
