/* daemon/search/features.h: configs as points, between which a model can measure distance. */
#ifndef HONE_DAEMON_SEARCH_FEATURES_H
#define HONE_DAEMON_SEARCH_FEATURES_H

#include "core/space.h"

#define HONE_MAX_FEATURES 96

struct hone_features {
    size_t count;
    struct hone_feature {
        const struct feature_kind *kind;
        size_t params[2];
        double low, scale;
    } items[HONE_MAX_FEATURES];
    float relevance[HONE_MAX_FEATURES]; /* how much each is expected to matter, before any trial */
};

/* Chooses features by the parameters' values alone, never by their names. */
void hone_features_choose(struct hone_features *features, const struct hone_space *space);

/* Writes features->count numbers. Two values of a feature are wholly unlike once they are 1 or more apart. */
void hone_features_of(const struct hone_features *features, const struct hone_space *space,
                      const struct hone_config *config, float *x);

/* How many of the config's sizes are powers of two. */
size_t hone_roundness(const struct hone_space *space, const struct hone_config *config);

#endif
