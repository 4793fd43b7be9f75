/* daemon/search/surrogate.h: what one operation's untried configs are likely to be worth. */
#ifndef HONE_DAEMON_SEARCH_SURROGATE_H
#define HONE_DAEMON_SEARCH_SURROGATE_H

#include "daemon/search/history.h"

struct hone_surrogate;

/* Borrows `space`. `priors` are histories of other problems or devices. NULL when memory runs out. */
struct hone_surrogate *hone_surrogate_new(const struct hone_space *space, const struct hone_history *priors,
                                          size_t prior_count);
void hone_surrogate_free(struct hone_surrogate *surrogate); /* Accepts NULL. */

/* Learns from a history that has a correct trial. The work is bounded, however long the history. */
void hone_surrogate_fit(struct hone_surrogate *surrogate, const struct hone_history *history);

/* Until the next fit, counts on `config` being tried, which makes those like it worth less. */
void hone_surrogate_assume(struct hone_surrogate *surrogate, const struct hone_config *config);

/* The expected improvement on the best trial, in units that compare only within one fit. */
double hone_surrogate_worth(const struct hone_surrogate *surrogate, const struct hone_config *config);

#endif
