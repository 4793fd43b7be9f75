#include "daemon/methods.h"

#include "daemon/blobs.h"
#include "daemon/devices.h"
#include "daemon/job.h"
#include "daemon/scheduler.h"
#include "proto/rpc.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

int64_t hone_method_job(const cJSON *params)
{
    const cJSON *job = hone_json_get(params, "job");
    return hone_json_is_integer(job) ? (int64_t)job->valuedouble : 0;
}

/* {key: item}, or NULL if `item` is. */
static cJSON *wrap(const char *key, cJSON *item)
{
    cJSON *object = item ? cJSON_CreateObject() : NULL;
    if (item)
        hone_json_put(object, key, item);
    return object;
}

static enum hone_status enqueue(const struct hone_daemon *daemon, struct hone_request *request, cJSON *params,
                                int64_t *id, struct hone_error *err)
{
    const struct hone_pool *pool = &request->pool;
    char names[512] = "";
    HONE_TRY(hone_request_check(request, err));
    for (size_t i = 0; i < pool->owned_count; i++)
        HONE_TRY(hone_blobs_require(daemon, pool->owned[i], err));
    for (size_t i = 0; i < pool->count; i++)
        hone_append(names, sizeof names, "%s%s", i ? "," : "", pool->entries[i].signature->op);
    hone_json_put(params, "share", cJSON_CreateBool(request->share));
    hone_json_put(params, "device", cJSON_CreateString(pool->device.id));
    struct hone_new_job job = { .op = names,
                                .device = pool->device.id,
                                .priority = request->priority,
                                .problems = (int64_t)(request->problem_count * pool->count),
                                .request = params,
                                .registering = (const struct hone_operation *const *)pool->owned,
                                .registering_count = pool->sent_count };
    /* The device's thread must exist before the job does, or a stored job could be left with nothing to run it. */
    HONE_TRY(hone_scheduler_wake(daemon->scheduler, job.device, INT64_MIN, err));
    HONE_TRY(hone_store_add_job(daemon->store, &job, id, err));
    hone_log("job %" PRId64 " is queued: %s on %s", *id, job.op, job.device);
    return hone_scheduler_wake(daemon->scheduler, job.device, job.priority, err);
}

static cJSON *submit(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    struct hone_request request;
    int64_t id = 0;
    bool queued = hone_request_read(&request, daemon, params, err) == HONE_OK &&
                  enqueue(daemon, &request, params, &id, err) == HONE_OK;
    hone_request_clear(&request);
    return queued ? wrap("job", cJSON_CreateNumber((double)id)) : NULL;
}

static cJSON *jobs(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    return wrap("jobs", hone_store_jobs(daemon->store, err));
}

static enum hone_status find_job(const struct hone_daemon *daemon, int64_t job, struct hone_error *err)
{
    cJSON *summary = hone_store_job(daemon->store, job, err);
    enum hone_status status = summary ? HONE_OK : hone_failure(err);
    cJSON_Delete(summary);
    return status;
}

static cJSON *watch(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    return hone_job_report(daemon, hone_method_job(params), err);
}

static enum hone_status begin_cancel(const struct hone_daemon *daemon, int64_t job, struct hone_error *err)
{
    HONE_TRY(find_job(daemon, job, err));
    return hone_scheduler_cancel(daemon->scheduler, job, err);
}

static cJSON *cancel(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    cJSON *summary = hone_store_job(daemon->store, hone_method_job(params), err);
    cJSON *result = wrap("job", cJSON_DetachItemFromObject(summary, "job"));
    hone_json_put_copy(result, "state", hone_json_get(summary, "state"));
    cJSON_Delete(summary);
    return result;
}

static cJSON *trials(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    int64_t job = hone_method_job(params);
    if (find_job(daemon, job, err) != HONE_OK)
        return NULL;
    cJSON *cursor = hone_json_get(params, "cursor");
    cJSON *result = wrap("trials", cursor ? hone_store_job_trial_page(daemon->store, job, cursor, err)
                                          : hone_store_job_trials(daemon->store, job, 0, err));
    cJSON_AddNumberToObject(result, "job", (double)job);
    if (result && cursor)
        hone_json_put_copy(result, "next", hone_json_get(cursor, "after") ? cursor : NULL);
    return result;
}

