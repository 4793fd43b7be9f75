/* backends/command/step.h: runs one of a config's commands, and says what its ending means for the trial. */
#ifndef HONE_BACKENDS_COMMAND_STEP_H
#define HONE_BACKENDS_COMMAND_STEP_H

#include "backends/command/keeper.h"
#include "core/trial.h"

/* Where a config's commands run. */
struct hone_step_site {
    struct hone_worker *worker;
    struct hone_keeper *keeper;
    const struct hone_binding *config;
    char folder[PATH_MAX + sizeof(struct hone_hash)];
};

/* Fails `outcome` and returns false, or succeeds; so does a step that the operation lacks. Only HONE_STEP_RUN sets
 * `*ns`, to a positive and finite time. */
bool hone_step_take(const struct hone_step_site *site, enum hone_step step, double *ns, struct hone_outcome *outcome);

#endif
