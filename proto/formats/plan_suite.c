/* One suite of a plan, from the several ways of writing it to the one that plan.h gives. */
#include "proto/formats/plan_suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define ONE_OR_MORE (cJSON_String | cJSON_Array)
#define DURATION (cJSON_String | cJSON_Number)
#define FIRST_OPTION 6

/* Those from FIRST_OPTION on are members of `submit`, which the daemon judges. */
static const struct hone_field suite_fields[] = {
    { "name", cJSON_String, false },
    { "operations", ONE_OR_MORE, true },
    { "shapes", ONE_OR_MORE | cJSON_Object, false },
    { "settings", ONE_OR_MORE | cJSON_Object, false },
    { "devices", ONE_OR_MORE, false },
    { "weight", cJSON_Number, false },
    { "space", cJSON_String, false },
    { "kernels", cJSON_String, false },
    { "params", cJSON_Object, false },
    { "kernel_type", cJSON_String | cJSON_Number, false },
    { "deterministic", HONE_JSON_BOOL, false },
    { "trials", cJSON_Number, false },
    { "strategy", cJSON_String, false },
    { "seed", cJSON_Number, false },
    { "transfer", HONE_JSON_BOOL, false },
    { "verify", cJSON_String, false },
    { "timeout", DURATION, false },
    { "build_timeout", DURATION, false },
};

typedef enum hone_status add_fn(const struct hone_night_plan *plan, const cJSON *item, cJSON *list,
                                struct hone_error *err);

static enum hone_status add_text(cJSON *list, const char *text, struct hone_error *err)
{
    return cJSON_AddItemToArray(list, cJSON_CreateString(text)) ? HONE_OK : hone_no_memory(err);
}

