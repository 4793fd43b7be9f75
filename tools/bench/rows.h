/* tools/bench/rows.h: the rows of `make bench`, each of which tunes some problems, races the winners and is judged. */
#ifndef HONE_TOOLS_BENCH_ROWS_H
#define HONE_TOOLS_BENCH_ROWS_H

#include "tools/bench/contestants.h"

#define ROUNDS 11

struct bench {
    const char *shapes, *training; /* files; the second may be NULL */
    double seconds;                /* of tuning for the row in hand; with 0, the stored or default answers race */
    struct rig rig;
    struct field field;
    char verdicts[4096]; /* rows of a table */
};

/* Records a figure beside its target, which it must reach. */
__attribute__((format(printf, 4, 5))) void judge(struct bench *bench, double figure, double target, const char *what,
                                                 ...);

/* The device that hone would choose, unless `wanted` names one. */
enum hone_status find_device(const char *wanted, struct hone_label *id, struct hone_error *err);

/* Tunes `problems`, which it deletes, as one job, and stops the daemon. Appends their answers, with plans, to
 * `answers`. With `footprint`, it also prints what the idle daemon costs. */
struct job {
    const char *op;
    cJSON *problems;
    double seconds;
    bool footprint;
};
enum hone_status tune(const struct bench *bench, struct job job, cJSON *answers, struct hone_error *err);

/* `answers` starts empty and belongs to the caller. */
typedef enum hone_status row_function(struct bench *bench, cJSON *answers, struct hone_error *err);
row_function row_cubes, row_matrices, row_vectors, row_training, row_gelu, row_halves, row_large, row_chain;

#endif
