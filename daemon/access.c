#include "daemon/access.h"

#include "daemon/acl.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static bool admits_groups(const struct hone_settings *settings)
{
    return settings->query_group.named || settings->submit_group.named;
}

static bool is_safe_from_others(const struct stat *file)
{
    return (file->st_uid == geteuid() || file->st_uid == 0) && !(file->st_mode & (S_IWGRP | S_IWOTH));
}

enum hone_status hone_access_check(const struct hone_daemon *daemon, const char *config, struct hone_error *err)
{
    struct hone_folder home = hone_folder_of(daemon->paths.store);
    struct stat directory, file;
    if (stat(home.path, &directory) != 0)
        return hone_fail(err, HONE_IO, "cannot use the directory %s: %m", home.path);
    if (!is_safe_from_others(&directory))
        hone_log_warning("other users can write to %s, and so can run code as this one", home.path);
    if (!admits_groups(&daemon->settings))
        return HONE_OK;
    if (directory.st_uid != geteuid())
        return hone_fail(err, HONE_INVALID, "%s belongs to user %u, and only that user's daemon may admit groups to it",
                         home.path, (unsigned)directory.st_uid);
    if (stat(config, &file) != 0 || !is_safe_from_others(&file))
        return hone_fail(err, HONE_INVALID,
                         "%s admits groups, so it must belong to this user or root and be writable by nobody else",
                         config);
    return HONE_OK;
}

/* The directories above ours are not ours to open. */
static void warn_of_closed_parents(const char *socket)
{
    struct stat about;
    for (struct hone_folder parent = hone_folder_of(socket); strcmp(parent.path, "/") != 0;) {
        parent = hone_folder_of(parent.path);
        if (stat(parent.path, &about) == 0 && !(about.st_mode & (S_IXGRP | S_IXOTH)))
            hone_log_warning("the admitted groups cannot pass through %s; set HONE_HOME to a place that they can reach",
                             parent.path);
    }
}

enum hone_status hone_access_open(const struct hone_daemon *daemon, struct hone_error *err)
{
    const struct hone_paths *paths = &daemon->paths;
    const struct hone_settings *settings = &daemon->settings;
    struct hone_folder store_folder = hone_folder_of(paths->store), socket_folder = hone_folder_of(paths->socket);
    const struct {
        const char *path;
        unsigned permissions;
    } doors[] = {
        { store_folder.path, X_OK },
        { socket_folder.path, X_OK },
        { paths->board, R_OK }, /* Its generation lets libhone cache answers. */
        { paths->socket, R_OK | W_OK },
    };
    gid_t groups[HONE_ACL_MAX_GROUPS];
    size_t count = 0;
    if (settings->query_group.named)
        groups[count++] = settings->query_group.id;
    if (settings->submit_group.named)
        groups[count++] = settings->submit_group.id;
    for (size_t i = 0; i < HONE_COUNT(doors); i++) {
        int error = hone_acl_admit(doors[i].path, groups, count, doors[i].permissions);
        if (error && count > 0)
            return hone_fail(err, HONE_IO, "cannot admit groups to %s: %s%s", doors[i].path, strerror(error),
                             error == ENOTSUP ? "; set HONE_HOME to a file system with access control lists" : "");
    }
    if (count > 0)
        warn_of_closed_parents(paths->socket);
    return HONE_OK;
}

static bool is_member(int socket, gid_t primary, struct hone_group group)
{
    socklen_t size = 0;
    if (!group.named || group.id == primary)
        return group.named;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) == 0 || errno != ERANGE)
        return false;
    gid_t *groups = malloc(size);
    bool found = false;
    if (groups && getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
        for (size_t i = 0; i < size / sizeof *groups; i++)
            found |= groups[i] == group.id;
    free(groups);
    return found;
}

struct hone_peer hone_access_peer(const struct hone_settings *settings, struct hone_group unit_group, int socket)
{
    struct ucred peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) != 0)
        return (struct hone_peer){ HONE_RIGHT_NONE, (uid_t)-1 };
    bool demoted = settings->query_group.named && settings->query_group.id == unit_group.id;
    struct hone_group submitters = settings->submit_group.named || demoted ? settings->submit_group : unit_group;
    if (peer.uid == geteuid() || peer.uid == 0 || is_member(socket, peer.gid, submitters))
        return (struct hone_peer){ HONE_RIGHT_SUBMIT, peer.uid };
    return (struct hone_peer){ is_member(socket, peer.gid, settings->query_group) ? HONE_RIGHT_QUERY : HONE_RIGHT_NONE,
                               peer.uid };
}
