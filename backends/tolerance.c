#include "backends/tolerance.h"

#include "ops/reference.h"

#include <float.h>
#include <math.h>

#define HALF_PRECISION_LIMIT (1.0 / 32)
#define FP16_SMALLEST 0x1p-24 /* the step between its subnormals, which no relative bound covers */
#define UNSEEN_REDUCTION 1024
#define CANCELLATION_LIMIT (1.0 / 256)
#define EXACT_CAP 0.25
#define EXACT_EVIDENCE_BITS 8

static double accumulator_epsilon(const struct hone_plan *plan)
{
    for (size_t i = 0; i < plan->op->arg_count; i++)
        if (hone_arg_is_shared(&plan->op->args[i]) && hone_dtypes[plan->args[i].dtype].epsilon > DBL_EPSILON)
            return FLT_EPSILON;
    return DBL_EPSILON;
}

static double count_inputs(const struct hone_plan *plan)
{
    double inputs = 0;
    for (size_t i = 0; i < plan->op->arg_count; i++)
        if (hone_plan_is_input(plan, i))
            inputs += (double)plan->args[i].count;
    return inputs;
}

/* Large floats have few fractional bits, so a few of them can be whole by accident. Holding other configs to such a
 * result would reject a correct one that rounds differently. */
static bool is_exact(const struct hone_output_facts *facts, double epsilon)
{
    const struct hone_survey *survey = &facts->survey;
    double fraction_bits = -log2(epsilon * fmax(survey->largest, 1));
    if (facts->set != HONE_SET_WHOLE || facts->inexact || survey->fractional > 0 || fraction_bits < 0)
        return false;
    return facts->reduction > 0 || fraction_bits * (double)survey->finite >= EXACT_EVIDENCE_BITS;
}

/* Leaves `value` alone if nothing is declared. */
static enum hone_status declared(const struct hone_binding *lead, const struct hone_expr *expr, double *value,
                                 struct hone_error *err)
{
    if (!expr)
        return HONE_OK;
    HONE_TRY_IN(hone_expr_real(expr, lead->slots, value, err), err, "tolerance");
    if (!(*value >= 0))
        return hone_fail(err, HONE_INVALID, "tolerance: '%s' is %g, and must be 0 or more", hone_expr_text(expr),
                         *value);
    return HONE_OK;
}

enum hone_status hone_tolerance_derive(const struct hone_binding *lead, const struct hone_plan *plan, size_t position,
                                       const struct hone_output_facts *facts, struct hone_bound *bound,
                                       struct hone_error *err)
{
    const struct hone_tolerance *tolerance = &lead->op->tolerance;
    double epsilon = hone_dtypes[plan->args[position].dtype].epsilon;
    size_t outputs = facts->produced ? facts->produced : plan->args[position].count;
    double flops = hone_binding_flops(lead), inputs = count_inputs(plan);
    double reduction = facts->reduction > 0 ? facts->reduction : fmax(flops, inputs) / fmax(1, (double)outputs);
    HONE_TRY(declared(lead, tolerance->reduction, &reduction, err));

    /* Sizes alone do not tell an element-wise kernel from a matrix product, whose outputs share their inputs. */
    double unseen = facts->reduction > 0 || flops > 0 || tolerance->reduction ? 1 : fmin(inputs, UNSEEN_REDUCTION);

    double growth = sqrt(fmax(reduction, 1));
    double spread = hone_sum_spread(accumulator_epsilon(plan), fmax(reduction, unseen));
    double working_epsilon = facts->rounds_once ? FLT_EPSILON : epsilon;
    if (working_epsilon > FLT_EPSILON) /* The kernel may compute in its output's precision. */
        spread += fmin(2 * epsilon * growth, HALF_PRECISION_LIMIT);

    /* A difference of nearly equal inputs, as on a smooth field, keeps their rounding. Outputs may also be small for
     * other reasons, hence the limit. */
    double typical = fmax(hone_survey_rms(&facts->survey), facts->magnitude);
    double cancellation = fmin(8 * accumulator_epsilon(plan) * facts->operands, CANCELLATION_LIMIT * typical);

    bool capped = !tolerance->absolute && !tolerance->relative && is_exact(facts, working_epsilon);
    *bound = (struct hone_bound){
        .absolute =
            fmax(spread * typical, cancellation) + (plan->args[position].dtype == HONE_FP16 ? FP16_SMALLEST : 0),
        .relative = spread + 2 * epsilon,
        .cap = capped ? EXACT_CAP : INFINITY,
    };
    HONE_TRY(declared(lead, tolerance->absolute, &bound->absolute, err));
    return declared(lead, tolerance->relative, &bound->relative, err);
}
