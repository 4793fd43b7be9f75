/* tools/misses.h: listing the misses, and turning them into jobs. */
#ifndef HONE_TOOLS_MISSES_H
#define HONE_TOOLS_MISSES_H

#include "tools/cli.h"

/* misses.c: `request` is from cli_operations_request(). */

/* The result of the `misses` method for the request's operations and device. The caller deletes it. */
enum hone_status cli_fetch_misses(struct cli *cli, const cJSON *request, cJSON **result, struct hone_error *err);

/* The "kind/subkind" of an operation that the request sends. */
struct cli_subkind {
    char text[256];
};
struct cli_subkind cli_subkind_of(const cJSON *document);

/* A note for each miss that has a message. */
void cli_explain_untunable(const cJSON *misses);

/* miss_jobs.c */

/* A copy of the request with only that subkind's operations. The caller deletes it. */
cJSON *cli_request_for_subkind(const cJSON *request, const char *subkind);

/* {"jobs": [the params of `submit`…], "skipped": [misses that cannot be tuned…], "postponed": how many the request's
 * time leaves for another run}, from a list of misses, most valuable first. There is a job for each subkind and
 * device, in the order of their first misses. NULL when memory runs out. */
cJSON *cli_plan_miss_jobs(const cJSON *request, const cJSON *misses);

/* tune_misses.c */

enum hone_status cli_tune_misses(struct cli *cli, struct hone_error *err);
enum hone_status cli_submit_misses(struct cli *cli, struct hone_error *err);

#endif
