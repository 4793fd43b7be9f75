/* tests/support/chance.h: the draws that random problems are made of. */
#ifndef HONE_TESTS_SUPPORT_CHANCE_H
#define HONE_TESTS_SUPPORT_CHANCE_H

#include "core/error.h"
#include "core/random.h"

#include <stdbool.h>

#define ONE_OF(random, list) (list)[hone_random_below(random, HONE_COUNT(list))]

static inline bool once_in(uint64_t *random, unsigned times)
{
    return hone_random_below(random, times) == 0;
}

#endif
