/* backends/command/child.h: one command, from its start to the end of everything that it started. */
#ifndef HONE_BACKENDS_COMMAND_CHILD_H
#define HONE_BACKENDS_COMMAND_CHILD_H

#include "backends/command/output.h"
#include "core/json.h"

struct hone_child_report {
    int error;  /* an errno if it could not be started, else 0 */
    int status; /* as from wait() */
    double wall_ns;
    struct hone_output output; /* its tail is a string */
};

/* Runs {"argv": […], "env": {…}, "folder", "prefix"} until it exits or `lifeline` becomes readable. The caller must be
 * a subreaper with one thread, no other children, and SIGCHLD blocked. */
void hone_child_run(const cJSON *order, int lifeline, struct hone_child_report *report);

/* Kills and reaps all descendants of the caller, a subreaper, whatever group or session they have moved to. */
void hone_end_descendants(void);

#endif
