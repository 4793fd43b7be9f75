/* answers/waves.h: how a config's time grows from one shape to another, where its operation declares "tiles".
 *
 * The compute units take tiles in waves, and a wave costs much the same whether it is full or not. So a config that
 * just fills one wave on a tuned shape may take twice as long on a slightly larger one, which no trial there shows. */
#ifndef HONE_ANSWERS_WAVES_H
#define HONE_ANSWERS_WAVES_H

#include "core/binding.h"

/* The logarithm of the factor by which the bound config is expected to take longer on its own problem than on one with
 * `shape`, up to a term that is the same for all configs. NAN if the operation does not say. */
double hone_wave_growth(const struct hone_binding *binding, const int64_t *shape, int64_t compute_units);

#endif
