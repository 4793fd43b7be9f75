/* Most calls only rise or only fall with each input on either side of zero, so their extremes lie at the corners of the
 * inputs' ranges. All lanes get the corners; the few where that may not do are then searched one by one. */
#include "ops/fused/reference_ranges.h"

#include "core/error.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#define LANES HONE_RANGE_LANES
#define MAX_POINTS 20
#define FLAT_WIDTH 0x1p-14 /* so narrow that a crest within it rises by no more than a hundredth of an ulp */

static bool is_curved(struct hone_range a, struct hone_range b)
{
    return a.high - a.low > FLAT_WIDTH;
}

static bool overlap(struct hone_range a, struct hone_range b)
{
    return a.low <= b.high && b.low <= a.high;
}

static bool may_alternate(struct hone_range base, struct hone_range exponent)
{
    return base.low < 0 && exponent.low < exponent.high;
}

/* The calls that also turn elsewhere, and when they may. */
static const struct turning {
    const char *name;
    bool (*may_turn)(struct hone_range a, struct hone_range b);
    bool periodic;
} turnings[] = { { "sin", is_curved, true },
                 { "cos", is_curved, true },
                 { "pow", may_alternate, false },
                 { "equal", overlap, false },
                 { "not_equal", overlap, false } };

struct operands {
    const struct hone_call_kind *kind;
    const struct turning *turning;             /* or NULL */
    size_t count, first[HONE_CALL_MAX_INPUTS]; /* for each input, the first that is the same value */
    const double *low[HONE_CALL_MAX_INPUTS], *high[HONE_CALL_MAX_INPUTS];
};

static struct hone_range lane_of(const struct operands *in, size_t input, size_t lane)
{
    return (struct hone_range){ in->low[input][lane], in->high[input][lane] };
}

/* The values of `range` at which a call may have an extreme, or be NaN. A power depends on whether its exponent is
 * odd, even or neither. */
static size_t list_points(struct hone_range range, struct hone_range other, bool periodic, double points[MAX_POINTS])
{
    size_t count = 0;
    if (isnan(range.high)) {
        points[count++] = NAN;
        range.high = INFINITY;
    }
    if (range.low == range.high && range.low != 0) {
        points[count++] = range.low;
        return count;
    }
    const double whole = ceil(range.low), above = nextafter(range.low, range.high),
                 below = nextafter(range.high, range.low);
    const double candidates[] = {
        range.low, range.high, above, below, other.low, other.high, whole, whole + 1, -0.0, 0.0, 0.5, 1,
    };
    for (size_t i = 0; i < HONE_COUNT(candidates); i++)
        if (range.low <= candidates[i] && candidates[i] <= range.high)
            points[count++] = candidates[i];
    bool full_turn = range.high - range.low >= 2 * M_PI;
    for (int quarter = 0; periodic && quarter < 4; quarter++) {
        double angle = (quarter + (full_turn ? 0 : ceil(range.low / M_PI_2))) * M_PI_2;
        if (full_turn || angle <= range.high)
            points[count++] = angle;
    }
    return count;
}

static struct hone_range search_lane(const struct operands *in, size_t lane)
{
    double points[HONE_CALL_MAX_INPUTS][MAX_POINTS], result;
    size_t counts[HONE_CALL_MAX_INPUTS], combinations = 1, nans = 0;
    for (size_t i = 0; i < in->count; i++) {
        counts[i] = list_points(lane_of(in, i, lane), lane_of(in, (i + 1) % in->count, lane),
                                in->turning && in->turning->periodic, points[i]);
        combinations *= in->first[i] == i ? counts[i] : 1;
    }
    struct hone_range found = { INFINITY, -INFINITY };
    for (size_t combination = 0; combination < combinations; combination++) {
        const double *chosen[HONE_CALL_MAX_INPUTS];
        for (size_t i = 0, rest = combination; i < in->count; i++) {
            chosen[i] = in->first[i] == i ? &points[i][rest % counts[i]] : chosen[in->first[i]];
            rest /= in->first[i] == i ? counts[i] : 1;
        }
        in->kind->host(1, chosen, &result);
        nans += isnan(result) != 0;
        found = (struct hone_range){ MIN(found.low, result), MAX(found.high, result) };
    }
    return nans == 0 ? found : (struct hone_range){ nans == combinations ? NAN : -INFINITY, NAN };
}

/* A NaN stays in `high`. */
HONE_WIDE_LOOPS static void include(const double *restrict values, size_t count, struct hone_ranges *restrict out)
{
    for (size_t i = 0; i < count; i++) {
        out->low[i] = values[i] < out->low[i] ? values[i] : out->low[i];
        out->high[i] = ((values[i] > out->high[i]) | (values[i] != values[i])) ? values[i] : out->high[i];
    }
}

