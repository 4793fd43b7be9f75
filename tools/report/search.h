/* tools/report/search.h: what a problem's trials show, in a size that does not grow with their number. */
#ifndef HONE_TOOLS_REPORT_SEARCH_H
#define HONE_TOOLS_REPORT_SEARCH_H

#include "store/review.h"

/* Times are in ns, and a point is [trial number, time].
 *   "trials", "failed", "imported"   counts
 *   "curve"                          the points at which the best time fell
 *   "dots"                           points taken evenly from all correct trials
 *   "histogram"                      {"low", "high", "counts"}, in bins of equal ratio; null without correct trials
 *   "operations"                     [{"operation", "trials", "best_ns"}…], the fastest first
 *   "params"                         cli_importance() for the "studied" operation: `operation`, or else the fastest
 *   "failures"                       cli_failures_take()
 * On failure, returns NULL. */
cJSON *cli_describe_search(const struct hone_review *review, struct hone_site site, const char *operation,
                           struct hone_error *err);

#endif
