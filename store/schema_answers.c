#include "store/schema.h"

const char hone_schema_answers[] =
    "CREATE TABLE device_listing (id INTEGER PRIMARY KEY CHECK (id = 1), listing TEXT NOT NULL) STRICT;\n"
    "CREATE TABLE pins (\n"
    "  problem_id INTEGER NOT NULL REFERENCES problems, model_id INTEGER NOT NULL REFERENCES device_models,\n"
    "  operation_id INTEGER NOT NULL REFERENCES operations, config TEXT NOT NULL,\n"
    "  pinned TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),\n"
    "  PRIMARY KEY (problem_id, model_id)\n"
    ") STRICT, WITHOUT ROWID;\n"
    "CREATE VIEW pin_list AS\n"
    "  SELECT p.op, p.key AS problem, m.name AS device, o.name AS operation, n.config, n.pinned\n"
    "  FROM pins n JOIN problems p ON p.id = n.problem_id JOIN device_models m ON m.id = n.model_id\n"
    "    JOIN operations o ON o.id = n.operation_id;\n";
