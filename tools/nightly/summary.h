/* tools/nightly/summary.h: a night's summary, for people and for CI. */
#ifndef HONE_TOOLS_NIGHTLY_SUMMARY_H
#define HONE_TOOLS_NIGHTLY_SUMMARY_H

#include "core/json.h"

#include <stdio.h>

/* Whether the finding is a regression, or a problem that could not be tuned. */
bool night_finding_fails(const cJSON *finding);

/* Whether there is such a finding, or a failed suite. */
bool night_has_failed(const cJSON *summary);

/* "the driver changed", or "" if the finding has no cause. */
const char *night_cause(const cJSON *finding);

/* The object's "seconds". */
struct hone_label night_format_seconds(const cJSON *object);

/* "night 3 of lab ended after 2h10m of 4h00m: 2 regressions" */
struct hone_pairs night_headline(const cJSON *summary);

/* The findings and failed suites alone, or all of it. */
void night_show_attention(const cJSON *summary);
void night_show_summary(const cJSON *summary);

/* junit.c: for cli_file_replace(). The summary must still have its "passed". */
enum hone_status night_write_junit(FILE *file, void *summary, struct hone_error *err);

#endif
