/* One process models speed and another failure. Each prior has a process of its own, whose forecast is a trend of the
 * first: the trials decide its slope, so a prior that they contradict stops counting. */
#include "daemon/search/surrogate.h"

#include "daemon/search/gp.h"

#include <math.h>
#include <stdlib.h>

#define TRAINING_POINTS (HONE_GP_POINTS - 16) /* leaves room for trials in flight */
#define FAILURE_POINTS 96
#define RANK_SHARE 0.8
/* A smaller gain does not count, or the search would go on varying a parameter that has no effect. */
#define MARGIN 0.3
#define PRIOR_STEPS 12
#define INHERITANCE 0.75
#define PRIOR_TRUST 0.5 /* the sum of the priors' slopes before any trial */

struct hone_surrogate {
    const struct hone_space *space;
    struct hone_features features;
    struct hone_gp *speed, *failure, *priors[HONE_GP_TRENDS];
    size_t prior_count;
    size_t fitted; /* the length of the history at the last fit */
    bool has_failures;
    double best; /* score */

    struct hone_point points[HONE_GP_POINTS]; /* room for a fit's data */
    double targets[HONE_GP_POINTS];
};

static struct hone_point point_of(const struct hone_surrogate *surrogate, const struct hone_config *config)
{
    struct hone_point point = { 0 };
    hone_features_of(&surrogate->features, surrogate->space, config, point.x);
    return point;
}

/* Returns the score that the priors alone expect. Their own points have no trends, so these do not affect them. */
static double add_trends(const struct hone_surrogate *surrogate, struct hone_point *point)
{
    double expected = 0;
    for (size_t p = 0; p < surrogate->prior_count; p++) {
        point->trends[p] = (float)hone_gp_mean(surrogate->priors[p], point);
        expected += PRIOR_TRUST * point->trends[p] / (double)surrogate->prior_count;
    }
    return expected;
}

/* Number `i` of `kept` ranks out of `count`: the first half are the best, and the others spread over the rest. */
static size_t thinned(size_t i, size_t kept, size_t count)
{
    size_t half = kept / 2;
    return i < half ? i : half + (i - half) * (count - half) / (kept - half);
}

static void standardise(double *values, size_t count)
{
    double mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        variance += pow(values[i] - mean, 2) / (double)count;
    for (size_t i = 0; i < count; i++)
        values[i] = (values[i] - mean) / sqrt(variance + 1e-12);
}

/* Scores go mostly by rank, which has no outliers and tells close contenders apart, and partly by speed. */
static size_t gather_scores(struct hone_surrogate *surrogate, const struct hone_history *history)
{
    double standings[TRAINING_POINTS];
    size_t count = history->correct < TRAINING_POINTS ? history->correct : TRAINING_POINTS;
    for (size_t i = 0, tied = 0; i < count; i++) {
        const struct hone_observation *trial = hone_history_rank(history, thinned(i, count, history->correct));
        surrogate->points[i] = point_of(surrogate, &trial->config);
        surrogate->targets[i] = hone_history_rank(history, 0)->time_ns / trial->time_ns;
        if (surrogate->targets[i] < surrogate->targets[tied])
            tied = i;
        standings[i] = -log(1 + (double)tied + (double)count / 20);
    }
    standardise(surrogate->targets, count);
    standardise(standings, count);
    for (size_t i = 0; i < count; i++)
        surrogate->targets[i] += RANK_SHARE * (standings[i] - surrogate->targets[i]);
    return count;
}

/* The features that mattered elsewhere are likely to matter here, so expectations move most of the way towards them. */
static void inherit_relevance(struct hone_surrogate *surrogate)
{
    for (size_t f = 0; f < surrogate->features.count; f++) {
        double usual = surrogate->features.relevance[f], relevance = usual;
        for (size_t p = 0; p < surrogate->prior_count; p++)
            relevance *=
                pow(hone_gp_relevance(surrogate->priors[p], f) / usual, INHERITANCE / (double)surrogate->prior_count);
        hone_gp_expect(surrogate->speed, f, relevance);
    }
}

