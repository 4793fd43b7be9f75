/* What lets a merge tell rows apart from store to store, and know which came later. */
#include "store/claims.h"
#include "store/schema.h"

/* clang-format off */
#define AT_SITE_OF(row) "problem_id = " row ".problem_id AND model_id = " row ".model_id"

/* A merge writes answers and pins that are on record already, which these leave alone. */
#define RECORD_ANSWER(name, event)                                                                                     \
    "CREATE TRIGGER " name " AFTER " event " ON answers\n"                                                             \
    "WHEN NOT EXISTS (SELECT 1 FROM claims WHERE " AT_SITE_OF("new") "\n"                                              \
    "  AND (trial_id, job_id, time_ns, updated) = (new.trial_id, new.job_id, new.time_ns, new.updated)) BEGIN\n"       \
    "  " RETIRE_CLAIMS " AND " AT_SITE_OF("new") ";\n"                                                                 \
    "  INSERT INTO claims VALUES (new.problem_id, new.model_id,\n"                                                     \
    "    " STAMP_AFTER("(SELECT max(stamp) FROM claims WHERE " AT_SITE_OF("new") ")") ",\n"                            \
    "    new.trial_id, new.job_id, new.time_ns, new.default_time_ns, new.updated, " FAILURES_OF("new") ");\n"          \
    "END;\n"
#define RECORD_PIN(name, event, row, values)                                                                           \
    "CREATE TRIGGER " name " AFTER " event " ON pins\n"                                                                \
    "WHEN NOT EXISTS (SELECT 1 FROM pin_states WHERE " AT_SITE_OF(row) "\n"                                            \
    "  AND (operation_id, config, pinned) IS (" values ")) BEGIN\n"                                                    \
    "  REPLACE INTO pin_states VALUES (" row ".problem_id, " row ".model_id,\n"                                        \
    "    " STAMP_AFTER("(SELECT stamp FROM pin_states WHERE " AT_SITE_OF(row) ")") ", " values ");\n"                  \
    "END;\n"

const char hone_schema_upkeep[] =
    "CREATE TRIGGER name_job AFTER INSERT ON jobs WHEN new.uid IS NULL BEGIN\n"
    "  UPDATE jobs SET uid = lower(hex(randomblob(16))) WHERE id = new.id;\n"
    "END;\n"
    "CREATE TRIGGER stamp_trial AFTER INSERT ON trials WHEN new.stamp = 0 BEGIN\n"
    "  UPDATE trials SET stamp = " STAMP_AFTER("(SELECT max(stamp) FROM trials INDEXED BY trial_identity\n"
    "    WHERE (problem_id, device_id, operation_id, config)\n"
    "      = (new.problem_id, new.device_id, new.operation_id, new.config))") " WHERE id = new.id;\n"
    "END;\n"
    "CREATE TABLE claims (\n"
    "  problem_id INTEGER NOT NULL REFERENCES problems, model_id INTEGER NOT NULL REFERENCES device_models,\n"
    "  " STAMP_COLUMN("stamp") ",\n"
    "  trial_id INTEGER REFERENCES trials, job_id INTEGER REFERENCES jobs,\n"
    "  time_ns INTEGER, default_time_ns INTEGER, updated TEXT, failures INTEGER,\n"
    "  PRIMARY KEY (problem_id, model_id, stamp)\n"
    ") STRICT, WITHOUT ROWID;\n"
    RECORD_ANSWER("claim_answer", "INSERT")
    RECORD_ANSWER("claim_amended_answer", "UPDATE")
    "CREATE TRIGGER retire_answer AFTER DELETE ON answers BEGIN\n"
    "  " RETIRE_CLAIMS " AND " AT_SITE_OF("old") ";\n"
    "END;\n"
    "CREATE TABLE pin_states (\n"
    "  problem_id INTEGER NOT NULL REFERENCES problems, model_id INTEGER NOT NULL REFERENCES device_models,\n"
    "  " STAMP_COLUMN("stamp") ",\n"
    "  operation_id INTEGER REFERENCES operations, config TEXT, pinned TEXT,\n"
    "  PRIMARY KEY (problem_id, model_id)\n"
    ") STRICT, WITHOUT ROWID;\n"
    RECORD_PIN("record_pin", "INSERT", "new", "new.operation_id, new.config, new.pinned")
    RECORD_PIN("record_unpin", "DELETE", "old", "NULL, NULL, NULL")
    "CREATE TABLE packed_blobs (\n"
    "  hash TEXT NOT NULL, piece INTEGER NOT NULL, data BLOB NOT NULL,\n"
    "  PRIMARY KEY (hash, piece)\n"
    ") STRICT;\n";
/* clang-format on */
