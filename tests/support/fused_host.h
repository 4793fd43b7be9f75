/* tests/support/fused_host.h: the fused reference on matrices of a test's own, which are kept. */
#ifndef HONE_TESTS_SUPPORT_FUSED_HOST_H
#define HONE_TESTS_SUPPORT_FUSED_HOST_H

#include "ops/fused/reference_walk.h"
#include "tests/support/test.h"

struct host_run {
    struct hone_fused_graph graph;
    size_t rows, cols;
    struct hone_fused_view views[HONE_MAX_TENSORS];
};

/* `tensors` is as "x=fp16 bias=fp32:row_vector"; the rest are fp32:row. Inputs are drawn from [-reach, reach). */
struct host_run *host_run_new(const char *text, const char *tensors, size_t rows, size_t cols, double reach);
void host_run_evaluate(struct host_run *run);

/* An element of an input, and the ends of an output's. */
double host_get(const struct host_run *run, const char *name, size_t i, size_t j);
void host_set(struct host_run *run, const char *name, size_t i, size_t j, double value);
void host_ends(const struct host_run *run, const char *name, size_t i, size_t j, double *low, double *high);

/* Whether a worker would accept `value`, rounded to the output's dtype, for that element. */
bool host_accepts(const struct host_run *run, const char *name, size_t i, size_t j, double value);

#endif
