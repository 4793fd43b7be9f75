#include "proto/presence.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define ACTIVATED "socket-activated\n"

/* flock() cannot be tested without being taken, which would turn a starting daemon away. So a record lock is held too.
 */
enum hone_status hone_presence_claim(const struct hone_paths *paths, bool activated, bool *taken,
                                     struct hone_error *err)
{
    int fd = open(paths->lock, O_RDWR | O_CREAT | O_CLOEXEC, 0640);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 &&
        fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) == 0 && ftruncate(fd, 0) == 0 &&
        (!activated || write(fd, ACTIVATED, strlen(ACTIVATED)) > 0))
        return HONE_OK;
    *taken = errno == EWOULDBLOCK;
    hone_error_set(err, HONE_IO, "cannot lock %s: %s", paths->lock,
                   *taken ? "another daemon is already running on this store" : strerror(errno));
    if (fd >= 0)
        close(fd);
    return HONE_IO;
}

enum hone_status hone_presence_may_start(const struct hone_paths *paths, struct hone_error *err)
{
    struct stat lock;
    if (stat(paths->lock, &lock) != 0 || lock.st_uid == geteuid())
        return HONE_OK;
    return hone_fail(err, HONE_IO,
                     "no daemon is running in %s, and it is for user %u, who owns %s, to start one; or set HONE_HOME "
                     "to a directory of your own",
                     hone_folder_of(paths->store).path, (unsigned)lock.st_uid, strrchr(paths->lock, '/') + 1);
}

enum hone_status hone_presence_find(const struct hone_paths *paths, enum hone_presence *presence,
                                    struct hone_error *err)
{
    struct flock holder = { .l_type = F_RDLCK };
    *presence = HONE_DAEMON_ABSENT;
    int fd = open(paths->lock, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? HONE_OK : hone_fail(err, HONE_IO, "cannot read %s: %m", paths->lock);
    enum hone_status status = HONE_OK;
    if (fcntl(fd, F_OFD_GETLK, &holder) != 0)
        status = hone_fail(err, HONE_IO, "cannot test the lock %s: %m", paths->lock);
    else if (holder.l_type != F_UNLCK)
        *presence = HONE_DAEMON_RUNNING;
    else if (lseek(fd, 0, SEEK_END) > 0)
        *presence = HONE_DAEMON_ON_CALL;
    close(fd);
    return status;
}
