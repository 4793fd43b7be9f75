/* Finds the header and the entries of a Kernel Tuner cache or a T4 file. */
#include "core/replay.h"
#include "proto/formats/json_scan.h"
#include "proto/formats/recording_reader.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_HEADER_BYTES (16 << 20)
#define FOREIGN "not a Kernel Tuner cache or T4 file: "
#define NS_PER_MS 1e6
#define OLD_FAILURE_MS 1e20 /* the time that the first caches gave a failed config */
#define LONGEST_NS 1e18

/* The result of a config that breaks a constraint, and so is not in the space. */
#define EXCLUDED 0.0

static const struct verdict {
    const char *name;
    enum hone_trial_status status; /* HONE_TRIAL_OK for a config that is excluded */
} verdicts[] = {
    { "InvalidConfig", HONE_TRIAL_OK },
    { "CompilationFailedConfig", HONE_TRIAL_COMPILE },
    { "RuntimeFailedConfig", HONE_TRIAL_LAUNCH },
    { "ErrorConfig", HONE_TRIAL_LAUNCH },
    { "constraints", HONE_TRIAL_OK },
    { "compile", HONE_TRIAL_COMPILE },
    { "runtime", HONE_TRIAL_LAUNCH },
    { "timeout", HONE_TRIAL_TIMEOUT },
    { "correctness", HONE_TRIAL_WRONG },
};

static const struct unit {
    const char *name;
    double ns;
} units[] = {
    { "s", 1e9 },  { "seconds", 1e9 },      { "ms", 1e6 }, { "milliseconds", 1e6 }, { "miliseconds", 1e6 },
    { "us", 1e3 }, { "microseconds", 1e3 }, { "ns", 1 },   { "nanoseconds", 1 },
};

static enum hone_status read_verdict(const char *name, double *result, struct hone_error *err)
{
    for (size_t i = 0; i < HONE_COUNT(verdicts); i++) {
        if (strcmp(name, verdicts[i].name) == 0) {
            *result = verdicts[i].status == HONE_TRIAL_OK ? EXCLUDED : hone_replay_failure(verdicts[i].status);
            return HONE_OK;
        }
    }
    return hone_fail(err, HONE_INVALID, "'%.60s' is neither a time nor a known failure", name);
}

static enum hone_status read_time(double ns, double *result, struct hone_error *err)
{
    if (!(ns > 0 && ns < LONGEST_NS))
        return hone_fail(err, HONE_INVALID, "it has no time that is a positive number");
    *result = fmax(1, round(ns));
    return HONE_OK;
}

static enum hone_status read_cached(const cJSON *entry, double *result, struct hone_error *err)
{
    const char *failure = hone_json_text(entry, "__error__", hone_json_text(entry, "time", NULL));
    double ms = hone_json_number(entry, "time", 0);
    if (!failure && ms == OLD_FAILURE_MS)
        failure = "ErrorConfig";
    return failure ? read_verdict(failure, result, err) : read_time(ms * NS_PER_MS, result, err);
}

static double mean_of(const cJSON *samples)
{
    const cJSON *sample;
    double sum = 0;
    cJSON_ArrayForEach (sample, samples)
        sum += cJSON_GetNumberValue(sample);
    return sum > 0 ? sum / cJSON_GetArraySize(samples) : 0;
}

/* Kernel Tuner calls every config correct in some versions, so a failure may show only in place of the time. */
static enum hone_status read_t4(const cJSON *header, const cJSON *entry, double *result, struct hone_error *err)
{
    const char *invalidity = hone_json_text(entry, "invalidity", NULL);
    const cJSON *each, *time = NULL;
    if (!invalidity)
        return hone_fail(err, HONE_INVALID, "it has no 'invalidity'");
    cJSON_ArrayForEach (each, hone_json_get(entry, "measurements"))
        time = strcasecmp(hone_json_text(each, "name", ""), "time") == 0 ? each : time;
    const char *failure = strcmp(invalidity, "correct") != 0 ? invalidity : hone_json_text(time, "value", NULL);
    if (failure || hone_json_number(entry, "correctness", 1) == 0)
        return read_verdict(failure ? failure : "correctness", result, err);

    double value = hone_json_number(time, "value", mean_of(hone_json_get(hone_json_get(entry, "times"), "runtimes")));
    const char *unit = hone_json_text(time, "unit", "");
    unit = unit[0] ? unit : hone_json_text(hone_json_get(header, "metadata"), "timeunit", "ms");
    for (size_t i = 0; i < HONE_COUNT(units); i++)
        if (strcasecmp(unit, units[i].name) == 0)
            return read_time(value * units[i].ns, result, err);
    return hone_fail(err, HONE_INVALID, "'%.60s' is not a unit of time", unit);
}

