/* The ways in which a blob leaves: taken by the one request that it was sent for, or swept once nothing needs it. */
#include "daemon/blobs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static enum hone_status missing(const char *hash, struct hone_error *err)
{
    return hone_fail(err, HONE_NOT_FOUND, "the daemon does not have the blob %.32s; send it with `blob` first", hash);
}

static FILE *open_blob(const struct hone_daemon *daemon, const char *hash, const char *start,
                       struct hone_blob_path *path, struct hone_error *err)
{
    snprintf(path->text, sizeof path->text, "%s/%.32s", daemon->paths.blobs, hash);
    FILE *file = hone_is_hash(hash) ? fopen(path->text, "re") : NULL;
    if (!file) {
        missing(hash, err);
        return NULL;
    }
    const char *at = start;
    while (*at && fgetc(file) == *at)
        at++;
    if (*at || fseek(file, 0, SEEK_SET) != 0) {
        hone_error_set(err, HONE_INVALID, "the blob does not begin with '%s'", start);
        fclose(file);
        return NULL;
    }
    return file;
}

FILE *hone_blobs_take(const struct hone_daemon *daemon, const char *hash, const char *start, struct hone_error *err)
{
    struct hone_blob_path path;
    FILE *file = open_blob(daemon, hash, start, &path, err);
    if (file)
        unlink(path.text);
    return file;
}

enum hone_status hone_blobs_claim(const struct hone_daemon *daemon, const char *hash, const char *start,
                                  struct hone_blob_path *own, struct hone_error *err)
{
    struct hone_blob_path path;
    FILE *file = open_blob(daemon, hash, start, &path, err);
    if (!file)
        return hone_failure(err);
    fclose(file);
    snprintf(own->text, sizeof own->text, "%s/%.32s.%d", daemon->paths.blobs, hash, (int)gettid());
    if (rename(path.text, own->text) == 0)
        return HONE_OK;
    return errno == ENOENT ? missing(hash, err) : hone_fail(err, HONE_IO, "cannot take the blob: %m");
}

/* A hash, or one with a suffix: an upload that was given up, or what a killed daemon left. */
static bool is_unneeded(const char *name, const char *needed)
{
    struct hone_hash hash;
    snprintf(hash.text, sizeof hash.text, "%.32s", name);
    if (!hone_is_hash(hash.text))
        return false;
    return name[strlen(hash.text)] ? name[strlen(hash.text)] == '.' : !strstr(needed, name);
}

enum hone_status hone_blobs_sweep(const struct hone_daemon *daemon, struct hone_blob_sweep *sweep,
                                  struct hone_error *err)
{
    DIR *folder = opendir(daemon->paths.blobs);
    if (!folder)
        return errno == ENOENT ? HONE_OK : hone_fail(err, HONE_IO, "cannot open %s: %m", daemon->paths.blobs);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat about;
        if (is_unneeded(entry->d_name, sweep->needed) && fstatat(dirfd(folder), entry->d_name, &about, 0) == 0 &&
            difftime(time(NULL), about.st_mtime) > sweep->keep_seconds &&
            (sweep->dry_run || unlinkat(dirfd(folder), entry->d_name, 0) == 0)) {
            sweep->count++;
            sweep->bytes += (double)about.st_size;
        }
    }
    closedir(folder);
    return HONE_OK;
}
