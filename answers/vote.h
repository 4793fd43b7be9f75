/* answers/vote.h: which config the trial histories of several tuned shapes favour for a shape among them.
 *
 * A config's regret at a neighbour is the logarithm of its time there over the winner's. Where it was not tried, the
 * configs most like it that were tried stand in. Its score is the mean of its regrets, weighted by nearness. */
#ifndef HONE_ANSWERS_VOTE_H
#define HONE_ANSWERS_VOTE_H

#include "core/region.h"
#include "store/lookup.h"

/* The most trials that one neighbour may record. */
#define HONE_MAX_HISTORY 256

struct hone_nominee {
    const struct hone_operation *op;
    const char *config; /* as JSON */
    const float *features;
    float regrets[HONE_MAX_NEIGHBOURS];                            /* NAN where it was not tried */
    enum { HONE_UNEXAMINED, HONE_ELIGIBLE, HONE_BARRED } standing; /* the caller's to set */
    double score;
};

/* A power of two, and twice the most nominees. */
#define HONE_VOTE_SLOTS (2 * HONE_MAX_NEIGHBOURS * HONE_MAX_HISTORY)

/* Zeroed, it is empty. */
struct hone_vote {
    struct hone_voter {
        double weight, winner_ns;
        struct hone_nominee *tried[HONE_MAX_HISTORY]; /* in the order recorded */
        size_t count;
    } voters[HONE_MAX_NEIGHBOURS];
    struct hone_nominee *by_config[HONE_VOTE_SLOTS];
    struct hone_region region;
};

/* Adds a correct trial to a voter's history, unless `config` does not fit `op`, which may be NULL. The winner comes
 * first, and the rest fastest first. False when memory runs out. */
bool hone_vote_record(struct hone_vote *vote, size_t voter, const struct hone_operation *op, const char *config,
                      double time_ns);

/* What a neighbour at this distance counts for. */
double hone_vote_weight(double distance);

/* The lower the better. */
double hone_vote_score(const struct hone_vote *vote, const struct hone_nominee *nominee);

#endif
