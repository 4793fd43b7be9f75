/* tools/bench/footprint.h: what an idle process costs. */
#ifndef HONE_TOOLS_BENCH_FOOTPRINT_H
#define HONE_TOOLS_BENCH_FOOTPRINT_H

#include "core/error.h"

#include <sys/types.h>

/* Prints the resident size of `pid`, and the CPU time that it uses over some seconds. */
enum hone_status print_footprint(pid_t pid, struct hone_error *err);

#endif
