/* tools/bench/loops.h: C loops on all cores, compiled for this CPU's widest vectors. Arrays are aligned to 64 bytes. */
#ifndef HONE_TOOLS_BENCH_LOOPS_H
#define HONE_TOOLS_BENCH_LOOPS_H

#include <stdbool.h>
#include <stddef.h>

/* Independent multiply-adds on registers alone, and the floating-point operations in one call. */
void loops_multiply_add(void);
double loops_multiply_add_flops(void);

/* c = gelu(c + bias) for a matrix by rows, with a bias for each column. */
void loops_bias_gelu(float *c, const float *bias, size_t rows, size_t cols);

/* Traffic with next to no arithmetic. `count` is a multiple of 16. Streaming stores bypass the caches, if the CPU has
 * them, and so need not read what they overwrite. */
void loops_copy(float *to, const float *from, size_t count);
void loops_add_three(float *to, const float *a, const float *b, const float *c, size_t count, bool streaming);
void loops_read_three(const float *a, const float *b, const float *c, size_t count);

#endif
