/* backends/rounds.h: warm-up and interleaved sampling, for any back end that can run a candidate once. */
#ifndef HONE_BACKENDS_ROUNDS_H
#define HONE_BACKENDS_ROUNDS_H

#include "backends/worker.h"
#include "core/trial.h"

/* The members of a "time" request. */
struct hone_round_schedule {
    size_t min_rounds, max_rounds;
    double seconds;
    double cutoff_ns; /* or 0 */
    bool from_idle;   /* the device may have lowered its clock */
    bool simulated;   /* time passes only in runs, by what they report */
    size_t canary;    /* its size, or 0 */
};

struct hone_contest {
    /* Runs a candidate once, or fails `outcome` and returns false. */
    bool (*run)(void *context, size_t candidate, double *ns, struct hone_outcome *outcome);
    void *context;
    struct hone_outcome *outcomes;
    size_t count;
    const struct hone_worker *worker;
};

/* Adds samples to each outcome that has not failed. Stops at once when the worker is spent, which can leave the
 * innocent candidates with few samples or none. */
void hone_take_rounds(const struct hone_contest *contest, const struct hone_round_schedule *schedule);

#endif
