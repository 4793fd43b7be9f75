#include "proto/formats/plan_suite.h"
#include "proto/formats/text_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MOST_BYTES (16 << 20)
#define MOST_SUITES 1000
#define LONGEST_WINDOW (7 * 24 * 3600)

static const struct hone_field plan_fields[] = {
    { "name", cJSON_String, false },
    { "start", cJSON_String, false },
    { "window", cJSON_String | cJSON_Number, true },
    { "suites", cJSON_Array, true },
    { "misses", HONE_JSON_BOOL, false },
    { "report", cJSON_String, false },
    { "junit", cJSON_String, false },
    { "slurm", cJSON_Object, false },
};

enum hone_status hone_night_plan_resolve(const struct hone_night_plan *plan, const char *written, char path[PATH_MAX],
                                         struct hone_error *err)
{
    int folder = written[0] == '/' ? 0 : (int)(strrchr(plan->path, '/') + 1 - plan->path);
    if (!written[0])
        return hone_fail(err, HONE_INVALID, "a file's name cannot be empty");
    if (snprintf(path, PATH_MAX, "%.*s%s", folder, plan->path, written) >= PATH_MAX)
        return hone_fail(err, HONE_INVALID, "the path %.60s... is too long", written);
    return HONE_OK;
}

static enum hone_status read_name(const cJSON *json, struct hone_night_plan *plan, struct hone_error *err)
{
    const char *file = strrchr(plan->path, '/') + 1, *dot = strrchr(file, '.');
    const char *name = hone_json_text(json, "name", NULL);
    if (name && (!name[0] || strlen(name) >= sizeof plan->name))
        return hone_fail(err, HONE_INVALID, "'name' must be 1 to %zu bytes long", sizeof plan->name - 1);
    snprintf(plan->name, sizeof plan->name, "%.*s", !name && dot && dot > file ? (int)(dot - file) : INT_MAX,
             name ? name : file);
    hone_mend_utf8(plan->name);
    return HONE_OK;
}

static enum hone_status read_start(const cJSON *json, struct hone_night_plan *plan, struct hone_error *err)
{
    struct tm clock = { 0 };
    const char *text = hone_json_text(json, "start", NULL);
    if (!text)
        return HONE_OK;
    const char *end = strptime(text, "%H:%M", &clock);
    if (!end || (*end && strcmp(end, ":00") != 0))
        return hone_fail(err, HONE_INVALID, "'start' must be a time on the 24-hour clock, such as \"02:30\", not '%s'",
                         text);
    plan->start = 60 * clock.tm_hour + clock.tm_min;
    return HONE_OK;
}

static enum hone_status read_window(const cJSON *json, struct hone_night_plan *plan, struct hone_error *err)
{
    const char *text = hone_json_text(json, "window", NULL);
    plan->window = hone_json_number(json, "window", 0);
    if ((text && !hone_parse_duration(text, &plan->window)) || plan->window <= 0 || plan->window > LONGEST_WINDOW)
        return hone_fail(err, HONE_INVALID, "'window' must be a duration of up to a week, such as \"90m\" or \"4h\"");
    return HONE_OK;
}

static enum hone_status read_output(const cJSON *json, const char *key, const struct hone_night_plan *plan,
                                    char path[PATH_MAX], struct hone_error *err)
{
    const char *written = hone_json_text(json, key, NULL);
    if (!written)
        return HONE_OK;
    HONE_TRY_IN(hone_night_plan_resolve(plan, written, path, err), err, "%s", key);
    return strcmp(path, plan->path) == 0 ? hone_fail(err, HONE_INVALID, "'%s' would overwrite the plan", key) : HONE_OK;
}

static enum hone_status read_plan(const cJSON *json, struct hone_night_plan *plan, struct hone_error *err)
{
    const cJSON *suite, *suites = hone_json_get(json, "suites");
    HONE_TRY(hone_json_check(json, plan_fields, HONE_COUNT(plan_fields), err));
    HONE_TRY(read_name(json, plan, err));
    HONE_TRY(read_start(json, plan, err));
    HONE_TRY(read_window(json, plan, err));
    HONE_TRY(read_output(json, "report", plan, plan->report, err));
    HONE_TRY(read_output(json, "junit", plan, plan->junit, err));
    if (plan->junit[0] && strcmp(plan->junit, plan->report) == 0)
        return hone_fail(err, HONE_INVALID, "'report' and 'junit' name the same file");
    if (cJSON_GetArraySize(suites) < 1 || cJSON_GetArraySize(suites) > MOST_SUITES)
        return hone_fail(err, HONE_INVALID, "'suites' must list 1 to %d suites", MOST_SUITES);
    plan->misses = !cJSON_IsFalse(hone_json_get(json, "misses"));
    plan->slurm = cJSON_Duplicate(hone_json_get(json, "slurm"), true);
    if (!(plan->suites = cJSON_CreateArray()))
        return hone_no_memory(err);
    cJSON_ArrayForEach (suite, suites)
        hone_night_plan_add_suite(plan, suite);
    return HONE_OK;
}

enum hone_status hone_night_plan_read(const char *path, struct hone_night_plan *plan, struct hone_error *err)
{
    *plan = (struct hone_night_plan){ .start = -1 };
    char *text = hone_text_file_read(path, MOST_BYTES, err);
    if (!text)
        return hone_failure(err);
    cJSON *json = hone_json_parse(text, strlen(text), err);
    enum hone_status status = json ? hone_json_check_plain(json, err) : hone_failure(err);
    if (status == HONE_OK)
        status = realpath(path, plan->path) ? read_plan(json, plan, err)
                                            : hone_fail(err, HONE_INVALID, "a plan must be a file");
    if (status != HONE_OK)
        hone_error_prefix(err, "%s", path);
    cJSON_Delete(json);
    free(text);
    return status;
}

void hone_night_plan_clear(struct hone_night_plan *plan)
{
    cJSON_Delete(plan->suites);
    cJSON_Delete(plan->slurm);
    plan->suites = plan->slurm = NULL;
}
