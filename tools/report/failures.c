#include "tools/report/failures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXAMPLES 3
#define LOG_BYTES 4096

struct headline {
    char text[240];
};

static struct headline find_headline(const char *log)
{
    struct headline headline;
    const char *start = hone_first_error_line(log);
    snprintf(headline.text, sizeof headline.text, "%.*s", (int)strcspn(start, "\n"), start);
    return headline;
}

static struct hone_label find_likeness(const char *status, struct headline headline)
{
    struct hone_label likeness = { "" };
    char *rest = headline.text;
    hone_append(likeness.text, sizeof likeness.text, "%s", status);
    for (const char *word; (word = strtok_r(rest, " \t", &rest));)
        if (!strpbrk(word, "0123456789/"))
            hone_append(likeness.text, sizeof likeness.text, " %s", word);
    return likeness;
}

static cJSON *open_group(const struct hone_review_trial *trial, const char *headline)
{
    char log[LOG_BYTES];
    cJSON *json = cJSON_CreateObject();
    snprintf(log, sizeof log, "%s", trial->message);
    cJSON_AddStringToObject(json, "status", trial->status);
    cJSON_AddStringToObject(json, "headline", headline);
    cJSON_AddStringToObject(json, "log", log);
    cJSON_AddArrayToObject(json, "examples");
    return json;
}

void cli_failures_add(struct cli_failures *failures, const struct hone_review_trial *trial)
{
    struct headline headline = find_headline(trial->message);
    struct hone_label likeness = find_likeness(trial->status, headline);
    size_t at = 0;
    while (at < failures->count && strcmp(failures->groups[at].likeness.text, likeness.text) != 0)
        at++;
    if (at == HONE_COUNT(failures->groups))
        return;
    struct cli_failure_group *group = &failures->groups[at];
    if (at == failures->count) {
        *group = (struct cli_failure_group){ likeness, 0, open_group(trial, headline.text) };
        failures->count++;
    }
    if (++group->count <= EXAMPLES) {
        cJSON *example = hone_json_push_object(hone_json_get(group->json, "examples"));
        cJSON_AddStringToObject(example, "operation", trial->operation);
        hone_json_put(example, "config", cJSON_Parse(trial->config));
    }
}

static int by_size(const void *left, const void *right)
{
    const struct cli_failure_group *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : strcmp(a->likeness.text, b->likeness.text);
}

cJSON *cli_failures_take(struct cli_failures *failures)
{
    cJSON *list = cJSON_CreateArray();
    qsort(failures->groups, failures->count, sizeof *failures->groups, by_size);
    for (size_t i = 0; i < failures->count; i++) {
        cJSON *json = failures->groups[i].json;
        cJSON_AddNumberToObject(json, "count", (double)failures->groups[i].count);
        if (i >= CLI_FAILURE_GROUPS || !cJSON_AddItemToArray(list, json))
            cJSON_Delete(json);
    }
    failures->count = 0;
    return list;
}
