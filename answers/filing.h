/* answers/filing.h: which operations enter a pool, and beside which others. For answers/pool.c, which opens one. */
#ifndef HONE_ANSWERS_FILING_H
#define HONE_ANSWERS_FILING_H

#include "answers/pool.h"

/* Parses the documents that a request sent. The pool owns the operations, but they are in no entry yet. */
enum hone_status hone_pool_adopt_sent(struct hone_pool *pool, const cJSON *documents, struct hone_error *err);

/* Files what the comma-separated `names` stand for on the pool's back end, then the operations that were sent. */
enum hone_status hone_pool_file(struct hone_pool *pool, const char *names, struct hone_error *err);

#endif
