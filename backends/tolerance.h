/* backends/tolerance.h: how far a correct result may lie from the reference. docs/verification.md has the formula. */
#ifndef HONE_BACKENDS_TOLERANCE_H
#define HONE_BACKENDS_TOLERANCE_H

#include "backends/compare.h"
#include "backends/fill.h"

/* What is known of one output on one input set. */
struct hone_output_facts {
    enum hone_input_set set;
    struct hone_survey survey; /* of the values that the reference produced, over every draw */
    size_t produced;           /* how many of them in one draw; 0 stands for the whole output */
    double magnitude;          /* the least that counts as typical */
    double operands;           /* the inputs' root mean square, or 0 */
    double reduction;          /* from a host reference, else 0 */
    bool rounds_once;          /* every kernel is known to compute in fp32, whatever the output's dtype */
    bool inexact;              /* whole inputs are rounded on the way, even where the outputs are whole */
};

/* The bound for the output at `position`. `plan` has the inputs and outputs of `lead`. */
enum hone_status hone_tolerance_derive(const struct hone_binding *lead, const struct hone_plan *plan, size_t position,
                                       const struct hone_output_facts *facts, struct hone_bound *bound,
                                       struct hone_error *err);

#endif
