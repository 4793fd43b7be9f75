/* core/stats.h: summaries of timing samples that make no assumption about their distribution. */
#ifndef HONE_CORE_STATS_H
#define HONE_CORE_STATS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HONE_MAX_SAMPLES 64

struct hone_samples {
    size_t count;
    double ns[HONE_MAX_SAMPLES];
};

struct hone_interval {
    double low, median, high;
};

/* A config's time, taken in turns with a canary kernel's. What was not measured is 0. */
struct hone_reading {
    struct hone_interval time, ratio; /* in ns, and over the canary's in the same round */
    double canary_ns;
    int64_t canary_size;
};

/* For qsort() of doubles. */
int hone_ascending(const void *a, const void *b);

/* 0 when there are no samples. */
double hone_median(const struct hone_samples *samples);

/* The median with its 95% confidence interval; with fewer than six samples, their whole range. */
struct hone_interval hone_median_interval(const struct hone_samples *samples);

/* Whether a time's interval is too wide to tell close configs apart. */
bool hone_is_noisy(struct hone_interval time);

/* The interval of the ratios a[i] / b[i] of samples taken in the same rounds, in which drift cancels. */
struct hone_interval hone_ratio_interval(const struct hone_samples *a, const struct hone_samples *b);

/* Whether `challenger` is faster than `holder` beyond noise and by enough to be worth a change. */
bool hone_clearly_faster(const struct hone_samples *challenger, const struct hone_samples *holder);

#endif
