#include "core/stats.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#define WORTHWHILE_GAIN 1.02
#define NOISY_WIDTH 0.15 /* of an interval, relative to its median */
#define LEAST_EVIDENCE 3 /* rounds */

int hone_ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* How many of `count` sorted samples lie outside the interval on each side: the sign test at 2.5% a side. */
static size_t outside_interval(size_t count)
{
    double term = pow(0.5, (double)count), tail = term;
    size_t outside = 0;
    for (;; outside++) {
        term *= (double)(count - outside) / (double)(outside + 1);
        tail += term;
        if (tail > 0.025)
            return outside;
    }
}

struct hone_interval hone_median_interval(const struct hone_samples *samples)
{
    struct hone_samples sorted = *samples;
    size_t count = sorted.count;
    if (count == 0)
        return (struct hone_interval){ 0 };
    qsort(sorted.ns, count, sizeof sorted.ns[0], hone_ascending);
    size_t outside = outside_interval(count);
    return (struct hone_interval){ sorted.ns[outside], (sorted.ns[(count - 1) / 2] + sorted.ns[count / 2]) / 2,
                                   sorted.ns[count - 1 - outside] };
}

double hone_median(const struct hone_samples *samples)
{
    return hone_median_interval(samples).median;
}

bool hone_is_noisy(struct hone_interval time)
{
    return time.high - time.low > NOISY_WIDTH * time.median;
}

struct hone_interval hone_ratio_interval(const struct hone_samples *a, const struct hone_samples *b)
{
    struct hone_samples ratios = { .count = MIN(a->count, b->count) };
    for (size_t i = 0; i < ratios.count; i++)
        ratios.ns[i] = a->ns[i] / b->ns[i];
    return hone_median_interval(&ratios);
}

/* As a simulator's are. */
static bool is_noiseless(const struct hone_samples *samples)
{
    bool same = samples->count >= LEAST_EVIDENCE;
    for (size_t i = 1; i < samples->count; i++)
        same &= samples->ns[i] == samples->ns[0];
    return same;
}

bool hone_clearly_faster(const struct hone_samples *challenger, const struct hone_samples *holder)
{
    struct hone_interval gain = hone_ratio_interval(holder, challenger);
    if (is_noiseless(challenger) && is_noiseless(holder))
        return gain.median > 1;
    return MIN(challenger->count, holder->count) >= LEAST_EVIDENCE && gain.low > 1 && gain.median >= WORTHWHILE_GAIN;
}
