/* answers/vote.h: choosing among the configs that several tuned shapes offer to a shape among them.
 *
 * A config's regret at a neighbour is the logarithm of its time there over the winner's. Where it was not tried, the
 * configs like it that were tried bound its regret. To that is added its growth in waves on the way to the shape asked
 * for. The least sum over the neighbours, weighted by nearness, wins. */
#ifndef HONE_ANSWERS_VOTE_H
#define HONE_ANSWERS_VOTE_H

#include "answers/pool.h"
#include "store/lookup.h"

struct hone_voter {
    const struct hone_op_config *entry;
    const struct hone_neighbour *neighbour;
    cJSON *answer; /* as hone_store_answer() gives it */
    bool stale;
};

struct hone_nominee {
    struct hone_binding binding;
    cJSON *config;                       /* that the binding borrows from */
    double time_ns[HONE_MAX_NEIGHBOURS]; /* by voter: NAN where it was not tried, and 0 where it failed */
    const struct hone_neighbour *lender; /* the nearest that has timed it */
};

struct hone_vote {
    struct hone_pool *pool;
    struct hone_voter voters[HONE_MAX_NEIGHBOURS];
    struct hone_nominee nominees[HONE_MAX_NEIGHBOURS];
    size_t voter_count, nominee_count;
};

/* Trials of an earlier version of an operation count only where the voter's answer is of that version. */
bool hone_voter_counts(const struct hone_voter *voter, const struct hone_operation *op, const char *identity);

/* Visits a voter's winner, and then its other correct trials, fastest first, until `*done` is set or `most` have been
 * read. `op` is the current version of the trial's operation, and NULL for a trial that does not count. */
typedef enum hone_status hone_trial_visit_fn(void *context, const struct hone_operation *op,
                                             const struct hone_history_row *row, bool *done, struct hone_error *err);
enum hone_status hone_voter_read(struct hone_pool *pool, const struct hone_voter *voter, int64_t most,
                                 hone_trial_visit_fn *visit, void *context, struct hone_error *err);

/* The config among the voter's fastest that promises most on `problem`, once its growth in waves is counted. `*config`
 * is the caller's to delete, and NULL where the winner's operation declares no tiles. */
enum hone_status hone_voter_favourite(struct hone_pool *pool, const struct hone_voter *voter,
                                      const struct hone_problem *problem, const struct hone_operation **op,
                                      cJSON **config, struct hone_error *err);

/* There must be a nominee. Among equals the first wins. */
enum hone_status hone_vote_elect(const struct hone_vote *vote, const struct hone_nominee **elected,
                                 struct hone_error *err);

#endif
