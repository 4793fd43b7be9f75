/* What `hone nightly run` asks of the daemon, besides jobs. */
#include "daemon/methods.h"
#include "daemon/nightly/night_survey.h"
#include "store/nights.h"

#include <string.h>

static enum hone_status check_record(const struct hone_daemon *daemon, const struct hone_night_record *night,
                                     struct hone_error *err)
{
    static const char *const phases[] = { "check", "stale", "new", "miss", "deepen" };
    const char *state = hone_json_text(night->summary, "state", "");
    if (night->summary && strcmp(state, "done") != 0 && strcmp(state, "interrupted") != 0)
        return hone_fail(err, HONE_INVALID, "the summary's 'state' must be done or interrupted");
    if (!night->job)
        return HONE_OK;
    if (hone_name_index(night->phase, phases, HONE_COUNT(phases)) < 0)
        return hone_fail(err, HONE_INVALID, "unknown phase '%s'; %s", night->phase,
                         hone_suggest(night->phase, phases, HONE_COUNT(phases)).text);
    cJSON *job = hone_store_job(daemon->store, night->job, err);
    enum hone_status status = job ? HONE_OK : hone_failure(err);
    cJSON_Delete(job);
    return status;
}

static cJSON *record_night(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    struct hone_night_record night = { .key = hone_json_text(params, "key", ""),
                                       .plan = hone_json_text(params, "plan", ""),
                                       .name = hone_json_text(params, "name", ""),
                                       .started = hone_json_text(params, "started", ""),
                                       .window = hone_json_number(params, "window", 0),
                                       .job = hone_method_job(params),
                                       .suite = hone_json_text(params, "suite", ""),
                                       .phase = hone_json_text(params, "phase", ""),
                                       .summary = hone_json_get(params, "summary") };
    return check_record(daemon, &night, err) == HONE_OK ? hone_store_record_night(daemon->store, &night, err) : NULL;
}

static cJSON *adopted_misses(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    cJSON *rows = hone_store_adopted_misses(daemon->store, hone_json_text(params, "plan", ""), err);
    cJSON *result = rows ? cJSON_CreateObject() : NULL;
    if (rows)
        hone_json_put(result, "misses", rows);
    return result;
}

static const struct hone_field survey_fields[] = {
    HONE_SEARCH_FIELDS,
    { "depth", HONE_JSON_BOOL, false },
};

static const struct hone_field record_fields[] = {
    { "key", cJSON_String, true },     { "plan", cJSON_String, true },   { "name", cJSON_String, true },
    { "started", cJSON_String, true }, { "window", cJSON_Number, true }, { "job", cJSON_Number, false },
    { "suite", cJSON_String, false },  { "phase", cJSON_String, false }, { "summary", cJSON_Object, false },
};

static const struct hone_field adopted_fields[] = { { "plan", cJSON_String, true } };

const struct hone_method hone_night_methods[] = {
    { "survey", HONE_RIGHT_QUERY, HONE_FIELDS(survey_fields), .run = hone_night_survey },
    { "record_night", HONE_RIGHT_SUBMIT, HONE_FIELDS(record_fields), .run = record_night },
    { "adopted_misses", HONE_RIGHT_QUERY, HONE_FIELDS(adopted_fields), .run = adopted_misses },
    { 0 },
};
