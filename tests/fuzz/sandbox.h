/* tests/fuzz/sandbox.h: the calls that the linker passes through sandbox.c; fuzz.mk has the same list. */
#ifndef HONE_TESTS_FUZZ_SANDBOX_H
#define HONE_TESTS_FUZZ_SANDBOX_H

#include "daemon/worker.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>

extern __typeof__(fopen) __real_fopen, __wrap_fopen;
extern __typeof__(open) __real_open, __wrap_open;
extern __typeof__(stat) __real_stat, __wrap_stat;
extern __typeof__(posix_spawnp) __wrap_posix_spawnp;
extern __typeof__(hone_worker_start) __wrap_hone_worker_start;

#endif
