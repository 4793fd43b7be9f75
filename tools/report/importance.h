/* tools/report/importance.h: which parameters of one operation explain its times. */
#ifndef HONE_TOOLS_REPORT_IMPORTANCE_H
#define HONE_TOOLS_REPORT_IMPORTANCE_H

#include "core/json.h"

#define CLI_IMPORTANCE_PARAMS 8
#define CLI_IMPORTANCE_VALUES 8

struct cli_timed_config {
    const char *config; /* a JSON object */
    double ns;
};

/* [{"name", "share", "distinct", "values": [{"value", "trials", "best_ns"}…]}…] of the parameters that varied, the
 * greatest share and the fastest value first, cut to the limits above. NULL when memory runs out.
 *
 * A share is of the variance of log time. Parameters are taken greedily, each explaining only what those before it
 * left, so one that a search merely moved along with another gets no credit and the shares sum to 1 at most. What
 * chance alone would explain is deducted. */
cJSON *cli_importance(const struct cli_timed_config *trials, size_t count);

#endif
