/* daemon/miss_value.h: what tuning a missed problem is likely to be worth. It orders misses and nothing else. */
#ifndef HONE_DAEMON_MISS_VALUE_H
#define HONE_DAEMON_MISS_VALUE_H

#include "answers/pool.h"

struct hone_miss_value {
    double time_ns;   /* of one call */
    double saving_ns; /* on each call */
};

/* `answer` is the one given for `problem`, of the pool's only subkind. */
enum hone_status hone_miss_value(const struct hone_pool *pool, const struct hone_problem *problem, const cJSON *answer,
                                 struct hone_miss_value *value, struct hone_error *err);

#endif
