/* tests/support/fused_problems.h: random fused expressions and their tensors, as text and JSON that are kept. Every
 * call of the table can occur. */
#ifndef HONE_TESTS_SUPPORT_FUSED_PROBLEMS_H
#define HONE_TESTS_SUPPORT_FUSED_PROBLEMS_H

#include "ops/fused/graph.h"
#include "tests/support/test.h"

/* Up to three statements, so with any number of outputs up to that. */
const char *draw_fused_expression(uint64_t *random);
const char *draw_epilogue(uint64_t *random);

/* Gives `tensors` a dtype and a layout for each of the graph's that it lacks, `acc` apart. No broadcast is impossible.
 * Without `columns`, no tensor is stored by column. */
void draw_fused_tensors(uint64_t *random, struct hone_fused_graph *graph, bool columns, cJSON *tensors);

#endif
