#include "store/schema.h"

const char hone_schema_schedule[] =
    "CREATE TABLE schedule (\n"
    "  plan TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, start TEXT NOT NULL, options TEXT NOT NULL,\n"
    "  served TEXT NOT NULL, next_start TEXT, last_start TEXT, last_end TEXT,\n"
    "  outcome TEXT CHECK (outcome IN ('running', 'passed', 'failed', 'error', 'interrupted')),\n"
    "  exit_status INTEGER, message TEXT\n"
    ") STRICT;\n";
