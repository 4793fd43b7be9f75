#include "client/blobs.h"

#include "proto/blob.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

struct transfer {
    struct hone_hash hash;
    size_t size;
    const unsigned char *data; /* or else: */
    int fd;
    size_t received;
    bool stored;
};

/* The caller frees the text. */
static char *encode_chunk(const struct transfer *transfer, struct hone_error *err)
{
    char *text = NULL;
    size_t size = MIN(transfer->size - transfer->received, HONE_MAX_CHUNK_BYTES);
    unsigned char *chunk = transfer->data ? NULL : malloc(HONE_MAX_CHUNK_BYTES);
    const unsigned char *data = transfer->data ? transfer->data + transfer->received : chunk;
    if (chunk && pread(transfer->fd, chunk, size, (off_t)transfer->received) != (ssize_t)size)
        hone_error_set(err, HONE_IO, "cannot read the file: %m");
    else if (!data || !(text = hone_base64_encode(data, size)))
        (void)hone_no_memory(err);
    free(chunk);
    return text;
}

/* Sends the next chunk if `with_data`, and learns how far the daemon has come. */
static enum hone_status step(struct hone_remote *remote, bool with_data, struct transfer *transfer,
                             struct hone_error *err)
{
    char *text = with_data ? encode_chunk(transfer, err) : NULL;
    if (with_data && !text)
        return hone_failure(err);
    cJSON *params = cJSON_CreateObject(), *result = NULL;
    cJSON_AddStringToObject(params, "hash", transfer->hash.text);
    bool made = cJSON_AddNumberToObject(params, "size", (double)transfer->size);
    if (with_data)
        made = cJSON_AddNumberToObject(params, "offset", (double)transfer->received) &&
               cJSON_AddItemToObject(params, "data", cJSON_CreateStringReference(text));
    enum hone_status status = made ? hone_remote_call(remote, "blob", params, &result, err) : hone_no_memory(err);
    transfer->stored = hone_json_flag(result, "stored");
    transfer->received = MIN((size_t)hone_json_number(result, "received", 0), transfer->size);
    cJSON_Delete(params);
    cJSON_Delete(result);
    free(text);
    return status;
}

static enum hone_status send_one(struct hone_remote *remote, struct transfer transfer, struct hone_error *err)
{
    for (bool asked = false; !transfer.stored; asked = true)
        HONE_TRY(step(remote, asked, &transfer, err));
    return HONE_OK;
}

enum hone_status hone_blobs_send(struct hone_remote *remote, const struct hone_data_files *files,
                                 struct hone_error *err)
{
    for (size_t i = 0; i < files->count; i++) {
        const struct hone_data_file *file = &files->items[i];
        struct transfer transfer = { .hash = file->hash, .size = file->size };
        transfer.data = file->size ? file->data : (const unsigned char *)"";
        HONE_TRY_IN(send_one(remote, transfer, err), err, "sending %s", file->path);
    }
    return HONE_OK;
}

enum hone_status hone_blobs_send_file(struct hone_remote *remote, int fd, struct hone_hash *hash,
                                      struct hone_error *err)
{
    struct stat about;
    if (fstat(fd, &about) != 0 || !hone_hash_file(fd, hash))
        return hone_fail(err, HONE_IO, "cannot read the file: %m");
    return send_one(remote, (struct transfer){ .hash = *hash, .size = (size_t)about.st_size, .fd = fd }, err);
}
