/* tools/report/report.h: one self-contained HTML page on a night, a job or the whole store; see docs/report.md. */
#ifndef HONE_TOOLS_REPORT_REPORT_H
#define HONE_TOOLS_REPORT_REPORT_H

#include "core/json.h"

#define CLI_REPORT_LAST_NIGHT (-1)

/* At most one is set. Zeroed, it is the whole store. */
struct cli_report_scope {
    int64_t night, job;
};

/* Reads this user's store in one snapshot, without the daemon, and puts the page at `path` as cli_file_replace() does.
 * Conclude a night first, since the page shows its summary. Prints nothing. HONE_NOT_FOUND if there is no such night
 * or job. Unless `digest` is NULL, it gets what `hone report --json` prints, for the caller to delete. */
enum hone_status cli_report_write(struct cli_report_scope scope, const char *path, cJSON **digest,
                                  struct hone_error *err);

#endif
