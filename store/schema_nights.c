#include "store/schema.h"

/* A night is known everywhere by its key: the parts of one that ran on several machines share it. Its summary holds
 * no ids, and is null until it has been concluded. */
const char hone_schema_nights[] =
    "CREATE TABLE nights (\n"
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,\n"
    "  key TEXT NOT NULL UNIQUE, plan TEXT NOT NULL, name TEXT NOT NULL, window_seconds REAL NOT NULL,\n"
    "  state TEXT NOT NULL CHECK (state IN ('running', 'done', 'interrupted')),\n"
    "  started TEXT NOT NULL, ended TEXT, summary TEXT\n"
    ") STRICT;\n"
    "CREATE TABLE night_jobs (\n"
    "  job_id INTEGER PRIMARY KEY REFERENCES jobs, night_id INTEGER NOT NULL REFERENCES nights,\n"
    "  suite TEXT NOT NULL, phase TEXT NOT NULL CHECK (phase IN ('check', 'stale', 'new', 'miss', 'deepen'))\n"
    ") STRICT;\n"
    "CREATE INDEX jobs_of_night ON night_jobs (night_id);\n"
    "CREATE TABLE shard_outcome (outcome TEXT NOT NULL) STRICT;\n"
    "CREATE VIEW night_list AS\n"
    "  SELECT n.id AS night, n.name, n.plan, n.state, n.started, n.ended, n.window_seconds,\n"
    "    (SELECT count(*) FROM night_jobs WHERE night_id = n.id) AS jobs, n.summary ->> 'regressions' AS regressions,\n"
    "    json_array_length(n.summary, '$.findings') AS findings,\n"
    "    json_array_length(n.summary, '$.failed_suites') AS failed_suites\n"
    "  FROM nights n;\n";
