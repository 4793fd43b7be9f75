#include "proto/draft.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool hone_draft_open(struct hone_draft *draft, const char *target, const char *name)
{
    const char *slash = strrchr(target, '/');
    snprintf(draft->path, sizeof draft->path, "%.*s%sXXXXXX", slash ? (int)(slash + 1 - target) : 0, target, name);
    int fd = mkostemp(draft->path, O_CLOEXEC);
    draft->file = fd < 0 ? NULL : fdopen(fd, "w");
    if (fd >= 0 && !draft->file) {
        unlink(draft->path);
        close(fd);
    }
    return draft->file;
}

enum hone_status hone_draft_finish(struct hone_draft *draft, enum hone_status status, const char *target, mode_t mode,
                                   struct hone_error *err)
{
    FILE *file = draft->file;
    if (status == HONE_OK && (fflush(file) != 0 || ferror(file) || fchmod(fileno(file), mode) != 0 ||
                              fsync(fileno(file)) != 0 || rename(draft->path, target) != 0))
        status = hone_fail(err, HONE_IO, "cannot write %s: %m", target);
    if (status != HONE_OK)
        unlink(draft->path);
    fclose(file);
    return status;
}
