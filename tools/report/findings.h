/* tools/report/findings.h: what a report has to say of a problem, as the "findings" of its row. */
#ifndef HONE_TOOLS_REPORT_FINDINGS_H
#define HONE_TOOLS_REPORT_FINDINGS_H

#include "core/json.h"

/* The gravest first. page/findings.js words them. */
enum cli_finding {
    CLI_FINDING_WRONG,
    CLI_FINDING_CRASHING,
    CLI_FINDING_WITHDRAWN, /* other than by a check */
    CLI_FINDING_SLOWER,
    CLI_FINDING_NO_WINNER,
    CLI_FINDING_STALE,
    CLI_FINDING_CHANGED,
    CLI_FINDING_FASTER, /* From here on they need no attention. */
    CLI_FINDING_IMPROVED,
    CLI_FINDING_NOISY,
    CLI_FINDING_NEW,
    CLI_FINDING_COUNT
};

extern const char *const cli_finding_names[CLI_FINDING_COUNT];

/* Gives {"kind", "message"} in the row, in place of any other of its kind. `message` may be NULL, and is cut short. */
cJSON *cli_finding_add(cJSON *row, enum cli_finding kind, const char *message);

/* The row's finding of that kind, or NULL. */
cJSON *cli_finding_in(const cJSON *row, enum cli_finding kind);

#endif
