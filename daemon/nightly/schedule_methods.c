/* The methods behind `hone nightly add`, `list` and `remove`. */
#include "daemon/methods.h"
#include "daemon/nightly/schedule.h"

#include <string.h>
#include <time.h>

#define MAX_NAME 200
#define MAX_OPTIONS 100

static enum hone_status read_start(const char *text, int64_t *start, struct hone_error *err)
{
    struct tm clock = { 0 };
    const char *end = strptime(text, "%H:%M", &clock);
    if (!end || *end)
        return hone_fail(err, HONE_INVALID, "start: '%s' is not a time of day, such as 02:30", text);
    *start = (clock.tm_hour * 60L + clock.tm_min) * 60;
    return HONE_OK;
}

static enum hone_status read_entry(const cJSON *params, struct hone_new_entry *entry, struct hone_error *err)
{
    const cJSON *option;
    *entry = (struct hone_new_entry){ .plan = hone_json_text(params, "plan", ""),
                                      .name = hone_json_text(params, "name", ""),
                                      .options = hone_json_get(params, "options") };
    if (entry->plan[0] != '/' || strlen(entry->plan) >= PATH_MAX)
        return hone_fail(err, HONE_INVALID, "plan: must be an absolute path");
    if (!entry->name[0] || strlen(entry->name) > MAX_NAME)
        return hone_fail(err, HONE_INVALID, "name: must have 1 to %d bytes", MAX_NAME);
    if (cJSON_GetArraySize(entry->options) > MAX_OPTIONS)
        return hone_fail(err, HONE_INVALID, "options: more than the limit of %d", MAX_OPTIONS);
    cJSON_ArrayForEach (option, entry->options)
        if (!cJSON_IsString(option) || strncmp(option->valuestring, "--", 2) != 0)
            return hone_fail(err, HONE_INVALID, "options: each must be text, as \"--flag\" or \"--name=value\"");
    return read_start(hone_json_text(params, "start", ""), &entry->start, err);
}

static cJSON *stored_entry(const struct hone_daemon *daemon, const char *plan, struct hone_error *err)
{
    cJSON *entries = hone_store_schedule(daemon->store, err), *entry = entries ? entries->child : NULL;
    while (entry && strcmp(hone_json_text(entry, "plan", ""), plan) != 0)
        entry = entry->next;
    if (entry)
        cJSON_DetachItemViaPointer(entries, entry);
    else if (entries)
        hone_error_set(err, HONE_NOT_FOUND, "%s has just been removed", plan);
    cJSON_Delete(entries);
    return entry;
}

static cJSON *put(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    struct hone_new_entry entry;
    if (read_entry(params, &entry, err) != HONE_OK || hone_schedule_add(daemon->schedule, entry, err) != HONE_OK)
        return NULL;
    hone_log("plan %s is scheduled for %s every day", entry.name, hone_json_text(params, "start", ""));
    return stored_entry(daemon, entry.plan, err);
}

static cJSON *add(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    if (!hone_json_get(params, "options"))
        hone_json_put(params, "options", cJSON_CreateArray());
    return put(daemon, params, err);
}

static cJSON *list(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    cJSON *entries = hone_store_schedule(daemon->store, err), *result = entries ? cJSON_CreateObject() : NULL;
    if (entries)
        hone_json_put(result, "plans", entries);
    return result;
}

static cJSON *take_off(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    const char *name = hone_json_text(params, "name", "");
    cJSON *removed = hone_schedule_remove(daemon->schedule, name, err);
    if (cJSON_IsNull(removed)) {
        cJSON_Delete(removed);
        hone_error_set(err, HONE_NOT_FOUND, "no scheduled plan is called '%s'", name);
        return NULL;
    }
    if (removed)
        hone_log("plan %s is no longer scheduled", hone_json_text(removed, "name", ""));
    return removed;
}

static const struct hone_field add_fields[] = {
    { "plan", cJSON_String, true },
    { "name", cJSON_String, true },
    { "start", cJSON_String, true },
    { "options", cJSON_Array, false },
};

static const struct hone_field update_fields[] = {
    { "plan", cJSON_String, true },
    { "name", cJSON_String, true },
    { "start", cJSON_String, true },
};

static const struct hone_field remove_fields[] = { { "name", cJSON_String, true } };

const struct hone_method hone_schedule_methods[] = {
    { "schedule", HONE_RIGHT_QUERY, .run = list },
    { "schedule_add", HONE_RIGHT_SUBMIT, HONE_FIELDS(add_fields), .run = add },
    { "schedule_update", HONE_RIGHT_SUBMIT, HONE_FIELDS(update_fields), .run = put },
    { "schedule_remove", HONE_RIGHT_SUBMIT, HONE_FIELDS(remove_fields), .run = take_off },
    { 0 },
};