/* `names` is a list of them, or an object that has them as its keys. */
static enum hone_status read_names(struct entries *entries, const cJSON *names, struct hone_error *err)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, names) {
        const char *name = item->string ? item->string : cJSON_GetStringValue(item);
        if (!name || entries->width == HONE_MAX_PARAMS)
            return hone_fail(err, HONE_INVALID, "the parameters must be at most %d names", HONE_MAX_PARAMS);
        if (!(entries->names[entries->width++] = hone_region_text(&entries->region, name, strlen(name))))
            return hone_no_memory(err);
    }
    return entries->width ? HONE_OK : hone_fail(err, HONE_INVALID, "it names no parameters");
}

/* A value that is no scalar, such as a tuple, is kept as its JSON text. Each is as the daemon will get it, so that
 * values which differ here differ there. */
static enum hone_status read_cell(struct entries *entries, const cJSON *json, struct hone_value *cell,
                                  struct hone_error *err)
{
    bool scalar = hone_value_from_json(json, cell);
    if (scalar && cell->type == HONE_FLOAT)
        return hone_param_value(&(struct hone_param){ .type = HONE_PARAM_FLOAT }, json, cell, err);
    if (scalar && cell->type != HONE_STRING)
        return HONE_OK;
    char *printed = scalar ? NULL : hone_json_print(json, NULL);
    const char *text = scalar ? cell->text : printed;
    char *kept = text ? hone_region_text(&entries->region, text, strlen(text)) : NULL;
    if (kept)
        hone_mend_utf8(kept);
    *cell = hone_string(kept);
    free(printed);
    return cell->text ? HONE_OK : hone_no_memory(err);
}

static enum hone_status add_entry(struct entries *entries, const cJSON *entry, bool is_t4, struct hone_error *err)
{
    const cJSON *config = is_t4 ? hone_json_get(entry, "configuration") : entry;
    double result;
    if (!cJSON_IsObject(config))
        return hone_fail(err, HONE_INVALID, "it has no configuration");
    if (entries->width == 0)
        HONE_TRY(read_names(entries, config, err));
    HONE_TRY(is_t4 ? read_t4(entries->header, entry, &result, err) : read_cached(entry, &result, err));
    if (result == EXCLUDED)
        return HONE_OK;
    if (is_t4 && (size_t)cJSON_GetArraySize(config) > entries->width)
        return hone_fail(err, HONE_INVALID, "it has parameters that the first entry lacks");
    if (entries->count == HONE_MAX_SUBSET_ROWS)
        return hone_fail(err, HONE_INVALID, "there are more configs than the limit of %d", HONE_MAX_SUBSET_ROWS);
    if (!hone_grow(&entries->cells, entries->count, entries->width * sizeof *entries->cells) ||
        !hone_grow(&entries->results, entries->count, sizeof result))
        return hone_no_memory(err);
    for (size_t p = 0; p < entries->width; p++) {
        const cJSON *value = cJSON_GetObjectItemCaseSensitive(config, entries->names[p]);
        if (!value)
            return hone_fail(err, HONE_INVALID, "it lacks the parameter '%.100s'", entries->names[p]);
        HONE_TRY(read_cell(entries, value, &entries->cells[entries->count * entries->width + p], err));
    }
    entries->results[entries->count++] = result;
    return HONE_OK;
}

static enum hone_status refuse_at(const char *text, const char *fault, struct hone_error *err)
{
    size_t line = 1;
    for (; text < fault; text++)
        line += *text == '\n';
    return hone_fail(err, HONE_INVALID, "it is damaged: not valid JSON near line %zu", line);
}

/* NULL unless the whole of the current value is JSON. */
static cJSON *parse_value(const char *text, const struct scan *scan, struct hone_error *err)
{
    struct hone_error place;
    cJSON *json = hone_json_parse(scan->value, scan->value_length, err);
    if (!json) {
        refuse_at(text, scan->value, &place);
        hone_json_relocate(err, place.message);
    }
    return json;
}

/* A lost bracket or quote makes one entry of all that follow, which would pass for a file that was cut off. */
static bool swallows_another(const struct entries *entries, const struct scan *scan)
{
    char key[128];
    size_t length = (size_t)snprintf(key, sizeof key, "\"%.100s\":", entries->names[0]);
    const char *first = scan->value ? memmem(scan->value, scan->value_length, key, length) : NULL;
    return first && memmem(first + 1, (size_t)(scan->at - first - 1), key, length);
}

