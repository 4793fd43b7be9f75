/* cJSON's parser, behind checks for what it would misread or take too much memory for. */
#include "core/json.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NUMBER_LENGTH 63 /* cJSON reads no more of one */
#define FEW_MEMBERS 16

struct survey {
    const char *text, *at, *end;
    size_t depth, values, most_values;
};

static enum hone_status locate(const char *text, const char *fault, const char *verdict, const char *cause,
                               struct hone_error *err)
{
    size_t line = 1;
    const char *line_start = text;
    for (const char *at = text; (at = memchr(at, '\n', (size_t)(fault - at))); line++)
        line_start = ++at;
    return hone_fail(err, HONE_INVALID, "%s at line %zu, column %zu%s", verdict, line, (size_t)(fault - line_start) + 1,
                     cause);
}

static enum hone_status exceeds(const struct survey *survey, const char *what, size_t limit, struct hone_error *err)
{
    char cause[96];
    snprintf(cause, sizeof cause, ": %s than the limit of %zu", what, limit);
    return locate(survey->text, survey->at, "the JSON is too large", cause, err);
}

static enum hone_status misread(const struct survey *survey, const char *cause, struct hone_error *err)
{
    return locate(survey->text, survey->at, "not valid JSON", cause, err);
}

/* cJSON ends a string at a NUL, and takes a \u with anything but hex digits for one. Stops on the closing quote. */
static enum hone_status survey_string(struct survey *survey, struct hone_error *err)
{
    while (++survey->at < survey->end && *survey->at != '"') {
        const char *at = survey->at;
        if (!*at)
            return misread(survey, ": a string cannot hold a NUL", err);
        if (*at != '\\' || at + 1 == survey->end)
            continue;
        for (int i = 2; at[1] == 'u' && i < 6; i++)
            if (i >= survey->end - at || !isxdigit((unsigned char)at[i]))
                return misread(survey, ": \\u needs four hex digits; write a backslash as \\\\", err);
        if (at[1] == 'u' && memcmp(at + 2, "0000", 4) == 0)
            return misread(survey, ": a string cannot hold \\u0000", err);
        survey->at++;
    }
    return HONE_OK;
}

static bool is_in_number(char c)
{
    return (c >= '0' && c <= '9') || c == '-' || c == '+' || c == '.' || c == 'e' || c == 'E';
}

/* Takes no memory, so a document past a limit costs one pass over its text. An empty list or object counts twice. */
static enum hone_status survey_text(struct survey *survey, struct hone_error *err)
{
    for (size_t digits = 0; survey->at < survey->end; survey->at += survey->at < survey->end) {
        char c = *survey->at;
        bool opens = c == '[' || c == '{';
        digits = is_in_number(c) ? digits + 1 : 0;
        survey->depth -= survey->depth > 0 && (c == ']' || c == '}');
        if (c == '"')
            HONE_TRY(survey_string(survey, err));
        else if (opens && ++survey->depth > HONE_JSON_MAX_DEPTH)
            return exceeds(survey, "it nests deeper", HONE_JSON_MAX_DEPTH, err);
        else if ((opens || c == ',') && ++survey->values > survey->most_values)
            return exceeds(survey, "it has more values", survey->most_values, err);
        else if (digits > MAX_NUMBER_LENGTH)
            return exceeds(survey, "a number has more characters", MAX_NUMBER_LENGTH, err);
    }
    return HONE_OK;
}

/* What people write that JSON lacks, judged by the text at the fault. The parser stops on it or just past it. */
static const char *likely_cause(const char *text, const char *fault, const char *end)
{
    for (const char *at = fault > text ? fault - 1 : fault; at <= fault && at < end; at++) {
        const char *before = at;
        while (before > text && isspace((unsigned char)before[-1]))
            before--;
        if ((*at == '}' || *at == ']') && before > text && before[-1] == ',')
            return ": remove the comma before the closing bracket";
        if (*at == '/' || *at == '#')
            return ": JSON has no comments";
        if (*at == '\'')
            return ": JSON strings take double quotes";
        if (at == fault && *at && strchr("TFNI", *at))
            return ": JSON has true, false and null, in lower case, and no NaN or Infinity";
    }
    return "";
}

static cJSON *parse(const char *text, size_t length, size_t most_values, struct hone_error *err)
{
    const char *end = text;
    if (length == 0) {
        hone_error_set(err, HONE_INVALID, "not valid JSON: it is empty");
        return NULL;
    }
    if (survey_text(&(struct survey){ text, text, text + length, 0, 1, most_values }, err) != HONE_OK)
        return NULL;
    errno = 0;
    cJSON *json = cJSON_ParseWithLengthOpts(text, length, &end, false);
    if (!json && errno == ENOMEM) {
        (void)hone_no_memory(err);
        return NULL;
    }
    while (json && end < text + length && isspace((unsigned char)*end))
        end++;
    if (json && end == text + length)
        return json;
    cJSON_Delete(json);
    locate(text, end, "not valid JSON", likely_cause(text, end, text + length), err);
    return NULL;
}

cJSON *hone_json_parse(const char *text, size_t length, struct hone_error *err)
{
    return parse(text, length, HONE_JSON_MAX_VALUES, err);
}

cJSON *hone_json_parse_own(const char *text, size_t length, struct hone_error *err)
{
    return parse(text, length, SIZE_MAX, err);
}

enum hone_status hone_json_relocate(struct hone_error *err, const char *place)
{
    const struct hone_error parsed = *err;
    if (parsed.code == HONE_NOMEM)
        return HONE_NOMEM;
    return hone_fail(err, HONE_INVALID, "%s%s", place, strchrnul(parsed.message, ':'));
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static enum hone_status check_names(const cJSON *object, struct hone_error *err)
{
    size_t count = (size_t)cJSON_GetArraySize(object), at = 0;
    const char *few[FEW_MEMBERS], **names = count <= FEW_MEMBERS ? few : calloc(count, sizeof *names);
    enum hone_status status = HONE_OK;
    const cJSON *member;
    if (!names)
        return hone_no_memory(err);
    cJSON_ArrayForEach (member, object)
        names[at++] = member->string;
    qsort(names, at, sizeof *names, by_name);
    for (size_t i = 1; i < at && status == HONE_OK; i++)
        if (strcmp(names[i - 1], names[i]) == 0)
            status = hone_fail(err, HONE_INVALID, "'%.100s' is given twice", names[i]);
    if (names != few)
        free(names);
    return status;
}

enum hone_status hone_json_check_plain(const cJSON *json, struct hone_error *err)
{
    const cJSON *item;
    if (cJSON_IsNumber(json) && !isfinite(json->valuedouble))
        return hone_fail(err, HONE_INVALID, "the number is too large; the limit is 1.797e308");
    if (cJSON_IsObject(json))
        HONE_TRY(check_names(json, err));
    cJSON_ArrayForEach (item, json) {
        enum hone_status status = hone_json_check_plain(item, err);
        if (status != HONE_OK && item->string && strlen(err->message) < sizeof err->message / 2)
            hone_error_prefix(err, "%.100s", item->string);
        HONE_TRY(status);
    }
    return HONE_OK;
}
