#include "tools/report/history.h"

#include "tools/report/findings.h"

#include <string.h>

#define TREND_POINTS 14
#define EVENTS 10

static const struct news {
    const char *word; /* a verdict or an event */
    enum cli_finding finding;
} news[] = { { "wrong", CLI_FINDING_WRONG },         { "crashing", CLI_FINDING_CRASHING },
             { "withdrawn", CLI_FINDING_WITHDRAWN }, { "slower", CLI_FINDING_SLOWER },
             { "replaced", CLI_FINDING_CHANGED },    { "faster", CLI_FINDING_FASTER },
             { "noisy", CLI_FINDING_NOISY },         { "tuned", CLI_FINDING_NEW } };

static const char *word_for(const cJSON *entry)
{
    return hone_json_text(entry, "verdict", hone_json_text(entry, "event", ""));
}

/* A withdrawal that follows from a check is one finding with it, and so is the winner that takes the place. */
static void add_finding(const cJSON *entry, enum cli_finding kind, cJSON *row)
{
    cJSON *failure = NULL;
    for (enum cli_finding grave = CLI_FINDING_WRONG; !failure && grave <= CLI_FINDING_WITHDRAWN; grave++)
        failure = cli_finding_in(row, grave);
    if (failure && kind == CLI_FINDING_WITHDRAWN) {
        hone_json_put(failure, "withdrawn", cJSON_CreateTrue());
    } else if (!failure || kind != CLI_FINDING_NEW) {
        cJSON *finding = cli_finding_add(row, kind, hone_json_text(entry, "message", NULL));
        hone_json_put_copy(finding, "cause", hone_json_get(entry, "cause"));
        hone_json_put_copy(finding, "change", hone_json_get(entry, "change"));
    }
}

static void read_news(const cJSON *entry, cJSON *row)
{
    bool routine = hone_json_is(entry, "cause", "search");
    for (size_t i = 0; i < HONE_COUNT(news); i++)
        if (strcmp(news[i].word, word_for(entry)) == 0)
            add_finding(entry, routine ? CLI_FINDING_IMPROVED : news[i].finding, row);
    if (hone_json_get(entry, "change") && hone_json_get(entry, "verdict"))
        hone_json_put_copy(row, "change", hone_json_get(entry, "change"));
}

static cJSON *as_point(const cJSON *entry)
{
    static const char *const times[] = { "time_ns", "low_ns", "high_ns" };
    cJSON *point = cJSON_CreateStringArray((const char *[]){ hone_json_text(entry, "at", ""), word_for(entry) }, 2);
    for (size_t i = 0; i < HONE_COUNT(times); i++)
        cJSON_AddItemToArray(point, hone_json_ns(hone_json_number(entry, times[i], 0)));
    return point;
}

static bool is_routine(const cJSON *entry)
{
    return strcmp(word_for(entry), "steady") == 0 || strcmp(word_for(entry), "first") == 0;
}

void cli_add_history(const cJSON *history, cJSON *row, cJSON *details)
{
    cJSON *trend = cJSON_AddArrayToObject(row, "trend"), *points = cJSON_AddArrayToObject(details, "history");
    cJSON *events = cJSON_AddArrayToObject(details, "events");
    const cJSON *entry, *last_timed = NULL;
    cJSON_ArrayForEach (entry, history) {
        if (hone_json_flag(entry, "news"))
            read_news(entry, row);
        cJSON_AddItemToArray(points, as_point(entry));
        if (hone_json_get(entry, "time_ns") && strcmp(word_for(entry), "withdrawn") != 0) {
            last_timed = entry;
            cJSON_AddItemToArray(trend, hone_json_ns(hone_json_number(entry, "time_ns", 0)));
            if (cJSON_GetArraySize(trend) > TREND_POINTS)
                cJSON_DeleteItemFromArray(trend, 0);
        }
        if (!is_routine(entry) || (hone_json_flag(entry, "news") && hone_json_get(entry, "message"))) {
            cJSON_InsertItemInArray(events, 0, cJSON_Duplicate(entry, true));
            cJSON_DeleteItemFromArray(events, EVENTS);
        }
    }
    if (hone_json_same_candidate(last_timed, row))
        hone_json_put_copy(row, "latest_ns", hone_json_get(last_timed, "time_ns"));
}
