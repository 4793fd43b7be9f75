/* proto/formats/plan.h: the plan of a nightly run, as docs/nightly.md describes it. */
#ifndef HONE_PROTO_FORMATS_PLAN_H
#define HONE_PROTO_FORMATS_PLAN_H

#include "core/json.h"

#include <limits.h>

/* The suite that a night makes of the recorded misses. No suite of a plan may have this name. */
#define HONE_MISSES_SUITE "misses"

struct hone_night_plan {
    char path[PATH_MAX];                    /* absolute and free of links: it tells plans apart */
    char name[128];                         /* the file's stem, unless the plan gives one */
    int start;                              /* minutes after local midnight, or -1 if the plan gives none */
    double window;                          /* seconds */
    bool misses;                            /* whether to tune them */
    char report[PATH_MAX], junit[PATH_MAX]; /* absolute, or empty */
    cJSON *slurm;                           /* the object as it is written, or NULL */

    /* [{"name", "operations": [text…], "shapes": [file or object…], "settings": ["NAME=VALUE"…], "devices": [id…],
     * "weight", "options": {members of `submit`}}…], with absolute paths. A suite that is written wrongly is
     * {"name", "fault": the message}, so that the others can still run. */
    cJSON *suites;
};

/* Opens no file but the plan's. An error names the file and the field. Clear the plan afterwards, even on failure. */
enum hone_status hone_night_plan_read(const char *path, struct hone_night_plan *plan, struct hone_error *err);
void hone_night_plan_clear(struct hone_night_plan *plan);

#endif
