/* core/json.h: reading cJSON documents with messages that name the field. */
#ifndef HONE_CORE_JSON_H
#define HONE_CORE_JSON_H

#include "core/error.h"
#include "core/text.h"

#include <cJSON.h>

/* The largest integer that a JSON number carries exactly. */
#define HONE_JSON_MAX_INT ((INT64_C(1) << 53) - 1)

/* Parses one whole document. On failure, returns NULL and names the line and column. */
cJSON *hone_json_parse(const char *text, size_t length, struct hone_error *err);

/* The member `key`, or NULL if it is absent or null. Accepts any `object`, NULL too. */
cJSON *hone_json_get(const cJSON *object, const char *key);

/* For documents that we wrote: the member, or the fallback if it has another type. */
const char *hone_json_text(const cJSON *object, const char *key, const char *fallback);
double hone_json_number(const cJSON *object, const char *key, double fallback);
bool hone_json_flag(const cJSON *object, const char *key);

/* Whether the member is `text`. One that is no string counts as "". */
bool hone_json_is(const cJSON *object, const char *key, const char *text);

bool hone_json_is_integer(const cJSON *item);

struct hone_field {
    const char *name;
    int types; /* a mask of cJSON types */
    bool required;
};
#define HONE_JSON_BOOL (cJSON_True | cJSON_False)
#define HONE_JSON_EXPR (cJSON_String | cJSON_Number | HONE_JSON_BOOL)

/* Checks that `object` has each required field, no unknown or repeated one, and the right types.
 * Null counts as absent. */
enum hone_status hone_json_check(const cJSON *object, const struct hone_field *fields, size_t count,
                                 struct hone_error *err);

/* Adds or replaces a member, taking `item`. A NULL item becomes null. */
void hone_json_put(cJSON *object, const char *key, cJSON *item);
void hone_json_put_copy(cJSON *object, const char *key, const cJSON *item);

/* Puts a copy of each of these members of `source`, or null for one that it lacks. */
void hone_json_put_members(cJSON *object, const cJSON *source, const char *const *keys, size_t count);

/* Appends a new object to `array` and returns it. */
cJSON *hone_json_push_object(cJSON *array);

/* A positive time in whole ns, or null. */
cJSON *hone_json_ns(double ns);

/* Names a document's content. Member order counts. */
struct hone_hash hone_json_hash(const cJSON *item);

/* An object of scalars as "a=1 b=row". */
struct hone_pairs {
    char text[768];
};
struct hone_pairs hone_json_pairs(const cJSON *object);

#endif
