/* ops/reference.h: what built-in subkinds compute, in plain host code. Linked only into the worker. */
#ifndef HONE_OPS_REFERENCE_H
#define HONE_OPS_REFERENCE_H

#include "core/plan.h"
#include "ops/gemm/sample.h"

#include <math.h>

struct hone_host_call {
    const struct hone_problem *problem;
    const struct hone_plan *plan;     /* of the signature's inputs and outputs */
    const struct hone_sample *sample; /* the only elements to read and write, if it has windows */

    /* By argument position, or NULL. A read-write argument has both. */
    const void *inputs[HONE_MAX_ARGS];
    void *outputs[HONE_MAX_ARGS];
    void *uppers[HONE_MAX_ARGS]; /* of a fused problem: the greatest right values, where `outputs` are the least */
    bool whole_inputs;           /* every float is -2, -1, 1 or 2 */

    /* Set by the reference, for the tolerance: the terms in one output, and an output's typical size. */
    double reduction, magnitude;
    bool inexact; /* a kernel rounds on the way even from whole inputs */

    /* Set for a fused problem: the share of an output's elements whose right values are finite, in the worst output. */
    double finite_share;
};

/* How far a right sum may be off, as a share of its own size and the typical size together. Rounding errors add up like
 * a random walk. */
static inline double hone_sum_spread(double epsilon, double terms)
{
    return 16 * epsilon * sqrt(fmax(terms, 1));
}

/* Writes every element of every output. The padding of a layout is neither read nor written. */
typedef enum hone_status hone_host_reference(struct hone_host_call *call, struct hone_error *err);

/* Serves every subkind of ops/gemm_family.h. */
hone_host_reference hone_gemm_reference;

/* The same for a GEMM whose arguments are known to fit it. The call's problem and plan are not used. */
enum hone_status hone_gemm_compute(const struct hone_gemm *gemm, struct hone_host_call *call, struct hone_error *err);

/* Serves the problems that are an element-wise expression, given or named, or a GEMM with an epilogue. */
hone_host_reference hone_fused_reference;
bool hone_problem_is_fused(const struct hone_problem *problem);

#endif
