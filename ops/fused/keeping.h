/* ops/fused/keeping.h: the registers that one pass over a row computes at some cost, and a later pass reads. */
#ifndef HONE_OPS_FUSED_KEEPING_H
#define HONE_OPS_FUSED_KEEPING_H

#include "ops/fused/graph.h"

/* By position among the graph's tensors. */
struct hone_keeping {
    unsigned first_pass[HONE_FUSED_MAX_TENSORS]; /* that runs the call which writes it */
    unsigned slot[HONE_FUSED_MAX_TENSORS];       /* from 1, or 0 for one that is not worth keeping */
    unsigned count;
};

struct hone_keeping hone_plan_keeping(const struct hone_fused_graph *graph);

#endif
