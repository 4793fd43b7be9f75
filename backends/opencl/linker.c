#include "backends/opencl/linker.h"

#include "proto/paths.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NO_LIBRARY "/* Stands in for a library that the kernel may not need. */\n"

static const struct file {
    const char *name, *text;
    mode_t mode;
} files[] = {
    { "libc.so", NO_LIBRARY, 0600 },
    { "libm.so", NO_LIBRARY, 0600 },
    { "libgcc_s.so", NO_LIBRARY, 0600 },
    { "ld", "#!/bin/sh\nld -L\"${0%/*}\" --no-undefined \"$@\" 2>/dev/null || exec ld \"$@\"\n", 0700 },
};

/* Other workers may be using the file, so it is replaced whole. */
static bool install(int folder, const struct file *file)
{
    char draft[32];
    size_t size = strlen(file->text);
    snprintf(draft, sizeof draft, "draft-%d", (int)getpid());
    int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, file->mode);
    bool written = fd >= 0 && write(fd, file->text, size) == (ssize_t)size;
    if (close(fd) == 0 && written && renameat(folder, draft, folder, file->name) == 0)
        return true;
    unlinkat(folder, draft, 0);
    return false;
}

void hone_opencl_hasten_linker(const char *cache_dir)
{
    struct hone_error ignored;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/linker", cache_dir);
    int folder = hone_make_directory(path, &ignored) == HONE_OK ? open(path, O_DIRECTORY | O_CLOEXEC) : -1;
    bool ready = folder >= 0 && !strchr(path, ':');
    for (size_t i = 0; ready && i < HONE_COUNT(files); i++)
        ready = install(folder, &files[i]);
    if (ready)
        setenv("COMPILER_PATH", path, false);
    close(folder);
}
