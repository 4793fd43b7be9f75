/* tools/bench/race.h: timing contestants in turns, so that drift and noise hit them alike. */
#ifndef HONE_TOOLS_BENCH_RACE_H
#define HONE_TOOLS_BENCH_RACE_H

#include "core/stats.h"
#include "core/text.h"
#include "tools/bench/ring.h"

/* Only `name` and `call` are required. */
struct contestant {
    const char *name;
    bool on_host;   /* It computes on the calling thread and others of its own, which are then pinned. */
    bool gauge;     /* It measures the machine and leaves no result to check. */
    bool bystander; /* No target rests on it, so a few rounds do. */

    /* Once for each run of the benchmark. Failing leaves the contestant out, and the message says why. */
    enum hone_status (*open)(const struct rig *rig, struct hone_error *err);

    /* Around each race. HONE_UNSUPPORTED from `enter` means that it sits this one out. */
    enum hone_status (*enter)(const struct ring *ring, struct hone_error *err);
    void (*leave)(const struct ring *ring);

    /* Starts one computation; waits for all that were started; puts the result into `ring->output->host`. */
    enum hone_status (*call)(const struct ring *ring, struct hone_error *err);
    enum hone_status (*wait)(const struct ring *ring, struct hone_error *err);
    enum hone_status (*fetch)(const struct ring *ring, struct hone_error *err);
};

struct entrant {
    const struct contestant *who; /* NULL for an empty place */
    const struct ring *ring;
    struct hone_samples samples; /* the wall time per call in each round; none if it sat out */
};

/* Checks each entrant's result, then times them for some rounds. In a turn, calls follow each other without a wait.
 * No turn starts until the threads of the one before have stopped spinning. */
enum hone_status race(struct entrant *entrants, size_t count, int rounds, struct hone_error *err);

/* The median time in ns, and how many times faster `entrant` is than `peer`, paired by round. 0 if either sat out. */
double race_time(const struct entrant *entrant);
struct hone_interval race_lead(const struct entrant *entrant, const struct entrant *peer);

struct hone_label race_time_text(const struct entrant *entrant); /* as the docs write it */

/* The `wait` of a contestant on the rig's queue. */
enum hone_status race_wait_for_queue(const struct ring *ring, struct hone_error *err);

#endif
