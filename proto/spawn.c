#include "proto/spawn.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int hone_spawn(pid_t *pid, const char *const *words, char *const *environment, posix_spawn_file_actions_t *files,
               short apart)
{
    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, (short)(apart | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK));
    int error = posix_spawnp(pid, words[0], files, &attributes, (char *const *)words, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(files);
    return error;
}

char **hone_environment_without(const char *const *prefixes, size_t count, size_t spare, size_t *kept)
{
    size_t total = *kept = 0;
    while (environ && environ[total])
        total++;
    char **copy = calloc(1, (total + 1) * sizeof *copy + spare);
    for (size_t i = 0; copy && i < total; i++) {
        size_t prefix = 0;
        while (prefix < count && strncmp(environ[i], prefixes[prefix], strlen(prefixes[prefix])) != 0)
            prefix++;
        if (prefix == count)
            copy[(*kept)++] = environ[i];
    }
    return copy;
}
