/* The covariance falls exponentially with a weighted L1 distance, which suits times that jump between neighbours. */
#include "daemon/search/gp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Compilers do not vectorise sums of floats unasked. Arrays are padded with zeros to a whole pair of vectors. */
#define LANES 4
typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t masks __attribute__((vector_size(sizeof(floats))));
_Static_assert(HONE_MAX_FEATURES % LANES == 0 && HONE_GP_POINTS % (2 * LANES) == 0, "arrays hold whole vectors");

#define LEAST_NOISE 2e-3F   /* keeps the factorisation sound in single precision */
#define TREND_VARIANCE 0.1F /* of a slope */
#define STEP 0.2            /* in a hyperparameter's logarithm */

enum { AMPLITUDE = HONE_MAX_FEATURES, NOISE, HYPER_COUNT };

struct hone_gp {
    size_t features, count, measured; /* points past the measured ones are assumed */
    float hyper[HYPER_COUNT];         /* a weight for each feature, then the two variances */
    struct {
        double log, expected, steepness; /* the last is a running mean of the gradient's square */
    } belief[HYPER_COUNT];
    struct hone_point points[HONE_GP_POINTS];
    float factor[HONE_GP_POINTS][HONE_GP_POINTS];  /* L, where L Lᵀ is the covariance */
    float inverse[HONE_GP_POINTS][HONE_GP_POINTS]; /* the columns of L⁻¹ */
    float alpha[HONE_GP_POINTS];                   /* the covariance's inverse times the targets */
};

static floats load(const float *at)
{
    floats loaded;
    memcpy(&loaded, at, sizeof loaded);
    return loaded;
}

