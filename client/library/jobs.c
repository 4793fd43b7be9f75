/* Calls to the daemon. Each has a connection of its own, so threads never wait for each other, a fork inherits none
 * that is idle, and a daemon that was restarted is simply reached. */
#include "client/blobs.h"
#include "client/launch.h"
#include "client/library/client.h"
#include "client/library/host.h"
#include "proto/blob.h"

#include <inttypes.h>
#include <string.h>

static enum hone_status reach(struct hone_client *client, bool may_start, struct hone_remote *remote,
                              struct hone_error *err)
{
    if (!client)
        return hone_fail(err, HONE_INVALID, "the client is NULL");
    enum hone_status status = may_start || !client->reached_daemon
                                  ? hone_remote_open_or_launch_at(remote, &client->origin.paths, err)
                                  : hone_remote_open(remote, &client->origin.paths, err);
    if (status == HONE_OK)
        client->reached_daemon = true;
    return status == HONE_NOT_FOUND ? hone_fail(err, HONE_IO, "the daemon has gone away") : status;
}

struct hone_client *hone_connect(struct hone_fault *fault)
{
    struct hone_error err;
    struct hone_remote remote = { 0 };
    struct hone_client *client = hone_open(NULL, fault);
    if (client && !hone_report(reach(client, true, &remote, &err), &err, fault)) {
        hone_close(client);
        return NULL;
    }
    hone_remote_close(&remote);
    return client;
}

struct call {
    const char *method, *params;
    const double *seconds; /* to wait for the reply, or NULL for no limit */
    bool may_start;
    bool keep; /* the result as text */

    /* The outcome. */
    const char *text;
    int64_t job;
    bool late;
};

static enum hone_status take_result(struct hone_client *client, struct call *call, const cJSON *result,
                                    struct hone_error *err)
{
    call->late = !result;
    call->job = (int64_t)hone_json_number(result, "job", 0);
    call->text = result && call->keep ? hone_client_keep_reply(client, result) : "";
    return call->text ? HONE_OK : hone_no_memory(err);
}

static bool make_call(struct hone_client *client, struct call *call, struct hone_fault *fault)
{
    struct hone_error err;
    struct hone_remote remote = { 0 };
    locale_t locale = hone_use_c_locale();
    cJSON *result = NULL, *params = hone_json_parse(call->params, strlen(call->params), &err);
    enum hone_status status = !params                   ? hone_failure(&err)
                              : !cJSON_IsObject(params) ? hone_fail(&err, HONE_INVALID, "params must be a JSON object")
                              : !call->method           ? hone_fail(&err, HONE_INVALID, "the method is NULL")
                                                        : hone_json_check_plain(params, &err);
    if (status == HONE_OK)
        status = reach(client, call->may_start, &remote, &err);
    if (status == HONE_OK)
        status =
            hone_remote_call_within(&remote, call->method, params, call->seconds ? *call->seconds : -1, &result, &err);
    if (status == HONE_OK)
        status = take_result(client, call, result, &err);
    hone_remote_close(&remote);
    cJSON_Delete(params);
    cJSON_Delete(result);
    uselocale(locale);
    return hone_report(status, &err, fault);
}

const char *hone_call(struct hone_client *client, const char *method, const char *params, struct hone_fault *fault)
{
    struct call call = { method, params ? params : "{}", .keep = true };
    return make_call(client, &call, fault) ? call.text : NULL;
}

int64_t hone_submit(struct hone_client *client, const char *request, struct hone_fault *fault)
{
    struct call call = { "submit", request ? request : "", .may_start = true };
    return make_call(client, &call, fault) ? call.job : 0;
}

static struct hone_label job_params(int64_t job)
{
    struct hone_label params = { "" };
    hone_append(params.text, sizeof params.text, "{\"job\":%" PRId64 "}", job);
    return params;
}

bool hone_cancel(struct hone_client *client, int64_t job, struct hone_fault *fault)
{
    struct hone_label params = job_params(job);
    return make_call(client, &(struct call){ "cancel", params.text, .may_start = true }, fault);
}

const char *hone_wait(struct hone_client *client, int64_t job, double seconds, struct hone_fault *fault)
{
    struct hone_label params = job_params(job);
    struct call call = { "watch", params.text, &seconds, .may_start = true, .keep = true };
    if (!make_call(client, &call, fault))
        return NULL;
    if (call.late && fault) {
        *fault = (struct hone_fault){ .code = HONE_FAULT_TIMEOUT };
        hone_append(fault->message, sizeof fault->message, "job %" PRId64 " has not ended yet", job);
    }
    return call.late ? NULL : call.text;
}

static enum hone_status upload(struct hone_client *client, struct hone_data_file *file, struct hone_remote *remote,
                               struct hone_error *err)
{
    if (file->size > HONE_MAX_BLOB_BYTES)
        return hone_fail(err, HONE_INVALID, "the array is larger than the limit of %s",
                         hone_format_bytes((double)HONE_MAX_BLOB_BYTES).text);
    file->hash = hone_hash_bytes(file->data, file->size);
    HONE_TRY(reach(client, true, remote, err));
    return hone_blobs_send(remote, &(struct hone_data_files){ file, 1 }, err);
}

bool hone_upload(struct hone_client *client, const void *data, size_t size, char hash[33], struct hone_fault *fault)
{
    struct hone_error err;
    struct hone_remote remote = { 0 };
    struct hone_data_file file = { .path = "the array", .data = data, .size = size };
    locale_t locale = hone_use_c_locale();
    enum hone_status status = data && hash ? upload(client, &file, &remote, &err)
                                           : hone_fail(&err, HONE_INVALID, "the array or its hash is NULL");
    hone_remote_close(&remote);
    uselocale(locale);
    if (status == HONE_OK)
        memcpy(hash, file.hash.text, sizeof file.hash.text);
    return hone_report(status, &err, fault);
}
