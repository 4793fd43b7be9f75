#include "client/hone.h"

#include "client/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct hone_client {
    struct hone_remote remote;
    char *result;
};

static void report(const struct hone_error *err, struct hone_fault *fault)
{
    if (!fault)
        return;
    fault->code = (int)err->code;
    snprintf(fault->message, sizeof fault->message, "%s", err->message);
}

struct hone_client *hone_connect(struct hone_fault *fault)
{
    struct hone_error err;
    struct hone_client *client = calloc(1, sizeof *client);
    if ((client ? hone_remote_open_or_launch(&client->remote, &err) : hone_no_memory(&err)) == HONE_OK)
        return client;
    report(&err, fault);
    hone_close(client);
    return NULL;
}

static enum hone_status call(struct hone_client *client, const char *method, const char *text, char **printed,
                             struct hone_error *err)
{
    cJSON *result = NULL, *params = hone_json_parse(text, strlen(text), err);
    enum hone_status status = cJSON_IsObject(params) ? hone_remote_call(&client->remote, method, params, &result, err)
                              : params               ? hone_fail(err, HONE_INVALID, "params must be a JSON object")
                                                     : hone_failure(err);
    if (status == HONE_OK) {
        *printed = cJSON_PrintUnformatted(result);
        status = *printed ? HONE_OK : hone_no_memory(err);
    }
    cJSON_Delete(params);
    cJSON_Delete(result);
    return status;
}

const char *hone_call(struct hone_client *client, const char *method, const char *params, struct hone_fault *fault)
{
    struct hone_error err;
    char *printed = NULL;
    if (call(client, method, params ? params : "{}", &printed, &err) != HONE_OK)
        report(&err, fault);
    free(client->result); /* Only now: `params` may be the last result. */
    client->result = printed;
    return printed;
}

void hone_close(struct hone_client *client)
{
    if (!client)
        return;
    hone_remote_close(&client->remote);
    free(client->result);
    free(client);
}
