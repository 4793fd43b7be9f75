#include "client/blobs.h"

#include "proto/blob.h"

#include <stdlib.h>
#include <sys/param.h>

struct transfer {
    size_t received;
    bool stored;
};

/* Sends the next chunk if `with_data`, and learns how far the daemon has come. */
static enum hone_status step(struct hone_remote *remote, const struct hone_data_file *file, bool with_data,
                             struct transfer *transfer, struct hone_error *err)
{
    cJSON *params = cJSON_CreateObject(), *result = NULL;
    char *text = NULL;
    cJSON_AddStringToObject(params, "hash", file->hash.text);
    bool made = cJSON_AddNumberToObject(params, "size", (double)file->size);
    if (with_data) {
        text = hone_base64_encode(file->data + transfer->received,
                                  MIN(file->size - transfer->received, HONE_MAX_CHUNK_BYTES));
        made = text && cJSON_AddNumberToObject(params, "offset", (double)transfer->received) &&
               cJSON_AddItemToObject(params, "data", cJSON_CreateStringReference(text));
    }
    enum hone_status status = made ? hone_remote_call(remote, "blob", params, &result, err) : hone_no_memory(err);
    transfer->stored = hone_json_flag(result, "stored");
    transfer->received = MIN((size_t)hone_json_number(result, "received", 0), file->size);
    cJSON_Delete(params);
    cJSON_Delete(result);
    free(text);
    return status;
}

enum hone_status hone_blobs_send(struct hone_remote *remote, const struct hone_data_files *files,
                                 struct hone_error *err)
{
    for (size_t i = 0; i < files->count; i++) {
        struct transfer transfer = { 0 };
        for (bool asked = false; !transfer.stored; asked = true)
            HONE_TRY_IN(step(remote, &files->items[i], asked, &transfer, err), err, "sending %s", files->items[i].path);
    }
    return HONE_OK;
}
