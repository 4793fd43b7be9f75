/* store/schema.h: the numbered steps that make the database. Private to store/. */
#ifndef HONE_STORE_SCHEMA_H
#define HONE_STORE_SCHEMA_H

#include <stddef.h>

/* Step N takes a store from version N to N + 1. A released step never changes: add another. */
extern const char *const hone_migrations[];
extern const char hone_schema_answers[], hone_schema_misses[];
extern const char hone_schema_nights[], hone_schema_history[], hone_schema_schedule[], hone_schema_upkeep[];
extern const size_t hone_schema_version;

#endif
