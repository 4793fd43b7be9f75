#include "daemon/exchange.h"

#include "proto/line.h"
#include "proto/rpc.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Takes `value`, which is an "error" or a "result". */
static void answer(struct hone_exchange *exchange, const char *member, cJSON *value, bool wanted)
{
    static const struct hone_error no_memory = { HONE_NOMEM, "out of memory" };
    const cJSON *id = hone_json_get(exchange->request, "id");
    cJSON *reply = cJSON_CreateObject();
    cJSON_AddStringToObject(reply, "jsonrpc", "2.0");
    hone_json_put_copy(reply, "id", cJSON_IsString(id) || cJSON_IsNumber(id) ? id : NULL);
    hone_json_put(reply, member, value);
    exchange->answered = true;
    wanted |= cJSON_GetObjectItemCaseSensitive(exchange->request, "id") != NULL;
    if (wanted && !(exchange->reply = hone_line_format(reply, &exchange->reply_length))) {
        cJSON_DeleteItemFromObjectCaseSensitive(reply, member);
        hone_json_put(reply, "error", hone_error_to_json(&no_memory));
        exchange->reply = hone_line_format(reply, &exchange->reply_length);
    }
    cJSON_Delete(reply);
    cJSON_Delete(exchange->request); /* Here, because a large one would hold the loop up. */
    exchange->request = exchange->params = NULL;
}

void hone_exchange_answer(struct hone_exchange *exchange, cJSON *result, const struct hone_error *err)
{
    answer(exchange, result ? "result" : "error", result ? result : hone_error_to_json(err), false);
}

static void carry_out(struct hone_exchange *exchange, const struct hone_daemon *daemon)
{
    struct hone_error err = { HONE_NOMEM, "out of memory" };
    hone_exchange_answer(exchange, exchange->method->run(daemon, exchange->params, &err), &err);
}

void hone_exchange_refuse(struct hone_exchange *exchange, int code, const char *message)
{
    cJSON *error = cJSON_CreateObject();
    cJSON_AddNumberToObject(error, "code", code);
    cJSON_AddStringToObject(error, "message", message);
    exchange->method = NULL;
    answer(exchange, "error", error, code == HONE_RPC_PARSE_ERROR || code == HONE_RPC_INVALID_REQUEST);
}

static const char *envelope_fault(const cJSON *request)
{
    const cJSON *id = hone_json_get(request, "id");
    if (!cJSON_IsObject(request))
        return cJSON_IsArray(request) ? "batches are not supported; send one request a line"
                                      : "a request must be a JSON object";
    if (strcmp(hone_json_text(request, "jsonrpc", ""), "2.0") != 0)
        return "a request needs \"jsonrpc\": \"2.0\"";
    if (!hone_json_text(request, "method", NULL))
        return "a request needs a \"method\" that is a string";
    return id && !cJSON_IsString(id) && !cJSON_IsNumber(id) ? "\"id\" must be a string or a number" : NULL;
}

static enum hone_status read_params(struct hone_exchange *exchange, struct hone_error *err)
{
    cJSON *params = hone_json_get(exchange->request, "params");
    if (!params || (cJSON_IsArray(params) && !params->child)) {
        hone_json_put(exchange->request, "params", cJSON_CreateObject());
        params = hone_json_get(exchange->request, "params");
    }
    exchange->params = params;
    if (hone_json_get(params, "protocol") && hone_json_number(params, "protocol", 0) != HONE_PROTOCOL_VERSION)
        return hone_fail(err, HONE_INVALID, "this daemon speaks protocol %d; after an upgrade, run `hone stop`",
                         HONE_PROTOCOL_VERSION);
    if (cJSON_IsObject(params))
        cJSON_DeleteItemFromObjectCaseSensitive(params, "protocol");
    HONE_TRY_IN(hone_json_check(params, exchange->method->fields, exchange->method->field_count, err), err, "params");
    HONE_TRY_IN(hone_json_check_plain(params, err), err, "params");
    if ((exchange->method->flags & HONE_AWAITS_JOB) && !hone_json_is_integer(hone_json_get(params, "job")))
        return hone_fail(err, HONE_INVALID, "params: 'job' must be a whole number");
    return HONE_OK;
}

