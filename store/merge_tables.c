/* What a merge carries. Where two stores hold one row in different states, each `better` ranks those states by their
 * content alone, so that the same one is left in whatever order they meet. Work in progress here is never replaced. */
#include "store/merge.h"

/* clang-format off */
#define OUTRANKS(rank) "(" rank("n") ") > (" rank("o") ")"
#define JOB_RANK(r) r ".ended IS NOT NULL, " r ".seconds, json_array(" r ".ended, " r ".state, " r ".message)"
#define RESULT_RANK(r) r ".result"
/* A trial that failed in the finals stays failed. */
#define TRIAL_RANK(r)                                                                                                  \
    "instr('ok timeout launch compile crash wrong', " r ".status), instr('none sampled full', " r ".verified),"        \
    " coalesce(" r ".message, ''), coalesce(" r ".build_deadline, 0), coalesce(" r ".launch_deadline, 0)"
#define LISTING_RANK(r) "coalesce(" r ".finals_ns, 0)"
#define PIN_RANK(r) r ".stamp, coalesce(" r ".config, '')"
#define NIGHT_RANK(r)                                                                                                  \
    r ".summary IS NOT NULL, coalesce(" r ".ended, ''),"                                                               \
    " json_array(" r ".summary, " r ".state, " r ".started, " r ".window_seconds, " r ".plan, " r ".name)"

#define IS_JSON(type, column) "iif(json_valid(" column "), json_type(" column ") = '" type "', 0)"
#define IS_OBJECT(column) IS_JSON("object", column)

const struct merged_table hone_merged_tables[] = {
    { "device_models", "backend, vendor, name, compute_units", NULL, NULL },
    { "devices", "model_id, fingerprint", NULL, IS_OBJECT("description") },
    { "operations", "identity", "n.registered > o.registered", IS_OBJECT("document") },
    { "problems", "op, key", NULL,
      IS_OBJECT("tensors") " AND " IS_OBJECT("attributes") " AND " IS_OBJECT("shape")
      " AND NOT EXISTS (SELECT 1 FROM json_each(shape) WHERE type NOT IN ('integer', 'real') OR value < 1)" },
    { "jobs", "uid", "o.state NOT IN ('queued', 'running') AND " OUTRANKS(JOB_RANK),
      "uid IS NOT NULL AND problems BETWEEN 0 AND 1 << 26" },
    { "job_requests", "job_id", NULL, IS_OBJECT("request") },
    { "job_results", "job_id, position", OUTRANKS(RESULT_RANK), "position >= 0 AND " IS_OBJECT("result") },
    { "trials", "problem_id, device_id, operation_id, config, method, job_id, stamp", OUTRANKS(TRIAL_RANK),
      "stamp > 0 AND " IS_OBJECT("config") " AND (detail IS NULL OR json_valid(detail))" },
    { "sample_sets", "trial_id, job_id, stage, ns", NULL, IS_JSON("array", "ns") },
    { "job_trials", "job_id, problem_id, trial_id", OUTRANKS(LISTING_RANK), NULL },
    { "claims", "problem_id, model_id, stamp", "n.trial_id IS NULL AND o.trial_id IS NOT NULL",
      "trial_id IS NULL OR (time_ns > 0 AND job_id > 0 AND failures >= 0 AND updated != ''"
      " AND (problem_id, model_id) ="
      " (SELECT t.problem_id, d.model_id FROM trials t JOIN devices d ON d.id = t.device_id WHERE t.id = trial_id))" },
    { "pin_states", "problem_id, model_id", OUTRANKS(PIN_RANK),
      "operation_id IS NULL OR (pinned IS NOT NULL AND " IS_OBJECT("config") ")" },
    { "history", "uid", NULL, IS_OBJECT("config") },
    { "nights", "key", "(o.state != 'running' OR n.summary IS NOT NULL) AND " OUTRANKS(NIGHT_RANK),
      "summary IS NULL OR " IS_OBJECT("summary") },
    { "night_jobs", "job_id", NULL, NULL },
    { 0 },
};
/* clang-format on */
