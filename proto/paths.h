/* proto/paths.h: where the daemon and its clients meet, by HONE_HOME or else the XDG conventions. */
#ifndef HONE_PROTO_PATHS_H
#define HONE_PROTO_PATHS_H

#include "core/error.h"

#include <limits.h>
#include <stdbool.h>

/* All absolute. */
struct hone_paths {
    char socket[PATH_MAX], store[PATH_MAX], lock[PATH_MAX], log[PATH_MAX];
    char settings[PATH_MAX]; /* the config file; empty if there is no place for one */
    char board[PATH_MAX];    /* beside the store: proto/board.h */
    char cache[PATH_MAX];    /* a directory whose content can be made again */
    char blobs[PATH_MAX];    /* a directory of users' data files, each named by its hash */
};

/* The directory that holds the file at an absolute path. */
struct hone_folder {
    char path[PATH_MAX];
};
struct hone_folder hone_folder_of(const char *file);

/* Creates nothing. `home` takes the place of HONE_HOME unless it is NULL. */
enum hone_status hone_paths_find(struct hone_paths *paths, const char *home, struct hone_error *err);

/* Creates the directories that are missing, private to this user. */
enum hone_status hone_paths_create(const struct hone_paths *paths, struct hone_error *err);

/* Both, from the environment. */
enum hone_status hone_paths_prepare(struct hone_paths *paths, struct hone_error *err);

/* Creates `path` and its parents, private to this user. */
enum hone_status hone_make_directory(const char *path, struct hone_error *err);

/* Creates a new folder under TMPDIR, private to this user. `folder` is its name even on failure, which sets errno. */
bool hone_make_temporary(char folder[PATH_MAX]);

/* Removes as much of a folder as it can, following no links. Accepts an empty name. */
void hone_remove_tree(const char *folder);

/* A program installed beside the running one. */
enum hone_status hone_sibling_program(const char *name, char path[PATH_MAX], struct hone_error *err);

/* Set to a daemon's socket for the runs that it starts, which must not start it again. */
#define HONE_SCHEDULED_BY "HONE_SCHEDULED_BY"

/* Our environment for a program of hone's that is to find `paths` from any directory, without what a service manager
 * or a schedule meant for us alone. `extra` is a borrowed "NAME=value", or NULL. The caller frees the array. */
char **hone_paths_environment(const struct hone_paths *paths, char *extra);

/* Calls bind() or connect() on `fd` with a path of any length, and returns its result. */
int hone_socket_attach(int fd, const char *path, bool listening);

#endif
