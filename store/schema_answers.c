#include "store/schema.h"
#include "store/shape_index.h"

/* clang-format off */
#define BOX_OF(row) "(" row ".problem_id << " SQL_NUMBER(MODEL_BITS) " | " row ".model_id)"
#define SPAN(start) start ", " start " + " SQL_NUMBER(BOX_WIDTH)
#define FAMILY_KEY                                                                                                     \
    "p.op, new.model_id, " KIN_OF("p.shape", "p.tensors", "p.attributes") ",\n"                                        \
    "      coalesce(p.attributes ->> '" HONE_UNALIGNED "', '')"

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
    "    JOIN operations o ON o.id = n.operation_id;\n"
    "CREATE INDEX trial_by_time ON trials (problem_id, device_id, time_ns);\n"
    "CREATE INDEX operation_by_name ON operations (op, name);\n"
    "CREATE TABLE shape_families (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  op TEXT NOT NULL, model_id INTEGER NOT NULL REFERENCES device_models, kin TEXT NOT NULL,\n"
    "  unaligned TEXT NOT NULL, first_problem_id INTEGER NOT NULL REFERENCES problems,\n"
    "  UNIQUE (op, model_id, kin, unaligned)\n"
    ") STRICT;\n"
    "CREATE VIRTUAL TABLE shape_index USING rtree (id, f0, f1, a0, a1, b0, b1, c0, c1, d0, d1);\n"
    /* A REPLACE on answers would override a conflict clause here, so the statements avoid conflicts. */
    "CREATE TRIGGER index_answer AFTER INSERT ON answers\n"
    "WHEN NOT EXISTS (SELECT 1 FROM shape_index WHERE id = " BOX_OF("new") ") BEGIN\n"
    "  INSERT INTO shape_families (op, model_id, kin, unaligned, first_problem_id)\n"
    "    SELECT " FAMILY_KEY ", p.id\n"
    "    FROM problems p WHERE p.id = new.problem_id AND NOT EXISTS\n"
    "      (SELECT 1 FROM shape_families WHERE (op, model_id, kin, unaligned) = (" FAMILY_KEY "));\n"
    "  INSERT INTO shape_index\n"
    "    SELECT " BOX_OF("new") ", " SPAN("f.id * " SQL_NUMBER(FAMILY_SPACING)) ",\n"
    "      " SPAN("a") ", " SPAN("b") ", " SPAN("c") ", " SPAN("d") "\n"
    "    FROM problems p CROSS JOIN shape_families f CROSS JOIN (\n"
    "      SELECT total(x * (axis = 1)) AS a, total(x * (axis = 2)) AS b, total(x * (axis = 3)) AS c,\n"
    "        total(x * (axis > 3)) AS d\n"
    "      FROM (SELECT log2(value) AS x, row_number() OVER (ORDER BY key) AS axis\n"
    "        FROM json_each((SELECT shape FROM problems WHERE id = new.problem_id))))\n"
    "    WHERE p.id = new.problem_id AND (f.op, f.model_id, f.kin, f.unaligned) = (" FAMILY_KEY ");\n"
    "END;\n"
    "CREATE TRIGGER unindex_answer AFTER DELETE ON answers BEGIN\n"
    "  DELETE FROM shape_index WHERE id = " BOX_OF("old") ";\n"
    "END;\n";
/* clang-format on */