static cJSON *devices(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    struct hone_device_info device;
    const char *id = hone_json_text(params, "device", NULL);
    if (!id)
        return hone_devices_list(daemon->devices, err);
    cJSON *list = hone_devices_find(daemon->devices, id, &device, err) == HONE_OK ? cJSON_CreateArray() : NULL;
    if (list)
        cJSON_AddItemToArray(list, hone_device_to_json(&device));
    return wrap("devices", list);
}

static cJSON *status(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    struct hone_error trouble;
    cJSON *result = hone_store_job_counts(daemon->store, err);
    cJSON_AddStringToObject(result, "version", HONE_VERSION);
    cJSON_AddNumberToObject(result, "protocol", HONE_PROTOCOL_VERSION);
    cJSON_AddNumberToObject(result, "pid", getpid());
    cJSON_AddStringToObject(result, "socket", daemon->paths.socket);
    cJSON_AddStringToObject(result, "store", daemon->paths.store);
    hone_json_put(result, "store_error",
                  hone_store_trouble(daemon->store, &trouble) != HONE_OK ? cJSON_CreateString(trouble.message)
                                                                         : cJSON_CreateNull());
    cJSON_AddStringToObject(result, "log", daemon->paths.log);
    cJSON_AddStringToObject(result, "driver_settings", hone_driver_settings().text);
    return result;
}

static cJSON *stop(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    return wrap("pid", cJSON_CreateNumber(getpid()));
}

static const struct hone_field submit_fields[] = {
    HONE_SEARCH_FIELDS,
    { "remeasure", HONE_JSON_BOOL, false },
    { "retry", HONE_JSON_BOOL, false },
    { "priority", cJSON_Number, false },
    { "until", cJSON_Number, false },
    { "check", HONE_JSON_BOOL, false },
    { "canary", HONE_JSON_BOOL, false },
};

static const struct hone_field blob_fields[] = {
    { "hash", cJSON_String, true },
    { "size", cJSON_Number, true },
    { "offset", cJSON_Number, false },
    { "data", cJSON_String, false },
};

static const struct hone_field devices_fields[] = { { "device", cJSON_String, false } };

static const struct hone_field ops_fields[] = { { "op", cJSON_String, false }, { "documents", HONE_JSON_BOOL, false } };

static const struct hone_field job_fields[] = { { "job", cJSON_Number, true } };

static const struct hone_field trials_fields[] = { { "job", cJSON_Number, true }, { "cursor", cJSON_Object, false } };

static const struct hone_method service_methods[] = {
    { "submit", HONE_RIGHT_SUBMIT, HONE_FIELDS(submit_fields), .run = submit },
    { "blob", HONE_RIGHT_SUBMIT, HONE_FIELDS(blob_fields), .run = hone_blobs_receive },
    { "jobs", HONE_RIGHT_QUERY, .run = jobs },
    { "watch", HONE_RIGHT_QUERY, HONE_FIELDS(job_fields), .run = watch, .begin = find_job,
      .flags = HONE_AWAITS_JOB | HONE_SENDS_PROGRESS },
    { "cancel", HONE_RIGHT_SUBMIT, HONE_FIELDS(job_fields), .run = cancel, .begin = begin_cancel,
      .flags = HONE_AWAITS_JOB },
    { "trials", HONE_RIGHT_QUERY, HONE_FIELDS(trials_fields), .run = trials },
    { "devices", HONE_RIGHT_QUERY, HONE_FIELDS(devices_fields), .run = devices },
    { "ops", HONE_RIGHT_QUERY, HONE_FIELDS(ops_fields), .run = hone_list_operations },
    { "status", HONE_RIGHT_QUERY, .run = status, .flags = HONE_DESCRIBES_DAEMON },
    { "stop", HONE_RIGHT_SUBMIT, .run = stop, .flags = HONE_STOPS_DAEMON },
    { 0 },
};

static const struct hone_method *const tables[] = { service_methods,          hone_answer_methods, hone_miss_methods,
                                                    hone_interchange_methods, hone_night_methods,  hone_history_methods,
                                                    hone_schedule_methods,    hone_upkeep_methods };

const struct hone_method *hone_method_find(const char *name, struct hone_error *err)
{
    const char *names[64];
    size_t count = 0;
    for (size_t i = 0; i < HONE_COUNT(tables); i++) {
        for (const struct hone_method *method = tables[i]; method->name; method++) {
            if (strcmp(method->name, name) == 0)
                return method;
            if (count < HONE_COUNT(names))
                names[count++] = method->name;
        }
    }
    hone_error_set(err, HONE_INVALID, "unknown method '%s'; %s", name, hone_suggest(name, names, count).text);
    return NULL;
}
