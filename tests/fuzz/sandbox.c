#include "tests/fuzz/sandbox.h"

#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define PART_END "\n----\n"
#define NO_PROCESS INT_MAX /* Linux's ids end at 2^22, so the signals for a worker reach nobody. */

static char folder[PATH_MAX];
static _Thread_local bool confined;
static struct fuzz_input worker_lines;

static void remove_folder(void)
{
    hone_remove_tree(folder);
}

struct fuzz_path fuzz_path(const char *name)
{
    struct fuzz_path path = { "" };
    if (!folder[0]) {
        const char *base = getenv("TMPDIR");
        hone_append(path.text, sizeof path.text, "%s/hone-fuzz-XXXXXX", base && base[0] == '/' ? base : "/tmp");
        fuzz_check(mkdtemp(path.text) && realpath(path.text, folder), "cannot make %s: %m", path.text);
        setenv("HONE_HOME", folder, true);
        atexit(remove_folder);
    }
    fuzz_check(snprintf(path.text, sizeof path.text, "%s/%s", folder, name) < (int)sizeof path.text,
               "TMPDIR is too long");
    return path;
}

/* Emptying a file that has content makes some file systems write it to the disk at once. */
struct fuzz_path fuzz_write(const char *name, struct fuzz_input content)
{
    struct fuzz_path path = fuzz_path(name);
    int fd = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    fuzz_check(fd >= 0 && write(fd, content.text, content.size) == (ssize_t)content.size &&
                   ftruncate(fd, (off_t)content.size) == 0,
               "cannot write %s: %m", path.text);
    close(fd);
    return path;
}

struct fuzz_path fuzz_write_parts(const char *const *names, size_t count, struct fuzz_input input)
{
    const char *at = input.text, *end = at + input.size;
    for (size_t i = 0; i < count; i++) {
        const char *mark = i + 1 < count ? memmem(at, (size_t)(end - at), PART_END, strlen(PART_END)) : NULL;
        fuzz_write(names[i], (struct fuzz_input){ at, (size_t)((mark ? mark : end) - at) });
        at = mark ? mark + strlen(PART_END) : end;
    }
    return fuzz_path(names[0]);
}

void fuzz_run(const struct fuzz_target *target, const void *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    fuzz_check(text, "out of memory");
    fuzz_path("");
    confined = true;
    target->run((struct fuzz_input){ memcpy(text, data, size), size });
    confined = false;
    free(text);
}

static bool is_hidden(const char *path)
{
    size_t length = strlen(folder);
    if (!confined ||
        (strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/') && !strstr(path + length, "..")))
        return false;
    errno = ENOENT;
    return true;
}

/* No parser writes, and libFuzzer saves a finding this way while the target is still running. */
FILE *__wrap_fopen(const char *path, const char *mode)
{
    return mode[0] == 'r' && is_hidden(path) ? NULL : __real_fopen(path, mode);
}

int __wrap_open(const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
    va_end(args);
    return is_hidden(path) ? -1 : __real_open(path, flags, mode);
}

int __wrap_stat(const char *path, struct stat *info)
{
    return is_hidden(path) ? -1 : __real_stat(path, info);
}

int __wrap_posix_spawnp(pid_t *pid, const char *program, const posix_spawn_file_actions_t *files,
                        const posix_spawnattr_t *attributes, char *const words[], char *const environment[])
{
    fuzz_fail(__FILE__, __LINE__, "a parser tried to start %s", program);
}

void fuzz_workers_say(struct fuzz_input lines)
{
    worker_lines = lines;
}

enum hone_status __wrap_hone_worker_start(struct hone_worker *worker, const struct hone_daemon *daemon, int shared_file,
                                          struct hone_error *err)
{
    static _Thread_local int far_end = -1; /* It stays open, to take the requests. */
    int ends[2];
    close(far_end);
    fuzz_check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0, "cannot make a socket: %m");
    far_end = ends[1];
    fuzz_check(send(far_end, worker_lines.text, worker_lines.size, MSG_DONTWAIT) == (ssize_t)worker_lines.size,
               "the socket cannot hold %zu bytes", worker_lines.size);
    shutdown(far_end, SHUT_WR);
    *worker = (struct hone_worker){ .pid = NO_PROCESS, .socket = ends[0], .output = -1 };
    return HONE_OK;
}
