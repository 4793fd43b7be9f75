/* daemon/search/gp.h: Gaussian-process regression on a bounded number of points, which learns what features matter. */
#ifndef HONE_DAEMON_SEARCH_GP_H
#define HONE_DAEMON_SEARCH_GP_H

#include "daemon/search/features.h"

#define HONE_GP_POINTS 160
#define HONE_GP_TRENDS 4

/* Unused entries are zero. */
struct hone_point {
    float x[HONE_MAX_FEATURES];
    float trends[HONE_GP_TRENDS]; /* the target may follow each of these, with a slope that the data decide */
};

struct hone_forecast {
    double mean, deviation;
};

struct hone_gp;

/* Release it with free(). NULL when memory runs out. */
struct hone_gp *hone_gp_new(const struct hone_features *features);

/* How much a feature has turned out to matter. */
double hone_gp_relevance(const struct hone_gp *gp, size_t feature);

/* Changes how much it was expected to, and the estimate in proportion. */
void hone_gp_expect(struct hone_gp *gp, size_t feature, double relevance);

/* Replaces the data, whose targets should vary by about 1, and takes `steps` more steps towards the likeliest
 * hyperparameters. */
void hone_gp_fit(struct hone_gp *gp, const struct hone_point *points, const double *targets, size_t count, int steps);

/* Until the next fit, takes its own forecast at `point` as measured. Does nothing when there is no room. */
void hone_gp_assume(struct hone_gp *gp, const struct hone_point *point);

struct hone_forecast hone_gp_forecast(const struct hone_gp *gp, const struct hone_point *point);
double hone_gp_mean(const struct hone_gp *gp, const struct hone_point *point); /* The same mean, for less work. */

#endif
