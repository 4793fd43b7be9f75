/* daemon/answer_table.h: the exact answers to the `best` requests that differ in their sizes alone, in memory.
 * One thread at a time. */
#ifndef HONE_DAEMON_ANSWER_TABLE_H
#define HONE_DAEMON_ANSWER_TABLE_H

#include "answers/pool.h"

struct hone_table;

/* Reads the answers to requests like `params`, as many as fit in about `most_bytes`. Blocks. On failure, returns
 * NULL. */
struct hone_table *hone_table_load(const struct hone_catalog *catalog, const cJSON *params, size_t most_bytes,
                                   struct hone_error *err);
void hone_table_free(struct hone_table *table); /* Blocks. Accepts NULL. */

/* The rest never block. */

size_t hone_table_bytes(const struct hone_table *table);

/* What a lookup would give, valid until the table's next use; or NULL if only a lookup can tell. */
const cJSON *hone_table_answer(struct hone_table *table, const cJSON *params);

/* Takes out the answer for a problem of the store, if it has one. */
void hone_table_forget(struct hone_table *table, int64_t problem);

#endif
