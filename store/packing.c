/* Data files inside a copy of the store, in pieces, so that none is ever in memory whole. */
#include "proto/blob.h"
#include "proto/draft.h"
#include "proto/paths.h"
#include "store/copies.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PIECE_BYTES ((size_t)1 << 20)

typedef enum hone_status blob_fn(struct connection *copy, const char *hash, const char *path, struct hone_error *err);

/* Takes `rows`, which are [{"hash"}…] or NULL. */
static enum hone_status for_each_blob(struct connection *copy, cJSON *rows, const char *folder, blob_fn *handle,
                                      struct hone_error *err)
{
    enum hone_status status = rows ? HONE_OK : hone_failure(err);
    for (const cJSON *row = rows ? rows->child : NULL; row && status == HONE_OK; row = row->next) {
        char path[PATH_MAX + 64];
        const char *hash = hone_json_text(row, "hash", "");
        snprintf(path, sizeof path, "%s/%s", folder, hash);
        if (hone_is_hash(hash))
            status = handle(copy, hash, path, err);
    }
    cJSON_Delete(rows);
    return status;
}

static enum hone_status pack_one(struct connection *copy, const char *hash, const char *path, struct hone_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT ? HONE_OK : hone_fail(err, HONE_IO, "cannot read %s: %m", path);
    char *data = malloc(PIECE_BYTES);
    enum hone_status status = data ? HONE_OK : hone_no_memory(err);
    for (int64_t piece = 0; status == HONE_OK && !feof(file); piece++) {
        size_t size = fread(data, 1, PIECE_BYTES, file);
        status = ferror(file) ? hone_fail(err, HONE_IO, "cannot read %s: %m", path)
                              : hone_sql_run(copy, err, "INSERT INTO main.packed_blobs VALUES (?, ?, ?)", "tib", hash,
                                             piece, data, size);
    }
    free(data);
    fclose(file);
    return status;
}

enum hone_status hone_sql_pack(struct connection *copy, const char *folder, struct hone_error *err)
{
    cJSON *named = hone_sql_rows(copy, err,
                                 "SELECT t.atom AS hash FROM main.operations o, json_tree(o.document) t"
                                 " WHERE t.key = 'blob' EXCEPT SELECT hash FROM main.packed_blobs",
                                 "");
    return for_each_blob(copy, named, folder, pack_one, err);
}

static bool write_piece(void *file, sqlite3_stmt *row)
{
    const void *data = sqlite3_column_blob(row, 0);
    return !data || fwrite(data, (size_t)sqlite3_column_bytes(row, 0), 1, file) == 1; /* The hash shows a gap. */
}

static enum hone_status write_pieces(struct connection *copy, const char *hash, FILE *file, struct hone_error *err)
{
    struct hone_hash found;
    HONE_TRY(hone_sql_each(write_piece, file, copy, err, "SELECT data FROM packed_blobs WHERE hash = ? ORDER BY piece",
                           "t", hash));
    if (ferror(file) || fflush(file) != 0 || !hone_hash_file(fileno(file), &found))
        return hone_fail(err, HONE_IO, "cannot write the data file %s: %m", hash);
    if (strcmp(found.text, hash) != 0)
        return hone_fail(err, HONE_INVALID, "it is damaged: the data file %s does not match its hash", hash);
    return HONE_OK;
}

static enum hone_status unpack_one(struct connection *copy, const char *hash, const char *path, struct hone_error *err)
{
    struct hone_draft draft;
    char name[sizeof(struct hone_hash) + 1]; /* A sweep knows what a killed daemon left by this beginning. */
    if (utimensat(AT_FDCWD, path, NULL, 0) == 0)
        return HONE_OK;
    snprintf(name, sizeof name, "%s.", hash);
    if (!hone_draft_open(&draft, path, name))
        return hone_fail(err, HONE_IO, "cannot create %s: %m", path);
    return hone_draft_finish(&draft, write_pieces(copy, hash, draft.file, err), path, 0600, err);
}

enum hone_status hone_sql_unpack(struct connection *copy, const char *folder, struct hone_error *err)
{
    HONE_TRY(hone_make_directory(folder, err));
    return for_each_blob(copy, hone_sql_rows(copy, err, "SELECT DISTINCT hash FROM packed_blobs", ""), folder,
                         unpack_one, err);
}