static bool crosses_zero(double low, double high)
{
    return !((low >= 0) | (high <= 0) | (low != low));
}

static bool is_finite(double low, double high)
{
    return (low >= -DBL_MAX) & (high <= DBL_MAX);
}

HONE_WIDE_LOOPS static bool any_crosses_zero(const double *low, const double *high, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += crosses_zero(low[i], high[i]);
    return found > 0;
}

HONE_WIDE_LOOPS static bool all_are_finite(const struct hone_ranges *ranges, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += is_finite(ranges->low[i], ranges->high[i]);
    return found == count;
}

static bool corners_suffice(const struct operands *in, size_t lane, struct hone_range corners)
{
    bool single = true, has_zero = false;
    for (size_t i = 0; i < in->count; i++) {
        struct hone_range range = lane_of(in, i, lane);
        if (crosses_zero(range.low, range.high))
            return false;
        single &= !(range.low < range.high);
        has_zero |= range.low == 0;
    }
    if (single) /* The sign of a zero is not promised, and decides that of a pole. */
        return !(has_zero && isinf(corners.low));
    return is_finite(corners.low, corners.high) &&
           !(in->turning && in->turning->may_turn(lane_of(in, 0, lane), lane_of(in, in->count - 1, lane)));
}

/* The range of the call's exact results. */
static void enclose(struct operands *in, size_t count, struct hone_ranges *out)
{
    unsigned wide = 0;
    bool doubtful = false;
    for (size_t i = 0; i < in->count; i++) {
        for (in->first[i] = 0; in->low[in->first[i]] != in->low[i];)
            in->first[i]++;
        if (in->first[i] == i && memcmp(in->low[i], in->high[i], count * sizeof(double)) != 0) {
            wide |= 1U << i;
            doubtful |= in->turning || any_crosses_zero(in->low[i], in->high[i], count);
        }
    }
    in->kind->host(count, in->low, out->low);
    memcpy(out->high, out->low, count * sizeof(double));
    for (unsigned corner = wide; corner > 0; corner = (corner - 1) & wide) {
        const double *ends[HONE_CALL_MAX_INPUTS];
        double values[LANES];
        for (size_t i = 0; i < in->count; i++)
            ends[i] = corner >> in->first[i] & 1 ? in->high[i] : in->low[i];
        in->kind->host(count, ends, values);
        include(values, count, out);
    }
    if (!doubtful && all_are_finite(out, count))
        return;
    for (size_t lane = 0; lane < count; lane++) {
        if (corners_suffice(in, lane, (struct hone_range){ out->low[lane], out->high[lane] }))
            continue;
        struct hone_range found = search_lane(in, lane);
        out->low[lane] = found.low;
        out->high[lane] = found.high;
    }
}

/* Moves ends outwards, which is downwards if `side` is -1, by the relative `error`, then over fp32's limits. */
HONE_WIDE_LOOPS static void widen(double *ends, size_t count, double side, double error, bool keeps_floats)
{
    for (size_t i = 0; i < count; i++) {
        double end = side * ends[i];
        double moved = end * (end > 0 ? 1 + error : 1 - error);
        moved = (keeps_floats & ((float)end == end)) ? end : moved;
        moved = ((fabs(moved) < FLT_MIN) & (moved != 0)) ? (moved > 0 ? FLT_MIN : -0.0) : moved;
        ends[i] = side * (moved > FLT_MAX ? INFINITY : moved);
    }
}

void hone_ranges_map(const struct hone_call_kind *kind, const struct hone_ranges *const *in, size_t count,
                     struct hone_ranges *out)
{
    struct operands operands = { .kind = kind, .count = strlen(kind->takes) };
    for (size_t i = 0; i < operands.count; i++) {
        operands.low[i] = in[i]->low;
        operands.high[i] = in[i]->high;
    }
    for (size_t i = 0; i < HONE_COUNT(turnings); i++)
        if (strcmp(kind->name, turnings[i].name) == 0)
            operands.turning = &turnings[i];
    enclose(&operands, count, out);
    if (kind->ulps > 0) {
        widen(out->low, count, -1, kind->ulps * FLT_EPSILON, kind->ulps <= 0.5);
        widen(out->high, count, 1, kind->ulps * FLT_EPSILON, kind->ulps <= 0.5);
    }
}

void hone_ranges_combine(const struct hone_call_kind *kind, struct hone_ranges *so_far, const double *low,
                         const double *high, size_t count)
{
    struct operands operands = {
        .kind = kind, .count = 2, .low = { so_far->low, low }, .high = { so_far->high, high }
    };
    struct hone_ranges result;
    enclose(&operands, count, &result);
    memcpy(so_far->low, result.low, count * sizeof(double));
    memcpy(so_far->high, result.high, count * sizeof(double));
}