struct hone_surrogate *hone_surrogate_new(const struct hone_space *space, const struct hone_history *priors,
                                          size_t prior_count)
{
    struct hone_surrogate *surrogate = calloc(1, sizeof *surrogate);
    if (!surrogate)
        return NULL;
    surrogate->space = space;
    hone_features_choose(&surrogate->features, space);
    surrogate->speed = hone_gp_new(&surrogate->features);
    surrogate->failure = hone_gp_new(&surrogate->features);
    bool whole = surrogate->speed && surrogate->failure;
    for (size_t p = 0; whole && p < prior_count && p < HONE_GP_TRENDS; p++) {
        struct hone_gp *prior = surrogate->priors[surrogate->prior_count++] = hone_gp_new(&surrogate->features);
        whole = prior != NULL;
        if (!whole)
            break;
        hone_gp_fit(prior, surrogate->points, surrogate->targets, gather_scores(surrogate, &priors[p]), PRIOR_STEPS);
    }
    if (!whole) {
        hone_surrogate_free(surrogate);
        return NULL;
    }
    inherit_relevance(surrogate);
    return surrogate;
}

void hone_surrogate_free(struct hone_surrogate *surrogate)
{
    if (!surrogate)
        return;
    for (size_t p = 0; p < surrogate->prior_count; p++)
        free(surrogate->priors[p]);
    free(surrogate->speed);
    free(surrogate->failure);
    free(surrogate);
}

/* The best trials are kept whatever else is left out, since most candidates lie near them. */
static void fit_failures(struct hone_surrogate *surrogate, const struct hone_history *history, int steps)
{
    size_t failed = history->count - history->correct, count = 0;
    for (; count < failed && count < FAILURE_POINTS / 2; count++) {
        surrogate->points[count] = point_of(surrogate, &hone_history_rank(history, history->count - 1 - count)->config);
        surrogate->targets[count] = -1;
    }
    size_t kept = history->correct < FAILURE_POINTS - count ? history->correct : FAILURE_POINTS - count;
    for (size_t i = 0; i < kept; i++, count++) {
        surrogate->points[count] =
            point_of(surrogate, &hone_history_rank(history, thinned(i, kept, history->correct))->config);
        surrogate->targets[count] = 1;
    }
    hone_gp_fit(surrogate->failure, surrogate->points, surrogate->targets, count, steps);
}

void hone_surrogate_fit(struct hone_surrogate *surrogate, const struct hone_history *history)
{
    /* Learning carries on from the last fit. It is cheap at first, and later one trial changes little. */
    int steps = history->count < 48 ? 3 : history->count / 3 != surrogate->fitted / 3;
    surrogate->fitted = history->count;
    surrogate->has_failures = history->correct < history->count;
    if (surrogate->has_failures)
        fit_failures(surrogate, history, steps);

    size_t count = gather_scores(surrogate, history);
    surrogate->best = surrogate->targets[0];
    for (size_t i = 0; i < count; i++)
        surrogate->targets[i] -= add_trends(surrogate, &surrogate->points[i]);
    hone_gp_fit(surrogate->speed, surrogate->points, surrogate->targets, count, steps);
}

void hone_surrogate_assume(struct hone_surrogate *surrogate, const struct hone_config *config)
{
    struct hone_point point = point_of(surrogate, config);
    double expected = add_trends(surrogate, &point);
    surrogate->best = fmax(surrogate->best, expected + hone_gp_mean(surrogate->speed, &point));
    hone_gp_assume(surrogate->speed, &point);
}

double hone_surrogate_worth(const struct hone_surrogate *surrogate, const struct hone_config *config)
{
    struct hone_point point = point_of(surrogate, config);
    double chance = surrogate->has_failures ? (1 + hone_gp_mean(surrogate->failure, &point)) / 2 : 1;
    double expected = add_trends(surrogate, &point);
    struct hone_forecast forecast = hone_gp_forecast(surrogate->speed, &point);
    double z = (expected + forecast.mean - surrogate->best - MARGIN) / forecast.deviation;
    double improvement = forecast.deviation * (z * erfc(-z / M_SQRT2) / 2 + exp(-z * z / 2) / sqrt(2 * M_PI));
    /* The chance is cubed because a failure teaches nothing of speed, so its surroundings stay tempting. */
    return improvement * pow(fmin(fmax(chance, 0.02), 1), 3);
}
