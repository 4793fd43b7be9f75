/* What makes rows the same from store to store. Rows from before this step get values that depend on their content
 * alone, so that an old store is the same each time it is merged. */
#include "store/claims.h"
#include "store/schema.h"

/* clang-format off */
#define STAMP(name) name " INTEGER NOT NULL DEFAULT 0 CHECK (" name " BETWEEN 0 AND 1 << 62)"
#define STAMP_AT(date, digits) "coalesce(unixepoch(" date "), 0) * 1000000 + abs(" digits " % 1000000)"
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
    "ALTER TABLE jobs ADD COLUMN uid TEXT;\n"
    "UPDATE jobs SET uid = printf('%s %d %.9f %s', submitted, id, seconds, op);\n"
    "CREATE UNIQUE INDEX job_by_uid ON jobs (uid);\n"
    "CREATE TRIGGER name_job AFTER INSERT ON jobs WHEN new.uid IS NULL BEGIN\n"
    "  UPDATE jobs SET uid = lower(hex(randomblob(16))) WHERE id = new.id;\n"
    "END;\n"
    "ALTER TABLE trials ADD COLUMN " STAMP("stamp") ";\n"
    "UPDATE trials SET stamp = " STAMP_AT("measured", "id") ";\n"
    "CREATE TRIGGER stamp_trial AFTER INSERT ON trials WHEN new.stamp = 0 BEGIN\n"
    "  UPDATE trials SET stamp = " STAMP_AFTER("(SELECT max(stamp) FROM trials INDEXED BY trial_identity\n"
    "    WHERE (problem_id, device_id, operation_id, config)\n"
    "      = (new.problem_id, new.device_id, new.operation_id, new.config))") " WHERE id = new.id;\n"
    "END;\n"
    "ALTER TABLE operations ADD COLUMN " STAMP("registered") ";\n"
    "UPDATE operations SET registered = r.id FROM registrations r WHERE r.operation_id = operations.id;\n"
    "CREATE TABLE claims (\n"
    "  problem_id INTEGER NOT NULL REFERENCES problems, model_id INTEGER NOT NULL REFERENCES device_models,\n"
    "  " STAMP("stamp") ",\n"
    "  trial_id INTEGER REFERENCES trials, job_id INTEGER REFERENCES jobs,\n"
    "  time_ns INTEGER, default_time_ns INTEGER, updated TEXT, failures INTEGER,\n"
    "  PRIMARY KEY (problem_id, model_id, stamp)\n"
    ") STRICT, WITHOUT ROWID;\n"
    "INSERT INTO claims SELECT problem_id, model_id, " STAMP_AT("updated", "time_ns") ",\n"
    "  trial_id, job_id, time_ns, default_time_ns, updated, " FAILURES_OF("answers") " FROM answers;\n"
    RECORD_ANSWER("claim_answer", "INSERT")
    RECORD_ANSWER("claim_amended_answer", "UPDATE")
    "CREATE TRIGGER retire_answer AFTER DELETE ON answers BEGIN\n"
    "  " RETIRE_CLAIMS " AND " AT_SITE_OF("old") ";\n"
    "END;\n"
    "CREATE TABLE pin_states (\n"
    "  problem_id INTEGER NOT NULL REFERENCES problems, model_id INTEGER NOT NULL REFERENCES device_models,\n"
    "  " STAMP("stamp") ",\n"
    "  operation_id INTEGER REFERENCES operations, config TEXT, pinned TEXT,\n"
    "  PRIMARY KEY (problem_id, model_id)\n"
    ") STRICT, WITHOUT ROWID;\n"
    "INSERT INTO pin_states\n"
    "  SELECT problem_id, model_id, " STAMP_AT("pinned", "0") ", operation_id, config, pinned FROM pins;\n"
    RECORD_PIN("record_pin", "INSERT", "new", "new.operation_id, new.config, new.pinned")
    RECORD_PIN("record_unpin", "DELETE", "old", "NULL, NULL, NULL")
    "CREATE TABLE packed_blobs (\n"
    "  hash TEXT NOT NULL, piece INTEGER NOT NULL, data BLOB NOT NULL,\n"
    "  PRIMARY KEY (hash, piece)\n"
    ") STRICT;\n";
/* clang-format on */
