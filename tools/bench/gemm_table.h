/* tools/bench/gemm_table.h: racing hone's GEMMs against the whole field, with a line of a table for each. */
#ifndef HONE_TOOLS_BENCH_GEMM_TABLE_H
#define HONE_TOOLS_BENCH_GEMM_TABLE_H

#include "tools/bench/rows.h"

/* How many times faster than each contestant hone was, over the problems that count. */
struct standing {
    struct lead {
        double logs, least;
        int count;
    } over[MAX_CONTESTANTS];
};

double lead_mean(const struct lead *lead); /* geometric */

/* Only problems whose A has more than `least_bytes` count. With `target`, each is judged against OpenBLAS. */
struct table_rules {
    double least_bytes, target;
};
enum hone_status gemm_table(struct bench *bench, const cJSON *answers, struct table_rules rules,
                            struct standing *standing, struct hone_error *err);

#endif
