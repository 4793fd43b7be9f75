/* backends/compare.h: whether results in host memory agree with the expected ones. */
#ifndef HONE_BACKENDS_COMPARE_H
#define HONE_BACKENDS_COMPARE_H

#include "core/dtype.h"

#include <stdint.h>

/* A float passes when |got - want| <= min(cap, absolute + relative * |want|). */
struct hone_bound {
    double absolute, relative, cap;
};

/* Set the first three members and zero the rest. */
struct hone_comparison {
    enum hone_dtype dtype;
    const struct hone_bound *bound; /* NULL to allow no bit to differ, as with integers in any case */
    uint64_t poison;

    size_t seen, differing, unwritten; /* unwritten: those of the differing elements that still hold poison */
    struct hone_difference {
        size_t index;
        double got, want;
        bool got_poison, want_poison;
        double upper; /* from hone_compare_between(), where `want` is the lower end */
    } first;
};

/* Compares the next `count` elements. Equal bits always pass; any other NaN does not. */
void hone_compare(struct hone_comparison *comparison, const void *got, const void *want, size_t count);

/* The same, where each element has a least and a greatest right value, and `bound` is not used. NaN at both ends
 * asks for a NaN, and at the upper alone allows anything. Neither allows poison, which only padding may hold. */
void hone_compare_between(struct hone_comparison *comparison, const void *got, const void *lower, const void *upper,
                          size_t count);

double hone_bound_at(const struct hone_bound *bound, double want);

/* What a buffer holds, poison apart. Zeroed, it has seen nothing. */
struct hone_survey {
    size_t finite, fractional, infinite, nans, first_nan;
    double squares, largest; /* of the finite elements */
};

/* Adds `count` elements to the survey. */
void hone_survey_add(struct hone_survey *survey, enum hone_dtype dtype, const void *data, size_t count,
                     uint64_t poison);
double hone_survey_rms(const struct hone_survey *survey);

#endif
