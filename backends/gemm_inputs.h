/* backends/gemm_inputs.h: the parts of a GEMM's buffers that follow from its problem. */
#ifndef HONE_BACKENDS_GEMM_INPUTS_H
#define HONE_BACKENDS_GEMM_INPUTS_H

#include "backends/dataset.h"

/* Writes where each of the problem's groups ends, as the elements of `view`. */
enum hone_status hone_fill_group_ends(const struct hone_problem *problem, const struct hone_plan_arg *view, void *data,
                                      struct hone_error *err);

/* Poisons what leading dimensions leave between the runs of A, B and C in a set's initial images, so that a kernel that
 * computes with it or changes it is wrong. Any other problem is left alone. */
enum hone_status hone_poison_padding(const struct hone_dataset *data, enum hone_input_set set, struct hone_error *err);

#endif
