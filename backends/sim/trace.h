/* backends/sim/trace.h: a launch's timeline in Chrome's trace format, which Perfetto opens. */
#ifndef HONE_BACKENDS_SIM_TRACE_H
#define HONE_BACKENDS_SIM_TRACE_H

#include "backends/sim/schedule.h"

#include <stdio.h>

/* Writes a few megabytes at most, marked as simulated. The caller checks and closes `file`. */
void hone_sim_trace(const struct hone_sim_kernel *kernel, FILE *file);

#endif
