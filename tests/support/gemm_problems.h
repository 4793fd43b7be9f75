/* tests/support/gemm_problems.h: random problems of the OpenCL GEMM family, as JSON that is kept. */
#ifndef HONE_TESTS_SUPPORT_GEMM_PROBLEMS_H
#define HONE_TESTS_SUPPORT_GEMM_PROBLEMS_H

#include "tests/support/test.h"

/* The tensors, alpha and beta of a problem of gemm/`subkind`: most of what decides a kernel's source. */
cJSON *draw_gemm_style(uint64_t *random, const char *subkind);

/* A problem in that style, with sizes, leading dimensions and groups, and at most `work` products in all. Sizes and
 * leading dimensions are multiples of `unit`. */
cJSON *draw_gemm_problem(uint64_t *random, const char *subkind, const cJSON *style, double work, int unit);

/* From 1 to `most`, every magnitude as likely as another, and often beside a power of two. */
int draw_size(uint64_t *random, int most);

#endif
