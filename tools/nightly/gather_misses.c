/* The misses on a plan's devices, as suites of one subkind each. */
#include "tools/misses.h"
#include "tools/nightly/survey.h"

#include <stdio.h>
#include <string.h>

struct gathering {
    struct cli *cli;
    cJSON *sources; /* [{"request", "survey"}…] of the plan's suites whose devices are here */
    cJSON *suites;  /* by device and subkind */
    cJSON *owners;  /* for the device that a miss was asked for, the one that tunes it: identical ones list it too */
};

static const char *device_of(const cJSON *source)
{
    return hone_json_text(hone_json_get(source, "survey"), "device", "");
}

/* A suite of that subkind on the device lends its files and options. */
static cJSON *request_for(const struct gathering *gathering, const cJSON *first, const char *subkind, bool by_name)
{
    const cJSON *source;
    char backend[48];
    cJSON_ArrayForEach (source, gathering->sources) {
        const cJSON *survey = hone_json_get(source, "survey");
        if (strcmp(device_of(source), device_of(first)) == 0 &&
            hone_json_get(hone_json_get(survey, "subkinds"), subkind))
            return cli_survey_narrow(hone_json_get(source, "request"), survey, subkind);
    }
    cJSON *request = by_name ? cJSON_CreateObject() : NULL;
    snprintf(backend, sizeof backend, "%.*s", (int)strcspn(device_of(first), ":"), device_of(first));
    cJSON_AddStringToObject(request, "op", subkind);
    cJSON_AddStringToObject(request, "device", hone_json_text(hone_json_get(first, "request"), "device", backend));
    return request;
}

static void add_miss(struct gathering *gathering, const cJSON *source, const cJSON *miss)
{
    const char *subkind = hone_json_text(miss, "op", "");
    struct hone_pairs key;
    snprintf(key.text, sizeof key.text, "%s %s", device_of(source), subkind);
    cJSON *suite = hone_json_get(gathering->suites, key.text);
    if (!suite) {
        cJSON *request = request_for(gathering, source, subkind, !hone_json_get(miss, "message"));
        if (!request)
            return;
        suite = cJSON_AddObjectToObject(gathering->suites, key.text);
        cJSON_AddStringToObject(suite, "name", HONE_MISSES_SUITE);
        hone_json_put(suite, "request", request);
        cJSON_AddArrayToObject(suite, "problems");
    }
    cJSON *problem = cli_push_problem(hone_json_get(suite, "problems"), miss);
    cJSON_AddNumberToObject(problem, "weight", 1);
    cJSON_AddNumberToObject(problem, "missed_ns", hone_json_number(miss, "value_ns", 0));
}

static enum hone_status add_device(struct gathering *gathering, const cJSON *source, const cJSON *adopted,
                                   struct hone_error *err)
{
    const char *device = device_of(source);
    const cJSON *miss;
    cJSON *params = cJSON_CreateObject(), *listing;
    cJSON_AddStringToObject(params, "device", device);
    enum hone_status status = cli_call(gathering->cli, "misses", params, &listing, err);
    cJSON_ArrayForEach (miss, hone_json_get(listing, "misses")) {
        const char *asked = hone_json_text(miss, "device", "");
        if (!hone_json_get(gathering->owners, asked))
            cJSON_AddStringToObject(gathering->owners, asked, device);
        if (hone_json_is(gathering->owners, asked, device))
            add_miss(gathering, source, miss);
    }
    cJSON_ArrayForEach (miss, adopted)
        if (hone_json_is(miss, "device", device))
            add_miss(gathering, source, miss);
    cJSON_Delete(listing);
    cJSON_Delete(params);
    return status;
}

/* A suite that fails here is reported when its own turn comes. */
static void find_sources(struct gathering *gathering, const cJSON *work)
{
    const cJSON *entry;
    struct hone_error ignored;
    cJSON_ArrayForEach (entry, hone_json_get(work, "suites")) {
        cJSON *request = hone_json_get(entry, "request"), *problems = cJSON_CreateArray();
        cli_push_problem(problems, hone_json_get(entry, "problems")->child);
        cJSON *survey = cli_survey(gathering->cli, request, problems, false, &ignored);
        if (!survey)
            continue;
        cJSON *source = hone_json_push_object(gathering->sources);
        cJSON_AddItemReferenceToObject(source, "request", request);
        hone_json_put(source, "survey", survey);
    }
}

static bool is_first_on_its_device(const struct gathering *gathering, const cJSON *source)
{
    const cJSON *first = gathering->sources->child;
    while (strcmp(device_of(first), device_of(source)) != 0)
        first = first->next;
    return first == source;
}

enum hone_status cli_night_add_misses(struct cli *cli, cJSON *work, struct hone_error *err)
{
    struct gathering gathering = { cli, cJSON_CreateArray(), cJSON_CreateObject(), cJSON_CreateObject() };
    const cJSON *item;
    cJSON *params = cJSON_CreateObject(), *adopted;
    hone_json_put_copy(params, "plan", hone_json_get(work, "plan"));
    enum hone_status status = cli_call(cli, "adopted_misses", params, &adopted, err);
    find_sources(&gathering, work);
    cJSON_ArrayForEach (item, gathering.sources)
        if (status == HONE_OK && is_first_on_its_device(&gathering, item))
            status = add_device(&gathering, item, hone_json_get(adopted, "misses"), err);
    cJSON_ArrayForEach (item, gathering.suites)
        cJSON_AddItemToArray(hone_json_get(work, "suites"), cJSON_Duplicate(item, true));
    cJSON_Delete(gathering.sources);
    cJSON_Delete(gathering.suites);
    cJSON_Delete(gathering.owners);
    cJSON_Delete(adopted);
    cJSON_Delete(params);
    return status;
}
