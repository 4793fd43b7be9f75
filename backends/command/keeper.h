/* backends/command/keeper.h: the process that starts a worker's commands.
 *
 * A worker ends by SIGKILL, at a deadline or with the daemon, and cannot tidy up. Its keeper lives in another session,
 * sees their socket close, kills whatever is running, removes the scratch folder and exits. */
#ifndef HONE_BACKENDS_COMMAND_KEEPER_H
#define HONE_BACKENDS_COMMAND_KEEPER_H

#include "backends/command/child.h"
#include "backends/command/scratch.h"
#include "backends/worker.h"

#include <sys/types.h>

struct hone_keeper {
    pid_t pid;
    int socket;
    struct hone_scratch scratch;
};

/* Also creates the scratch folder. After a failure there is nothing to stop. */
enum hone_status hone_keeper_start(struct hone_keeper *keeper, const struct hone_worker *worker,
                                   struct hone_error *err);

/* Blocks until the order, as for hone_child_run(), has been carried out. False if the keeper has died, which stops it.
 */
bool hone_keeper_run(struct hone_keeper *keeper, const cJSON *order, struct hone_child_report *report);

/* Returns once every command and the scratch folder are gone. Accepts one that has stopped. */
void hone_keeper_stop(struct hone_keeper *keeper);

#endif
