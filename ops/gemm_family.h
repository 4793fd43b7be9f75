/* ops/gemm_family.h: what a problem of any GEMM subkind asks for, as the host references and native kernels see it.
 *
 *   basic, optimized   C = A B
 *   batched            `batch` such products, each with its own three matrices
 *   grouped            the groups split k; group g writes its own m x n matrix of C, which is zero if g is empty
 *   grouped_slice_m    the groups split m; group g multiplies its rows of A by its own k x n matrix of B
 *   quant              C[i][j] = (A B)[i][j] * scale[j] * token_scale[i], the product being exact in int32
 *   gelu               C = x / (1 + exp(-1.595769 (x + 0.044715 x^3))) of the fp32 product x
 *
 * Where the problem has alpha and beta, alpha A B + beta C takes the place of A B in each. Products of integers wrap
 * around in 32 bits, and so does that sum where it goes straight into an int32 C.
 */
#ifndef HONE_OPS_GEMM_FAMILY_H
#define HONE_OPS_GEMM_FAMILY_H

#include "core/matrix.h"
#include "core/problem.h"

enum hone_gemm_subkind {
    HONE_GEMM_BASIC,
    HONE_GEMM_OPTIMIZED,
    HONE_GEMM_GROUPED,
    HONE_GEMM_SLICE_M,
    HONE_GEMM_QUANT,
    HONE_GEMM_GELU,
    HONE_GEMM_BATCHED,
    HONE_GEMM_SUBKIND_COUNT
};

/* Positions among the arguments of every built-in operation. The scales, which are fp16, are quant's alone. Any
 * workspace has the name "workspace", and its size is in bytes. */
enum { HONE_GEMM_A, HONE_GEMM_B, HONE_GEMM_C, HONE_GEMM_SCALE, HONE_GEMM_TOKEN_SCALE };

struct hone_gemm {
    enum hone_gemm_subkind subkind;
    size_t m, n, k;
    struct hone_matrix a, b, c; /* where there is a matrix per group, they follow one another at their capacity */
    size_t group_count;         /* the batch, in batched; 1 in any other subkind without groups */
    size_t *group_ends;         /* cumulative; NULL in a subkind without groups */
    double alpha, beta;
    size_t pitches[HONE_GEMM_C + 1]; /* lda, ldb and ldc; 0 where the runs are adjacent */
};

/* How A, B or C lies in its buffer, which ends with the last run's last element. */
struct hone_gemm_operand {
    struct hone_matrix stored; /* with its runs lengthened to the pitch */
    size_t count;              /* of such matrices, one after another */
    size_t pitch, gap;         /* from run to run, and the padding in that; both 0 without a leading dimension */
};

/* One group's share of the work: rows [row, row + rows) and depths [depth, depth + depths) of the whole matrices. */
struct hone_gemm_group {
    size_t row, rows, depth, depths;
    size_t a_start, b_start, c_start; /* of its own matrices, in elements */
};

/* HONE_UNSUPPORTED for a problem that is no GEMM; HONE_INVALID for attributes that do not fit it. Without a given group
 * list, one is drawn from the problem's seed. Clear the result afterwards, even on failure. */
enum hone_status hone_gemm_read(const struct hone_problem *problem, struct hone_gemm *gemm, struct hone_error *err);
void hone_gemm_clear(struct hone_gemm *gemm);

/* Whether the problem is a GEMM that ends in an expression. */
bool hone_gemm_has_epilogue(const struct hone_problem *problem);

struct hone_gemm_operand hone_gemm_operand(const struct hone_gemm *gemm, size_t position);
struct hone_gemm_group hone_gemm_group(const struct hone_gemm *gemm, size_t group);

#endif
