#include "proto/paths.h"

#include "core/text.h"
#include "proto/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static enum hone_status join(char path[PATH_MAX], const char *directory, const char *name, struct hone_error *err)
{
    if (snprintf(path, PATH_MAX, "%s/%s", directory, name) >= PATH_MAX)
        return hone_fail(err, HONE_IO, "the path %.200s... is too long", directory);
    return HONE_OK;
}

enum hone_status hone_make_directory(const char *path, struct hone_error *err)
{
    char partial[PATH_MAX];
    size_t length = strlen(path);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        snprintf(partial, sizeof partial, "%.*s", (int)end, path);
        if (mkdir(partial, 0700) != 0 && errno != EEXIST)
            return hone_fail(err, HONE_IO,
                             "cannot create the directory %s: %m; set HONE_HOME to one that you can write to", partial);
    }
    return HONE_OK;
}

bool hone_make_temporary(char folder[PATH_MAX])
{
    const char *base = getenv("TMPDIR");
    snprintf(folder, PATH_MAX, "%s/hone-XXXXXX", base && base[0] == '/' ? base : "/tmp");
    return mkdtemp(folder) != NULL;
}

/* `own`, else hone's folder in the XDG directory that `variable` names, else in `fallback` under HOME. */
static enum hone_status find_directory(char found[PATH_MAX], const char *own, const char *variable,
                                       const char *fallback, struct hone_error *err)
{
    char path[PATH_MAX] = "", here[PATH_MAX];
    const char *base = getenv(variable), *home = getenv("HOME");
    if (own && own[0])
        hone_append(path, sizeof path, "%s", own);
    else if (base && base[0] == '/')
        hone_append(path, sizeof path, "%s/hone", base);
    else if (home && home[0])
        hone_append(path, sizeof path, "%s/%s/hone", home, fallback);
    else
        return hone_fail(err, HONE_IO, "HOME is not set; set it, or set HONE_HOME to a directory for hone's files");
    if (realpath(path, found))
        return HONE_OK;
    if (path[0] == '/')
        return join(found, "", path + 1, err);
    return getcwd(here, sizeof here) ? join(found, here, path, err)
                                     : hone_fail(err, HONE_IO, "cannot use the directory %s: %m", path);
}

enum hone_status hone_paths_find(struct hone_paths *paths, const char *home, struct hone_error *err)
{
    char directory[PATH_MAX];
    home = home ? home : getenv("HONE_HOME");
    HONE_TRY(find_directory(directory, home, "XDG_DATA_HOME", ".local/share", err));
    HONE_TRY(join(paths->store, directory, "hone.db", err));
    HONE_TRY(join(paths->board, directory, "hone.board", err));
    HONE_TRY(join(paths->lock, directory, "hone.lock", err));
    HONE_TRY(join(paths->blobs, directory, "blobs", err));
    HONE_TRY(find_directory(directory, home, "XDG_RUNTIME_DIR", ".local/state", err));
    HONE_TRY(join(paths->socket, directory, "hone.sock", err));
    HONE_TRY(find_directory(directory, home, "XDG_STATE_HOME", ".local/state", err));
    HONE_TRY(join(paths->log, directory, "hone.log", err));
    paths->settings[0] = '\0';
    if (find_directory(directory, home, "XDG_CONFIG_HOME", ".config", err) == HONE_OK)
        HONE_TRY(join(paths->settings, directory, "hone.conf", err));
    HONE_TRY(find_directory(directory, home, "XDG_CACHE_HOME", ".cache", err));
    return join(paths->cache, directory, "cache", err);
}

struct hone_folder hone_folder_of(const char *file)
{
    struct hone_folder folder;
    const char *slash = strrchr(file, '/');
    snprintf(folder.path, sizeof folder.path, "%.*s", slash > file ? (int)(slash - file) : 1, file);
    return folder;
}

enum hone_status hone_paths_create(const struct hone_paths *paths, struct hone_error *err)
{
    struct hone_folder home = hone_folder_of(paths->store);
    struct stat about;
    if (stat(home.path, &about) == 0 && S_ISDIR(about.st_mode) && about.st_uid != geteuid() &&
        eaccess(home.path, X_OK) != 0)
        return hone_fail(err, HONE_IO,
                         "%s belongs to user %u and is closed to you; join a group that its daemon admits, or set "
                         "HONE_HOME to a directory of your own",
                         home.path, (unsigned)about.st_uid);
    HONE_TRY(hone_make_directory(paths->blobs, err)); /* and with it the store's directory */
    HONE_TRY(hone_make_directory(hone_folder_of(paths->socket).path, err));
    HONE_TRY(hone_make_directory(hone_folder_of(paths->log).path, err));
    return hone_make_directory(paths->cache, err);
}

enum hone_status hone_paths_prepare(struct hone_paths *paths, struct hone_error *err)
{
    HONE_TRY(hone_paths_find(paths, NULL, err));
    HONE_TRY(hone_paths_create(paths, err));
    return hone_paths_find(paths, NULL, err); /* Links can be resolved only now. */
}

void hone_remove_tree(const char *folder)
{
    FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!walk)
        return;
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D)
            chmod(entry->fts_accpath, 0700); /* Some build tools leave their caches read-only. */
        else
            remove(entry->fts_accpath);
    }
    fts_close(walk);
}

enum hone_status hone_sibling_program(const char *name, char path[PATH_MAX], struct hone_error *err)
{
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return hone_fail(err, HONE_IO, "cannot find this program's directory: %m");
    HONE_TRY(join(path, dirname(self), name, err));
    return access(path, X_OK) == 0 ? HONE_OK : hone_fail(err, HONE_IO, "cannot run %s: %m", path);
}

static bool are_siblings(const char *a, const char *b)
{
    size_t length = (size_t)(strrchr(a, '/') - a) + 1;
    return strncmp(a, b, length) == 0 && !strchr(b + length, '/');
}

char **hone_paths_environment(const struct hone_paths *paths, char *extra)
{
    static const char *const ours_alone[] = { "HONE_HOME=", (HONE_SCHEDULED_BY "="),
                                              "NOTIFY_SOCKET=", "LISTEN_FDS=", "LISTEN_PID=" };
    size_t kept, room = sizeof "HONE_HOME=" + strlen(paths->store);
    char **copy = hone_environment_without(ours_alone, HONE_COUNT(ours_alone), 2 * sizeof *copy + room, &kept);
    if (!copy)
        return NULL;
    if (are_siblings(paths->store, paths->socket) && are_siblings(paths->store, paths->log) &&
        are_siblings(paths->store, paths->cache)) {
        copy[kept] = (char *)(copy + kept + 3);
        snprintf(copy[kept++], room, "HONE_HOME=%.*s/", (int)(strrchr(paths->store, '/') - paths->store), paths->store);
    }
    copy[kept] = extra;
    return copy;
}

/* An address holds 107 bytes of path, so a longer one is reached through a descriptor of its directory. */
int hone_socket_attach(int fd, const char *path, bool listening)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int directory = -1;
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s", path) >= (int)sizeof address.sun_path) {
        directory = open(hone_folder_of(path).path, O_PATH | O_CLOEXEC);
        if (directory < 0)
            return -1;
        snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d%s", directory, strrchr(path, '/'));
    }
    int result = listening ? bind(fd, (const struct sockaddr *)&address, sizeof address)
                           : connect(fd, (const struct sockaddr *)&address, sizeof address);
    int saved = errno;
    if (directory >= 0)
        close(directory);
    errno = saved;
    return result;
}
