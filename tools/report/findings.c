#include "tools/report/findings.h"

#include <stdio.h>

#define MESSAGE_BYTES 600

const char *const cli_finding_names[CLI_FINDING_COUNT] = { "wrong",     "crashing", "withdrawn", "slower",
                                                           "no_winner", "stale",    "changed",   "faster",
                                                           "improved",  "noisy",    "new" };

cJSON *cli_finding_in(const cJSON *row, enum cli_finding kind)
{
    cJSON *finding;
    cJSON_ArrayForEach (finding, hone_json_get(row, "findings"))
        if (hone_json_is(finding, "kind", cli_finding_names[kind]))
            return finding;
    return NULL;
}

cJSON *cli_finding_add(cJSON *row, enum cli_finding kind, const char *message)
{
    char text[MESSAGE_BYTES];
    cJSON *findings = hone_json_get(row, "findings");
    cJSON_Delete(cJSON_DetachItemViaPointer(findings, cli_finding_in(row, kind)));
    cJSON *finding = hone_json_push_object(findings);
    snprintf(text, sizeof text, "%s", message ? message : "");
    cJSON_AddStringToObject(finding, "kind", cli_finding_names[kind]);
    cJSON_AddStringToObject(finding, "message", text);
    return finding;
}
