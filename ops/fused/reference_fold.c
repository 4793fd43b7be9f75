/* The part of ops/fused/reference_ranges.h that reduces rows. */
#include "ops/fused/reference_ranges.h"

#include <float.h>
#include <math.h>

#define SUM_ERROR_LIMIT 0x1p-7 /* of the terms' total: an order of additions that loses more is no right one */

void hone_fold_start(struct hone_fold *fold, const struct hone_call_kind *kind, size_t width)
{
    fold->kind = kind;
    fold->width = width;
    fold->whole = true;
    for (size_t i = 0; i < width; i++) {
        fold->so_far.low[i] = fold->so_far.high[i] = kind->identity;
        fold->gains[i] = fold->losses[i] = 0;
    }
}

HONE_WIDE_LOOPS static void tally(struct hone_fold *restrict fold, const struct hone_ranges *restrict terms,
                                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fold->gains[i] += terms->high[i] > 0 ? terms->high[i] : 0;
        fold->losses[i] -= terms->low[i] < 0 ? terms->low[i] : 0;
    }
}

void hone_fold_add(struct hone_fold *fold, const struct hone_ranges *terms, size_t count)
{
    hone_ranges_combine(fold->kind, &fold->so_far, terms->low, terms->high, count);
    if (fold->kind->ulps == 0)
        return;
    tally(fold, terms, count);
    for (size_t i = 0; i < count && fold->whole; i++)
        fold->whole = terms->low[i] == terms->high[i] && terms->low[i] == floor(terms->low[i]);
}

/* A reduction that rounds is a sum, and in any order no partial sum is beyond the gains or the losses. */
static struct hone_range allow_any_order(const struct hone_fold *fold, size_t lane, size_t cols)
{
    struct hone_range sum = { fold->so_far.low[lane], fold->so_far.high[lane] };
    double gains = fold->gains[lane], losses = fold->losses[lane], largest = fmax(gains, losses);
    double slack = largest * fmin((double)(cols - 1) * fold->kind->ulps * FLT_EPSILON, SUM_ERROR_LIMIT);
    if (fold->kind->ulps == 0 || cols == 1 || isnan(sum.high) || (fold->whole && largest <= 2 / FLT_EPSILON))
        return sum;
    if (fmin(gains, losses) * (1 + SUM_ERROR_LIMIT) > FLT_MAX)
        return (struct hone_range){ -INFINITY, NAN };
    if (isinf(sum.low) && sum.low == sum.high)
        return sum;
    return (struct hone_range){ losses + slack > FLT_MAX ? -INFINITY : sum.low - slack,
                                gains + slack > FLT_MAX ? INFINITY : sum.high + slack };
}

void hone_fold_finish(struct hone_fold *fold, size_t cols, bool one_row, struct hone_ranges *out)
{
    for (size_t left = fold->width; one_row && left > 1;) {
        size_t pairs = left / 2;
        left -= pairs;
        hone_ranges_combine(fold->kind, &fold->so_far, fold->so_far.low + left, fold->so_far.high + left, pairs);
        for (size_t i = 0; i < pairs; i++) {
            fold->gains[i] += fold->gains[left + i];
            fold->losses[i] += fold->losses[left + i];
        }
    }
    struct hone_range result = { 0 };
    for (size_t i = 0; i < fold->width; i++) {
        if (i == 0 || !one_row)
            result = allow_any_order(fold, i, cols);
        out->low[i] = result.low;
        out->high[i] = result.high;
    }
}
