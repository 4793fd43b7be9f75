/* tests/oclgrind/worker.h: how to start the worker whose only OpenCL device is Oclgrind. */
#ifndef HONE_TESTS_OCLGRIND_WORKER_H
#define HONE_TESTS_OCLGRIND_WORKER_H

#include <stdbool.h>

#define OCLGRIND_WORKER HONE_BUILD_DIR "/tests/oclgrind-worker"
#define OCLGRIND_DRIVER "/usr/lib/oclgrind/liboclgrind-rt-icd.so"

/* With this in its environment, the device is a CPU with vectors of eight floats. */
#define OCLGRIND_AS_CPU "HONE_OCLGRIND_AS_CPU"

#endif
