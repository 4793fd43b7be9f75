/* A kill leaves no time to write anything, so a file beside the job's tally of crashes counts it in advance. */
#include "daemon/kills.h"

#include "daemon/crashes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

struct record {
    int64_t stored, deaths; /* as of the job's latest start */
};

/* The one job with many deaths that has been let in, and what it had stored then. */
static struct {
    pthread_mutex_t lock;
    int64_t job, stored;
} probation = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void name_record(char path[PATH_MAX], const struct hone_daemon *daemon, int64_t job)
{
    snprintf(path, PATH_MAX, HONE_CRASH_FOLDER "/%" PRId64 ".running", daemon->paths.cache, job);
}

static int64_t deaths_since(const char *path, int64_t stored)
{
    struct record record;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    bool stuck = read(fd, &record, sizeof record) == sizeof record && record.stored == stored;
    close(fd);
    return stuck ? record.deaths : 0;
}

/* Where this fails, a death goes uncounted. */
static void write_record(const char *path, struct record record)
{
    struct hone_error ignored;
    (void)hone_make_directory(hone_folder_of(path).path, &ignored);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    if (write(fd, &record, sizeof record) != sizeof record)
        unlink(path);
    close(fd);
}

static enum hone_status begin_probation(struct hone_store *store, int64_t job, int64_t stored, struct hone_error *err)
{
    int64_t theirs = 0;
    pthread_mutex_lock(&probation.lock);
    enum hone_status status = probation.job ? hone_store_job_progress(store, probation.job, &theirs, err) : HONE_OK;
    if (status == HONE_OK && probation.job && theirs == probation.stored)
        status = hone_fail(err, HONE_IO, "the daemon keeps being killed, so job %" PRId64 " is tried alone first",
                           probation.job);
    if (status == HONE_OK) {
        probation.job = job;
        probation.stored = stored;
    }
    pthread_mutex_unlock(&probation.lock);
    return status;
}

enum hone_job_state hone_kills_enter(const struct hone_daemon *daemon, int64_t job, struct hone_error *why)
{
    char path[PATH_MAX];
    int64_t stored;
    if (hone_store_job_progress(daemon->store, job, &stored, why) != HONE_OK)
        return HONE_QUEUED;
    name_record(path, daemon, job);
    int64_t deaths = deaths_since(path, stored);
    if (deaths >= HONE_MAX_IDLE_DEATHS) {
        hone_error_set(why, HONE_NOMEM,
                       "the daemon was killed %d times in a row before this job got any further, perhaps for lack of "
                       "memory; give it more, or split the job",
                       HONE_MAX_IDLE_DEATHS);
        return HONE_FAILED;
    }
    if (deaths >= HONE_MAX_IDLE_DEATHS / 2 && begin_probation(daemon->store, job, stored, why) != HONE_OK)
        return HONE_QUEUED;
    write_record(path, (struct record){ stored, deaths + 1 });
    return HONE_RUNNING;
}

void hone_kills_leave(const struct hone_daemon *daemon, int64_t job)
{
    char path[PATH_MAX];
    name_record(path, daemon, job);
    unlink(path);
    pthread_mutex_lock(&probation.lock);
    if (probation.job == job)
        probation.job = 0;
    pthread_mutex_unlock(&probation.lock);
}
