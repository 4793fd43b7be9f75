/* ops/gemm/sample.h: the parts of C that stand for a GEMM too large to simulate in full, and the inputs they need. */
#ifndef HONE_OPS_GEMM_SAMPLE_H
#define HONE_OPS_GEMM_SAMPLE_H

#include "core/plan.h"
#include "ops/gemm/patch.h"
#include "ops/gemm_family.h"

#define HONE_MAX_WINDOWS 36

/* A rectangle of one group's share of C. Rows count from the top of the whole matrix. */
struct hone_window {
    size_t group, row, col, rows, cols;
};

/* With no windows, it stands for the whole problem. Windows may overlap, and so may patches. */
struct hone_sample {
    size_t window_count, patch_count;
    struct hone_window windows[HONE_MAX_WINDOWS];
    struct hone_sample_patch {
        size_t position; /* of the argument */
        struct hone_patch patch;
    } patches[HONE_MAX_WINDOWS * HONE_MAX_TENSORS];
};

/* Depends on nothing but the problem. Chooses no windows if the whole takes about a second or less. */
void hone_sample_choose(const struct hone_gemm *gemm, struct hone_sample *sample);

/* Adds what its windows take from the inputs of an epilogue: the tensors of `problem` after the GEMM's own. */
void hone_sample_add_epilogue(const struct hone_gemm *gemm, const struct hone_problem *problem,
                              const struct hone_plan *plan, struct hone_sample *sample);

/* Whether the sample needs any element of `area`. */
bool hone_sample_touches(const struct hone_sample *sample, struct hone_window area);

/* What a window takes from the argument at `position`, or gives to it. */
struct hone_patch hone_window_patch(const struct hone_gemm *gemm, struct hone_window window, size_t position);

/* Refuses a plan whose inputs and outputs are not the GEMM's, so that no patch can reach beyond its argument. */
enum hone_status hone_gemm_check_args(const struct hone_gemm *gemm, const struct hone_plan *plan,
                                      struct hone_error *err);

#endif
