/* An upload grows in HASH.part, whose length is all its state: one that was cut off goes on where it stopped, and
 * clients that send the same blob at once share the work. */
#include "daemon/blobs.h"

#include "core/replay.h"
#include "proto/blob.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct upload {
    int directory;
    const char *hash;
    struct hone_label part;
    size_t size, offset;
    const char *chunk; /* NULL in a mere question */
    size_t chunk_size;
    size_t received;
    bool stored;
};

static enum hone_status read_byte_count(const cJSON *params, const char *key, size_t *count, struct hone_error *err)
{
    const cJSON *item = hone_json_get(params, key);
    double value = hone_json_number(params, key, 0);
    if (item && (!hone_json_is_integer(item) || value < 0 || value > (double)HONE_MAX_BLOB_BYTES))
        return hone_fail(err, HONE_INVALID, "'%s' must be a whole number of bytes, up to the limit of %s", key,
                         hone_format_bytes((double)HONE_MAX_BLOB_BYTES).text);
    *count = (size_t)value;
    return HONE_OK;
}

static enum hone_status read_upload(cJSON *params, struct upload *upload, struct hone_error *err)
{
    char *data = cJSON_GetStringValue(hone_json_get(params, "data"));
    upload->hash = hone_json_text(params, "hash", "");
    upload->chunk = data;
    if (!hone_is_hash(upload->hash))
        return hone_fail(err, HONE_INVALID, "'hash' must be 32 lower-case hex digits");
    snprintf(upload->part.text, sizeof upload->part.text, "%s.part", upload->hash);
    HONE_TRY(read_byte_count(params, "size", &upload->size, err));
    HONE_TRY(read_byte_count(params, "offset", &upload->offset, err));
    if (data && !hone_base64_decode(data, &upload->chunk_size))
        return hone_fail(err, HONE_INVALID, "'data' must be base64");
    if (upload->chunk_size > HONE_MAX_CHUNK_BYTES)
        return hone_fail(err, HONE_INVALID, "'data' holds more than the limit of %s; send it in chunks",
                         hone_format_bytes(HONE_MAX_CHUNK_BYTES).text);
    if (upload->offset + upload->chunk_size > upload->size)
        return hone_fail(err, HONE_INVALID, "the chunk ends beyond 'size'");
    return HONE_OK;
}

/* Asking renews the blob's date, so that no sweep takes it before the request that needs it. */
static bool is_stored(const struct upload *upload)
{
    return utimensat(upload->directory, upload->hash, NULL, 0) == 0;
}

/* A part that is too long was begun with another size, and is started afresh. */
static size_t usable_length(const struct upload *upload, const struct stat *part)
{
    return (size_t)part->st_size < upload->size ? (size_t)part->st_size : 0;
}

static enum hone_status publish(struct upload *upload, int fd, struct hone_error *err)
{
    struct hone_hash hash;
    if (!hone_hash_file(fd, &hash))
        return hone_fail(err, HONE_IO, "cannot read the blob back: %m");
    if (strcmp(hash.text, upload->hash) != 0)
        return hone_fail(err, HONE_INVALID, "the data has the hash %s, not %s, and was dropped; send it again",
                         hash.text, upload->hash);
    if (fsync(fd) != 0 || renameat(upload->directory, upload->part.text, upload->directory, upload->hash) != 0 ||
        fsync(upload->directory) != 0)
        return hone_fail(err, HONE_IO, "cannot store the blob: %m");
    upload->stored = true;
    return HONE_OK;
}

static enum hone_status append(struct upload *upload, int fd, struct hone_error *err)
{
    struct stat part;
    if (flock(fd, LOCK_EX) != 0 || fstat(fd, &part) != 0)
        return hone_fail(err, HONE_IO, "cannot lock the blob: %m");
    /* Whoever held the lock before may have published the part, or dropped it. */
    upload->stored = is_stored(upload);
    if (upload->stored || part.st_nlink == 0)
        return HONE_OK;
    upload->received = usable_length(upload, &part);
    if (upload->offset != upload->received)
        return HONE_OK;

