/* daemon/search/strategy.h: what a strategy provides and may use. Private to daemon/search/. */
#ifndef HONE_DAEMON_SEARCH_STRATEGY_H
#define HONE_DAEMON_SEARCH_STRATEGY_H

#include "core/random.h"
#include "daemon/search/search.h"
#include "daemon/search/surrogate.h"

#define MAX_HINTS 16
#define MAX_PENDING 16
#define SHORTLIST 48

struct arm {
    struct hone_space *space;
    bool suited;
    bool default_offered, cursor_started, spent;
    struct hone_history history, priors[HONE_MAX_PRIORS];
    size_t prior_count;

    struct hone_surrogate *surrogate; /* or NULL until it is needed */
    size_t fitted;                    /* the length of the history that it has seen */
    struct prospect {
        struct hone_config config;
        double worth;
    } shortlist[SHORTLIST];
    size_t shortlisted, taken;

    struct hone_observation walker; /* where annealing stands; nowhere while its time is 0 */
    size_t walked;                  /* trials that it has accepted or refused */
};

struct hone_search {
    struct hone_search_options options;
    struct arm *arms;
    size_t arm_count;
    double valid; /* configs in all arms */
    uint64_t random;

    struct hone_candidate pending[MAX_PENDING]; /* asked for and not yet told, as far as there is room */
    size_t pending_count;
    size_t observation_count;
    double best_ns;
    size_t last_gain; /* the number of observations when the best last improved by more than noise */

    struct hone_candidate hints[MAX_HINTS];
    size_t hint_count, hints_offered;

    uint64_t *seen; /* an open-addressed set of candidates' hashes */
    size_t seen_count, seen_capacity;
    bool out_of_memory;
};

struct hone_strategy {
    const char *name;
    /* Proposes a valid candidate that is new; false when it has none. */
    bool (*propose)(struct hone_search *search, struct hone_candidate *candidate);
    /* Without a budget, the search stops after this many trials with no gain, and half as many more as the last
     * gain took to find; 0 for never. */
    size_t patience;
};

bool hone_propose_in_order(struct hone_search *search, struct hone_candidate *candidate);
bool hone_propose_random(struct hone_search *search, struct hone_candidate *candidate);
bool hone_propose_local(struct hone_search *search, struct hone_candidate *candidate);
bool hone_propose_annealed(struct hone_search *search, struct hone_candidate *candidate);
bool hone_propose_bred(struct hone_search *search, struct hone_candidate *candidate);
bool hone_propose_modelled(struct hone_search *search, struct hone_candidate *candidate);

/* The defaults of the suited arms, the hints, then the other arms' defaults. */
bool hone_propose_start(struct hone_search *search, struct hone_candidate *candidate);

/* A new candidate of one arm, at random. */
bool hone_propose_in_arm(struct hone_search *search, size_t arm, struct hone_candidate *candidate);

/* Whether every config is going to be tried, so that their order is of no account. */
bool hone_search_is_whole(const struct hone_search *search);

uint64_t hone_search_hash(const struct hone_search *search, const struct hone_candidate *candidate); /* Never 0. */

/* moves.c */

/* At random, favouring the arms that have been fast or are little known. */
size_t hone_search_choose_arm(struct hone_search *search);

/* One of the `among` fastest trials, the faster the likelier. The history must have a correct one. */
const struct hone_observation *hone_search_good_trial(struct hone_search *search, const struct hone_history *history,
                                                      size_t among);

/* Changes a parameter, to a value close by if `near`, giving a valid candidate that need not be new. False, with the
 * candidate as it was, if this attempt found none. */
bool hone_search_move(struct hone_search *search, struct hone_candidate *candidate, bool near);

#endif
