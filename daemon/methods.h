/* daemon/methods.h: the protocol's methods, apart from the connections that carry them. */
#ifndef HONE_DAEMON_METHODS_H
#define HONE_DAEMON_METHODS_H

#include "daemon/access.h"

enum hone_method_flags {
    HONE_AWAITS_JOB = 1,     /* `run` waits its turn until the job in the params has ended */
    HONE_SENDS_PROGRESS = 2, /* meanwhile, and later requests may pass it */
    HONE_STOPS_DAEMON = 4,
    HONE_DESCRIBES_DAEMON = 8, /* so that a stand-in cannot answer it */
};

/* The functions block, and run off the event loop. They get params whose types have been checked. */
struct hone_method {
    const char *name;
    enum hone_right right; /* that a caller needs; only submitters may call a method that states none */
    unsigned flags;
    const struct hone_field *fields;
    size_t field_count;
    /* Returns the result, or NULL. */
    cJSON *(*run)(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err);
    /* With HONE_AWAITS_JOB, what to do before waiting. */
    enum hone_status (*begin)(const struct hone_daemon *daemon, int64_t job, struct hone_error *err);
    const char *changing_flag; /* a param that makes a query a change, which needs the right to submit */
};

#define HONE_FIELDS(list) .fields = (list), .field_count = HONE_COUNT(list)

/* Each table ends with a row that has no name. */
extern const struct hone_method hone_answer_methods[], hone_miss_methods[], hone_interchange_methods[];
extern const struct hone_method hone_night_methods[], hone_history_methods[], hone_schedule_methods[],
    hone_upkeep_methods[];

const struct hone_method *hone_method_find(const char *name, struct hone_error *err);

/* The "job" of checked params; 0, which no job has, if it is not a whole number. */
int64_t hone_method_job(const cJSON *params);

/* What `submit` and `survey` both take. */
/* clang-format off */
#define HONE_SEARCH_FIELDS \
    { "op", cJSON_String, false }, \
    { "operations", cJSON_Array, false }, \
    { "problems", cJSON_Array, true }, \
    { "device", cJSON_String, false }, \
    { "trials", cJSON_Number, false }, \
    { "time", cJSON_Number | cJSON_String, false }, \
    { "strategy", cJSON_String, false }, \
    { "seed", cJSON_Number, false }, \
    { "transfer", HONE_JSON_BOOL, false }, \
    { "params", cJSON_Object, false }, \
    { "kernels", cJSON_String, false }, \
    { "space", cJSON_String, false }, \
    { "verify", cJSON_String, false }, \
    { "kernel_type", cJSON_String | cJSON_Number, false }, \
    { "deterministic", HONE_JSON_BOOL, false }, \
    { "timeout", cJSON_Number | cJSON_String, false }, \
    { "build_timeout", cJSON_Number | cJSON_String, false }
/* clang-format on */

/* operations.c */
cJSON *hone_list_operations(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err);

#endif
