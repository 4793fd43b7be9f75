/* A job's tally is a file in the cache with a byte for each crash, since a handler cannot use the store. */
#include "daemon/crashes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not SIGBUS, which comes from a mapped file that was cut short. */
static const int faults[] = { SIGSEGV, SIGABRT, SIGFPE, SIGILL };
static struct sigaction earlier_actions[NSIG];
static _Thread_local const struct hone_suspect *watched;

static void on_fault(int number)
{
    if (watched) {
        mkdir(watched->folder, 0700);
        int fd = open(watched->tally, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        if (fd >= 0 && write(fd, &(char){ (char)number }, 1) == 1)
            close(fd);
    }
    sigaction(number, &earlier_actions[number], NULL);
    raise(number);
}

static void handle_faults(void)
{
    for (size_t i = 0; i < HONE_COUNT(faults); i++)
        sigaction(faults[i], &(struct sigaction){ .sa_handler = on_fault, .sa_flags = SA_ONSTACK },
                  &earlier_actions[faults[i]]);
}

void hone_crashes_watch(struct hone_suspect *suspect, const struct hone_paths *paths, int64_t job)
{
    static pthread_once_t handling = PTHREAD_ONCE_INIT;
    pthread_once(&handling, handle_faults);
    snprintf(suspect->folder, sizeof suspect->folder, HONE_CRASH_FOLDER, paths->cache);
    snprintf(suspect->tally, sizeof suspect->tally, HONE_CRASH_FOLDER "/%" PRId64, paths->cache, job);
    suspect->earlier = (stack_t){ .ss_flags = SS_DISABLE };
    sigaltstack(&(stack_t){ .ss_sp = suspect->stack, .ss_size = sizeof suspect->stack }, &suspect->earlier);
    watched = suspect;
}

void hone_crashes_unwatch(const struct hone_suspect *suspect)
{
    watched = NULL;
    sigaltstack(&suspect->earlier, NULL);
}

enum hone_status hone_crashes_check(const struct hone_suspect *suspect, struct hone_error *err)
{
    char signals[HONE_MAX_CRASHES];
    int fd = open(suspect->tally, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return HONE_OK;
    ssize_t count = read(fd, signals, sizeof signals);
    close(fd);
    if (count < HONE_MAX_CRASHES)
        return HONE_OK;
    return hone_fail(err, HONE_IO, "the job crashed the daemon %d times (%s), which is a fault in hone",
                     HONE_MAX_CRASHES, strsignal(signals[HONE_MAX_CRASHES - 1]));
}

void hone_crashes_forget(const struct hone_paths *paths)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, HONE_CRASH_FOLDER, paths->cache);
    hone_remove_tree(folder);
}
