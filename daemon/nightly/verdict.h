/* daemon/nightly/verdict.h: whether a config's time has changed, by its earlier readings. No I/O.
 * docs/regressions.md explains the rules. */
#ifndef HONE_DAEMON_NIGHTLY_VERDICT_H
#define HONE_DAEMON_NIGHTLY_VERDICT_H

#include "store/history.h"

enum hone_verdict {
    HONE_FIRST,
    HONE_STEADY,
    HONE_SLOWER,
    HONE_FASTER,
    HONE_NOISY,
    HONE_WRONG,
    HONE_CRASHING,
    HONE_UNCHECKED,
    HONE_VERDICT_COUNT
};
extern const char *const hone_verdict_names[HONE_VERDICT_COUNT];

struct hone_observation {
    struct hone_reading reading;
    int64_t device, operation; /* they differ when the driver or the source does */
    enum hone_verdict verdict; /* HONE_FIRST for the reading of a new winner */
};

/* Factors are above 1 for slower, and 0 where there was nothing to compare with. */
struct hone_judgement {
    enum hone_verdict verdict;
    unsigned cause; /* a mask of enum hone_cause */
    double change, baseline_ns;
    double canary_change;
    bool crept; /* no one step was large enough */
};

/* Judges `now` by one config's `past`, the oldest first. A change below `least`, such as 0.05, is never news. */
struct hone_judgement hone_judge(const struct hone_observation *past, size_t count, const struct hone_observation *now,
                                 double least);

unsigned hone_cause_between(const struct hone_observation *before, const struct hone_observation *after);

#endif
