/* store/schema.h: the numbered steps that make the database. Private to store/. */
#ifndef HONE_STORE_SCHEMA_H
#define HONE_STORE_SCHEMA_H

#include <stddef.h>

/* Step N is the scripts, up to a NULL, that take a store from version N to N + 1. A released step never changes, not
 * even in its spacing, which a merge compares: add another. */
extern const char *const *const hone_migrations[];
extern const size_t hone_schema_version;

/* Parts of version 1. */
extern const char hone_schema_answers[], hone_schema_misses[];
extern const char hone_schema_nights[], hone_schema_history[], hone_schema_schedule[], hone_schema_upkeep[];

#endif
