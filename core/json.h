/* core/json.h: reading cJSON documents with messages that name the field, and printing them. */
#ifndef HONE_CORE_JSON_H
#define HONE_CORE_JSON_H

#include "core/error.h"
#include "core/text.h"

#include <cJSON.h>

/* The largest integer that a JSON number carries exactly. */
#define HONE_JSON_MAX_INT ((INT64_C(1) << 53) - 1)

#define HONE_JSON_MAX_DEPTH 1000
#define HONE_JSON_MAX_VALUES (1 << 23) /* A value takes about 80 bytes once parsed, and as few as 2 as text. */

/* Parses one whole document. On failure, returns NULL and names the line and column. The second is for what hone
 * itself wrote, which may have any number of values. */
cJSON *hone_json_parse(const char *text, size_t length, struct hone_error *err);
cJSON *hone_json_parse_own(const char *text, size_t length, struct hone_error *err);

/* After a failure to parse a part of some text: keeps the cause, and puts `place` instead of the position. */
enum hone_status hone_json_relocate(struct hone_error *err, const char *place);

/* Refuses, at any depth, what cJSON parses and then loses: a member that is given twice, of which it finds the first
 * where Python takes the last, and a number beyond a double, which it prints as null. */
enum hone_status hone_json_check_plain(const cJSON *json, struct hone_error *err);

/* Valid UTF-8 without whitespace that ends in a NUL, for the caller to free; or NULL. Raw items are taken as they are.
 * `length` may be NULL. */
char *hone_json_print(const cJSON *json, size_t *length);

/* cJSON leaves out whatever it has no memory to add. After this call, a thread on which that has happened fails its
 * next hone_json_print(), so that no document leaves the process incomplete. It replaces cJSON's allocator: call it
 * before any thread starts, and never from a library. */
void hone_json_watch_memory(void);

/* The member `key`, or NULL if it is absent or null. Accepts any `object`, NULL too. */
cJSON *hone_json_get(const cJSON *object, const char *key);

/* For documents that we wrote: the member, or the fallback if it has another type. */
const char *hone_json_text(const cJSON *object, const char *key, const char *fallback);
double hone_json_number(const cJSON *object, const char *key, double fallback);
bool hone_json_flag(const cJSON *object, const char *key);

/* Whether the member is `text`. One that is no string counts as "". */
bool hone_json_is(const cJSON *object, const char *key, const char *text);

/* Whether both objects have the member, with equal values. */
bool hone_json_same(const cJSON *a, const cJSON *b, const char *key);

/* The same of "operation" and "config", which answers, trials, pins and rows of the history all have. */
bool hone_json_same_candidate(const cJSON *a, const cJSON *b);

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

/* Names a document's content. Member order counts. Stores hold these names, so it keeps cJSON's own spelling. */
struct hone_hash hone_json_hash(const cJSON *item);

/* An object of scalars as "a=1 b=row". */
struct hone_pairs {
    char text[768];
};
struct hone_pairs hone_json_pairs(const cJSON *object);

#endif
