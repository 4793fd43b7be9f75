/* tests/faults/vfs.h: the controls of the daemon that is linked with vfs.c. They lie in a file in its HONE_HOME, which
 * it and the test both map. */
#ifndef HONE_TESTS_FAULTS_VFS_H
#define HONE_TESTS_FAULTS_VFS_H

#include <stdatomic.h>
#include <stdint.h>

#define DISK_FAULTS_FILE "disk-faults"
#define ALWAYS 1000

enum disk_fault {
    DISK_FULL,
    DISK_TORN_WRITE, /* some of the bytes arrive */
    DISK_SYNC,
    DISK_TRUNCATE,
    DISK_READ,
    DISK_SEEDED_COUNT,
    DISK_LOCK_PROTOCOL = DISK_SEEDED_COUNT, /* as on a file system that several machines share */
    DISK_NO_SHARED_MEMORY,
    DISK_NO_ROOM_TO_BUILD,
    DISK_OLD_SQLITE,
    DISK_FAULT_COUNT
};

struct disk_faults {
    atomic_uint per_mille[DISK_FAULT_COUNT]; /* of the calls that could meet each */
    atomic_uint injected[DISK_FAULT_COUNT];
    atomic_uint_least64_t seed;
};

#endif
