/* tools/bench/ring_tensors.h: private to the ring. */
#ifndef HONE_TOOLS_BENCH_RING_TENSORS_H
#define HONE_TOOLS_BENCH_RING_TENSORS_H

#include "tools/bench/ring.h"

/* The buffer for a plan's input or output, made now unless another winner has one of that name. The ring owns it. */
enum hone_status ring_share(struct ring *ring, const cJSON *arg, cl_mem *memory, struct hone_error *err);

#endif
