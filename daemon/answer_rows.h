/* daemon/answer_rows.h: what answer_table_load.c fills and answer_table.c reads.
 *
 * A row holds only what differs from shape to shape. The rest of an answer is taken from a real lookup, one for each
 * origin, so the rules of lookups are not repeated here. */
#ifndef HONE_DAEMON_ANSWER_ROWS_H
#define HONE_DAEMON_ANSWER_ROWS_H

#include "daemon/answer_table.h"

#define MAX_ORIGINS 64
#define RECENT_CONFIGS 4096

struct row {
    int64_t problem;
    uint64_t shape_hash;
    int64_t time_ns, default_time_ns;
    const char *config; /* NULL once forgotten */
    struct origin *origin;
};

struct origin {
    uint64_t id;
    struct hone_problem first, last;
    const struct hone_operation *op; /* NULL if its rows are left to lookups */
    cJSON *answer;
    cJSON *shape, *time_ns, *default_time_ns, *flops; /* within it */
    bool proven;                                      /* its configs need no check */
};

struct hone_table {
    struct hone_pool pool;
    cJSON *params;
    struct hone_problem problem;
    struct row *rows; /* in order of problem */
    size_t count, bytes, most_bytes;
    uint32_t *slots; /* open addressing by shape: a row's position plus one, or 0 */
    size_t slot_mask;
    struct origin origins[MAX_ORIGINS];
    size_t origin_count;
    struct hone_region configs;
    const char *recent_configs[RECENT_CONFIGS]; /* by hash, so that rows share most of them */
};

uint64_t hone_table_hash(const struct hone_problem *problem);

/* The slot that holds the shape, or else the empty one where it belongs. */
uint32_t *hone_table_slot(const struct hone_table *table, uint64_t shape_hash);

/* Gives each member of `shape` the problem's size of that name. */
void hone_table_set_sizes(cJSON *shape, const struct hone_problem *problem);

/* As hone_table_answer(). */
const cJSON *hone_table_render(struct hone_table *table, const struct hone_problem *problem);

#endif