static enum hone_status read_entries(const char *text, const char *list, struct entries *entries,
                                     struct hone_error *err)
{
    bool is_t4 = *list == '[';
    for (struct scan scan = hone_scan(list); scan.state == SCAN_OPEN;) {
        bool whole = hone_scan_next(&scan);
        if (scan.state == SCAN_BROKEN || (!is_t4 && swallows_another(entries, &scan)))
            return refuse_at(text, scan.value ? scan.value : scan.at, err);
        if (!whole)
            break;
        cJSON *entry = parse_value(text, &scan, err);
        if (!entry)
            return hone_failure(err);
        enum hone_status status = add_entry(entries, entry, is_t4, err);
        cJSON_Delete(entry);
        HONE_TRY_IN(status, err, "entry %zu", scan.count);
    }
    return HONE_OK;
}

static bool is_member(const struct scan *scan, const char *key, char opener)
{
    return scan->value && *scan->value == opener && scan->key_length == strlen(key) &&
           memcmp(scan->key, key, scan->key_length) == 0;
}

/* Parses every member but the entries, whose place it gives. */
static enum hone_status read_header(const char *text, struct entries *entries, const char **list,
                                    struct hone_error *err)
{
    const char *start = text + strspn(text, " \t\r\n");
    if (*start != '{')
        return hone_fail(err, HONE_INVALID, FOREIGN "it is %s", *start ? "not a JSON object" : "empty");
    struct scan scan = hone_scan(start);
    for (size_t size = 0; scan.state == SCAN_OPEN;) {
        bool whole = hone_scan_next(&scan);
        if (is_member(&scan, "cache", '{') || is_member(&scan, "results", '[')) {
            *list = scan.value;
        } else if (whole) {
            const char *key = hone_region_text(&entries->region, scan.key, scan.key_length);
            if (!key)
                return hone_no_memory(err);
            if ((size += scan.key_length + scan.value_length + strlen("\"\":,")) > MAX_HEADER_BYTES)
                return hone_fail(err, HONE_INVALID, "its text outside the entries is larger than the limit of %d MiB",
                                 MAX_HEADER_BYTES >> 20);
            cJSON *value = parse_value(text, &scan, err);
            if (!value)
                return hone_failure(err);
            cJSON_AddItemToObjectCS(entries->header, key, value);
        }
    }
    entries->cut = scan.state == SCAN_CUT;
    return scan.state == SCAN_BROKEN || scan.at[strspn(scan.at, " \t\r\n")] ? refuse_at(text, scan.at, err) : HONE_OK;
}

static const char *header_text(const cJSON *header, const char *key)
{
    return hone_json_text(header, key, hone_json_text(hone_json_get(header, "metadata"), key, ""));
}

enum hone_status hone_entries_read(const char *text, struct entries *entries, struct hone_error *err)
{
    const char *list = NULL;
    const cJSON *header = entries->header = cJSON_CreateObject();
    HONE_TRY(header ? read_header(text, entries, &list, err) : hone_no_memory(err));
    if (!list && entries->cut)
        return hone_fail(err, HONE_INVALID, "it is cut off before its first entry");
    if (!list)
        return hone_fail(err, HONE_INVALID, FOREIGN "%s",
                         hone_json_get(header, "ConfigurationSpace") ? "it is a T1 file, which has no results"
                                                                     : "it has neither 'cache' nor 'results'");
    if (*list == '[' && entries->cut)
        return hone_fail(err, HONE_INVALID, "it is cut off, which only a Kernel Tuner cache may be");
    const cJSON *names = hone_json_get(header, "tune_params_keys");
    if (*list == '{')
        HONE_TRY(read_names(entries, names ? names : hone_json_get(header, "tune_params"), err));
    entries->kernel = header_text(header, "kernel_name");
    entries->device = header_text(header, "device_name");
    HONE_TRY(read_entries(text, list, entries, err));
    if (entries->count == 0)
        return hone_fail(err, HONE_INVALID, "it %s",
                         entries->cut ? "is cut off before its first entry" : "holds no config that was tried");
    return HONE_OK;
}

void hone_entries_clear(struct entries *entries)
{
    cJSON_Delete(entries->header);
    free(entries->cells);
    free(entries->results);
    hone_region_clear(&entries->region);
}
