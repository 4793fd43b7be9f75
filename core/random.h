/* core/random.h: seeded random numbers (SplitMix64) that are the same on every machine. Any state is a good seed. */
#ifndef HONE_CORE_RANDOM_H
#define HONE_CORE_RANDOM_H

#include <math.h>
#include <stdint.h>

static inline uint64_t hone_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* Uniform in [0, 1). */
static inline double hone_random_unit(uint64_t *state)
{
    return (double)(int64_t)(hone_random(state) >> 11) * 0x1p-53;
}

/* Uniform in [0, bound), for bounds far below 2^53. */
static inline uint64_t hone_random_below(uint64_t *state, uint64_t bound)
{
    return (uint64_t)(hone_random_unit(state) * (double)bound);
}

/* Normal, with a mean of 0 and a deviation of 1. */
static inline double hone_random_normal(uint64_t *state)
{
    double radius = sqrt(-2 * log(1 - hone_random_unit(state)));
    return radius * cos(2 * M_PI * hone_random_unit(state));
}

#endif