void hone_exchange_read(struct hone_exchange *exchange, const char *line, size_t length)
{
    struct hone_error err;
    if (length > HONE_MAX_REQUEST_BYTES)
        hone_exchange_refuse(exchange, HONE_RPC_INVALID_REQUEST, HONE_REQUEST_TOO_LONG);
    else if (!(exchange->request = hone_json_parse(line, length, &err)))
        hone_exchange_refuse(exchange, HONE_RPC_PARSE_ERROR, err.message);
    else if (envelope_fault(exchange->request))
        hone_exchange_refuse(exchange, HONE_RPC_INVALID_REQUEST, envelope_fault(exchange->request));
    else if (!(exchange->method = hone_method_find(hone_json_text(exchange->request, "method", ""), &err)))
        hone_exchange_refuse(exchange, HONE_RPC_UNKNOWN_METHOD, err.message);
    else if (read_params(exchange, &err) != HONE_OK)
        hone_exchange_refuse(exchange, HONE_RPC_INVALID_PARAMS, err.message);
}

bool hone_exchange_is_query(const struct hone_exchange *exchange)
{
    const char *flag = exchange->method->changing_flag;
    return exchange->method->right == HONE_RIGHT_QUERY && !(flag && hone_json_flag(exchange->params, flag));
}

void hone_exchange_authorise(struct hone_exchange *exchange, struct hone_peer peer)
{
    const struct hone_method *method = exchange->method;
    struct hone_error err;
    if (exchange->answered)
        return;
    const char *flag = method->changing_flag;
    bool is_query = hone_exchange_is_query(exchange);
    if (peer.right >= (is_query ? HONE_RIGHT_QUERY : HONE_RIGHT_SUBMIT)) {
        if (!is_query && peer.user != geteuid())
            hone_log("user %u calls %s", (unsigned)peer.user, method->name);
        return;
    }
    hone_error_set(&err, HONE_DENIED, "user %u may only query this daemon; '%s'%s%s is for members of its submit_group",
                   (unsigned)peer.user, method->name, flag ? " with " : "", flag ? flag : "");
    hone_exchange_refuse(exchange, (int)err.code, err.message);
}

void hone_exchange_begin(struct hone_exchange *exchange, const struct hone_daemon *daemon)
{
    struct hone_error err;
    if (!(exchange->method->flags & HONE_AWAITS_JOB))
        carry_out(exchange, daemon);
    else if (exchange->method->begin(daemon, hone_method_job(exchange->params), &err) != HONE_OK)
        hone_exchange_answer(exchange, NULL, &err);
    else
        hone_exchange_resume(exchange, daemon);
}

void hone_exchange_resume(struct hone_exchange *exchange, const struct hone_daemon *daemon)
{
    struct hone_error err = { HONE_NOMEM, "out of memory" };
    cJSON *summary = hone_store_job(daemon->store, hone_method_job(exchange->params), &err);
    int state = hone_name_index(hone_json_text(summary, "state", ""), hone_job_state_names, HONE_JOB_STATE_COUNT);
    cJSON_Delete(summary);
    exchange->queued = state == HONE_QUEUED;
    if (state < 0)
        hone_exchange_answer(exchange, NULL, &err);
    else if (state >= HONE_DONE)
        carry_out(exchange, daemon);
}

void hone_exchange_clear(struct hone_exchange *exchange)
{
    cJSON_Delete(exchange->request);
    free(exchange->reply);
    *exchange = (struct hone_exchange){ 0 };
}

char *hone_farewell_line(const struct hone_error *why, size_t *length)
{
    struct hone_exchange exchange = { 0 };
    answer(&exchange, "error", hone_error_to_json(why), true);
    *length = exchange.reply_length;
    return exchange.reply;
}

char *hone_progress_line(cJSON *progress, size_t *length)
{
    cJSON *notification = cJSON_CreateObject();
    cJSON_AddStringToObject(notification, "jsonrpc", "2.0");
    cJSON_AddStringToObject(notification, "method", "progress");
    hone_json_put(notification, "params", progress);
    char *line = hone_line_format(notification, length);
    cJSON_Delete(notification);
    return line;
}
