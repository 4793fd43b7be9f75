/* core/clock.h: elapsed time. */
#ifndef HONE_CORE_CLOCK_H
#define HONE_CORE_CLOCK_H

#include <time.h>

/* Seconds since some fixed moment; unaffected by changes to the date. */
static inline double hone_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void hone_sleep(double seconds)
{
    struct timespec span = { (time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9) };
    nanosleep(&span, NULL);
}

#endif
