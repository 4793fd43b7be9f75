/* daemon/search/search.h: chooses which configs to try, by ask and tell. It knows nothing of devices or SQL. */
#ifndef HONE_DAEMON_SEARCH_H
#define HONE_DAEMON_SEARCH_H

#include "core/space.h"

#define HONE_MAX_PRIORS 4

/* A config of one of the competing operations. */
struct hone_candidate {
    size_t arm;
    struct hone_config config;
};

struct hone_arm {
    struct hone_space *space;
    bool suited; /* its operation expects to do well on this problem */
};

struct hone_search_options {
    const struct hone_strategy *strategy;
    uint64_t seed;
    double trials;   /* the budget, or 0 */
    bool timed;      /* the clock may end the search before its trials do */
    bool open_ended; /* there is no budget of any kind, so the strategy decides when to stop */
};

/* A trial of another problem or device. Its values are listed, but the config need not be valid here. */
struct hone_prior_trial {
    struct hone_candidate candidate;
    double time_ns;
};

struct hone_search;

const struct hone_strategy *hone_strategy_find(const char *name, struct hone_error *err);

/* Borrows the arms' spaces. Arms are in order of preference. NULL when memory runs out. */
struct hone_search *hone_search_new(const struct hone_arm *arms, size_t count, struct hone_search_options options);
void hone_search_free(struct hone_search *search); /* Accepts NULL. */

/* Recommends a valid candidate, such as the winner of a similar problem, to the strategies that take advice. */
void hone_search_hint(struct hone_search *search, const struct hone_candidate *candidate);

/* Gives correct trials that were timed on one other problem or device. The fastest valid one becomes a hint, and the
 * model follows them all for as long as its own trials agree. Call it before the first ask, the likest first. */
void hone_search_prior(struct hone_search *search, const struct hone_prior_trial *trials, size_t count);

/* A valid candidate that has been neither asked for nor told. Several may be asked for before any is told. False when
 * the search is over. */
bool hone_search_ask(struct hone_search *search, struct hone_candidate *candidate);

/* `time_ns` is 0 for a failure. The candidate need not have been asked for. */
void hone_search_tell(struct hone_search *search, const struct hone_candidate *candidate, double time_ns);

/* Whether the candidate has been neither asked for nor told. */
bool hone_search_is_new(const struct hone_search *search, const struct hone_candidate *candidate);

/* Whether the search will try the same configs whatever it is told. */
bool hone_search_is_blind(const struct hone_search *search);

/* How many trials the whole search is likely to take. */
double hone_search_length(const struct hone_search *search);

#endif
