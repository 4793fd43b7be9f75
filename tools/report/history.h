/* tools/report/history.h: a problem's history, as the page holds it. */
#ifndef HONE_TOOLS_REPORT_HISTORY_H
#define HONE_TOOLS_REPORT_HISTORY_H

#include "core/json.h"

#define CLI_HISTORY_ROWS 100

/* `history` is from hone_review_history(), and `row` has its winner. The row gets
 *   "findings"    from the news
 *   "trend"       the last few times
 *   "latest_ns"   the winner's last time, if the history ends with it
 *   "change"      of the last check among the news
 * and the details get
 *   "history"     [[at, verdict or event, time, low, high]…], with null times for a failure
 *   "events"      the last few rows that are more than a routine check, the latest first */
void cli_add_history(const cJSON *history, cJSON *row, cJSON *details);

#endif
