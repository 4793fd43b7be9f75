/* Adding up the outcomes of a night's devices, or of its machines. */
#include "tools/nightly/lane.h"

#include <math.h>
#include <string.h>

cJSON *cli_outcome_new(void)
{
    static const char *const lists[] = { "findings", "failed_suites", "suites", "passed" };
    static const char *const totals[] = { "problems", "left", "trials", "seconds" };
    cJSON *outcome = cJSON_CreateObject();
    cJSON_AddStringToObject(outcome, "state", "done");
    for (size_t i = 0; i < HONE_COUNT(lists); i++)
        cJSON_AddArrayToObject(outcome, lists[i]);
    cJSON *phases = cJSON_AddObjectToObject(outcome, "phases");
    for (size_t p = 0; p < HONE_COUNT(night_phases); p++) {
        cJSON *phase = cJSON_AddObjectToObject(phases, night_phases[p].key);
        for (size_t i = 0; i < HONE_COUNT(totals); i++)
            cJSON_AddNumberToObject(phase, totals[i], 0);
    }
    return outcome;
}

void cli_outcome_fail(cJSON *outcome, const char *suite, const char *device, const char *message)
{
    const cJSON *earlier;
    cJSON *list = hone_json_get(outcome, "failed_suites"), *failure = cJSON_CreateObject();
    cJSON_AddStringToObject(failure, "suite", suite);
    hone_json_put(failure, "device", device ? cJSON_CreateString(device) : NULL);
    cJSON *text = cJSON_AddStringToObject(failure, "message", message);
    bool known = false;
    if (text)
        hone_mend_utf8(text->valuestring);
    cJSON_ArrayForEach (earlier, list)
        known |= cJSON_Compare(earlier, failure, true);
    if (known || !cJSON_AddItemToArray(list, failure))
        cJSON_Delete(failure);
}

static void add_numbers(cJSON *total, const cJSON *part)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, part) {
        double sum = hone_json_number(total, member->string, 0) + member->valuedouble;
        if (cJSON_IsNumber(member))
            hone_json_put(total, member->string, cJSON_CreateNumber(round(sum * 1e3) / 1e3));
    }
}

static void add_suite(cJSON *suites, const cJSON *part)
{
    cJSON *suite;
    cJSON_ArrayForEach (suite, suites)
        if (hone_json_same(suite, part, "suite") && hone_json_same(suite, part, "device"))
            break;
    if (!suite) {
        suite = hone_json_push_object(suites);
        hone_json_put_copy(suite, "suite", hone_json_get(part, "suite"));
        hone_json_put_copy(suite, "device", hone_json_get(part, "device"));
    }
    add_numbers(suite, part);
}

void cli_outcome_add(cJSON *total, const cJSON *part)
{
    static const char *const lists[] = { "findings", "passed" };
    const cJSON *item;
    if (strcmp(hone_json_text(part, "state", "done"), "done") != 0)
        hone_json_put_copy(total, "state", hone_json_get(part, "state"));
    for (size_t i = 0; i < HONE_COUNT(lists); i++)
        cJSON_ArrayForEach (item, hone_json_get(part, lists[i]))
            cJSON_AddItemToArray(hone_json_get(total, lists[i]), cJSON_Duplicate(item, true));
    cJSON_ArrayForEach (item, hone_json_get(part, "failed_suites"))
        cli_outcome_fail(total, hone_json_text(item, "suite", ""), hone_json_text(item, "device", NULL),
                         hone_json_text(item, "message", ""));
    cJSON_ArrayForEach (item, hone_json_get(part, "suites"))
        add_suite(hone_json_get(total, "suites"), item);
    cJSON_ArrayForEach (item, hone_json_get(part, "phases"))
        add_numbers(hone_json_get(hone_json_get(total, "phases"), item->string), item);
}
