/* backends/sim/listing.h: the program of a kernel's vector cores, for people to read. */
#ifndef HONE_BACKENDS_SIM_LISTING_H
#define HONE_BACKENDS_SIM_LISTING_H

#include "backends/sim/schedule.h"

#include <stdio.h>

/* The kernel must have a program. The caller checks and closes `file`. */
void hone_sim_list(const struct hone_sim_kernel *kernel, FILE *file);

#endif
