/* ops/reference.h: what built-in subkinds compute, in plain host code. Linked only into the worker. */
#ifndef HONE_OPS_REFERENCE_H
#define HONE_OPS_REFERENCE_H

#include "core/plan.h"
#include "ops/gemm/sample.h"

struct hone_host_call {
    const struct hone_problem *problem;
    const struct hone_plan *plan;     /* of the signature's inputs and outputs */
    const struct hone_sample *sample; /* the only elements to read and write, if it has windows */

    /* By argument position, or NULL. A read-write argument has both. */
    const void *inputs[HONE_MAX_ARGS];
    void *outputs[HONE_MAX_ARGS];

    /* Set by the reference, for the tolerance: the terms in one output, and an output's typical size. */
    double reduction, magnitude;
    bool inexact; /* a kernel rounds on the way even from whole inputs */
};

/* Writes every element of every output. The padding of a layout is neither read nor written. */
typedef enum hone_status hone_host_reference(struct hone_host_call *call, struct hone_error *err);

/* Serves every subkind of ops/gemm_family.h. */
hone_host_reference hone_gemm_reference;

/* The same for a GEMM whose arguments are known to fit it. The call's problem and plan are not used. */
enum hone_status hone_gemm_compute(const struct hone_gemm *gemm, struct hone_host_call *call, struct hone_error *err);

#endif
