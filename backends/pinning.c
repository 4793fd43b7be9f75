#include "backends/pinning.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>

static struct pin {
    pid_t thread;
    cpu_set_t core;
} pins[CPU_SETSIZE];
static size_t pin_count;

void hone_threads_unpin(void)
{
    cpu_set_t all;
    DIR *threads = pin_count == 0 && sched_getaffinity(0, sizeof all, &all) == 0 ? opendir("/proc/self/task") : NULL;
    for (struct dirent *entry; threads && pin_count < CPU_SETSIZE && (entry = readdir(threads));) {
        struct pin *pin = &pins[pin_count];
        pin->thread = (pid_t)strtol(entry->d_name, NULL, 10);
        pin_count += pin->thread > 0 && sched_getaffinity(pin->thread, sizeof pin->core, &pin->core) == 0 &&
                     !CPU_EQUAL(&pin->core, &all) && sched_setaffinity(pin->thread, sizeof all, &all) == 0;
    }
    if (threads)
        closedir(threads);
}

void hone_threads_repin(void)
{
    for (; pin_count > 0; pin_count--)
        sched_setaffinity(pins[pin_count - 1].thread, sizeof(cpu_set_t), &pins[pin_count - 1].core);
}
