/* ops/fused/opencl.h: a graph as OpenCL C. The graph need not be bound: dtypes and layouts reach the source as macros.
 *
 * A user's name gets a prefix, one in memory and another in a register, so that it can mean nothing else. */
#ifndef HONE_OPS_FUSED_OPENCL_H
#define HONE_OPS_FUSED_OPENCL_H

#include "ops/fused/graph.h"

/* With _DTYPE and _LAYOUT after it, this and a tensor's name are the macros that the source needs. */
#define HONE_FUSED_TENSOR_PREFIX "tensor_"

/* With SPLIT, each pass has a kernel in place of `fused`. */
#define HONE_FUSED_STAGE_KERNEL "fused_pass_%u"

/* The whole source of the kernel `fused`, around `walk`, the text of walk.cl. The caller frees it; NULL on failure. */
char *hone_fused_kernel_source(const struct hone_fused_graph *graph, const char *walk, struct hone_error *err);

/* The source of a GEMM with the graph as its epilogue. The same holds. */
char *hone_fused_epilogue_source(const struct hone_fused_graph *graph, const char *gemm, struct hone_error *err);

#endif