static bool is_file(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

/* As on the command line, commas join several, unless the whole is a file's name. */
static enum hone_status add_operations(const struct hone_night_plan *plan, const cJSON *item, cJSON *list,
                                       struct hone_error *err)
{
    char part[PATH_MAX], path[PATH_MAX];
    if (!cJSON_IsString(item) || !item->valuestring[0])
        return hone_fail(err, HONE_INVALID, "each must be a name, such as \"gemm\", or an operation file");
    HONE_TRY(hone_night_plan_resolve(plan, item->valuestring, path, err));
    if (is_file(path))
        return add_text(list, path, err);
    for (const char *at = item->valuestring; *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
        snprintf(part, sizeof part, "%.*s", (int)strcspn(at, ","), at);
        const char *dot = strrchr(part, '.');
        HONE_TRY(hone_night_plan_resolve(plan, part, path, err));
        HONE_TRY(add_text(list, is_file(path) || (dot && strcasecmp(dot, ".json") == 0) ? path : part, err));
    }
    return HONE_OK;
}

static enum hone_status add_shapes(const struct hone_night_plan *plan, const cJSON *item, cJSON *list,
                                   struct hone_error *err)
{
    char path[PATH_MAX];
    if (cJSON_IsObject(item))
        return cJSON_AddItemToArray(list, cJSON_Duplicate(item, true)) ? HONE_OK : hone_no_memory(err);
    if (!cJSON_IsString(item))
        return hone_fail(err, HONE_INVALID, "each must be a file or an object, such as {\"m\": 256, \"n\": 512}");
    HONE_TRY(hone_night_plan_resolve(plan, item->valuestring, path, err));
    return add_text(list, path, err);
}

static enum hone_status add_pair(cJSON *list, const cJSON *member, struct hone_error *err)
{
    char *printed = hone_json_print(member, NULL), *pair = NULL;
    bool made = printed &&
                asprintf(&pair, "%s=%s", member->string, cJSON_IsString(member) ? member->valuestring : printed) >= 0;
    enum hone_status status = made ? add_text(list, pair, err) : hone_no_memory(err);
    free(made ? pair : NULL);
    free(printed);
    return status;
}

static enum hone_status add_settings(const struct hone_night_plan *plan, const cJSON *item, cJSON *list,
                                     struct hone_error *err)
{
    const cJSON *member;
    if (cJSON_IsString(item))
        return add_text(list, item->valuestring, err);
    if (!cJSON_IsObject(item))
        return hone_fail(err, HONE_INVALID, "must be an object, such as {\"A\": \"fp16\"}, or a list of NAME=VALUE");
    cJSON_ArrayForEach (member, item)
        if (!cJSON_IsNull(member))
            HONE_TRY(add_pair(list, member, err));
    return HONE_OK;
}

static enum hone_status add_device(const struct hone_night_plan *plan, const cJSON *item, cJSON *list,
                                   struct hone_error *err)
{
    const cJSON *earlier;
    if (!cJSON_IsString(item) || !item->valuestring[0])
        return hone_fail(err, HONE_INVALID, "each must be an id from 'hone devices', such as \"opencl:0\"");
    cJSON_ArrayForEach (earlier, list)
        if (strcmp(earlier->valuestring, item->valuestring) == 0)
            return hone_fail(err, HONE_INVALID, "'%s' is listed twice", item->valuestring);
    return add_text(list, item->valuestring, err);
}

static enum hone_status read_list(const struct hone_night_plan *plan, const cJSON *written, const char *key,
                                  add_fn *add, cJSON *suite, struct hone_error *err)
{
    const cJSON *item, *given = hone_json_get(written, key);
    cJSON *list = cJSON_AddArrayToObject(suite, key);
    if (!list)
        return hone_no_memory(err);
    if (given && !cJSON_IsArray(given))
        HONE_TRY_IN(add(plan, given, list, err), err, "%s", key);
    const cJSON *several = cJSON_IsArray(given) ? given : NULL;
    cJSON_ArrayForEach (item, several)
        HONE_TRY_IN(add(plan, item, list, err), err, "%s", key);
    if (given && !list->child && add != add_settings)
        return hone_fail(err, HONE_INVALID, "'%s' is empty", key);
    return HONE_OK;
}

static enum hone_status check_name(const struct hone_night_plan *plan, const char *name, struct hone_error *err)
{
    const cJSON *earlier;
    if (!name[0] || strcmp(name, HONE_MISSES_SUITE) == 0)
        return hone_fail(err, HONE_INVALID, "'name' cannot be empty, or \"%s\"", HONE_MISSES_SUITE);
    cJSON_ArrayForEach (earlier, plan->suites)
        if (strcmp(hone_json_text(earlier, "name", ""), name) == 0)
            return hone_fail(err, HONE_INVALID, "an earlier suite has the same 'name'");
    return HONE_OK;
}

static enum hone_status read_suite(const struct hone_night_plan *plan, const cJSON *written, cJSON *suite,
                                   struct hone_error *err)
{
    double weight = hone_json_number(written, "weight", 1);
    HONE_TRY(hone_json_check(written, suite_fields, HONE_COUNT(suite_fields), err));
    HONE_TRY(check_name(plan, hone_json_text(suite, "name", ""), err));
    HONE_TRY(read_list(plan, written, "operations", add_operations, suite, err));
    HONE_TRY(read_list(plan, written, "shapes", add_shapes, suite, err));
    HONE_TRY(read_list(plan, written, "settings", add_settings, suite, err));
    HONE_TRY(read_list(plan, written, "devices", add_device, suite, err));
    if (!(weight >= 0 && isfinite(weight)))
        return hone_fail(err, HONE_INVALID, "'weight' cannot be negative or infinite");
    cJSON_AddNumberToObject(suite, "weight", weight);
    cJSON *options = cJSON_AddObjectToObject(suite, "options");
    for (size_t i = FIRST_OPTION; i < HONE_COUNT(suite_fields); i++)
        if (hone_json_get(written, suite_fields[i].name))
            hone_json_put_copy(options, suite_fields[i].name, hone_json_get(written, suite_fields[i].name));
    return options ? HONE_OK : hone_no_memory(err);
}

void hone_night_plan_add_suite(struct hone_night_plan *plan, const cJSON *written)
{
    struct hone_error err;
    struct hone_label place;
    snprintf(place.text, sizeof place.text, "suites[%d]", cJSON_GetArraySize(plan->suites));
    const char *name = hone_json_text(written, "name", place.text);
    cJSON *suite = cJSON_CreateObject();
    cJSON_AddStringToObject(suite, "name", name);
    if (read_suite(plan, written, suite, &err) == HONE_OK) {
        cJSON_AddItemToArray(plan->suites, suite);
        return;
    }
    cJSON_Delete(suite);
    suite = hone_json_push_object(plan->suites);
    cJSON_AddStringToObject(suite, "name", name[0] ? name : place.text);
    cJSON_AddStringToObject(suite, "fault", err.message);
}
