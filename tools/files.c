#include "tools/files.h"

#include "proto/draft.h"
#include "proto/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_MODE 0640
#define DIRECTORY_MODE 0750

static enum hone_status make_directories(const char *path, struct hone_error *err)
{
    char directory[PATH_MAX];
    if (strlen(path) >= sizeof directory)
        return hone_fail(err, HONE_INVALID, "cannot write %.60s...: the path is too long", path);
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(directory, sizeof directory, "%.*s", (int)(slash - path), path);
        if (mkdir(directory, DIRECTORY_MODE) != 0 && errno != EEXIST)
            return hone_fail(err, HONE_INVALID, "cannot make the directory %s: %m", directory);
    }
    return HONE_OK;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* By name too, since SQLite's files come and go. */
static bool is_of_live_store(const char *path)
{
    struct hone_paths paths;
    struct hone_error ignored;
    char folder[PATH_MAX + 1], live[PATH_MAX + sizeof "-journal"];
    if (hone_paths_find(&paths, NULL, &ignored) != HONE_OK)
        return false;
    const char *const files[][2] = { { paths.store, "" },         { paths.store, "-wal" }, { paths.store, "-shm" },
                                     { paths.store, "-journal" }, { paths.lock, "" },      { paths.board, "" } };
    snprintf(folder, sizeof folder, "%.*s.", (int)(basename(path) - path), path);
    bool beside = is_same_file(folder, hone_folder_of(paths.store).path);
    for (size_t i = 0; i < HONE_COUNT(files); i++) {
        snprintf(live, sizeof live, "%s%s", files[i][0], files[i][1]);
        if (is_same_file(path, live) || (beside && strcmp(basename(path), basename(live)) == 0))
            return true;
    }
    return false;
}

static enum hone_status open_regular(const char *path, int flags, int *fd, struct hone_error *err)
{
    struct stat info;
    if (path[strlen(path) - 1] == '/')
        return hone_fail(err, HONE_INVALID, "cannot write %s: it names a directory; give a file's name", path);
    if (lstat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return hone_fail(err, HONE_INVALID, "cannot write %s: it is %s; give a file's name", path,
                         S_ISDIR(info.st_mode)   ? "a directory"
                         : S_ISLNK(info.st_mode) ? "a symbolic link"
                                                 : "not a regular file");
    HONE_TRY(make_directories(path, err));
    if (is_of_live_store(path))
        return hone_fail(err, HONE_INVALID, "cannot write %s: it is part of the live store; give another name", path);
    *fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | flags, FILE_MODE);
    return *fd >= 0 ? HONE_OK : hone_fail(err, HONE_INVALID, "cannot write %s: %m", path);
}

enum hone_status cli_file_check(const char *path, struct hone_error *err)
{
    int fd;
    bool is_new = access(path, F_OK) != 0;
    HONE_TRY(open_regular(path, is_new ? O_EXCL : 0, &fd, err));
    close(fd);
    if (is_new)
        unlink(path);
    return HONE_OK;
}

FILE *cli_file_open(const char *path, struct hone_error *err)
{
    int fd;
    if (open_regular(path, O_TRUNC, &fd, err) != HONE_OK)
        return NULL;
    FILE *file = fdopen(fd, "w");
    if (!file) {
        hone_error_set(err, HONE_NOMEM, "out of memory");
        close(fd);
    }
    return file;
}

enum hone_status cli_file_close(FILE *file, const char *path, struct hone_error *err)
{
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        return hone_fail(err, HONE_IO, "cannot write %s: %m", path);
    return HONE_OK;
}

static mode_t mode_for(const char *path)
{
    struct stat old;
    mode_t mask = umask(0);
    umask(mask);
    return stat(path, &old) == 0 ? old.st_mode & ACCESSPERMS : FILE_MODE & ~mask;
}

enum hone_status cli_file_replace(const char *path, enum hone_status (*write)(FILE *, void *, struct hone_error *),
                                  void *context, struct hone_error *err)
{
    struct hone_draft draft;
    HONE_TRY(cli_file_check(path, err));
    if (!hone_draft_open(&draft, path, ".hone-"))
        return hone_fail(err, HONE_INVALID, "cannot write beside %s: %m", path);
    mode_t mode = mode_for(path);
    return hone_draft_finish(&draft, write(draft.file, context, err), path, mode, err);
}
