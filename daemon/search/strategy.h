/* daemon/search/strategy.h: what a strategy provides and may use. Private to daemon/search/. */
#ifndef HONE_DAEMON_SEARCH_STRATEGY_H
#define HONE_DAEMON_SEARCH_STRATEGY_H

#include "core/random.h"
#include "daemon/search/search.h"

#define MAX_HINTS 16

struct observation {
    struct hone_candidate candidate;
    double time_ns; /* 0 for a failure */
};

struct arm {
    struct hone_space *space;
    bool suited;
    bool default_offered, cursor_started, spent;
    double best_ns; /* or 0 */
};

struct hone_search {
    struct hone_search_options options;
    struct arm *arms;
    size_t arm_count;
    double valid; /* configs in all arms */
    uint64_t random;

    struct observation *observations;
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
    /* Without a budget, the search stops after this many trials with no gain; 0 for never. */
    size_t patience;
};

bool hone_propose_in_order(struct hone_search *search, struct hone_candidate *candidate);
bool hone_propose_random(struct hone_search *search, struct hone_candidate *candidate);
bool hone_propose_local(struct hone_search *search, struct hone_candidate *candidate);

/* The defaults of the suited arms, the hints, then the other arms' defaults. */
bool hone_propose_start(struct hone_search *search, struct hone_candidate *candidate);

/* A new candidate of one arm, at random. */
bool hone_propose_in_arm(struct hone_search *search, size_t arm, struct hone_candidate *candidate);

#endif
