#include "client/library/client.h"

#include "client/library/host.h"

#include <stdlib.h>

struct hone_reply {
    const struct hone_holder *thread;
    char *text;
    struct hone_reply *next;
};

struct hone_client *hone_open(const char *home, struct hone_fault *fault)
{
    struct hone_error err;
    struct hone_client *client = calloc(1, sizeof *client);
    if (client)
        client->cache = hone_cache_new();
    if (hone_report(client && client->cache ? hone_paths_find(&client->origin.paths, home, &err) : hone_no_memory(&err),
                    &err, fault))
        return client;
    hone_close(client);
    return NULL;
}

void hone_close(struct hone_client *client)
{
    if (!client)
        return;
    for (struct hone_reply *reply; (reply = client->replies); free(reply)) {
        client->replies = reply->next;
        cJSON_free(reply->text);
    }
    hone_cache_free(client->cache);
    hone_origin_close(&client->origin);
    free(client);
}

static struct hone_reply *reply_of(struct hone_client *client, const struct hone_holder *thread)
{
    hone_lock(HONE_LOCK_TABLES);
    struct hone_reply *reply = client->replies;
    while (reply && reply->thread != thread)
        reply = reply->next;
    if (!reply && (reply = malloc(sizeof *reply))) {
        *reply = (struct hone_reply){ .thread = thread, .next = client->replies };
        client->replies = reply;
    }
    hone_unlock(HONE_LOCK_TABLES);
    return reply;
}

const char *hone_client_keep_reply(struct hone_client *client, const cJSON *result)
{
    const struct hone_holder *thread = hone_holder();
    struct hone_reply *reply = thread ? reply_of(client, thread) : NULL;
    if (!reply)
        return NULL;
    cJSON_free(reply->text);
    return reply->text = hone_json_print(result, NULL);
}
