/* daemon/twins.h: identical devices, and how they divide the host's cores while they share a job. */
#ifndef HONE_DAEMON_TWINS_H
#define HONE_DAEMON_TWINS_H

#include "daemon/daemon.h"

#include <sched.h>

#define HONE_MAX_TWINS 64

struct hone_twins {
    struct hone_twin {
        char id[48];
    } devices[HONE_MAX_TWINS]; /* the job's own comes first */
    size_t count;
    cpu_set_t cores; /* that they divide */
};

/* Finds up to `most` devices with the model and fingerprint of `device`, itself included. CPU devices count only while
 * each has cores of its own. Blocks, unless `most` is 1. */
void hone_twins_find(struct hone_twins *twins, const struct hone_daemon *daemon, const struct hone_device_info *device,
                     size_t most);

/* Confines the calling thread, and so the workers that it starts, to one device's part of the cores. One device's
 * builds then cannot disturb another's timing. */
void hone_twins_confine(const struct hone_twins *twins, size_t index);
void hone_twins_release(const struct hone_twins *twins);

#endif
