/* proto/spawn.h: starting a program that shares no signals with its parent. */
#ifndef HONE_PROTO_SPAWN_H
#define HONE_PROTO_SPAWN_H

#include <spawn.h>

/* As posix_spawnp(), with no signal blocked or ignored. `apart` is POSIX_SPAWN_SETPGROUP or POSIX_SPAWN_SETSID.
 * Destroys `files`, and returns an errno or 0. */
int hone_spawn(pid_t *pid, const char *const *words, char *const *environment, posix_spawn_file_actions_t *files,
               short apart);

/* Our environment less the entries that begin with one of `prefixes`, followed by `spare` zeroed bytes. The caller
 * frees the array, which borrows its entries. `*kept` counts them. NULL when memory runs out. */
char **hone_environment_without(const char *const *prefixes, size_t count, size_t spare, size_t *kept);

#endif
