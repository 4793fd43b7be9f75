/* tools/progress.h: a job's progress on standard error: a few lines redrawn in place on a terminal, and a plain line
 * now and then elsewhere. Zeroed, it has shown nothing. */
#ifndef HONE_TOOLS_PROGRESS_H
#define HONE_TOOLS_PROGRESS_H

#include "core/json.h"

struct cli_progress {
    cJSON *latest;
    double received, shown; /* when, by hone_now() */
    bool unseen;            /* `latest` has not been shown */
    double shown_done;      /* problems that were done at the last plain line */
    bool shown_queued, shown_obstacle;
    int lines; /* on the terminal now */
};

/* `update` is a progress notification's params, or NULL when only time has passed. */
void cli_progress_show(struct cli_progress *progress, const cJSON *update);

/* Takes the display off the terminal and forgets it. */
void cli_progress_clear(struct cli_progress *progress);

#endif
