#include "backends/command/scratch.h"

#include "proto/paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static enum hone_status join(char path[PATH_MAX], const char *folder, const char *name, struct hone_error *err)
{
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX
               ? HONE_OK
               : hone_fail(err, HONE_IO, "the path of %.200s in %.600s is too long", name, folder);
}

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_abandoned(DIR *listing, const char *parent)
{
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char path[PATH_MAX];
        struct hone_error ignored;
        bool named = entry->d_name[0] != '.' && join(path, parent, entry->d_name, &ignored) == HONE_OK;
        int folder = named ? open_folder(path) : -1;
        if (folder < 0)
            continue;
        if (flock(folder, LOCK_EX | LOCK_NB) == 0)
            hone_remove_tree(path);
        close(folder);
    }
}

enum hone_status hone_scratch_create(struct hone_scratch *scratch, const char *cache_dir, struct hone_error *err)
{
    char parent[PATH_MAX];
    HONE_TRY(join(parent, cache_dir, "command", err));
    HONE_TRY(join(scratch->path, parent, "XXXXXX", err));
    HONE_TRY(hone_make_directory(parent, err));
    DIR *listing = opendir(parent);
    if (!listing)
        return hone_fail(err, HONE_IO, "cannot open %s: %m", parent);

    /* Or another worker could take the new folder for abandoned, just before it is locked. */
    flock(dirfd(listing), LOCK_EX);
    remove_abandoned(listing, parent);
    enum hone_status status = HONE_OK;
    scratch->lock = mkdtemp(scratch->path) ? open_folder(scratch->path) : -1;
    if (scratch->lock < 0)
        status = hone_fail(err, HONE_IO, "cannot make a scratch folder in %s: %m", parent);
    else
        flock(scratch->lock, LOCK_EX);
    closedir(listing);
    return status;
}

static enum hone_status copy_to(const char *path, int from, mode_t mode, struct hone_error *err)
{
    int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    ssize_t sent = to < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(to, from, NULL, 1 << 30);
    if (to >= 0 && close(to) != 0)
        sent = -1;
    return sent == 0 ? HONE_OK : hone_fail(err, HONE_IO, "cannot write %s: %m", path);
}

static enum hone_status unpack_file(const char *folder, const struct hone_command_file *file, const char *blob_dir,
                                    struct hone_error *err)
{
    char blob[PATH_MAX], path[PATH_MAX], parent[PATH_MAX];
    HONE_TRY(join(blob, blob_dir, file->blob, err));
    HONE_TRY(join(path, folder, file->name, err));
    HONE_TRY(hone_make_directory(dirname(memcpy(parent, path, sizeof parent)), err));
    int from = open(blob, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return hone_fail(err, HONE_NOT_FOUND, "cannot read the stored copy of %s: %m; tune the operation's file again",
                         file->name);
    enum hone_status status = copy_to(path, from, file->executable ? 0700 : 0600, err);
    close(from);
    return status;
}

enum hone_status hone_scratch_unpack(const char *folder, const struct hone_command *command, const char *blob_dir,
                                     struct hone_error *err)
{
    HONE_TRY(hone_make_directory(folder, err));
    for (size_t i = 0; i < command->file_count; i++)
        HONE_TRY(unpack_file(folder, &command->files[i], blob_dir, err));
    return HONE_OK;
}
