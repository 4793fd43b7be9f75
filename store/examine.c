#include "store/examine.h"

#include "store/copies.h"
#include "store/schema.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define WAL_WRITE_LOCK 120 /* the byte of the -shm file that SQLite's WAL format gives to the writer */

static pid_t find_writer(const char *path)
{
    char index[PATH_MAX + sizeof "-shm"];
    struct flock lock = { .l_type = F_RDLCK, .l_start = WAL_WRITE_LOCK, .l_len = 1 };
    snprintf(index, sizeof index, "%s-shm", path);
    int fd = open(index, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    bool held = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return held ? lock.l_pid : 0;
}

static enum hone_status check(struct connection *store, int64_t *version, struct hone_error *err)
{
    int64_t objects;
    HONE_TRY(hone_sql_integer(&objects, store, err, "SELECT count(*) FROM sqlite_schema", ""));
    if (objects == 0) /* The daemon makes a store of it. */
        return HONE_OK;
    HONE_TRY(hone_sql_copy_version(store, version, err));
    return hone_sql_expect_none(store, FINDINGS_OF("integrity_check"), "it is damaged", err);
}

enum hone_status hone_store_examine(const char *path, struct hone_examination *found, struct hone_error *err)
{
    struct original original;
    struct connection store = { 0 };
    struct stat file;
    int64_t version = 0, application = 0;
    *found = (struct hone_examination){ .writer = find_writer(path) };
    HONE_TRY(hone_sql_find_original(path, &original, &file, err));
    enum hone_status status = hone_sql_open(&store, original.uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, err);
    if (status == HONE_OK && check(&store, &version, err) != HONE_OK)
        status = hone_sql_blame_file(&store, err);
    if (version > (int64_t)hone_schema_version)
        (void)hone_sql_integer(&application, &store, &(struct hone_error){ 0 }, "PRAGMA application_id", "");
    found->is_newer = application == HONE_APPLICATION_ID;
    hone_sql_close(&store);
    return status;
}
