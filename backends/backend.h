/* backends/backend.h: a back end lists devices and runs trials on one. proto/worker.h gives each step's meaning.
 *
 * A status other than HONE_OK blames the problem or the device. A config's own failure goes in its outcome, which
 * arrives zeroed. Every slot but `prebuild` is required, and all of them block. */
#ifndef HONE_BACKENDS_BACKEND_H
#define HONE_BACKENDS_BACKEND_H

#include "backends/rounds.h"
#include "core/binding.h"

struct hone_backend {
    const char *name; /* what its device ids start with, before the colon */

    /* Appends to the array `devices`. With none, the error gives the cause and the remedy. */
    enum hone_status (*list)(cJSON *devices, struct hone_error *err);

    /* Returns the state that the other slots take, which borrows `worker`; or NULL. */
    void *(*open)(const char *id, struct hone_worker *worker, struct hone_device_info *info, struct hone_error *err);

    /* Replaces the problem. `lead` stays valid until the next load; after a failure, no problem is loaded. */
    enum hone_status (*load)(void *state, const struct hone_binding *lead, struct hone_error *err);

    enum hone_status (*reference)(void *state, const struct hone_binding *config, struct hone_outcome *outcome,
                                  struct hone_error *err);
    void (*prebuild)(void *state, const struct hone_binding *configs, size_t count); /* or NULL */
    enum hone_status (*check)(void *state, const struct hone_binding *config, struct hone_outcome *outcome,
                              struct hone_error *err);

    /* Passes over a config whose outcome has already failed. If the schedule has a canary, `outcomes` has one more
     * for it, which a back end without one leaves alone. */
    enum hone_status (*time)(void *state, const struct hone_binding *configs, size_t count,
                             const struct hone_round_schedule *schedule, struct hone_outcome *outcomes,
                             struct hone_error *err);

    void (*close)(void *state); /* Accepts NULL. */
};

extern const struct hone_backend *const hone_backends[];
extern const size_t hone_backend_count;

/* The back end of a device id such as "opencl:0", or NULL. */
const struct hone_backend *hone_backend_of(const char *id, struct hone_error *err);

#endif
