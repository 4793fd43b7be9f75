#include "store/schema.h"

const char hone_schema_misses[] =
    "CREATE TABLE misses (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  op TEXT NOT NULL, key TEXT NOT NULL, model_id INTEGER NOT NULL REFERENCES device_models,\n"
    "  shape TEXT NOT NULL, tensors TEXT NOT NULL, attributes TEXT NOT NULL, device TEXT NOT NULL,\n"
    "  count INTEGER NOT NULL, first_asked TEXT NOT NULL, last_asked TEXT NOT NULL,\n"
    "  match TEXT, distance REAL, estimated_time_ns INTEGER, saving_ns REAL,\n"
    "  value_ns REAL AS (count * saving_ns), generation INTEGER, message TEXT,\n"
    "  UNIQUE (op, key, model_id)\n"
    ") STRICT;\n"
    "CREATE TABLE dropped_misses (count INTEGER NOT NULL) STRICT;\n"
    "INSERT INTO dropped_misses VALUES (0);\n"
    "CREATE VIEW miss_list AS\n"
    "  SELECT s.op, s.key AS problem, m.name AS device, m.simulated, s.count, s.first_asked, s.last_asked,\n"
    "    s.match, s.distance, s.estimated_time_ns, s.value_ns, s.message\n"
    "  FROM misses s JOIN device_models m ON m.id = s.model_id ORDER BY s.value_ns DESC, s.id;\n";
