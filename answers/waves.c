#include "answers/waves.h"

#include <math.h>
#include <string.h>

/* Below 1, since the units of a wave that is not full have the memory's bandwidth to themselves. */
#define WAVE_EXPONENT 0.75

static double count_waves(const struct hone_binding *binding, int64_t compute_units)
{
    struct hone_error ignored;
    double tiles;
    bool known = binding->op->tiles && hone_expr_real(binding->op->tiles, binding->slots, &tiles, &ignored) == HONE_OK;
    return known && tiles > 0 && isfinite(tiles) ? ceil(tiles / fmax(1, (double)compute_units)) : NAN;
}

double hone_wave_growth(const struct hone_binding *binding, const int64_t *shape, int64_t compute_units)
{
    struct hone_binding there = *binding;
    struct hone_problem other = *binding->problem;
    memcpy(other.shape, shape, sizeof other.shape);
    for (size_t i = 0; i < there.op->shape_count; i++)
        hone_problem_size(&other, there.op->shape[i], &there.slots[HONE_SLOT_SHAPE + i].integer);
    return WAVE_EXPONENT * log(count_waves(binding, compute_units) / count_waves(&there, compute_units));
}
