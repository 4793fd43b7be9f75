/* Makes SQLite's default VFS one that passes every call on to the real one, except those that it is told to fail. */
#include "tests/faults/vfs.h"

#include "core/random.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Follows the real VFS's file, whose methods it replaces. */
struct lining {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    int error;
};

static struct disk_faults *faults;
static sqlite3_vfs *real_vfs;

static uint64_t draw(uint64_t bound)
{
    uint64_t state = faults->seed++;
    return hone_random_below(&state, bound);
}

static bool strikes(enum disk_fault fault)
{
    bool struck = faults->per_mille[fault] && draw(ALWAYS) < faults->per_mille[fault];
    faults->injected[fault] += struck;
    return struck;
}

static struct lining *lining_of(sqlite3_file *file)
{
    return (struct lining *)((char *)file + real_vfs->szOsFile);
}

static int fail_with(sqlite3_file *file, int code, int error)
{
    errno = lining_of(file)->error = error;
    return code;
}

static int write_bytes(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    const sqlite3_io_methods *real = lining_of(file)->real;
    if (strikes(DISK_FULL))
        return fail_with(file, SQLITE_FULL, ENOSPC);
    if (!strikes(DISK_TORN_WRITE))
        return real->xWrite(file, data, size, offset);
    int arrived = (int)draw((uint64_t)size);
    if (arrived > 0)
        real->xWrite(file, data, arrived, offset);
    return fail_with(file, SQLITE_IOERR_WRITE, EIO);
}

static int read_bytes(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
    return strikes(DISK_READ) ? fail_with(file, SQLITE_IOERR_READ, EIO)
                              : lining_of(file)->real->xRead(file, data, size, offset);
}

static int sync_file(sqlite3_file *file, int flags)
{
    return strikes(DISK_SYNC) ? fail_with(file, SQLITE_IOERR_FSYNC, EIO) : lining_of(file)->real->xSync(file, flags);
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    return strikes(DISK_TRUNCATE) ? fail_with(file, SQLITE_IOERR_TRUNCATE, EIO)
                                  : lining_of(file)->real->xTruncate(file, size);
}

/* Only the writer's lock, which is the first. */
static int lock_shared_memory(sqlite3_file *file, int offset, int count, int flags)
{
    return offset == 0 && (flags & SQLITE_SHM_LOCK) && strikes(DISK_LOCK_PROTOCOL)
               ? SQLITE_PROTOCOL
               : lining_of(file)->real->xShmLock(file, offset, count, flags);
}

static int control(sqlite3_file *file, int operation, void *argument)
{
    if (operation != SQLITE_FCNTL_LAST_ERRNO || !lining_of(file)->error)
        return lining_of(file)->real->xFileControl(file, operation, argument);
    *(int *)argument = lining_of(file)->error;
    return SQLITE_OK;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *granted)
{
    int code = real_vfs->xOpen(real_vfs, name, file, flags, granted);
    if (code != SQLITE_OK)
        return code;
    struct lining *lining = lining_of(file);
    *lining = (struct lining){ .methods = *file->pMethods, .real = file->pMethods };
    lining->methods.xWrite = write_bytes;
    lining->methods.xRead = read_bytes;
    lining->methods.xSync = sync_file;
    lining->methods.xTruncate = truncate_file;
    lining->methods.xShmLock = lock_shared_memory;
    lining->methods.xFileControl = control;
    if (strikes(DISK_NO_SHARED_MEMORY))
        lining->methods.iVersion = 1;
    file->pMethods = &lining->methods;
    return SQLITE_OK;
}

__attribute__((constructor)) static void install(void)
{
    static sqlite3_vfs vfs;
    char path[PATH_MAX];
    const char *home = getenv("HONE_HOME");
    snprintf(path, sizeof path, "%s/" DISK_FAULTS_FILE, home ? home : ".");
    int fd = open(path, O_RDWR | O_CLOEXEC);
    faults = mmap(NULL, sizeof *faults, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (faults == MAP_FAILED) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    close(fd);
    real_vfs = sqlite3_vfs_find(NULL);
    vfs = *real_vfs;
    vfs.zName = "faulty";
    vfs.szOsFile += (int)sizeof(struct lining);
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, true);
}

/* The linker's --wrap gives these names. */
int __real_statvfs(const char *path, struct statvfs *disk), __wrap_statvfs(const char *path, struct statvfs *disk);
int __real_sqlite3_libversion_number(void), __wrap_sqlite3_libversion_number(void);

int __wrap_statvfs(const char *path, struct statvfs *disk)
{
    int result = __real_statvfs(path, disk);
    if (strikes(DISK_NO_ROOM_TO_BUILD))
        *disk = (struct statvfs){ .f_frsize = 4096, .f_blocks = 1 << 20 };
    return result;
}

int __wrap_sqlite3_libversion_number(void)
{
    return strikes(DISK_OLD_SQLITE) ? 3037002 : __real_sqlite3_libversion_number();
}