    for (size_t done = 0; done < upload->chunk_size;) {
        ssize_t wrote = pwrite(fd, upload->chunk + done, upload->chunk_size - done, (off_t)(upload->offset + done));
        if (wrote < 0)
            return hone_fail(err, HONE_IO, "cannot write the blob: %m");
        done += (size_t)wrote;
    }
    upload->received += upload->chunk_size;
    if (ftruncate(fd, (off_t)upload->received) != 0)
        return hone_fail(err, HONE_IO, "cannot write the blob: %m");
    return upload->received == upload->size ? publish(upload, fd, err) : HONE_OK;
}

static enum hone_status receive(struct upload *upload, struct hone_error *err)
{
    struct stat part;
    upload->stored = is_stored(upload);
    if (upload->stored || !upload->chunk) {
        if (fstatat(upload->directory, upload->part.text, &part, 0) == 0)
            upload->received = usable_length(upload, &part);
        return HONE_OK;
    }
    int fd = openat(upload->directory, upload->part.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return hone_fail(err, HONE_IO, "cannot create the blob: %m");
    enum hone_status status = append(upload, fd, err);
    if (status != HONE_OK || upload->stored)
        unlinkat(upload->directory, upload->part.text, 0);
    flock(fd, LOCK_UN); /* A worker being started may hold a copy of the descriptor. */
    close(fd);
    return status;
}

cJSON *hone_blobs_receive(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    struct upload upload = { 0 };
    if (read_upload(params, &upload, err) != HONE_OK || hone_make_directory(daemon->paths.blobs, err) != HONE_OK)
        return NULL;
    upload.directory = open(daemon->paths.blobs, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (upload.directory < 0) {
        hone_error_set(err, HONE_IO, "cannot open %s: %m", daemon->paths.blobs);
        return NULL;
    }
    cJSON *result = receive(&upload, err) == HONE_OK ? cJSON_CreateObject() : NULL;
    cJSON_AddBoolToObject(result, "stored", upload.stored);
    cJSON_AddNumberToObject(result, "received", (double)(upload.stored ? upload.size : upload.received));
    close(upload.directory);
    return result;
}

static enum hone_status require(const struct hone_daemon *daemon, const char *hash, struct hone_error *err)
{
    char path[PATH_MAX + sizeof(struct hone_hash)];
    if (!hash)
        return HONE_OK;
    snprintf(path, sizeof path, "%s/%s", daemon->paths.blobs, hash);
    if (!hone_is_hash(hash) || access(path, F_OK) != 0)
        return hone_fail(err, HONE_NOT_FOUND,
                         "the daemon does not have the blob %.32s; give the operation's file to `hone tune`, or send "
                         "the data with the `blob` method first",
                         hash);
    return HONE_OK;
}

enum hone_status hone_blobs_require(const struct hone_daemon *daemon, const struct hone_operation *op,
                                    struct hone_error *err)
{
    const cJSON *file;
    if (op->replay)
        HONE_TRY_IN(require(daemon, op->replay->results, err), err, "%s: the recording", op->name);
    for (const struct hone_arg *arg = op->args; arg < op->args + op->arg_count; arg++) {
        HONE_TRY_IN(require(daemon, arg->fill.blob, err), err, "%s: the fill of %s", op->name, arg->name);
        HONE_TRY_IN(require(daemon, arg->expect.blob, err), err, "%s: the expected %s", op->name, arg->name);
    }
    cJSON_ArrayForEach (file, hone_json_get(op->document, "files"))
        HONE_TRY_IN(require(daemon, hone_json_text(file, "blob", NULL), err), err, "%s: the file %s", op->name,
                    hone_json_text(file, "name", ""));
    return HONE_OK;
}
