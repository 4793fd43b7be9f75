/* tests/support/traces.h: what holds for the trace of any simulated kernel. */
#ifndef HONE_TESTS_SUPPORT_TRACES_H
#define HONE_TESTS_SUPPORT_TRACES_H

#include "backends/sim/schedule.h"

/* It is bounded JSON, no spans of one pipe overlap, and it ends when the launch does. */
void check_trace(const struct hone_sim_kernel *kernel);

#endif
