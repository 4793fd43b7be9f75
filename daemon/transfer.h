/* daemon/transfer.h: gives a search what the store knows of its operations on other problems, devices and drivers. */
#ifndef HONE_DAEMON_TRANSFER_H
#define HONE_DAEMON_TRANSFER_H

#include "daemon/search/search.h"
#include "store/store.h"

/* `arms` are those of `search`, and `place` says where its own trials go. Blocks on disk. */
enum hone_status hone_transfer(struct hone_store *store, const struct hone_trial_place *place,
                               const struct hone_problem *problem, const struct hone_arm *arms, size_t arm_count,
                               struct hone_search *search, struct hone_error *err);

#endif