static float total(floats sums)
{
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* Over whole pairs of vectors, so one of the two arrays must be zero just outside the range. */
static float dot(const float *a, const float *b, size_t from, size_t to)
{
    floats even = { 0 }, odd = { 0 };
    for (size_t i = from - from % (2 * LANES); i < to; i += 2 * LANES) {
        even += load(a + i) * load(b + i);
        odd += load(a + i + LANES) * load(b + i + LANES);
    }
    return total(even + odd);
}

/* Each feature's weight times min(|a - b|, 1), from number `f` on. */
static inline floats distances(const struct hone_gp *gp, const struct hone_point *a, const struct hone_point *b,
                               size_t f)
{
    const floats one = { 1, 1, 1, 1 };
    masks apart = (masks)(load(a->x + f) - load(b->x + f)) & INT32_MAX, near = (floats)apart < one;
    return load(gp->hyper + f) * (floats)((apart & near) | ((masks)one & ~near));
}

static float likeness(const struct hone_gp *gp, const struct hone_point *a, const struct hone_point *b)
{
    floats sums = { 0 };
    for (size_t f = 0; f < gp->features; f += LANES)
        sums += distances(gp, a, b, f);
    return gp->hyper[AMPLITUDE] * expf(-total(sums));
}

/* The 1 stands for an unknown mean. */
static float covariance(const struct hone_gp *gp, const struct hone_point *a, const struct hone_point *b)
{
    float shared = 0;
    for (size_t t = 0; t < HONE_GP_TRENDS; t++)
        shared += a->trends[t] * b->trends[t];
    return likeness(gp, a, b) + 1 + TREND_VARIANCE * shared;
}

static void set_hyper(struct hone_gp *gp, size_t h, double logarithm)
{
    gp->belief[h].log = logarithm;
    gp->hyper[h] = (float)exp(logarithm);
}

void hone_gp_expect(struct hone_gp *gp, size_t feature, double relevance)
{
    set_hyper(gp, feature, gp->belief[feature].log + log(relevance) - gp->belief[feature].expected);
    gp->belief[feature].expected = log(relevance);
}

struct hone_gp *hone_gp_new(const struct hone_features *features)
{
    struct hone_gp *gp = calloc(1, sizeof *gp);
    if (!gp)
        return NULL;
    gp->features = features->count;
    for (size_t f = 0; f < features->count; f++)
        hone_gp_expect(gp, f, features->relevance[f]);
    hone_gp_expect(gp, AMPLITUDE, 2);
    hone_gp_expect(gp, NOISE, 0.01);
    return gp;
}

double hone_gp_relevance(const struct hone_gp *gp, size_t feature)
{
    return gp->hyper[feature];
}

/* Solves L x = b for a `b` that is zero before `from`. */
static void solve(const struct hone_gp *gp, const float *b, size_t from, float x[HONE_GP_POINTS])
{
    memset(x, 0, HONE_GP_POINTS * sizeof *x);
    for (size_t i = from; i < gp->count; i++)
        x[i] = (b[i] - dot(gp->factor[i], x, from, i)) / gp->factor[i][i];
}

/* The variance that the points leave at `point`. `row` becomes its row of L, and `with` its covariances. */
static float unexplained(const struct hone_gp *gp, const struct hone_point *point, float with[HONE_GP_POINTS],
                         float row[HONE_GP_POINTS])
{
    for (size_t i = 0; i < gp->count; i++)
        with[i] = covariance(gp, point, &gp->points[i]);
    solve(gp, with, 0, row);
    return fmaxf(covariance(gp, point, point) - dot(row, row, 0, gp->count), 0);
}

/* One row of Cholesky's factorisation. */
void hone_gp_assume(struct hone_gp *gp, const struct hone_point *point)
{
    float with[HONE_GP_POINTS];
    if (gp->count == HONE_GP_POINTS)
        return;
    float *row = gp->factor[gp->count], variance = unexplained(gp, point, with, row);
    row[gp->count] = sqrtf(variance + gp->hyper[NOISE] + LEAST_NOISE);
    gp->points[gp->count++] = *point;
}

static void condition(struct hone_gp *gp, const struct hone_point *points, const double *targets, size_t count)
{
    float y[HONE_GP_POINTS] = { 0 }, z[HONE_GP_POINTS];
    gp->count = 0;
    for (size_t i = 0; i < count; i++) {
        hone_gp_assume(gp, &points[i]);
        y[i] = (float)targets[i];
    }
    gp->measured = count;
    solve(gp, y, 0, z);
    memset(gp->alpha, 0, sizeof gp->alpha);
    for (size_t i = count; i-- > 0;) {
        gp->alpha[i] = z[i] / gp->factor[i][i];
        for (size_t j = 0; j < i; j++)
            z[j] -= gp->factor[i][j] * gp->alpha[i];
    }
}

/* Of the log marginal likelihood by each hyperparameter's logarithm: ½ tr((α αᵀ − K⁻¹) ∂K). */
static void find_gradient(struct hone_gp *gp, float gradient[HYPER_COUNT])
{
    for (size_t i = 0; i < gp->count; i++) {
        float unit[HONE_GP_POINTS] = { 0 };
        unit[i] = 1;
        solve(gp, unit, i, gp->inverse[i]);
        for (size_t j = 0; j <= i; j++) {
            const struct hone_point *a = &gp->points[i], *b = &gp->points[j];
            float misfit = gp->alpha[i] * gp->alpha[j] - dot(gp->inverse[i], gp->inverse[j], i, gp->count);
            float pull = misfit * likeness(gp, a, b) * (i == j ? 0.5F : 1);
            gradient[AMPLITUDE] += pull;
            gradient[NOISE] += i == j ? misfit * gp->hyper[NOISE] / 2 : 0;
            for (size_t f = 0; f < gp->features; f += LANES) {
                floats sums = load(gradient + f) - pull * distances(gp, a, b, f);
                memcpy(gradient + f, &sums, sizeof sums);
            }
        }
    }
}

/* A step of RMSProp. Each logarithm has a normal prior of variance 1, which keeps a few points from deciding too much.
 */
static void learn(struct hone_gp *gp)
{
    float gradient[HYPER_COUNT] = { 0 };
    find_gradient(gp, gradient);
    for (size_t h = 0; h < HYPER_COUNT; h++) {
        if (h >= gp->features && h < AMPLITUDE)
            continue;
        double slope = gradient[h] - (gp->belief[h].log - gp->belief[h].expected);
        gp->belief[h].steepness = 0.7 * gp->belief[h].steepness + 0.3 * slope * slope;
        if (isfinite(slope))
            set_hyper(gp, h, gp->belief[h].log + STEP * slope / sqrt(gp->belief[h].steepness + 0.1));
    }
}

void hone_gp_fit(struct hone_gp *gp, const struct hone_point *points, const double *targets, size_t count, int steps)
{
    condition(gp, points, targets, count);
    for (int i = 0; i < steps; i++) {
        learn(gp);
        condition(gp, points, targets, count);
    }
}

struct hone_forecast hone_gp_forecast(const struct hone_gp *gp, const struct hone_point *point)
{
    float with[HONE_GP_POINTS] = { 0 }, row[HONE_GP_POINTS];
    float variance = unexplained(gp, point, with, row);
    return (struct hone_forecast){ dot(with, gp->alpha, 0, gp->measured), sqrtf(variance + LEAST_NOISE) };
}

double hone_gp_mean(const struct hone_gp *gp, const struct hone_point *point)
{
    double mean = 0;
    for (size_t i = 0; i < gp->measured; i++)
        mean += gp->alpha[i] * covariance(gp, point, &gp->points[i]);
    return mean;
}
